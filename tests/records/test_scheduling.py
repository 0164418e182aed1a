"""Schedules and sections, through the commands."""

import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from nbgrader.api import Gradebook

from graders.course.folder import Course
from graders.records.windows import window_of
from graders.store.windows import change_window, note_reader, window_settings
from tests import groups
from tests.groups import TP
from tests.support import arbres, configure, refusal

AHEAD, LATER = "2099-01-20 08:15", "2099-01-20 10:00"


def enrol(root, **sections):
    lines = ["id,section", *(f"{student},{name}" for student, name in sections.items())]
    (roster := root.parent / "sections.csv").write_text("\n".join(lines))
    return arbres(root, "links", "-o", root.parent / "links.csv", "--roster", roster)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root, _ = groups.make(tmp_path_factory.mktemp("scheduling") / "course")
    enrol(root, ana="Mon", bob="Tue")
    return root


@pytest.fixture
def root(made, tmp_path):
    return shutil.copytree(made, tmp_path / "course")


def test_publishing_cancels_no_window_that_is_yet_to_open(root):
    arbres(root, "open", TP, "--minutes", 5)
    arbres(root, "open", TP, "--section", "Tue", "--from", AHEAD)
    assert "for section Tue from" in refusal(root, "publish", TP)
    assert not window_settings(Course.open(root), TP).published
    arbres(root, "open", TP, "--section", "Tue", "--until", LATER)
    assert "Nobody sees it yet" in arbres(root, "publish", TP)


def test_the_first_section_keeps_its_minutes_and_its_code(root):
    arbres(root, "open", TP, "--section", "Mon", "--minutes", 60, "--code", "elm")
    arbres(root, "open", TP, "--from", AHEAD, "--minutes", 90, "--code", "oak")
    window = window_settings(Course.open(root), TP)
    terms = [(window.minutes_of(name), window.code_of(name)) for name in ("Mon", "Tue")]
    assert terms == [(60, "elm"), (90, "oak")]


def test_an_exam_is_not_scheduled_after_its_due_date(root):
    arbres(root, "due", TP, "2098-01-01 12:00")
    assert "after its due date" in refusal(root, "open", TP, "--from", AHEAD, "--minutes", 5)
    assert "before it opens" in arbres(root, "open", TP, "--from", AHEAD)


@pytest.mark.long
def test_a_change_of_section_moves_the_penalty_in_nbgraders_tables(root):
    arbres(root, "due", TP, "2027-01-16 12:00 UTC")
    arbres(root, "due", TP, "2027-01-15 12:00 UTC", "--section", "Tue")
    groups.hand_in(root, "ana", "", time=datetime(2027, 1, 16, 10, tzinfo=UTC))
    arbres(root, "grade", TP)
    assert f"Moved in {TP}: ana" in enrol(root, ana="Tue")
    with Gradebook(f"sqlite:///{root}/gradebook.db") as gradebook:
        assert gradebook.find_submission_notebook("n", TP, "ana").late_submission_penalty == 2


@pytest.mark.parametrize("closed", [[], ["--section", "Tue"]])
def test_a_window_that_was_closed_before_it_began_is_no_turn(root, closed):
    arbres(root, "open", TP)
    arbres(root, "open", TP, "--section", "Tue", "--from", AHEAD, "--until", LATER)
    arbres(root, "close", TP, *closed)
    arbres(root, "publish", TP)
    window = replace(window_of(Course.open(root), TP), now=datetime(2099, 2, 1, tzinfo=UTC))
    assert window.waited_for() == {"Tue": None} and not window.shows_feedback("ana")
    arbres(root, "open", TP, "--section", "Tue")
    assert not replace(window_of(Course.open(root), TP), now=window.now).waited_for()


def test_a_section_of_which_nobody_has_started_has_not_sat_the_exam(root):
    arbres(root, "open", TP, "--section", "Tue", "--minutes", 5)
    arbres(root, "close", TP, "--section", "Tue")
    assert "section Tue had no turn yet" in arbres(root, "publish", TP)


