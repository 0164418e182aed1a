"""A large class, and many attempts, are listed a part at a time."""

import shutil

import pytest

from tests.support import arbres, solved
from tests.web.service import Service, enrol

pytestmark = pytest.mark.long

CLASS = [f"s{number:02}" for number in range(60)]


@pytest.fixture(scope="module")
def service(released, tmp_path_factory):
    folder = shutil.copytree(released("tp1"), tmp_path_factory.mktemp("served") / "course")
    tokens = enrol(folder, CLASS)
    arbres(folder, "open", "tp1")
    with Service(folder, tokens, "--jobs", "1") as service:
        yield service


def linked(page, folder):
    return [link["href"].rpartition("/")[2] for link in page.select(f'td a[href*="/{folder}/"]')]


def test_the_pages_of_an_assignment_list_each_student_once(service):
    boss = service.visitor("instructor")
    first = boss.page("/course/tp1")
    second = boss.page(first.find("a", string="Next")["href"])
    assert (linked(first, "students"), linked(second, "students")) == (CLASS[:50], CLASS[50:])
    assert not second.find("a", string="Next")
    assert "of 60 have handed in" in second.text


@pytest.mark.parametrize(
    ("typed", "found"), [("s57", ["s57"]), (" TESTS5 ", CLASS[50:]), ("<b>nobody", [])]
)
def test_a_student_is_found_by_a_part_of_their_id_or_name(service, typed, found):
    page = service.visitor("instructor").page(f"/course/tp1?find={typed}")
    assert linked(page, "students") == found
    assert page.select_one("[name=find]")["value"] == typed.strip()


def test_the_home_page_has_the_latest_attempts_and_leads_to_all(service):
    student = service.visitor("s00")
    ids = [student.hand_in(solved(sce=f"sce = {n}")).json()["id"] for n in range(7)][::-1]
    home = student.page()
    assert linked(home, "attempts") == ids[:5]
    assert linked(student.page(home.select_one('a[href$="/attempts"]')["href"]), "attempts") == ids
    assert linked(service.visitor("s01").page("/tp/tp1/attempts"), "attempts") == []


def test_an_assignment_that_was_never_opened_has_no_page_of_attempts(service):
    service.visitor("s00").page("/tp/tp2/attempts", 404)
