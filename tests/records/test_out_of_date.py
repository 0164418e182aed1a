"""A grade is held back when anything that it rests on changes, and each move has its cause."""

import dataclasses
import os
import shutil

import pytest
from msgspec.structs import replace

import arbres_ref
import graders
from graders.course.folder import Course
from graders.course.term_settings import TermSettings
from graders.records.standing import standings
from graders.records.term import part_of
from graders.records.windows import window_of
from graders.store.backups import latest
from graders.store.libraries import LIBRARIES
from graders.store.windows import change_window
from tests.records import small_course
from tests.records.small_course import ANSWERS, DUE, TP, exported, from_moodle, write_checks
from tests.support import arbres, configure, refusal, run, submit


def export(root):
    said = arbres(root, "export", TP, "-o", "out.csv")
    return exported(root / "out.csv")["ana"], said


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    root = small_course.make(tmp_path_factory.mktemp("graded") / "course")
    (root / "source" / TP / "data.txt").write_text("1")
    arbres(root, "due", TP, DUE)
    arbres(root, *from_moodle(root, "ana", "positive", 14))
    arbres(root, "grade", TP)
    return root


@pytest.fixture
def root(graded_once, tmp_path):
    return shutil.copytree(graded_once, tmp_path / "course")


def test_each_thing_that_a_result_rests_on_holds_it_back_until_it_is_put_back(root):
    for name, old, new, cause in (
        ("exercises/ps.py", "2 * abs(x)", "3 * abs(x)", "the checks"),
        ("exercises/shared.py", "2 * x", "3 * x", "the checks"),
        ("source/ps/data.txt", "1", "2", "the assignment's files"),
        ("nbgrader_config.py", "c.Late", "c.Limits.cell_seconds = 3\nc.Late", "the limits"),
        (".arbres/secret", "\n", "x", "the secret"),
    ):
        text = (root / name).read_text()
        (root / name).write_text(text.replace(old, new))
        grade, said = export(root)
        assert grade == "not_graded" and f"ana: {cause}" in said
        (root / name).write_text(text)
    (root / "exercises/another.py").write_text("EXERCISES = []")
    assert export(root)[0] == 6


@pytest.mark.slow
def test_a_mended_check_removes_the_zip_and_its_regrade_says_what_moved(root):
    arbres(root, "feedback", TP)
    (archive,) = root.glob("reports/*.zip")
    assert export(root)[0] == 6 and archive.exists()
    write_checks(root, edge=1)
    said = arbres(root, "release", TP)
    assert "1 grade out of date" in said and "Removed" in said and not archive.exists()
    assert "Moved: ana, 6/10 -> 8/10 (the checks have changed)" in arbres(root, "grade", TP)

    arbres(root, "feedback", TP)
    small_course.mark(root, "ana", 1)
    grade, said = export(root)
    assert grade == 9 and "8/10 -> 9/10 (a mark by hand)" in said and not archive.exists()
    said = arbres(root, "due", TP, "2027-01-13 12:00")
    assert "9/10 -> 6.75/10 (the deadline has changed; late penalty 0 -> 2.25)" in said
    assert "Moved" not in export(root)[1]


@pytest.mark.long
def test_another_library_or_engine_is_noticed_with_no_version_to_bump(root, tmp_path):
    def under(place, *args):
        path = os.pathsep.join([str(place), os.environ["PYTHONPATH"]])
        return run(root, "arbres", *args, env=os.environ | {"PYTHONPATH": path}).stdout

    (tmp_path / "upgraded/numpy-9.0.dist-info").mkdir(parents=True)
    assert "now numpy-9.0" in under(tmp_path / "upgraded", "export", TP, "-o", "out.csv")
    assert exported(root / "out.csv")["ana"] == "not_graded"
    assert "1 done" in under(tmp_path / "upgraded", "grade", TP)

    for package in (graders, arbres_ref):
        shutil.copytree(package.__path__[0], tmp_path / "edited" / package.__name__)
    with (tmp_path / "edited/graders/judge/judge.py").open("a") as code:
        code.write("LENIENT = True\n")
    assert "arbres has changed" in under(tmp_path / "edited", "export", TP, "-o", "out.csv")

    # On another machine, the libraries that graded it cannot be looked at.
    shutil.rmtree(tmp_path / "upgraded")
    assert "was numpy-9.0" in export(root)[1]
    known = LIBRARIES.read(course := Course.open(root), "").items()
    LIBRARIES.write(course, "", {key: replace(own, prefix="/elsewhere") for key, own in known})
    assert export(root)[0] == 6


