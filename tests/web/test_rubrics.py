"""A mark is derived from its rubric, and what cannot be derived waits for a person."""

import shutil
import sqlite3

import nbformat
import pytest

from graders.course.folder import Course
from graders.intake.receive import receive
from graders.store import second_looks
from graders.store.ledger import nbgraders_gradebook, writing
from graders.store.placeholders import give_marks
from tests import ordinary
from tests.records import small_course
from tests.records.small_course import ANSWERS, TP, copy_with, mark
from tests.support import arbres, run, submit
from tests.web.service import Service, enrol, exported, form, until
from tests.web.test_marking import item, press, reply

pytestmark = pytest.mark.long

QUESTION = f"/marking/{TP}/n/why"
ANA = f"/course/{TP}/students/ana"
WHY, PROBE = f"mark {TP}/n/why", f"mark {TP}/n/probe"
AUTOMATIC = 8


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Ana and Bob have 8 automatic points, and a written answer that awaits its mark out of 2."""
    root = small_course.make(tmp_path_factory.mktemp("rubrics") / "course")
    arbres(root, "release", TP)
    for student in ("ana", "bob"):
        submit(root, student, copy_with(root, ANSWERS["right"], f"Says {student}."), TP, "n.ipynb")
    arbres(root, "grade", TP)
    return root, enrol(root, ["ana", "bob"])


@pytest.fixture
def service(graded, tmp_path):
    root, tokens = graded
    with Service(shutil.copytree(root, tmp_path / "course"), tokens, "--jobs", "1") as started:
        yield started


def screen(marker, student):
    page = marker.page(QUESTION)
    return page if f"Says {student}" in page.text else press(marker, page, "next")


def edit_item(marker, place, points, **typed):
    """The last form adds an item."""
    return marker.submit(
        marker.page(QUESTION).select("form[action$=rubric]")[place], points=points, **typed
    )


def give(marker, student, key):
    press(marker, page := screen(marker, student), item(page, key))


def by_hand(service):
    grades = exported(service.folder, TP)
    return {s: g if isinstance(g, str) else g - AUTOMATIC for s, g in grades.items()}


def set_points(root, points, *command):
    notebook = nbformat.read(path := root / "source" / TP / "n.ipynb", 4)
    notebook.cells[-1].metadata.nbgrader.points = points
    nbformat.write(notebook, path)
    return run(root, *(command or ("arbres", "release", TP))).stdout


def sql(root, *statements):
    with sqlite3.connect(root / "gradebook.db") as db:
        return [db.execute(statement).fetchall() for statement in statements][-1]


def as_format_2(root):
    """Once migrated: it kept neither a question's direction nor its points."""
    for table in ("rubric_direction", "question_points", "held_mark"):
        sql(root, f"DELETE FROM arbres_{table}")


@pytest.fixture
def ada(service):
    """She has deducted 0.5 from Ana by the rubric. Bob has 1.75, typed in Formgrader."""
    edit_item(ada := service.visitor("ada"), -1, "-0.5", comment="Vague.")
    give(ada, "ana", "1")
    mark(service.folder, "bob", 1.75)
    return ada


@pytest.mark.parametrize("is_stored_by_format_2", [False, True])
def test_a_deduction_changed_to_0_gives_full_marks(service, ada, is_stored_by_format_2):
    if is_stored_by_format_2:
        as_format_2(service.folder)
    assert by_hand(service) == {"ana": 1.5, "bob": 1.75}
    edit_item(ada, 0, "0")
    assert by_hand(service) == {"ana": 2, "bob": 1.75}


def test_a_mixed_rubric_of_format_2_keeps_its_direction_when_its_marks_go(service, ada):
    for points in ("-1", "0.5"):
        edit_item(ada, -1, points)
    as_format_2(root := service.folder)
    ana_says(root, "Says ana, again.")
    give(ada, "ana", "1")
    assert by_hand(service)["ana"] == 1.5


def test_switching_the_direction_moves_no_mark_even_at_its_next_edit(service, ada):
    ada.submit(form(ada.page(QUESTION), "/direction"), action="add")
    press(ada, screen(ada, "ana"), "next", note="See the course.")
    edit_item(ada, -1, "0.25")
    give(ada, "bob", "2")
    assert by_hand(service) == {"ana": 1.5, "bob": 0.25}


def test_a_mark_whose_comment_was_reworded_in_formgrader_still_follows_its_item(service, ada):
    sql(service.folder, "UPDATE comment SET manual_comment = 'Unclear.' WHERE manual_comment > ''")
    edit_item(ada, 0, "-1")
    assert by_hand(service)["ana"] == 1 and screen(ada, "ana").textarea.text.strip() == "Unclear."


