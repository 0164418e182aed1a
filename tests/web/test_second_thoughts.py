"""What the staff take back or put right, while students work in the service."""

import shutil

import pytest

from graders.course.folder import Course
from graders.records.history import history_of
from graders.records.standing import standings
from tests import groups
from tests.groups import TP, draft, grades, notebook, regroup, type_in, versions
from tests.records.small_course import ANSWERS
from tests.support import arbres, refusal
from tests.web.service import Service, form, links, until
from tests.web.test_exams import save, sitting, start
from tests.web.test_sections import FEEDBACK, in_hours

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return groups.make(tmp_path_factory.mktemp("thoughts") / "course")


@pytest.fixture
def service(made, tmp_path):
    root, tokens = made
    with Service(shutil.copytree(root, tmp_path / "course"), tokens, "--jobs", "1") as started:
        yield started


def test_a_paper_that_opens_again_is_still_being_written(service):
    root, ana, bob = service.folder, service.visitor("ana"), service.visitor("bob")
    arbres(root, "open", TP, "--minutes", 0.1)
    for student in (ana, bob):
        start(student).raise_for_status()
    bob.hand_in(notebook(root, "By bob."), TP).raise_for_status()
    until(lambda: sitting(root, "ana").is_rung and sitting(root, "bob").is_rung)
    assert "open again for ana" in arbres(root, "accommodate", "ana", "--time", 10)
    arbres(root, "publish", TP, "--model-answers")
    assert bob.get(FEEDBACK).status_code == 403
    arbres(root, "close", TP)
    until(lambda: bob.get(FEEDBACK).status_code == 200)


def test_an_exam_that_was_closed_by_mistake_stays_one_until_its_second_bell(service):
    root = service.folder
    arbres(root, "open", TP, "--minutes", 60)
    start(service.visitor("ana")).raise_for_status()
    arbres(root, "close", TP)
    until(lambda: sitting(root, "ana").is_rung)
    assert "open again for ana" in arbres(root, "open", TP)
    assert "It stays an exam" in refusal(root, "open", TP, "--minutes", "none")


def test_a_change_of_section_names_the_grades_that_it_moves(service):
    root, boss = service.folder, service.visitor("instructor")
    (roster := root.parent / "sections.csv").write_text("id,section\nana,Tue\nbob,Tue\neve,Mon")
    links(root, "--roster", roster)
    arbres(root, "due", TP, in_hours(-30), "--section", "Mon")
    for student in ("ana", "bob"):
        groups.hand_in(root, student, "")
    arbres(root, "grade", TP)
    moved = boss.submit(form(boss.page("/course/-/excuses/bob"), "/section"), name="Mon")
    assert "bob, 8/10 -> 4/10" in moved.text and "an extension keeps" in moved.text
    paste = boss.page("/course/-/students").select_one("form:has([name=pasted])")
    preview = boss.submit(paste, pasted="id,section\nana,Mon")
    assert "ana, 8/10 -> 4/10" in boss.submit(form(preview, "/confirm")).text
    arbres(root, "extend", TP, "bob", in_hours(1))
    assert grades(root) == {"ana": 4, "bob": 8}


def test_the_right_sheet_gives_nobody_what_only_a_stranger_wrote(service):
    root, (ana, bob, eve, ida) = service.folder, map(service.visitor, ("ana", "bob", "eve", "ida"))
    arbres(root, "open", TP)
    regroup(root, ana="1", eve="1", bob="2", ida="2")
    blank = draft(eve)["cells"]
    type_in(eve, "By eve.")
    type_in(bob, "By bob.")
    regroup(root, ana="One", eve="One", bob="2", ida="2")
    assert "bob gets their group's blank" in regroup(root, ana="One", bob="One", eve="2", ida="2")
    assert [draft(each)["cells"] for each in (ana, bob, eve, ida)] == [blank] * 4
    assert (versions(bob), versions(eve)) == ({"By bob."}, {"By eve."})
    type_in(ana, "By ana.")
    regroup(root, bob="2", eve="One")
    assert draft(eve)["cells"]["why"] == "By ana."


@pytest.mark.parametrize("is_chosen_early", [True, False])
def test_a_change_of_group_hides_no_answer_that_the_bell_finds_missing(service, is_chosen_early):
    root, ana = service.folder, service.visitor("ana")
    regroup(root, ana="A", bob="A", eve="A")
    arbres(root, "open", TP, "--minutes", 60)
    start(ana).raise_for_status()
    type_in(ana, "The essay.")
    ana.hand_in(notebook(root, ""), TP).raise_for_status()
    regroup(root, eve="")
    choice = (
        "submissions",
        TP,
        "ana",
        "--count",
        history_of(Course.open(root), TP, "ana").current.id,
    )
    if is_chosen_early:
        arbres(root, *choice)
    arbres(root, "close", TP)
    until(lambda: sitting(root, "ana").is_rung and grades(root)["ana"] == "needs_review")
    (held,) = standings(Course.open(root), TP, ["ana"])
    assert "lacks what they wrote" in held.problem
    assert ("their group changed" in held.problem) != is_chosen_early
    arbres(root, *choice)
    assert grades(root)["ana"] == 8


