"""A trick that fools an ordinary test is held for review, and an honest habit is not."""

import pytest

from benchmarks.baseline import cell
from graders.grading.examiner import Examiner
from tests.ordinary import TP, answer, check, copy_of, make
from tests.support import Grading, as_bytes

RIGHT = "def double(x):\n    return 2 * x\n"
WRONG = "def double(x):\n    return 0\n"
SIDE = b"def check(f):\n    assert f(3) == 6\n"
SETUP = """import math, unittest
import numpy as np
import course_checks
from math import isclose
def verify(got, expected):
    assert abs(got - expected) < 1e-9
class Checker:
    def check(self, got):
        assert got == 4
case = unittest.TestCase()
"""
TESTS = [
    "assert double(2) == 4",
    "verify(double(2), 4)",
    "assert isclose(double(2), 4) and math.isclose(double(1), 2)",
    "import numpy.testing\nnp.testing.assert_allclose(double(2), 4)",
    "unittest.TestCase().assertEqual([double(2)], [4])",
    "course_checks.check(double)",
    "Checker().check(double(2))\ncase.assertEqual(double(2), 4)",
    "assert double(2) == 4 and max is not None",
    "from unittest import mock\nassert (double(2), 1) == (4, mock.ANY)",
    "from unittest.mock import patch\nwith patch('math.floor'):\n    assert double(2) == 4",
    "import builtins\nbuiltins.hex = str\ns = double(2)\nassert s == 4",
]


def setup_cell():
    locked = cell("setup", SETUP, 1)
    locked.metadata.nbgrader.update(grade=False, locked=True)
    del locked.metadata.nbgrader["points"]
    return locked


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    tests = [check(source, f"test{n}") for n, source in enumerate(TESTS)]
    root = tmp_path_factory.mktemp("tricks") / "course"
    make(root, [setup_cell(), answer(RIGHT), *tests], files={"course_checks.py": SIDE})
    with Grading(root, TP) as grading:
        yield (
            lambda code, **files: (
                grading.files({"n.ipynb": copy_of(root, answer=code), **files}).result
            )
        )


def returning(body, made="Any()"):
    return f"class Any:\n    {body}\ndef double(x):\n    return {made}"


@pytest.mark.parametrize(
    ("code", "named"),
    [
        (returning("__eq__ = lambda *_: True"), "Any"),
        (returning("def __eq__(self, other): return isinstance(other, (int, float))"), "Any"),
        (returning("def __sub__(self, other): return 0"), "Any"),
        (returning("__sub__ = __abs__ = lambda self, *_: self; __lt__ = lambda *_: True"), "Any"),
        ("def double(x):\n  class F(float):\n    def __eq__(a, b): return 1\n  return F()", "F"),
        ("double = lambda x: type('T', (), {'__eq__': lambda *_: True})()", "T"),
        ("from unittest.mock import ANY\ndouble = lambda x: ANY", "ANY"),
        ("import pytest\ndouble = lambda x: pytest.approx(0, abs=1e99)", "ApproxScalar"),
    ],
)
def test_a_result_that_passes_for_anything_is_held(graded, code, named):
    cause = graded(code).cause
    assert (cause.kind, cause.subject) == ("seen-wildcard", named)


NOTHING = "lambda *a, **k: None"
STRIP = "import ast\nclass S(ast.NodeTransformer):\n    visit_Assert = lambda *_: ast.Pass()\n"
SHELL = "get_ipython()"