def test_a_section_that_the_roster_renames_is_still_waited_for(root):
    arbres(root, "due", TP, "2020-01-01 12:00")
    arbres(root, "due", TP, LATER, "--section", "Tue")
    arbres(root, "open", TP, "--section", "Tue", "--until", LATER)
    assert "Section Tue has no student left" in enrol(root, bob="Tue 10h")
    assert "section Tue can hand in" in refusal(root, "feedback", TP)
    assert "No student is in a section" in refusal(root, "due", TP, AHEAD, "--section", "Tue")
    assert "section Tue" not in arbres(root, "due", TP, "none", "--section", "tue")
    arbres(root, "open", TP, "--section", "Tue", "--from", "none", "--until", "none")
    assert "Tue" not in window_of(Course.open(root), TP).waited_for()


def dates_of(root, section):
    span = window_settings(course := Course.open(root), TP).span_of(section)
    return [at and f"{at.astimezone(course.zone):%Y-%m-%d %H:%M}" for at in (span.start, span.end)]


def test_a_section_keeps_the_common_dates_that_it_is_not_given(root):
    arbres(root, "open", TP, "--from", AHEAD, "--until", LATER, "--minutes", 90)
    arbres(root, "open", TP, "--section", "Tue", "--minutes", 120)
    arbres(root, "open", TP, "--section", "Mon", "--until", "2099-01-20 12:00")
    assert dates_of(root, "Tue") == [AHEAD, LATER]
    assert dates_of(root, "Mon") == [AHEAD, "2099-01-20 12:00"]
    assert not any(map(window_of(Course.open(root), TP).lets_start, ("ana", "bob")))

    arbres(root, "open", TP, "--from", "2099-01-20 09:00", "--until", "2099-01-20 11:00")
    assert dates_of(root, "Tue") == ["2099-01-20 09:00", "2099-01-20 11:00"]
    assert dates_of(root, "Mon") == ["2099-01-20 09:00", "2099-01-20 12:00"]
    postponed = "--from", "2099-02-01 09:00", "--until", "2099-02-01 11:00"
    assert "for section Mon" in refusal(root, "open", TP, *postponed)
    assert "a later end" in refusal(root, "open", TP, "--section", "Tue", *postponed[:2])
    for _ in range(2):
        arbres(root, "open", TP, "--section", "Mon", "--from", "none", "--until", "none")
        assert dates_of(root, "Mon") == dates_of(root, "")


def test_a_section_that_was_given_the_same_dates_keeps_them(root):
    for whose in ([], ["--section", "Mon"]):
        arbres(root, "open", TP, *whose, "--from", AHEAD, "--until", LATER)
    arbres(root, "open", TP, "--from", "2099-02-01 09:00", "--until", "2099-02-01 11:00")
    assert dates_of(root, "Mon") == [AHEAD, LATER]


@pytest.mark.long
def test_work_that_spent_slip_days_is_not_made_late_by_an_exam(root):
    configure(root, "c.Term.slip_days = 1")
    arbres(root, "due", TP, "2021-01-16 12:00 UTC")
    groups.hand_in(root, "ana", "", time=datetime(2021, 1, 16, 20, tzinfo=UTC))
    arbres(root, "grade", TP)
    make_up = "open", TP, "--section", "Tue", "--minutes", 30
    assert "the work of ana would be late" in refusal(root, *make_up)
    arbres(root, "extend", TP, "ana", "2021-01-17 12:00 UTC")
    arbres(root, *make_up)
    assert groups.grades(root) == {"ana": 8}


@pytest.mark.parametrize("minutes", [[], ["--minutes", 5]])
def test_a_published_assignment_that_opens_for_one_section_lets_no_other_in(root, minutes):
    enrol(root, ana="Mon", bob="Tue", eve="Mon", ida="Mon")
    arbres(root, "due", TP, "2021-01-01 12:00")
    arbres(root, "open", TP)
    arbres(root, "extend", TP, "eve", LATER)
    arbres(root, "due", TP, "none" if minutes else "2021-01-01 12:00")
    arbres(root, "open", TP, *minutes)
    arbres(root, "publish", TP, "--now")
    before = [*filter(window_of(Course.open(root), TP).awaits, ("ana", "eve", "ida"))]
    arbres(root, "open", TP, "--section", "Tue", "--until", LATER)
    after = [*filter(window_of(Course.open(root), TP).awaits, ("ana", "eve", "ida", "bob"))]
    assert "ana" not in before and after == [*before, "bob"] and (minutes or before == ["eve"])


