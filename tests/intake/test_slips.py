"""A blank notebook, or another assignment's, never replaces real work."""

import shutil
from datetime import UTC, datetime

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from benchmarks.baseline import cell, write
from graders.authoring.release import render
from graders.course.folder import Course
from graders.files import fill
from graders.intake.choices import choose
from graders.intake.receive import receive
from graders.intake.recognise import Expected, Recognised, Recogniser
from graders.intake.sent_files import SideFiles
from graders.records.history import Rule, history_of
from graders.records.windows import window_of
from graders.store.due_dates import set_due_date
from graders.store.folders import SOURCE_BOUNDS
from graders.store.inbox import Inbox
from graders.web.released import Released
from tests import ordinary
from tests.ordinary import answer, check, copy_of
from tests.support import (
    arbres,
    as_bytes,
    blank,
    configure,
    refusal,
    solved,
    submit,
)
from tests.web.service import exported


def body(header, code):
    return f"{header}\n    ### BEGIN SOLUTION\n    {code}\n    ### END SOLUTION"


def written(name):
    return new_markdown_cell("Because.", metadata=cell(name, "", 2, answer=True).metadata)


NOTEBOOKS = {
    "a": [
        answer(body("def sq(x):", "return x * x"), "q1"),
        check(
            "assert sq(3) == 9\n### BEGIN HIDDEN TESTS\nassert sq(4) == 16\n### END HIDDEN TESTS",
            "t1",
        ),
    ],
    "b": [
        new_markdown_cell("Set `n` to the number of days in a week."),
        answer("### BEGIN SOLUTION\nn = 7\n### END SOLUTION", "q1"),
        check("assert n == 7", "t1"),
        written("why"),
        new_markdown_cell("That is all."),
    ],
}
CUBE = [answer(body("def cube(x):", "return x**3"), "q1"), check("assert cube(2) == 8", "t1")]
OTHER_SQUARE = [
    answer(body("def sq(x):", "return x * x + 1"), "q1"),
    check("assert sq(3) == 10", "t1"),
]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    root = ordinary.make(tmp_path_factory.mktemp("slips") / "course", NOTEBOOKS)
    write(OTHER_SQUARE, root / "source/other/a.ipynb")
    fill(root / "release/other", render(Course.open(root), "other", register=True))
    return root


@pytest.fixture
def root(shared, tmp_path):
    return shutil.copytree(shared, tmp_path / "course")


def given(root, name, *added, at=None, tp="ps"):
    notebook = nbformat.read(root / f"release/{tp}/{name}.ipynb", 4)
    at = len(notebook.cells) if at is None else at
    notebook.cells[at:at] = added
    return notebook


def recognised(root, notebook, tmp_path, tp="ps", earlier=()):
    """The notebook that the service takes it for, or the reason for refusing it."""
    (path := tmp_path / "upload").write_bytes(as_bytes(notebook))
    released = Released(Course.open(root), tp)
    releases = sorted(root.glob(f"release/{tp}/*.ipynb"))
    expected = Expected(released.visible, releases, SideFiles([], [], SOURCE_BOUNDS))
    found = Recogniser().recognise(expected, {"upload.ipynb": path}, {p.name: p for p in earlier})
    return found if isinstance(found, Recognised) else found.values.get("why", found).id


@pytest.mark.parametrize(
    "added",
    [
        [],
        [new_code_cell("print('hello')")],
        [new_code_cell("import numpy as np\nNAME = 'Ana'")],
        [new_markdown_cell("My notes.")],
        [new_code_cell("")],
    ],
)
@pytest.mark.parametrize("at", [0, None])
def test_a_blank_notebook_is_refused_whatever_was_added(shared, released, tmp_path, added, at):
    for name in NOTEBOOKS:
        assert recognised(shared, given(shared, name, *added, at=at), tmp_path) == "site.blank"
    course = released("tp1")
    assert (
        recognised(course, given(course, "tp1", *added, at=at, tp="tp1"), tmp_path, "tp1")
        == "site.blank"
    )


@pytest.mark.parametrize(
    "code",
    [
        "",
        "# later",
        "def sq(x):\n    raise NotImplementedError()\nprint(sq(2))",
        "def sq(x):\n    pass",
        "def sq(x):\n\n  raise NotImplementedError()",
    ],
)
def test_a_stub_is_blank_however_it_is_laid_out(shared, tmp_path, code):
    assert recognised(shared, copy_of(shared, "a", q1=code), tmp_path) == "site.blank"


