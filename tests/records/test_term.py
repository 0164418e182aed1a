"""The term's total, excuses, and `arbres status`."""

import shutil

import pytest
from nbgrader.api import Gradebook, Student

from graders.course.folder import Course
from graders.course.term_settings import TermSettings
from graders.errors import ArbresError
from graders.records.standing import Standing
from graders.records.term import TermPart, total_of
from tests.lms.files import zipped
from tests.records import term_course
from tests.records.term_course import exported, hand_in
from tests.support import arbres, configure, refusal


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    return term_course.make(tmp_path_factory.mktemp("term") / "course")


@pytest.fixture
def term(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "course")


def totals(root, *more):
    _, rows = exported(root, "a", "b", "c", *more)
    return {student: (r["status"], r["score"], r["max_score"]) for student, r in rows.items()}


def test_a_total_waits_for_each_part_that_is_not_excused(term):
    hand_in(term, "eve", "b", 3)
    said, rows = exported(term, "a", "b", "c", "--scale", "1:6:0.25")
    columns = ("status", "a", "b", "c", "score", "max_score", "grade", "remarks")
    assert [[row[title] for title in columns] for row in rows.values()] == [
        ["graded", "10", "10", "8", "28", "40", "4.5", ""],
        ["absent", "5", "20", "", "", "40", "", "c absent"],
        ["not_graded", "2", "", "10", "", "40", "", "b not_graded"],
    ]
    assert "`arbres grade b`): eve" in said and "1 final total" in said
    for tp, student in (("c", "bob"), ("b", "eve")):
        arbres(term, "excuse", tp, student)
    assert [*totals(term).values()][1:] == [("graded", "25", "30"), ("graded", "12", "20")]
    arbres(term, "excuse", "c", "bob", "--undo")
    assert totals(term)["bob"] == ("absent", "", "40")


def test_weights_absences_and_the_lowest_share(term):
    configure(term, "c.Term.weights = {'a': 3}", "c.Term.absent = 'zero'")
    assert [score for _, score, _ in totals(term).values()] == ["4.3", "2.5", "1.8"]
    configure(term, "c.Term.drop_lowest = 1")
    # eve has the same share in `a` and `b`: the heavier goes.
    assert totals(term) == {
        "ana": ("graded", "3.8", "4"),
        "bob": ("graded", "2.5", "4"),
        "eve": ("graded", "1.2", "2"),
    }


@pytest.mark.long
def test_an_absence_is_no_zero_while_the_work_may_still_come(term, tmp_path):
    configure(term, "c.Term.absent = 'zero'")
    arbres(term, "due", "c", "2020-01-15 12:00")
    arbres(term, "extend", "c", "bob", "2100-01-15 12:00")
    _, rows = exported(term, "a", "c")
    assert rows["bob"]["score"] == "" and "until 2100-01-15 12:00" in rows["bob"]["remarks"]
    arbres(term, "extend", "c", "bob", "2020-01-16 12:00")
    assert totals(term)["bob"] == ("graded", "25", "40")

    with Gradebook(f"sqlite:///{term}/gradebook.db") as gradebook:
        gradebook.update_or_create_student("bob", email="bob@example.org")
    work = (term / "submitted/ana/c/n.ipynb").read_bytes()
    (tmp_path / "c.zip").write_bytes(zipped({"Les Chênes_7_assignsubmission_file/n.ipynb": work}))
    arbres(term, "collect", "c", tmp_path / "c.zip")
    _, rows = exported(term, "a", "c")
    assert rows["bob"]["score"] == "" and "--worksheet" in rows["bob"]["remarks"]
    assert rows["les-chenes"]["score"] == "" and rows["ana"]["score"] == "18"


@pytest.mark.parametrize(
    ("parts", "status", "score", "most"),
    [
        ([(0.5, 1, False), (0.9, 1, True)], "graded", 0.5, 1),  # the last part is never dropped
        ([(0.1, 1, True), (0.5, 1, False), (0.9, 1, False)], "graded", 0.9, 1),
        ([(None, 1, False), (0.5, 1, False), (0.9, 1, False)], "absent", None, 3),
        ([(None, 0, False), (0.5, 1, False), (0.9, 2, False)], "graded", 1.8, 2),
        ([(0.5, 1, True), (None, 1, True)], "excused", None, 0),
    ],
)
def test_dropping_the_lowest(parts, status, score, most):
    who = Standing("ana", "", "", 10)
    total = total_of([TermPart("a", who, weight, off, share) for share, weight, off in parts], 1)
    assert (total.status, total.score, total.max_score) == (status, score, most)


@pytest.mark.parametrize(
    "line",
    [
        "weights = {'tp9': 1}",
        "weights = {'a': -1}",
        "weights = {'a': '3'}",
        "weights = {'a': float('nan')}",
        "weights = [1, 2]",
        "absent = 0",
        "drop_lowest = True",
        "drop_lowest = -1",
    ],
)
def test_a_wrong_setting_is_named(term, line):
    configure(term, f"c.Term.{line}")
    with pytest.raises(ArbresError, match=f"c.Term.{line.split()[0]}"):
        TermSettings.of(Course.open(term))


def test_bad_input_writes_nothing(term):
    assert "twice" in refusal(term, "export", "a", "b", "a", "-o", "t.csv")
    assert "for each assignment" in refusal(
        term, "export", "a", "b", "-o", "t.csv", "--worksheet", "w"
    )
    assert "Is it bob?" in refusal(term, "excuse", "a", "bobb")
    configure(term, "c.Term.drop_lowest = 2")
    assert "No assignment would be left" in refusal(term, "export", "a", "b", "-o", "t.csv")
    assert not (term / "t.csv").exists()


def test_status_says_who_stands_where_and_what_to_run(term):
    def stored():
        return {path: path.read_bytes() for path in term.rglob("*") if path.is_file()}

    arbres(term, "due", "b", "2027-01-15 12:00")
    hand_in(term, "eve", "b", 3).with_name("timestamp.txt").write_text("2027-01-15 15:00:00 UTC")
    shutil.copytree(term / "source/a", term / "source/d")
    with Gradebook(f"sqlite:///{term}/gradebook.db") as gradebook:
        gradebook.db.add_all(Student(id=f"s{n:02}") for n in range(70))
        gradebook.db.commit()
    before = stored()
    a, b, _, d, empty = (
        [" ".join(line.split()) for line in table.splitlines()]
        for table in arbres(term, "status").split("\n\n")
    )
    assert a[0] == "a: 3 graded, 70 absent." and "bob graded 5/10" in a
    assert a[-2].startswith("and 60 more absent") and a[-1].startswith("Next: arbres export a")
    assert b[-2].startswith("eve not_graded 3.0 h late") and b[-1] == "Next: arbres grade b"
    assert d == ["d: not released.", "Next: arbres release d"]
    assert empty[-1].startswith("Next: arbres collect ps")
    assert "s69" in arbres(term, "status", "a")
    assert stored() == before