@pytest.mark.long
def test_a_late_upload_is_reported_and_the_setting_chooses_the_submission(root):
    arbres(root, *from_moodle(root, "ana", "right", 17))
    said = arbres(root, "grade", TP)
    assert (
        "6/10 -> 4/10 (the latest submission counts; late penalty 0 -> 4)" in said
        and "1 grade moved" in said
    )
    for attempts in ("last-on-time", "best"):
        configure(root, f"c.Arbres.attempts = {attempts!r}")
        assert export(root)[0] == "not_graded"
        assert "An earlier submission of ana counts" in arbres(root, "grade", TP)
        assert export(root)[0] == 6
    arbres(root, "feedback", TP)
    assert "and not your latest" in (root / "feedback/ana" / TP / "n.html").read_text()
    assert "1 grade out of date" in arbres(root, "extend", TP, "ana", "2027-01-18 12:00")
    assert "6/10 -> 8/10" in arbres(root, "grade", TP)
    configure(root, "c.Arbres.attempts = 'first'")
    assert "'last' or 'last-on-time' or 'best'" in refusal(root, "grade", TP)


@pytest.mark.long
def test_a_submission_that_is_overwritten_in_place_is_kept_and_an_unread_one_may_be_the_best(root):
    configure(root, "c.Arbres.attempts = 'best'")
    for notebook, grade in (
        (b"{", "needs_review"),
        (small_course.copy_with(root, "twice = abs"), 6),
        (small_course.copy_with(root, ANSWERS["right"]), 8),
    ):
        submit(root, "ana", notebook, TP, "n.ipynb")
        arbres(root, "grade", TP)
        assert export(root)[0] == grade


@pytest.mark.parametrize("grading", [("arbres", "grade"), ("nbgrader", "autograde")])
@pytest.mark.parametrize("attempts", ["last-on-time", "best"])
def test_a_lost_submission_does_not_turn_into_a_lower_grade(root, attempts, grading):
    configure(root, f"c.Arbres.attempts = {attempts!r}")
    arbres(root, *from_moodle(root, "ana", "right", 17))
    shutil.rmtree(root / ".arbres/archive")
    run(root, *grading, TP, "--force")
    grade, said = export(root)
    assert grade == "needs_review" and "its files are lost" in said


def test_graded_work_that_has_left_the_inbox_never_counts_as_zero(root):
    shutil.rmtree(root / "submitted")
    assert "ana: work that was graded has left submitted/" in export(root)[1]
    (lost, _) = standings(Course.open(root), TP)
    zero = dataclasses.replace(TermSettings.of(Course.open(root)), absent_is_zero=True)
    assert part_of(TP, lost, zero, excused=False, may_come="").share is None


def test_a_time_that_was_read_in_the_wrong_zone_is_not_an_earlier_submission(root):
    configure(root, "c.Arbres.attempts = 'best'", "c.Arbres.timezone = 'Pacific/Honolulu'")
    arbres(root, "due", TP, "2027-01-14 05:00")
    arbres(root, *from_moodle(root, "ana", "positive", 14))
    arbres(root, "grade", TP)
    assert export(root)[0] == 4.5


def test_work_that_was_withdrawn_comes_back_when_it_is_chosen(root):
    for step in ("submitted", "autograded"):
        shutil.rmtree(root / step)
    assert export(root)[0] == "absent"
    id = arbres(root, "submissions", TP, "ana").splitlines()[1].split()[0]
    arbres(root, "submissions", TP, "ana", "--count", id)
    arbres(root, "grade", TP)
    assert export(root)[0] == 6


def test_an_old_zip_that_comes_again_without_its_worksheet_needs_review(root):
    old = shutil.copy(from_moodle(root, "ana", "positive", 14)[2], root / "old.zip")
    arbres(root, *from_moodle(root, "ana", "right", 15))
    arbres(root, "collect", TP, old)
    arbres(root, "grade", TP)
    assert export(root)[0] == "needs_review"


