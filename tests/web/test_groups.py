"""Groups in the service: forming them, their draft, and their one marking."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from graders.course.folder import Course
from graders.records.history import history_of
from graders.records.standing import standings
from tests import groups
from tests.groups import TP, accept, draft, grades, invite, leave, notebook, type_in, versions
from tests.support import arbres
from tests.variants import answered, n_in, squares
from tests.web.service import Service, enrol, form, until
from tests.web.test_marking import press

pytestmark = pytest.mark.long
GROUPS = f"/course/{TP}/groups"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root, tokens = groups.make(tmp_path_factory.mktemp("groups") / "course")
    arbres(root, "open", TP, "--attempts", 3)
    return root, tokens


@pytest.fixture
def service(made, tmp_path):
    root, tokens = made
    with Service(shutil.copytree(root, tmp_path / "course"), tokens, "--jobs", "1") as started:
        yield started


def send(student, why):
    return student.hand_in(notebook(student.folder, why), TP)


def test_students_form_their_own_within_the_size_and_before_the_deadline(service):
    ana, bob, eve, boss = map(service.visitor, ("ana", "bob", "eve", "instructor"))
    assert not ana.page().select(".own-group")
    boss.submit(form(boss.page(GROUPS), "/size"), 400, size="0")
    boss.submit(form(boss.page(GROUPS), "/size"), size="2")
    type_in(ana, "Ana alone.")
    type_in(bob, "Bob alone.")
    invite(ana, "nobody", 409)
    invite(ana, "BOB")
    invite(ana, "eve")
    assert draft(bob)["cells"]["why"] == "Bob alone."
    offer = eve.page().select_one("form.invitation")
    assert "You work with Ana Testana" in accept(bob).text
    assert "has changed" in eve.submit(offer, 409, action="accept").text
    assert draft(bob)["cells"]["why"] == "Ana alone." and versions(bob) == {"Bob alone."}
    assert "Bob alone." not in versions(ana)

    sent = [send(student, f"{n}.").status_code for n, student in enumerate((ana, bob, ana, bob))]
    assert sent == [200, 200, 200, 429]
    open_tab = draft(bob)["version"]
    leave(bob)
    type_in(ana, "Afterwards.")
    stale = type_in(bob, "From the open tab.", open_tab)
    assert (stale.status_code, stale.json()["cells"]["why"]) == (409, "Ana alone.")
    assert send(bob, "Again.").status_code == 429
    invite(bob, "ida")
    assert "with someone else" in accept(service.visitor("ida"), 409).text

    invite(ana, "bob")
    offer = bob.page().select_one("form.invitation")
    arbres(service.folder, "due", TP, "2020-01-01 12:00")
    assert "is over" in bob.submit(offer, 409, action="accept").text


def test_a_group_is_marked_once_and_an_adjustment_survives(service):
    root, boss, ada = service.folder, service.visitor("instructor"), service.visitor("ada")
    paste = boss.page(GROUPS).select_one("#paste")
    assert "roster lacks zoe" in boss.submit(paste, 400, pasted="id\tgroup\nzoe\tA").text
    boss.submit(paste, pasted="id\tgroup\nana\tA\nbob\tA")
    boss.submit(form(boss.page(GROUPS), "/move"), student="Eve Testeve", group="a")
    assert not service.visitor("eve").page().select("form.leave")
    with closing(sqlite3.connect(root / "gradebook.db", isolation_level=None, timeout=30)) as db:
        ana = service.visitor("ana")
        db.execute("BEGIN EXCLUSIVE")
        id = send(ana, "See ![this](figure.png)").raise_for_status().json()["id"]
    assert history_of(Course.open(root), TP, "eve").current.id == id
    until(lambda: grades(root) == dict.fromkeys(("ana", "bob", "eve"), "awaiting_mark"))
    assert "1 of 1 to mark" in ada.page("/marking").text
    press(ada, ada.page(f"/marking/{TP}/n/why"), "full")
    assert grades(root) == {"ana": 10, "bob": 10, "eve": 10}
    groups.mark(boss, "bob", 0.5, alone=True)
    groups.mark(boss, "eve", 1)
    assert grades(root) == {"ana": 9, "bob": 8.5, "eve": 9}
    assert "Testbob (who has a mark of" in boss.page(f"/course/{TP}/students/ana").text
    boss.submit(form(boss.page(f"/course/{TP}/students/bob"), "/marks"))  # the box is unticked
    assert grades(root) == {"ana": 9, "bob": 9, "eve": 9}

    for student, points in {"ana": 2, "bob": 0, "eve": 1.5}.items():
        groups.mark(boss, student, points, alone=True)
    boss.submit(form(boss.page(f"/course/{TP}/students/ana"), "/marks"))
    assert grades(root) == {"ana": "awaiting_mark", "bob": 8, "eve": 9.5}


def test_an_adjustment_that_is_taken_back_or_out_of_date_never_reaches_the_group(service):
    root, boss = service.folder, service.visitor("instructor")
    groups.regroup(root, ana="A", bob="A")
    send(service.visitor("ana"), "Because.")
    until(lambda: grades(root) == dict.fromkeys(("ana", "bob"), "awaiting_mark"))
    groups.mark(boss, "ana", 2)
    groups.mark(boss, "bob", 1, alone=True)
    groups.mark(boss, "bob", "")
    assert grades(root) == {"ana": 10, "bob": 10}

    groups.mark(boss, "bob", 2, alone=True)
    ticked = form(boss.page(f"/course/{TP}/students/bob"), "/marks")
    groups.mark(boss, "bob", 2)
    refused = boss.submit(ticked, 409, **{groups.WHY: "0", "alone n/why": "1"})
    assert "is now the whole group's" in refused.text and grades(root) == {"ana": 10, "bob": 10}


def test_no_member_reads_the_feedback_while_another_can_hand_in(service):
    root, ana, bob = service.folder, service.visitor("ana"), service.visitor("bob")
    groups.regroup(root, ana="A", bob="A")
    send(ana, "Because.")
    until(lambda: grades(root).get("ana") == "awaiting_mark")
    arbres(root, "due", TP, "2020-01-01 12:00")
    arbres(root, "extend", TP, "bob", "2100-01-01 12:00")
    assert "is late for them" in bob.page().text and "is late for them" not in ana.page().text
    page = " ".join(service.visitor("instructor").page(f"/course/{TP}/publish").text.split())
    for said in (page, arbres(root, "publish", TP)):
        assert "1 student can still hand in" in said and "1 student will wait for a partner" in said
    assert "once nobody in your group" in ana.page().text
    assert "once nobody in your group" not in bob.page().text
    assert ana.get(feedback := f"/tp/{TP}/feedback/n").status_code == 403
    arbres(root, "extend", TP, "bob", "none")
    until(lambda: grades(root)["ana"] != "not_graded")
    assert ana.get(feedback).status_code == 200
    arbres(root, "extend", TP, "bob", "2100-01-01 12:00")
    assert send(bob, "With her feedback.").status_code == 403


@pytest.mark.slow
def test_a_group_has_one_variant_and_earlier_work_keeps_its_own(tmp_path):
    arbres(root := squares(tmp_path / "course", count=3), "release", TP)
    tokens = enrol(root)
    arbres(root, "open", TP)
    arbres(root, "groups", TP, "--size", 2)
    with Service(root, tokens, "--jobs", "1") as service:
        ana, bob, eve = people = [*map(service.visitor, ("ana", "bob", "eve"))]
        invite(ana, "bob")
        accept(bob)
        leaving = bob.page().select_one("form.leave")
        papers = [each.get(f"/tp/{TP}/handout").text for each in (ana, eve)]
        assert "has been opened" in bob.submit(leaving, 409, action="leave").text
        assert n_in(bob.get(f"/tp/{TP}/handout").text) == n_in(papers[0]) != n_in(papers[1])
        theirs, hers = (
            s.hand_in(answered(root, p), TP).json()["id"]
            for s, p in zip((ana, eve), papers, strict=True)
        )
        groups.regroup(root, ana="A", bob="A")
        assert "had seen another variant" in groups.regroup(root, eve="A")
        assert n_in(eve.get(f"/tp/{TP}/handout").text) == n_in(papers[0])
        assert "Your numbers changed" in eve.page().text

        def graded_on():
            until(lambda: "not_graded" not in grades(root).values())
            assert {*grades(root).values()} == {"awaiting_mark"}
            everyone = standings(Course.open(root), TP, [each.who for each in people])
            return {(each.result.variant, each.result.score) for each in everyone}

        assert grades(root)["eve"] in ("needs_review", "not_graded")  # hers is the newer
        arbres(root, "submissions", TP, "eve", "--count", theirs)
        ((variant, score),) = graded_on()
        arbres(root, "submissions", TP, "eve", "--count", hers)
        ((other, same),) = graded_on()
        assert score == same == 9 and variant != other


def test_a_group_is_formed_before_an_exam_and_fixed_once_a_member_starts(service):
    arbres(service.folder, "open", TP, "--minutes", 60)
    arbres(service.folder, "groups", TP, "--size", 2)
    ana, bob = service.visitor("ana"), service.visitor("bob")
    invite(ana, "bob")
    leaving = accept(bob).select_one("form.leave")
    ana.submit(form(ana.page(), "/start"))
    assert "has been opened" in bob.submit(leaving, 409, action="leave").text


def test_the_right_sheet_gives_back_a_running_exams_paper(service):
    arbres(root := service.folder, "open", TP, "--minutes", 60)
    ana, bob = service.visitor("ana"), service.visitor("bob")
    ana.submit(form(ana.page(), "/start"))
    type_in(ana, "Hers.").raise_for_status()
    assert "bob gets the draft of ana" in groups.regroup(root, ana="A", bob="A")
    bob.submit(form(bob.page(), "/start"))
    assert draft(bob)["cells"]["why"] == "Hers."
    assert "bob is writing the exam, and keeps" in groups.regroup(root, ana="", bob="")
    assert "Hers." not in {draft(bob)["cells"].get("why"), *versions(bob)}
    type_in(bob, "His.").raise_for_status()
    assert draft(ana)["cells"]["why"] == "Hers."


def test_an_open_page_learns_that_its_group_has_changed(service):
    ana = service.visitor("ana")
    settings = json.loads(ana.page(f"/tp/{TP}/work").select_one("#settings").string)
    asked = {"params": {"group": settings["group"]}}
    assert "has_new_group" not in ana.get(f"/api/{TP}/draft", **asked).json()
    groups.regroup(service.folder, ana="A", bob="A")
    assert ana.get(f"/api/{TP}/draft", **asked).json()["has_new_group"]


def test_who_leaves_with_a_partners_submission_sees_it_only_once_it_is_confirmed(service):
    root, ana, bob = service.folder, service.visitor("ana"), service.visitor("bob")
    id = ana.hand_in(notebook(root, "By ana."), TP).json()["id"]
    groups.regroup(root, ana="A", bob="A")
    type_in(ana, "Later.").raise_for_status()
    groups.regroup(root, bob="")
    arbres(root, "close", TP)
    arbres(root, "publish", TP)
    until(lambda: grades(root)["bob"] == "needs_review")
    paths = f"/api/{TP}/attempts/{id}", f"/tp/{TP}/attempts/{id}", f"/tp/{TP}/feedback/n"
    assert {bob.get(path).status_code for path in paths} == {404}
    assert "whether it counts for you" in bob.page().text
    arbres(root, "submissions", TP, "bob", "--count", id)
    until(lambda: grades(root)["bob"] == "awaiting_mark")
    assert {bob.get(path).status_code for path in paths} == {200}


def test_the_right_sheet_does_not_swap_what_two_students_handed_in(service):
    root = service.folder
    groups.regroup(root, ana="1", eve="1", bob="2", ida="2")
    for student, code in (("ana", "x * 2"), ("ida", "x")):
        cells = {"twice": f"def twice(x):\n    return {code}"}
        visitor, path = service.visitor(student), f"/api/{TP}/draft"
        visitor.put(path, json={"version": draft(visitor)["version"], "cells": cells})
        visitor.post(f"{path}/attempts").raise_for_status()
    anas = history_of(Course.open(root), TP, "ana").current.id
    groups.regroup(root, ana="2", bob="2", eve="1", ida="1")
    until(lambda: grades(root) == dict.fromkeys(groups.STUDENTS, "needs_review"))
    arbres(root, "submissions", TP, "ana", "--count", anas)
    until(lambda: (grades(root)["ana"], grades(root)["bob"]) == (8, 8))


def test_feedback_that_was_read_apart_is_known_to_the_group_once_it_is_back(service):
    root, ana, bob = service.folder, service.visitor("ana"), service.visitor("bob")
    groups.regroup(root, ana="A", bob="A")
    send(ana, "Because.")
    arbres(root, "due", TP, "2020-01-01 12:00")
    arbres(root, "extend", TP, "bob", "2100-01-01 12:00")
    arbres(root, "publish", TP)
    groups.regroup(root, ana="")
    until(lambda: "Because." in ana.get(f"/tp/{TP}/feedback/n").text)
    assert "bob can no longer hand in" in groups.regroup(root, ana="A")
    assert send(bob, "With her feedback.").status_code == 403
