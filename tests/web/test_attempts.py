"""Slips, double clicks, downloads, the staff's choice, and uploads that are costly to read."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from nbformat.v4 import new_code_cell

from tests.support import arbres, as_bytes, blank, model, solved
from tests.web.service import exported, form, until

pytestmark = pytest.mark.long

WRONG = solved(sce="sce = len")


@pytest.fixture(scope="module")
def service(serving):
    with serving("tp1", "--attempts", "2") as service:
        yield service


def test_a_slip_is_refused_and_costs_no_attempt(service):
    ana, with_a_cell = service.visitor("ana"), blank()
    with_a_cell.cells.append(new_code_cell("print('hello')"))
    ana.attempt(solved())
    handout = ana.get("/tp/tp1/handout").content
    for slip in (handout, blank(), with_a_cell):
        refused = ana.hand_in(slip)
        assert refused.status_code == 422 and "est vierge" in refused.json()["error"]
    until(lambda: exported(service.folder)["ana"] == 20)
    assert ana.hand_in(WRONG).status_code == 200


def test_the_same_file_twice_in_a_row_is_one_attempt(service):
    bob = service.visitor("bob")
    for notebook in (WRONG, solved()):  # the second is the day's last
        with ThreadPoolExecutor() as pool:
            assert len({sent.json()["id"] for sent in pool.map(bob.hand_in, [notebook] * 3)}) == 1
    assert len(bob.page().select("tr")) == 2


def test_every_attempt_can_be_downloaded_and_the_staff_choose_the_one_that_counts(service):
    eve, boss = service.visitor("eve"), service.visitor("instructor")
    first, _ = ids = [eve.hand_in(notebook).json()["id"] for notebook in (solved(), WRONG)]
    sent = list(map(as_bytes, (solved(), WRONG)))
    own = [eve.page(f"/tp/tp1/attempts/{id}").select_one("[href*=file]")["href"] for id in ids]
    assert [eve.get(link).content for link in own] == sent
    assert service.visitor("bob").get(own[0]).status_code == 404
    assert eve.get(own[0].replace("tp1.ipynb", "../../../../secret")).status_code == 404
    until(lambda: exported(service.folder)["eve"] == 16)
    page = boss.page("/course/tp1/students/eve")
    assert [boss.get(a["href"]).content for a in page.select("#attempts a")] == sent[::-1]

    boss.submit(form(page, "/counted"), id=first)
    until(lambda: exported(service.folder)["eve"] == 20)
    assert ["compte" in row.text for row in eve.page().select("tr")] == [False, True]
    arbres(service.folder, "submissions", "tp1", "eve", "--count", "rule")
    until(lambda: exported(service.folder)["eve"] == 16)


def test_the_web_process_keeps_nothing_of_what_is_uploaded(service):
    def peak_mb():
        with open(f"/proc/{service.process.pid}/status") as status:  # noqa: PTH123
            return next(int(line.split()[1]) for line in status if "VmHWM" in line) / 1024

    tom, dense, padded = service.visitor("tom"), solved(), solved()
    dense.cells += [
        new_code_cell(f"def gini(y):\n    return {n}\n" + "a=1\n" * 40_000) for n in range(20)
    ]
    padded.cells[0].metadata["padding"] = "x" * 20 * 2**20
    tom.attempt(solved(gini=f"{model()['gini']}\n# first"))
    before = peak_mb()
    assert "trop de code" in tom.hand_in(dense).json()["error"]
    assert tom.hand_in(b"[" + b"[]," * 2**22 + b"[]]").status_code == 422
    sent = tom.submit(
        form(tom.page(), "/attempts"), files={"notebook": ("tp1.ipynb", as_bytes(padded))}
    )
    assert len(tom.get(sent.select_one("[href*=file]")["href"]).content) > 20 * 2**20
    tom.page()
    assert peak_mb() - before < 15
