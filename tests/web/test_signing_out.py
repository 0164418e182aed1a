"""Signing out ends one browser's cookie for good, and nothing else."""

import pytest

from tests.records import small_course
from tests.web.service import Service, enrol, form

pytestmark = pytest.mark.long


@pytest.fixture
def service(tmp_path):
    root = small_course.make(tmp_path / "course")
    with Service(root, enrol(root, ["ana"]), "--jobs", "1") as started:
        yield started


def status_with(service, cookie):
    return service.visitor().get("/", headers={"Cookie": f"arbres={cookie}"}).status_code


def test_a_cookie_ends_at_signing_out_and_a_restart_does_not_bring_it_back(service):
    laptop, phone = service.visitor("ana"), service.visitor("ana")
    first = laptop.cookies["arbres"]
    laptop.get(service.link("ana"))
    cookies = first, laptop.cookies["arbres"], phone.cookies["arbres"]
    laptop.submit(form(laptop.page(), "/leave"))
    assert [status_with(service, cookie) for cookie in cookies] == [401, 401, 200]
    service.kill()
    service.start()
    assert [status_with(service, cookie) for cookie in cookies] == [401, 401, 200]
    assert service.visitor("ana").get("/").status_code == 200


def test_a_cookie_of_which_any_part_is_changed_signs_nobody_in(service):
    parts = service.visitor("ana").cookies["arbres"].split(".")
    changed = [".".join([*parts[:n], f"{parts[n]}0", *parts[n + 1 :]]) for n in range(len(parts))]
    assert {status_with(service, cookie) for cookie in [*changed, "", parts[0]]} == {401}