def test_an_exam_that_is_put_off_leaves_no_section_on_the_old_day(root):
    arbres(root, "open", TP, "--from", AHEAD, "--until", LATER, "--minutes", 90)
    arbres(root, "open", TP, "--section", "Mon", "--from", "2099-01-20 08:45")
    postponed = "--from", "2099-02-01 09:00", "--until", "2099-02-01 11:00"
    assert "for section Mon" in refusal(root, "open", TP, *postponed)


def test_the_due_dates_that_bound_an_exam_are_named(root):
    arbres(root, "due", TP, "2099-01-20 08:30")
    arbres(root, "due", TP, "2099-06-01 12:00", "--section", "Tue")
    assert "after its due date" in refusal(root, "open", TP, "--from", LATER, "--minutes", 90)
    assert "on its due date" in arbres(root, "open", TP, "--from", AHEAD, "--minutes", 90)


def test_who_has_read_the_feedback_is_not_let_in_by_an_opening_for_another_section(root):
    course = Course.open(root)
    arbres(root, "due", TP, "2021-01-01 12:00")
    arbres(root, "open", TP)
    arbres(root, "publish", TP, "--model-answers")
    for student in ("ana", "bob"):
        note_reader(course, TP, student, window_settings(course, TP))
    arbres(root, "extend", TP, "ana", LATER)
    read = window_of(course, TP).first_reads["ana"]
    for _ in range(2):
        arbres(root, "open", TP, "--section", "tue", "--until", LATER)
    assert window_of(course, TP).end_of_work("ana") == read
    assert [*filter(window_of(course, TP).awaits, ("ana", "bob"))] == ["bob"]
    assert "they have seen its feedback" in arbres(root, "extend", TP, "ana", AHEAD)
    enrol(root, ana="Tue", eve="Mon")
    assert not window_of(course, TP).awaits("ana")
    arbres(root, "open", TP)
    assert window_of(course, TP).awaits("ana")


def test_a_due_date_outside_the_window_is_named(root):
    arbres(root, "open", TP, "--from", AHEAD, "--until", LATER)
    assert "before it is due" in arbres(root, "due", TP, "2099-02-01 12:00")
    assert "Move the" not in arbres(root, "due", TP, LATER)
    assert "Move the" not in arbres(root, "due", TP, "2099-02-01 12:00", "--section", "Tue")
    said = arbres(root, "due", TP, "2098-01-01 12:00", "--section", "Tue")
    assert "For section Tue, it is due before it opens" in said and "section Mon" not in said


def test_an_extension_says_that_the_students_section_has_no_window(root):
    arbres(root, "open", TP, "--section", "Mon", "--minutes", 60)
    assert "Their section has no window" in arbres(root, "extend", TP, "bob", LATER)


def test_what_a_change_does_to_the_readers_of_the_feedback_is_named(root):
    course = Course.open(root)
    arbres(root, "due", TP, "2021-01-01 12:00")
    arbres(root, "due", TP, LATER, "--section", "Tue")
    arbres(root, "open", TP)
    arbres(root, "publish", TP)
    assert "no longer waits" in arbres(root, "due", TP, "2021-01-02 12:00", "--section", "Tue")
    note_reader(course, TP, "bob", window_settings(course, TP))
    assert "by bob, who cannot hand in" in arbres(root, "due", TP, LATER, "--section", "Tue")
    change_window(course, TP, published=False, is_withdrawn=True)
    assert "by bob, who can now hand in again" in arbres(root, "open", TP)


def test_an_extension_says_that_the_students_section_is_closed(root):
    arbres(root, "due", TP, AHEAD)
    arbres(root, "open", TP)
    arbres(root, "close", TP, "--section", "Mon")
    assert "as it is closed" in arbres(root, "extend", TP, "ana", LATER)
    assert "closed" not in arbres(root, "extend", TP, "bob", LATER)


@pytest.mark.long
def test_feedback_files_name_who_still_has_an_extension(root):
    arbres(root, "due", TP, "2021-01-01 12:00")
    arbres(root, "extend", TP, "bob", LATER)
    for student in ("ana", "bob"):
        groups.hand_in(root, student, "")
    arbres(root, "grade", TP)
    assert "The extension of bob is not over" in arbres(root, "feedback", TP)
