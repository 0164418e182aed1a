"""Students hand in tp1 to the real service, with the commands running beside it."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from graders.course.folder import Course
from graders.web.guard import MOST_MB
from graders.web.uploads import PER_MINUTE
from tests.judge.test_fairness import gini_returning
from tests.support import arbres, as_bytes, blank, configure, results, solved
from tests.web.service import exported, form, until

pytestmark = pytest.mark.long

FORGETFUL = solved(gini=gini_returning("g if etiquettes else None"))


def test_students_submission_and_the_commands_see_it(serving):
    with serving("tp1") as service:
        a_student_takes_the_handout_and_gets_a_receipt_then_a_result(service)
        a_wrong_file_is_told_at_once_and_replaces_nothing(service)
        too_much_is_refused(service)
        the_instructor_sets_what_is_shown_and_how_often(service)
        the_time_of_receipt_decides_which_counts_under_a_changed_setting(service)
        arbres(service.folder, "close", "tp1")
        assert service.visitor("ana").hand_in(solved()).status_code == 403
        assert not service.visitor("ana").page().select("input[type=file]")
        assert not any(token in service.log.read_text() for token in service.tokens.values())


def a_student_takes_the_handout_and_gets_a_receipt_then_a_result(service):
    ana = service.visitor("ana")
    home = ana.page()
    assert home.html["lang"] == "fr" and "Vous n'avez encore rien rendu" in home.text
    handout = ana.get(home.find("a", string="Télécharger le sujet")["href"])
    assert "tp1.ipynb" in handout.headers["content-disposition"]
    upload = {"notebook": ("Copie de tp1.ipynb", handout.content)}
    assert "est vierge" in ana.submit(form(home, "/attempts"), 422, files=upload).text

    id = ana.hand_in(FORGETFUL).json()["id"]
    assert (service.folder / "submitted/ana/tp1/tp1.ipynb").read_bytes() == as_bytes(FORGETFUL)
    assert ana.result(id) == {"status": "graded", "score": 19}
    shown = ana.page(f"/tp/tp1/attempts/{id}").text
    assert id in shown and "etiquettes = []" in shown and "liste vide" in shown
    rows = [row.text for row in ana.page().select("tr")]
    assert ["compte pour la note" in row for row in rows] == [True]

    until(lambda: exported(service.folder)["ana"] == 19)
    stored = results(service.folder, "ana")
    assert "0 done, 1 unchanged" in arbres(service.folder, "grade", "tp1")
    arbres(service.folder, "grade", "tp1", "--force")
    assert results(service.folder, "ana") == stored and exported(service.folder)["ana"] == 19


def a_wrong_file_is_told_at_once_and_replaces_nothing(service):
    ana = service.visitor("ana")
    for content, status, said in [
        (b"", 400, "vide"),
        (b"%PDF-1.7", 422, "illisible"),
        (as_bytes(solved())[:3000], 422, "illisible"),
        (b"[" * 100_000, 422, "illisible"),
        (as_bytes(solved("tp2")), 422, "ne semble pas"),
        (json.dumps({"cells": []}).encode(), 422, "ne semble pas"),
    ]:
        refused = ana.hand_in(content)
        assert (refused.status_code, said in refused.json()["error"]) == (status, True), said
    assert ana.hand_in(blank("tp2"), "tp2").status_code == 404
    assert exported(service.folder)["ana"] == 19


def too_much_is_refused(service):
    eve = service.visitor("eve")
    chunks = (b" " * 2**20 for _ in range(MOST_MB + 1))
    for body in (b" " * (MOST_MB + 1) * 2**20, chunks):
        refused = eve.post("/api/tp1/attempts", content=body)
        assert (refused.status_code, f"{MOST_MB}\xa0Mo" in refused.text) == (413, True)
    statuses = [eve.hand_in(b"").status_code for _ in range(PER_MINUTE - 2)]
    refused = eve.hand_in(solved())
    assert {*statuses} == {400} and refused.status_code == 429
    assert 0 < int(refused.headers["retry-after"]) <= 61
    assert not (service.folder / "submitted/eve").exists()


def the_instructor_sets_what_is_shown_and_how_often(service):
    bob = service.visitor("bob")
    id = bob.hand_in(FORGETFUL).json()["id"]
    for level, seen in {"hints": [19, 1, 0], "score": [19, 0, 0], "nothing": [None, 0, 0]}.items():
        arbres(service.folder, "open", "tp1", "--show", level, "--attempts", "2")
        score, text = bob.result(id)["score"], bob.page(f"/tp/tp1/attempts/{id}").text
        assert [score, "liste vide" in text, "etiquettes = []" in text] == seen
    assert "19" not in bob.page().select_one("td.number").text
    assert [bob.hand_in(nb).status_code for nb in (solved(), FORGETFUL)] == [200, 429]
    arbres(service.folder, "open", "tp1", "--show", "counterexamples", "--attempts", "9")


def the_time_of_receipt_decides_which_counts_under_a_changed_setting(service):
    tom, folder = service.visitor("tom"), service.folder
    with Course.open(folder).locked():  # as by a long command
        first = tom.hand_in(FORGETFUL).json()["id"]
        due = datetime.now(UTC) + timedelta(microseconds=1)
        second = tom.hand_in(solved()).json()["id"]
    arbres(folder, "due", "tp1", f"{due:%Y-%m-%d %H:%M:%S.%f} UTC")
    configure(folder, "c.LatePenalty.percent_per_day = 50")
    until(lambda: exported(folder)["tom"] == 10)
    configure(folder, "c.Arbres.attempts = 'last-on-time'")
    until(lambda: exported(folder)["tom"] == 19)
    assert [tom.result(id)["score"] for id in (first, second)] == [19, 20]
    late, on_time = (row.text for row in tom.page().select("tr"))
    assert "en retard" in late and "compte" not in late and "compte pour la note" in on_time

    boss = service.visitor("instructor")
    page = boss.page("/course/tp1/students/tom")
    boss.submit(form(page, "/notebook"), files={"notebook": ("mended.ipynb", as_bytes(solved()))})
    until(lambda: exported(folder)["tom"] == 20)
    configure(folder, "c.Arbres.attempts = 'best'")
    until(lambda: "meilleur dépôt" in tom.page().text)
    assert "compte pour la note" not in tom.page().text