@pytest.mark.parametrize(
    "command",
    [
        ("arbres", "release", TP),
        ("nbgrader", "generate_assignment", TP, "--force"),
        ("nbgrader", "generate_assignment", TP, "--force", "--notebook", "n"),
    ],
)
def test_under_new_points_rubric_marks_follow_and_typed_ones_wait(service, ada, command):
    service.kill()
    set_points(service.folder, 4, *command)
    arbres(service.folder, "grade", TP)
    assert by_hand(service) == {"ana": 3.5, "bob": "awaiting_mark"}
    mark(service.folder, "bob", 1.75)  # Resolve
    assert by_hand(service)["bob"] == 1.75


def test_points_that_change_behind_our_back_are_followed_too(service, ada):
    set_points(service.folder, 4, "arbres", "status")
    ordinary.release(service.folder)  # as nbgrader does without use_arbres
    arbres(service.folder, "grade", TP)
    assert by_hand(service) == {"ana": 3.5, "bob": "awaiting_mark"}


def test_a_mark_above_lowered_points_is_in_the_queue(service, ada):
    assert "Rubric marks that follow: 1. Typed marks to confirm: 1." in set_points(
        service.folder, 1
    )
    arbres(service.folder, "grade", TP)
    page = until(lambda: "worth 1." in (page := ada.page(QUESTION)).text and page)
    assert "It had 1.75 out of 2" in page.text and "1 of 2 to mark" in ada.page("/marking").text
    press(ada, page, "full")
    assert by_hand(service) == {"ana": 0.5, "bob": 1}


def test_points_that_come_back_bring_every_mark_back(service, ada):
    for points in (20, 0.25, 2):
        set_points(service.folder, points)
    assert by_hand(service) == {"ana": 1.5, "bob": 1.75}


def test_a_held_mark_whose_comment_is_edited_comes_back_with_its_points(service, ada):
    set_points(root := service.folder, 1)
    arbres(root, "grade", TP)
    press(ada, screen(ada, "bob"), "next", note="See the course.")
    assert "It had 1.75 out of 2" in screen(ada, "bob").text
    set_points(root, 2)
    arbres(root, "grade", TP)
    assert by_hand(service)["bob"] == 1.75
    assert screen(ada, "bob").textarea.text.strip() == "See the course."


def ana_says(root, text):
    submit(root, "ana", copy_with(root, ANSWERS["right"], text), TP, "n.ipynb")
    arbres(root, "grade", TP)


def test_a_comment_on_another_answer_does_not_erase_the_mark_that_returns(service, ada):
    ana_says(service.folder, "Says ana, again.")
    press(ada, screen(ada, "ana"), "next", note="This is new.")
    ana_says(service.folder, "Says ana.")
    assert by_hand(service)["ana"] == 1.5


def test_a_mark_whose_answer_is_back_has_its_items_pressed(service, ada):
    for text in ("Says ana, again.", "Says ana."):
        ana_says(service.folder, text)
    page = screen(ada, "ana")
    assert "Handed in again" not in page.text and page.select(".items [aria-pressed=true]")
    assert by_hand(service)["ana"] == 1.5


def test_a_mark_whose_item_changed_while_its_answer_was_away_waits(service, ada):
    ana_says(service.folder, "Says ana, again.")
    edit_item(ada, 0, "-1")
    ana_says(service.folder, "Says ana.")
    assert by_hand(service)["ana"] == "awaiting_mark"


def test_a_review_is_worded_for_the_page_that_shows_it(service):
    boss, root = service.visitor("instructor"), service.folder
    for notebook in (root / "submitted/bob" / TP / "n.ipynb", root / "release" / TP / "n.ipynb"):
        receive(Course.open(root), TP, "ana", {"n.ipynb": notebook}, None)
    arbres(root, "grade", TP)
    for reason in (boss.page("/marking").select(".tasks")[0], boss.page(ANA).select(".callout")[0]):
        assert reason.code.text == "arbres submissions" and "student's page" not in reason.text
    assert boss.page(ANA).select_one("#attempts .toned").text == "To review"


def test_a_rubric_mark_that_format_2_left_stale_waits(service, ada):
    as_format_2(service.folder)
    set_points(service.folder, 4, "arbres", "status")
    ordinary.release(service.folder)
    arbres(service.folder, "grade", TP)
    assert by_hand(service)["ana"] == "awaiting_mark"