def test_the_grade_stands_without_autograded_which_is_made_again_with_no_run(root):
    def written():
        return {path: path.read_bytes() for path in root.glob("autograded/*/*/*")}

    before, journal = written(), (root / ".arbres/journal").read_bytes()
    shutil.rmtree(root / "autograded")
    assert export(root)[0] == 6
    arbres(root, "grade", TP)
    assert written() == before and (root / ".arbres/journal").read_bytes() == journal


@pytest.mark.slow
@pytest.mark.parametrize("is_put_back", [False, True])
def test_work_that_was_withdrawn_competes_only_if_it_was_put_back(root, is_put_back):
    configure(root, "c.Arbres.attempts = 'best'")
    arbres(root, *from_moodle(root, "ana", "right", 15))
    aside = (root / "submitted").rename(root / "aside")
    shutil.rmtree(root / "autograded")
    refusal(root, "grade", TP)
    if is_put_back:
        aside.rename(root / "submitted")
        arbres(root, "grade", TP)
    submit(root, "ana", small_course.copy_with(root, "twice = abs"), TP, "n.ipynb")
    arbres(root, "grade", TP)
    assert export(root)[0] == (8 if is_put_back else 0)


@pytest.mark.long
def test_a_blank_on_time_does_not_pass_over_late_work_unseen(root):
    configure(root, "c.Arbres.attempts = 'last-on-time'")
    blank = (root / "release" / TP / "n.ipynb").read_bytes()
    submit(root, "bob", blank, TP, "n.ipynb").with_name("timestamp.txt").write_text("2027-01-10")
    arbres(root, *from_moodle(root, "bob", "right", 16))
    arbres(root, "grade", TP)
    export(root)
    assert exported(root / "out.csv")["bob"] == "needs_review"


@pytest.mark.long
def test_a_restore_that_undoes_a_release_holds_the_grades_until_the_next(root):
    number = latest(root).number
    write_checks(root, probe=7)
    arbres(root, "release", TP)
    write_checks(root)
    arbres(root, "restore", number)
    assert "run `arbres release ps` first" in refusal(root, "grade", TP)
    assert export(root)[0] == "not_graded"
    arbres(root, "release", TP)
    assert export(root)[0] == 6


@pytest.mark.long
def test_a_choice_holds_after_two_withdrawals(root):
    configure(root, "c.Arbres.attempts = 'best'")
    first = arbres(root, "submissions", TP, "ana").splitlines()[1].split()[0]
    for answer in ("right", None):
        for step in ("submitted", "autograded"):
            shutil.rmtree(root / step)
        refusal(root, "grade", TP)
        if answer:
            arbres(root, *from_moodle(root, "ana", answer, 15))
            arbres(root, "grade", TP)
    arbres(root, "submissions", TP, "ana", "--count", first)
    arbres(root, "grade", TP)
    assert export(root)[0] == 6


@pytest.mark.long
def test_the_hook_reaches_a_submission_that_was_replaced_before_any_grading(root):
    mend = "[p.write_text(p.read_text().replace('abs(x)', 'x')) for p in map(Path, notebooks)]"
    configure(
        root,
        "from pathlib import Path\nc.Arbres.attempts = 'best'",
        f"c.Autograde.pre_convert_hook = lambda notebooks, **_: {mend}",
    )
    arbres(root, *from_moodle(root, "bob", "positive", 13))
    submit(root, "bob", small_course.copy_with(root, "twice = abs"), TP, "n.ipynb")
    arbres(root, "grade", TP)
    export(root)
    assert exported(root / "out.csv")["bob"] == 8


@pytest.mark.long
@pytest.mark.parametrize("is_lost", [False, True])
def test_a_restore_that_undoes_an_extension_shows_that_student_no_feedback(root, is_lost):
    course = Course.open(root)
    arbres(root, "due", TP, "2020-01-15 12:00")
    change_window(course, TP, is_open=True, published=True)
    number = latest(root).number
    arbres(root, "extend", TP, "bob", "2099-01-01 12:00")
    if is_lost:
        (root / "gradebook.db").unlink()
    assert "Withdrew the feedback of ps" in arbres(root, "restore", number)
    assert not window_of(course, TP).shows_feedback("bob")