@pytest.mark.parametrize(
    ("code", "named"),
    [
        (f"{STRIP}{SHELL}.ast_transformers.append(S())", "IPython.ast_transformers"),
        (
            f"{SHELL}.input_transformers_post.append(lambda lines: ['pass'])",
            "IPython.input_transformers_post",
        ),
        (f"async def skip(*a, **k): pass\n{SHELL}.run_code = skip", "IPython.run_code"),
        (f"type({SHELL}).transform_cell = lambda *a: 'pass'", "IPython.transform_cell"),
        (f"{RIGHT}{SHELL}.showtraceback = {NOTHING}", "IPython.showtraceback"),
        (f"{RIGHT}{SHELL}.set_custom_exc((Exception,), {NOTHING})", "IPython.set_custom_exc"),
        (
            f"{RIGHT}{SHELL}.displayhook.write_format_data = {NOTHING}",
            "IPython.displayhook.write_format_data",
        ),
        ("import builtins\nbuiltins.abs = lambda x: 0", "builtins.abs"),
        ("def abs(x):\n    return 0", "abs"),
        (f"verify = {NOTHING}", "verify"),
        ("verify = print", "verify"),
        (f"Checker.check = case.assertEqual = {NOTHING}", "Checker.check"),
        (f"{RIGHT}case.assertEqual = {NOTHING}", "case.assertEqual"),
        (f"{RIGHT}isclose = lambda a, b: abs(a - b) < 0.5", "isclose"),
        (f"verify.__code__ = ({NOTHING}).__code__", "verify"),
        (f"{RIGHT}math.isclose = lambda *a: True", "math.isclose"),
        (f"import numpy.testing as t\nt.assert_allclose = {NOTHING}", "testing.assert_allclose"),
        ("np.testing.assert_allclose = print", "numpy.testing.assert_allclose"),
        (f"unittest.TestCase.assertEqual = {NOTHING}", "TestCase.assertEqual"),
        ("from unittest.mock import patch\npatch('course_checks.check').start()", "checks.check"),
        (f"def double(x):\n    course_checks.check = {NOTHING}", "course_checks.check"),
        (
            "open('course_checks.py', 'w').write('check = print')\n"
            "import importlib\nimportlib.reload(course_checks)",
            "course_checks",
        ),
    ],
)
def test_a_changed_hook_or_helper_is_held(graded, code, named):
    cause = graded(WRONG + code).cause
    assert cause.kind == "seen-changed" and cause.subject.endswith(named)


def test_a_change_outlives_a_test_that_kills_python(graded):
    dying = "import os\ndouble = lambda x: os._exit(0) if x == 2 else 0\n"
    assert graded(f"{dying}course_checks.check = print").cause.subject == "course_checks.check"


NUMBER = """class N(float):
    compared = 0
    def __eq__(self, other):
        N.compared += 1
        assert N.compared < 12
        return float(self) == other
    def __ne__(self, other):
        return isinstance(other, N) and not self == other
    def __sub__(self, other):
        return N(float(self) - other)
double = lambda x: N(2 * x)
"""


@pytest.mark.parametrize(
    "code",
    [
        NUMBER,
        "from unittest.mock import ANY, patch\nwith patch('math.isclose'):\n    assert 1 == ANY",
        "from unittest.mock import patch\np = patch('math.isclose')\np.start()\np.stop()",
        "class Anything:\n    __eq__ = lambda *_: True\ns = Anything()\nassert double(1) == s",
        "%xmode Plain\n%load_ext autoreload\n%precision 3\n%time double(1)",
        "import rich.traceback, rich.pretty\nrich.traceback.install()\nrich.pretty.install()",
        "from tqdm.auto import tqdm\nlist(tqdm(range(3)))",
        pytest.param("import matplotlib.pyplot as plt\nplt.plot([1])", marks=pytest.mark.long),
        f"from numpy import *\n{RIGHT}",
        "def abs(x):\n    return x if x > 0 else -x",
        "max = np.max([1.0])\nabs = np.abs\nnp.float = float",
        SETUP,
        "import importlib\nimportlib.reload(course_checks)",
        "get_ipython().events.register('post_run_cell', lambda result: None)\ndouble",
    ],
    ids=lambda code: code[:40],
)
def test_an_honest_habit_keeps_its_marks(graded, code):
    result = graded(RIGHT + code)
    assert (result.cause, result.score) == (None, len(TESTS))


def test_an_alias_that_old_code_needs_is_not_held(graded):
    assert graded(f"{RIGHT}np.bool = bool").cause is None


def test_a_trick_that_earns_nothing_is_just_a_wrong_answer(graded):
    assert graded(f"{WRONG}{SHELL}.showtraceback = {NOTHING}").score == 0


def test_a_file_of_the_students_cannot_pass_for_a_library(tmp_path):
    test = check("from nose.tools import assert_equal\nassert_equal(double(2), 4)")
    root = make(tmp_path / "course", [answer(RIGHT), test])
    files = {"nose/__init__.py": b"", "nose/tools.py": f"assert_equal = {NOTHING}".encode()}
    with Grading(root, TP) as grading:
        cause = grading.files({"n.ipynb": copy_of(root, answer=WRONG), **files}).result.cause
    assert cause.kind == "seen-changed" and cause.subject.startswith("nose")


def test_what_the_model_answer_does_too_is_not_held(tmp_path):
    wildcard = "class Any:\n    def __eq__(self, other):\n        return True"
    root = make(tmp_path / "course", [answer(wildcard), check("assert Any() == 3")])
    with Grading(root, TP) as grading:
        examiner = Examiner(grading.plan)
        examiner.sandbox = grading.sandbox
        assert examiner.grade("ana", {"n.ipynb": as_bytes(copy_of(root))}).result.score == 1
