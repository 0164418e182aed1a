"""A `.py` file with solution markers is released as a stub, judged, and taken by the service."""

import io
import shutil
import subprocess
import sys
import zipfile
from textwrap import dedent

import pytest

from graders.authoring.release import release
from graders.course.folder import Course
from graders.errors import ArbresError
from tests.blocks import TP, answer, blank, graded, made, solved, written
from tests.support import Grading, arbres, as_bytes, configure, run, submit
from tests.web.service import Service, enrol, exported, form, until

pytestmark = pytest.mark.long

MODEL = dedent("""
    def gaps(values):
        ### BEGIN SOLUTION
        return [later - earlier for earlier, later in zip(values, values[1:])]
        ### END SOLUTION

    def widest(values):
        if len(values) < 3:
            return values[-1] - values[0]
        ### BEGIN SOLUTION
        return max(gaps(values))
        ### END SOLUTION
""")
RIGHT = MODEL.replace("###", "#").replace("SOLUTION", "").encode()
WRONG = RIGHT.replace(b"later - earlier", b"0")
DRAW = "groups=[Group('Any', 1, draw=lambda r: (r.sample(range(99), r.randint(2, 6)),))]"
CELLS = [
    "import steps\nfrom steps import gaps",
    graded(f"Exercise(gaps, {DRAW})", 'check("gaps")', "first"),
    graded(f"Exercise(steps.widest, {DRAW})", 'check("widest")', "second"),
]
WITH_ANSWER = [*CELLS, answer("x = 1"), graded("", "assert x == 1", "third", 1)]
NOTEBOOK = f"{TP}.ipynb"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return made(tmp_path_factory.mktemp("modules") / "course", CELLS, {"steps.py": MODEL})


@pytest.fixture(scope="module")
def grade(root):
    with Grading(root, TP) as grading:
        yield lambda files: grading.files(files).result


def stub(root):
    return (root / "release" / TP / "steps.py").read_bytes()


def test_the_release_has_a_stub_that_the_self_check_tries(root):
    assert b"values[-1] - values[0]" in stub(root) and b"max(" not in stub(root)
    code = "import steps\nfrom arbres_kit import check\ncheck('gaps')"
    options = {"cwd": root / "release" / TP, "capture_output": True, "text": True}
    assert "NotImplementedError" in subprocess.run([sys.executable, "-Bc", code], **options).stdout


def test_nbgraders_own_release_has_the_stub_too(root, tmp_path):
    course = shutil.copytree(root, tmp_path / "course")
    run(course, "nbgrader", "generate_assignment", TP, "--force")
    assert stub(course) == stub(root)


@pytest.mark.parametrize("name", ["steps.py", "steps (1).py", "work/Steps-2.py"])
def test_a_right_module_earns_everything_however_it_was_renamed(root, grade, name):
    assert grade({NOTEBOOK: blank(root), name: RIGHT}).score == 8


def test_a_notebook_that_asks_nothing_need_not_be_handed_in(grade):
    assert grade({"steps.py": RIGHT}).score == 8


def test_a_wrong_function_costs_once(root, grade):
    verdicts = grade({NOTEBOOK: blank(root), "steps.py": WRONG}).exercises
    assert (verdicts["gaps"].score, verdicts["widest"].score) == (0, 4)


def test_the_stub_earns_nothing_from_the_lines_that_it_was_given(root, grade):
    result = grade({NOTEBOOK: blank(root), "steps.py": stub(root)})
    assert [(v.score, v.mistake) for v in result.exercises.values()] == [(0, "stub")] * 2


def test_a_module_that_cannot_be_imported_is_told_so(root, grade):
    verdict = grade({NOTEBOOK: blank(root), "steps.py": b"def gaps(:"}).exercises["gaps"]
    assert verdict.score == 0 and "SyntaxError" in verdict.counterexample.text


def test_a_missing_module_is_not_a_zero(root, grade):
    assert grade({NOTEBOOK: blank(root)}).cause.kind == "no-module"


def test_check_proves_it(root):
    assert "ps: proved" in (said := arbres(root, "check", TP)) and "4 of 4 mutants" in said


def test_an_untouched_module_does_not_replace_real_work(root, tmp_path):
    course = shutil.copytree(root, tmp_path / "course")
    for content, outcome in ((RIGHT, 8), (stub(root), "needs_review")):
        submit(course, "ana", content, TP, "steps.py")
        arbres(course, "grade", TP)
        assert exported(course, TP) == {"ana": outcome}


def test_a_modules_hidden_tests_are_not_released(tmp_path):
    hidden = f"{MODEL}### BEGIN HIDDEN TESTS\nassert gaps([1, 2])\n### END HIDDEN TESTS"
    with pytest.raises(ArbresError, match=r"steps\.py has the marker '# BEGIN HIDDEN TESTS'"):
        release(Course.open(written(tmp_path, CELLS, {"steps.py": hidden})), TP)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def test_the_service_takes_several_files_or_a_zip(tmp_path):
    root = made(tmp_path / "course", WITH_ANSWER, {"steps.py": MODEL})
    configure(root, "c.Limits.submission_mb = 1")
    arbres(root, "open", TP)
    notebook = as_bytes(solved(root))
    with Service(root, enrol(root, ["ana", "bob"]), "--jobs", "1") as service:
        ana, bob = service.visitor("ana"), service.visitor("bob")

        def chosen(visitor, status=200, **files):
            sent = [("notebook", (name.replace("_", "."), own)) for name, own in files.items()]
            return visitor.submit(form(visitor.page(), "/attempts"), status, files=sent).text

        assert "steps.py" in ana.page().text
        chosen(ana, ps_ipynb=notebook, steps_py=WRONG)
        chosen(ana, steps_py=RIGHT)
        assert "less work in it" in chosen(ana, 422, ps_ipynb=notebook, steps_py=stub(root))

        assert "Still to hand in" in bob.hand_in(notebook, TP).json()["warning"]
        folder = {f"ps/{NOTEBOOK}": blank(root), "ps/steps.py": RIGHT, "ps/arbres_kit/a.py": b""}
        assert bob.hand_in(zipped(folder), TP).status_code == 422
        assert bob.hand_in(zipped({"steps.py": b"0" * 2**21}), TP).status_code == 422
        folder |= {f"ps/{NOTEBOOK}": notebook, "__MACOSX/ps/._steps.py": b"?"}
        assert bob.result(bob.hand_in(zipped(folder), TP).json()["id"], TP)["score"] == 9
        until(lambda: exported(root, TP) == {"ana": 9, "bob": 9})