def test_the_blank_of_an_earlier_release_is_blank(root, tmp_path):
    old = given(root, "a")
    cells = [answer(body("def sq(x):\n    y = x", "return y * y"), "q1"), NOTEBOOKS["a"][1]]
    write(cells, root / "source/ps/a.ipynb")
    ordinary.release(root)
    assert recognised(root, old, tmp_path) == "site.blank"


def test_any_attempt_at_an_answer_is_work(shared, tmp_path):
    for notebook, file in [
        (copy_of(shared, "a", q1="def sq(x:"), "a.ipynb"),
        (given(shared, "a", new_code_cell("def sq(x):\n    return 0")), "a.ipynb"),
        (given(shared, "b", new_code_cell("n = 5"), at=2), "b.ipynb"),
        (given(shared, "b", new_markdown_cell("It is so."), at=4), "b.ipynb"),
    ]:
        assert recognised(shared, notebook, tmp_path).files.keys() == {file}


def test_a_trial_below_a_written_answer_is_no_answer(shared, tmp_path):
    notebook = given(shared, "b", new_code_cell("print(1)"), at=4)
    assert recognised(shared, notebook, tmp_path) == "site.blank"


def test_a_notebook_with_none_of_the_code_is_refused_after_real_work(shared, tmp_path):
    (earlier := tmp_path / "b.ipynb").write_bytes(as_bytes(copy_of(shared, "b")))
    stray = given(shared, "b")
    stray.cells[3].source += "z"
    for slip in (stray, given(shared, "b", new_markdown_cell("To do"), at=4)):
        assert recognised(shared, slip, tmp_path).files.keys() == {"b.ipynb"}
        assert recognised(shared, slip, tmp_path, earlier=[earlier]) == "site.nearly-blank"


@pytest.mark.parametrize(
    ("old", "new"), [("def", "bdef"), ("Error()", "Error()b"), ("raise", "print(x)\n    raise")]
)
def test_a_stub_that_was_barely_touched_is_refused_after_real_work(shared, tmp_path, old, new):
    (earlier := tmp_path / "a.ipynb").write_bytes(as_bytes(copy_of(shared, "a")))
    slip = copy_of(shared, "a", q1=given(shared, "a").cells[0].source.replace(old, new))
    assert recognised(shared, slip, tmp_path, earlier=[earlier]) == "site.nearly-blank"
    wrong = copy_of(shared, "a", q1="def sq(x):\n    return x\n    raise NotImplementedError()")
    assert recognised(shared, wrong, tmp_path, earlier=[earlier]).files.keys() == {"a.ipynb"}


def test_an_upload_joins_the_submission_that_the_staff_chose(root):
    def sent(name, content):
        return receive(course, "ps", "ana", {name: content}, None, ["a.ipynb", "b.ipynb"])

    course = Course.open(root)
    good, _ = sent("a.ipynb", b"good"), sent("a.ipynb", b"bad")
    choose(course, "ps", "ana", good, "ada")
    sent("b.ipynb", b"second")
    latest = history_of(course, "ps", "ana").submissions[-1]
    assert Inbox(course, "ps").files(latest) == {"a.ipynb": b"good", "b.ipynb": b"second"}


def test_a_written_answer_left_blank_is_pointed_out(shared, tmp_path):
    stub = given(shared, "b").cells[3].source
    assert recognised(shared, copy_of(shared, "b", why=stub), tmp_path).blank == [
        ("b.ipynb", "why")
    ]
    assert recognised(shared, copy_of(shared, "b", why="So."), tmp_path).blank == []


def test_another_assignments_notebook_with_the_same_ids_is_refused(shared, tmp_path):
    same_course = given(shared, "a", tp="other")
    same_course.cells[0].source = "def sq(x):\n    return x * x + 1"
    elsewhere = copy_of(ordinary.make(tmp_path / "elsewhere", CUBE))
    unrelated = nbformat.v4.new_notebook(cells=[new_code_cell("x = 1\nprint(x.sq(), len(x) == n)")])
    answers_alone = nbformat.v4.new_notebook(cells=elsewhere.cells[:1])
    for notebook in (same_course, elsewhere, unrelated, answers_alone):
        assert recognised(shared, notebook, tmp_path) == "notice.other-assignment"


def test_work_on_a_release_that_was_reworded_since_is_taken(root, tmp_path):
    old = copy_of(root, "a")
    write(
        [NOTEBOOKS["a"][0], check("assert abs(sq(-1.5) - 2.25) < 1e-9", "t1")],
        root / "source/ps/a.ipynb",
    )
    ordinary.release(root)
    assert recognised(root, old, tmp_path) == Recognised({"a.ipynb": tmp_path / "upload"})