def test_marks_that_pass_to_other_students_still_follow_or_wait(service, ada):
    set_points(root := service.folder, 4)
    with nbgraders_gradebook(Course.open(root)) as gradebook:
        for heir in ("eve", "ida"):
            gradebook.add_student(heir)
    for group, heir in (("ana", "eve"), ("bob", "ida")):
        (root / "submitted" / group).rename(root / "submitted" / heir)
        give_marks(Course.open(root), TP, group, [heir])
    set_points(root, 3)
    arbres(root, "grade", TP)
    assert by_hand(service) == {"eve": 2.5, "ida": "awaiting_mark"}


def test_an_override_on_code_handed_in_again_is_in_the_queue(service, ada):
    boss, root = service.visitor("instructor"), service.folder
    boss.submit(form(boss.page(ANA), "/marks"), **{PROBE: "1"})
    submit(root, "ana", copy_with(root, ANSWERS["small"], "Says ana."), TP, "n.ipynb")
    arbres(root, "grade", TP)
    assert " awaits a mark" in boss.page("/marking").select_one(".tasks").text
    assert "Waiting for the instructor: 1" in ada.page("/marking").text
    boss.submit(form(boss.page(ANA), "/marks"), **{f"drop {TP}/n/probe": "1"})
    assert not boss.page("/marking").select(".tasks") and by_hand(service)["ana"] == 1.5


def test_one_bad_mark_loses_neither_the_others_nor_itself(service):
    boss = service.visitor("instructor")
    page = boss.submit(form(boss.page(ANA), "/marks"), 400, **{WHY: "1", PROBE: "40"})
    assert page.find(attrs={"name": PROBE})["value"] == "40" and "between 0 and 4" in page.text
    assert by_hand(service)["ana"] == 1


@pytest.fixture
def asked(service):
    """The instructor, and the page of Ana, who has asked for a second look."""
    with writing(Course.open(service.folder)) as db:
        second_looks.ask(db, TP, "ana", "n", "why", "Please.")
    return (boss := service.visitor("instructor")), boss.page(ANA)


def test_saving_the_marks_keeps_a_reply_that_is_being_written(asked):
    boss, page = asked
    page = boss.submit(form(page, "/marks"), **{WHY: "1", "reply 1": "Half a"})
    assert page.textarea.text.strip() == "Half a"


def test_a_reply_stays_in_its_field_if_a_mark_is_refused(asked):
    assert reply(*asked, "Agreed.", 400, **{WHY: "two"}).textarea.text.strip() == "Agreed."


def test_replying_saves_the_marks(service, asked):
    assert not reply(*asked, "Agreed.", **{WHY: "2"}).select("[name^=reply]")
    assert by_hand(service)["ana"] == 2


def test_a_comment_is_saved_beside_its_mark_and_an_old_tab_replaces_none(service):
    boss = service.visitor("instructor")
    old = form(boss.page(ANA), "/marks")
    code, why = (area["name"] for area in old.select("textarea"))
    assert "Says ana." in old.find(attrs={"name": why}).find_parent("section").text
    for _ in range(2):  # a double click
        boss.submit(old, **{WHY: "1", why: "Why?", code: "Neat."})
    page = boss.submit(old, 409, **{code: "Slow."})
    assert "is now “Neat.”" in page.text and page.textarea.text.strip() == "Slow."
    boss.submit(form(page, "/marks"))
    feedback = boss.page(f"{ANA}/feedback/n").text
    assert "Slow." in feedback and "Why?" in feedback and by_hand(service)["ana"] == 1


def test_refused_settings_come_back_with_the_due_date_that_was_typed(service):
    boss = service.visitor("instructor")
    settings = form(boss.page(f"/course/{TP}"), "/settings")
    page = boss.submit(settings, 400, due="2027-01-15T12:00", per_day="0")
    boss.submit(form(page, "/settings"), per_day="3")
    assert "2027-01-15 12:00" in arbres(service.folder, "due", TP)


def test_a_refused_extension_comes_back_with_the_date_that_was_typed(service):
    arbres(service.folder, "due", TP, "2027-01-15 12:00")
    boss = service.visitor("instructor")
    page = boss.submit(form(boss.page(ANA), "/extension"), 400, until="2027-01-01T12:00")
    assert page.select_one("[name=until]")["value"] == "2027-01-01T12:00"


def test_a_refused_item_comes_back_with_the_comment_that_was_typed(service):
    page = edit_item(service.visitor("instructor"), -1, "9", status=400, comment="A long thought.")
    assert page.select_one("[name=comment]")["value"] == "A long thought."
