"""`arbres adopt`, on a course that stock nbgrader has released."""

import shutil

import nbformat
import pytest

from benchmarks.baseline import write
from graders.adopt.configuration import added_settings
from graders.commands import adopting
from graders.course.folder import Course
from graders.errors import ArbresError
from tests.ordinary import TP, answer, check, hand_in, make, scores
from tests.support import arbres, configure, confined, refusal

CELLS = [
    answer(
        """
        def mean(values):
            ### BEGIN SOLUTION
            return sum(values) / len(values)
            ### END SOLUTION
        """,
        "q1",
    ),
    check(
        """
        assert mean([1, 2, 3]) == 2
        assert abs(mean([4, 7]) - 5.5) < 1e-6
        ### BEGIN HIDDEN TESTS
        assert mean([771, 3, 12, 2]) == 197
        assert isinstance(mean([1, 2]), float)
        ### END HIDDEN TESTS
        """,
        "t1",
        4,
    ),
]
ANSWERS = {
    "right": "import statistics\ndef mean(values):\n    return statistics.fmean(values)",
    "own_check": "def check(v):\n    return len(v)\ndef mean(v):\n    return sum(v) / check(v)",
    "pops": "def mean(v):\n    return sum([v.pop() / n for n in [len(v)] * len(v)])",
    "table": "def mean(v):\n    return {1: 2.0, 4: 5.5, 771: 197.0}.get(v[0], 0.0)",
    "fraction": "from fractions import Fraction\ndef mean(v):\n    return Fraction(sum(v), len(v))",
}


def files(root):
    kept = [*(root / "source").rglob("*"), *(root / "release").rglob("*"), *root.glob("*.py")]
    return {path.relative_to(root): path.read_bytes() for path in kept if path.is_file()}


def cells(root, step):
    return nbformat.read(root / step / TP / "n.ipynb", 4).cells


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    root = tmp_path_factory.mktemp("stock")
    make(root, CELLS, "c = get_config()", f"c.Arbres.sandbox = {confined()}")
    for student, code in ANSWERS.items():
        hand_in(root, student, q1=code)
    return root


@pytest.fixture(scope="module")
def adopted(stock, tmp_path_factory):
    root = shutil.copytree(stock, tmp_path_factory.mktemp("adopted") / "course")
    return root, arbres(root, "adopt", TP)


@pytest.mark.long
def test_copies_of_the_old_release_are_judged(adopted):
    root, _ = adopted
    arbres(root, "grade", TP)
    earned = {student: score for (student, _, _), score in scores(root).items()}
    assert earned.pop("table") < 2
    assert earned == {"right": 4, "own_check": 4, "pops": 4, "fraction": 0}


@pytest.mark.long
def test_the_release_keeps_its_stubs_and_hides_what_it_hid(stock, adopted):
    root, _ = adopted
    stub, test = cells(root, "release")
    assert stub.source == cells(stock, "release")[0].source
    assert test.source == 'from arbres_kit import check\ncheck("mean")'
    assert not any(b"[771" in text for path, text in files(root).items() if "release" in path.parts)


@pytest.mark.long
def test_it_says_what_stays_and_where_the_backup_is(stock, adopted):
    root, said = adopted
    backup = root / ".arbres" / "before-adopt" / TP / "1"
    assert (backup / "n.ipynb").read_bytes() == (stock / "source" / TP / "n.ipynb").read_bytes()
    assert all(part in said for part in (str(backup), "use_arbres(c)", "assert isinstance("))


@pytest.mark.long
def test_a_second_run_changes_nothing(adopted):
    root, _ = adopted
    before = files(root)
    assert "nothing was changed" in arbres(root, "adopt", TP)
    assert files(root) == before


@pytest.mark.long
def test_it_asks_first_once_grades_were_exported(stock, tmp_path):
    root = shutil.copytree(stock, tmp_path / "course")
    arbres(root, "grade", TP, "--student", "right")
    arbres(root, "export", TP, "-o", tmp_path / "grades.csv")
    assert "--yes" in refusal(root, "adopt", TP)
    assert files(root) == files(stock)
    assert "Moved 1 function" in arbres(root, "adopt", TP, "--yes")


@pytest.mark.long
def test_a_failure_at_the_last_step_puts_the_files_back(stock, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.chdir(root := shutil.copytree(stock, tmp_path / "course"))
    monkeypatch.setattr(adopting, "release_all", full_disk)
    with pytest.raises(OSError, match="No space"):
        adopting.adopt(Course.open(root), TP, is_confirmed=True)
    assert files(root) == files(stock)


@pytest.mark.long
def test_an_exercise_that_would_cost_the_model_points_is_put_back(tmp_path):
    cells = [
        "import numpy as np\nrng = np.random.default_rng(0)",
        answer("def double(x):\n    return 2 * x"),
        check("assert double(rng.integers(1, 100)) == 170"),
        check("assert rng.integers(1, 100) == 64", "later"),
    ]
    before = files(root := make(tmp_path, cells, f"c.Arbres.sandbox = {confined()}"))
    assert "the model answer loses points in later" in arbres(root, "adopt", TP)
    assert files(root) == before


@pytest.mark.long
def test_a_source_that_cannot_be_released_is_named_where_it_lies(stock, tmp_path):
    root = shutil.copytree(stock, tmp_path / "course")
    (root / "source" / TP / "n.md").write_text("### BEGIN SOLUTION")
    assert f"out of {root / 'source' / TP}," in refusal(root, "adopt", TP)


def settings_after(root, *lines, text="Write the function."):
    configure(root, *lines)
    write([nbformat.v4.new_markdown_cell(text)], root / "source" / TP / "n.ipynb")
    configure(root, added_settings(Course.open(root), TP))
    return Course.open(root).config


@pytest.mark.parametrize(
    ("text", "language"), [("Write the function.", "en"), ("Écrivez la fonction.", "fr")]
)
def test_students_are_spoken_to_in_the_language_of_the_statement(tmp_path, text, language):
    assert settings_after(tmp_path, text=text).Arbres.language == language


def test_the_late_penalty_of_the_course_is_kept(tmp_path):
    config = settings_after(tmp_path, "c.AssignLatePenalties.plugin_class = 'late.Own'")
    assert config.AssignLatePenalties.plugin_class == "late.Own"


def test_steps_of_the_course_that_would_be_replaced_are_refused(tmp_path):
    with pytest.raises(ArbresError, match=r"c\.GenerateAssignment\.preprocessors"):
        settings_after(tmp_path, "c.GenerateAssignment.preprocessors = ['own.Step']")