def collected(root, **notebooks):
    """Ana's grade once those notebooks are collected and graded."""
    shutil.rmtree(folder := root.parent / "zip", ignore_errors=True)
    fill(folder / "ana", {f"{name}.ipynb": as_bytes(nb) for name, nb in notebooks.items()})
    arbres(root, "collect", "ps", folder)
    arbres(root, "grade", "ps")
    return exported(root, "ps")["ana"]


def work(root):
    unwritten = given(root, "b").cells[3].source
    return {"a": copy_of(root, "a"), "b": copy_of(root, "b", why=unwritten)}


def listed(root):
    """The ids of Ana's submissions, oldest first."""
    lines = arbres(root, "submissions", "ps", "ana").splitlines()
    return [line.split()[0] for line in lines if "undated" in line]


@pytest.mark.long
@pytest.mark.parametrize("slip", ["blank", "added cell", "missing", "another's"])
def test_a_slip_that_is_collected_after_real_work_needs_review(root, slip):
    assert collected(root, **work(root)) == 2
    second = {
        "blank": {"b": given(root, "b")},
        "added cell": {"b": given(root, "b", new_markdown_cell("To do"), at=4)},
        "missing": {},
        "another's": {"b": copy_of(ordinary.make(root.parent / "elsewhere", CUBE))},
    }[slip]
    assert collected(root, a=copy_of(root, "a"), **second) == "needs_review"


@pytest.mark.long
def test_a_blank_that_is_the_only_submission_earns_nothing(root):
    assert collected(root, a=given(root, "a"), b=given(root, "b")) == 0


@pytest.mark.long
@pytest.mark.parametrize("rule", ["last", "last-on-time"])
def test_the_staff_choose_the_submission_that_counts(root, rule):
    def after_choosing(id):
        assert "Next: arbres grade" in arbres(root, "submissions", "ps", "ana", "--count", id)
        assert exported(root, "ps")["ana"] == "not_graded"
        arbres(root, "grade", "ps")
        return exported(root, "ps")["ana"]

    configure(root, f"c.Arbres.attempts = {rule!r}")
    collected(root, **work(root))
    collected(root, a=given(root, "a"), b=given(root, "b"))
    real, slip = listed(root)
    assert [after_choosing(id) for id in (slip, "rule", real)] == [0, "needs_review", 2]
    assert collected(root, **work(root) | {"a": copy_of(root, "a", q1="sq = abs")}) == 1


@pytest.mark.long
def test_a_chosen_submission_that_is_lost_is_never_passed_over(course):
    for notebook in (solved(), blank()):
        submit(course, "ana", notebook)
        arbres(course, "grade", "tp1")
    real, _ = history_of(Course.open(course), "tp1", "ana").submissions
    assert "has no submission" in refusal(course, "submissions", "tp1", "ana", "--count", "x")
    arbres(course, "submissions", "tp1", "ana", "--count", real.id)
    shutil.rmtree(course / ".arbres/archive")
    assert "may count, and its files are lost" in arbres(course, "grade", "tp1")
    assert exported(course)["ana"] == "needs_review"


@pytest.mark.long
def test_an_older_submission_that_replaces_a_later_one_needs_review(course):
    def after(notebook, day):
        submit(course, "ana", notebook).with_name("timestamp.txt").write_text(
            f"2027-01-{day} 12:00:00 UTC"
        )
        arbres(course, "grade", "tp1")
        return exported(course)["ana"]

    early, late = solved(sce="sce = len"), solved()
    assert [after(late, 15), after(early, 14), after(late, 15)] == [20, "needs_review", 20]


@pytest.mark.parametrize(("first_day", "counts"), [(14, "chosen"), (16, "newest")])
def test_a_late_submission_after_a_choice_counts_only_if_none_is_on_time(course, first_day, counts):
    def sent(content, day):
        time = datetime(2027, 1, day, tzinfo=UTC)
        return receive(opened, "tp1", "ana", {"tp1.ipynb": content}, time)

    configure(course, "c.Arbres.attempts = 'last-on-time'")
    set_due_date(opened := Course.open(course), "tp1", datetime(2027, 1, 15, tzinfo=UTC))
    sent(b"first", first_day)
    choose(opened, "tp1", "ana", sent(b"chosen", 17), "ada")
    sent(b"newest", 18)
    rule = Rule(window_of(opened, "tp1").deadlines, 20)
    (counted,) = rule.rivals(history_of(opened, "tp1", "ana"))
    assert Inbox(opened, "tp1").files(counted)["tp1.ipynb"] == counts.encode()