@pytest.mark.parametrize("is_used", [True, False])
def test_an_accommodation_that_is_undone_unused_lets_in_no_late_save(service, is_used):
    root, ana, boss = service.folder, service.visitor("ana"), service.visitor("instructor")
    arbres(root, "open", TP, "--minutes", 0.1)
    start(ana).raise_for_status()
    saved = save(ana, twice=ANSWERS["positive"]).json()["version"]
    until(lambda: sitting(root, "ana").is_rung)
    late = {"version": saved, "cells": {"twice": ANSWERS["right"]}}
    assert ana.put(f"/api/{TP}/draft", json=late).json()["is_kept_apart"]
    time = form(boss.page("/course/-/excuses/ana"), "/time")
    assert "open again for ana" in boss.submit(time, factor="10").text
    if is_used:
        save(ana, twice=ANSWERS["right"] + "\n").raise_for_status()
    assert "now over for ana" in boss.submit(time, factor="1").text
    until(lambda: sitting(root, "ana").is_rung and grades(root)["ana"] != "not_graded")
    assert grades(root) == {"ana": 8 if is_used else 6}


def test_a_draft_that_a_wrong_move_left_is_held_whoever_hands_it_in(service):
    root, ana, eve = service.folder, service.visitor("ana"), service.visitor("eve")
    arbres(root, "open", TP)
    regroup(root, ana="A", bob="A")
    regroup(root, eve="A", ida="A")
    save(ana, twice=ANSWERS["right"]).raise_for_status()
    regroup(root, eve="", ida="")
    for student in (ana, eve):
        student.post(f"/api/{TP}/draft/attempts").raise_for_status()
    arbres(root, "close", TP)
    boss = service.visitor("instructor")
    boss.submit(form(boss.page(f"/course/{TP}/drafts"), "/drafts/ida"))
    until(lambda: "not_graded" not in grades(root).values())
    assert grades(root) == {"ana": 8, "bob": 8, "eve": "needs_review", "ida": "needs_review"}


def test_a_draft_is_handed_in_without_what_was_typed_after_reading_the_feedback(service):
    root, boss = service.folder, service.visitor("instructor")
    ana, bob = service.visitor("ana"), service.visitor("bob")
    arbres(root, "open", TP)
    ana.hand_in(notebook(root, "", "wrong"), TP).raise_for_status()
    save(ana, twice=ANSWERS["positive"]).raise_for_status()
    arbres(root, "publish", TP, "--model-answers")
    until(lambda: grades(root)["ana"] == 0 and ana.get(FEEDBACK).status_code == 200)
    for student in (ana, bob):
        save(student, twice=ANSWERS["right"]).raise_for_status()
    page = boss.page(f"/course/{TP}/drafts")
    rows = page.select("main tr:has(form)")
    assert ["after the feedback was published" in row.text for row in rows] == [False, True]
    boss.submit(form(page, "/drafts/ana"))
    until(lambda: grades(root)["ana"] not in (0, "not_graded"))
    assert grades(root) == {"ana": 6}


def test_a_make_up_that_is_given_twice_gives_no_more_time(service):
    root, until_then = service.folder, in_hours(48)
    arbres(root, "open", TP, "--minutes", 60)
    arbres(root, "extend", TP, "ana", until_then)
    start(service.visitor("ana")).raise_for_status()
    bell = sitting(root, "ana").bell
    assert "ana has started" in arbres(root, "extend", TP, "ana", until_then)
    assert sitting(root, "ana").bell == bell


def test_the_bell_does_not_silently_replace_a_notebook_from_the_staff(service):
    root, ana = service.folder, service.visitor("ana")
    arbres(root, "open", TP, "--minutes", 60)
    start(ana).raise_for_status()
    save(ana, twice=ANSWERS["positive"]).raise_for_status()
    ana.post(f"/api/{TP}/draft/attempts").raise_for_status()
    save(ana, twice=ANSWERS["positive"] + "\n# More.").raise_for_status()
    sent = history_of(Course.open(root), TP, "ana").current.time
    groups.hand_in(root, "ana", "", time=sent, route="staff")
    arbres(root, "close", TP)
    until(lambda: sitting(root, "ana").is_rung and grades(root)["ana"] != "not_graded")
    assert grades(root) == {"ana": "needs_review"}


def test_time_given_after_a_mistaken_close_takes_none_away(service):
    root = service.folder
    arbres(root, "open", TP, "--minutes", 60)
    start(service.visitor("ana")).raise_for_status()
    bell = sitting(root, "ana").bell
    arbres(root, "close", TP)
    arbres(root, "extend", TP, "ana", in_hours(0.1))
    arbres(root, "open", TP)
    assert sitting(root, "ana").bell == bell


def test_a_strangers_draft_goes_to_no_newcomer_though_a_member_handed_it_in(service):
    root = service.folder
    arbres(root, "open", TP)
    save(service.visitor("bob"), twice=ANSWERS["right"]).raise_for_status()
    regroup(root, ana="1", bob="1")
    service.visitor("ana").post(f"/api/{TP}/draft/attempts").raise_for_status()
    assert "eve gets the submission" not in regroup(root, ana="1", eve="1", bob="")
    until(lambda: "not_graded" not in grades(root).values())
    assert grades(root) == {"ana": "needs_review", "bob": 8}
    assert not history_of(Course.open(root), TP, "eve").rows
