"""Which asserts move, with what examples and tolerance, and what is left of their cells."""

import ast
import re
from textwrap import dedent

import pytest

from benchmarks.baseline import write
from graders.adopt.examples import Trace
from graders.adopt.reading import Source
from graders.adopt.rewriting import rewritten
from graders.course.folder import Course
from graders.course.stock_settings import concealed_regions
from graders.kit.compare import Tolerance
from graders.notebook.blocks import without_blocks
from graders.notebook.master import read_source
from graders.notebook.solutions import Markers
from tests.ordinary import TP, answer, check

pytestmark = pytest.mark.long

OPENING = """
import math, random, time, unittest
import numpy as np, pandas as pd, pytest
from numpy.testing import assert_allclose as close
case, seen = unittest.TestCase(), []
"""
HALF, BOTH = "return x / 2", "return [x, x + 1]"
TABLE = "return pd.DataFrame({'a': [x, 2]})"
# Each has the body of f(x, y=0, z=0), and its test.
MOVING = {
    "equal": (HALF, "assert f(3) == 1.5", None),
    "reversed": (HALF, "assert 1.5 == f(3), 'wrong'", None),
    "variable": (HALF, "r = f(3)\nassert r == 1.5", None),
    "unpacked": (BOTH, "a, b = f(3)\nassert a == 3 and b == 4", None),
    "listed": (BOTH, "assert tuple(f(3)) == (3, 4)", None),
    "truth": ("return x > 1", "assert f(3)\nassert not f(0)\nassert f(4) is True", None),
    "every": ("return np.ones(x)", "assert (f(2) == np.array([1, 1])).all()", None),
    "unittest": (HALF, "case.assertEqual(f(3), 1.5)", None),
    "undone": ("return x[::-1]", "assert f([1, 2]) == [2, 1] and f([2, 1]) == [1, 2]", None),
    "worded": (HALF, "try:\n    assert f(3) == 1.5\nexcept:\n    print('No')\n    raise", None),
    "raised": (HALF, "if f(3) != 1.5:\n    raise ValueError('No')", None),
    "too_far": (HALF, "if abs(f(3) - 1.5) > 0.1:\n    raise ValueError", Tolerance(1e-9, 0.1)),
    "large": ("return 10**x", "assert f(15) == 10**15", Tolerance(0, 0)),
    "tiny": ("return x * 1e-20", "assert f(1) == 1e-20", Tolerance(1e-9, 1e-29)),
    "gap": (HALF, "eps = 0.01\nassert abs(f(3) - 1.5) < eps", Tolerance(1e-9, 0.01)),
    "relative": (HALF, "assert abs(f(3) - 1.5) / 1.5 < 0.01", Tolerance(0.01, 1e-9)),
    "off_centre": (HALF, "assert abs(f(3) - 1.505) < 0.01", Tolerance(1e-9, 0.015)),
    "rounded": (HALF, "assert round(f(3), 2) == 1.5", Tolerance(1e-9, 0.005)),
    "whole": (HALF, "assert round(f(4)) == 2", Tolerance(1e-9, 0.5)),
    "places": (HALF, "case.assertAlmostEqual(f(3), 1.5, 3)", Tolerance(1e-9, 0.0005)),
    "allclose": (HALF, "assert np.allclose(f(3), 1.5)", Tolerance(1e-5, 1e-8)),
    "isclose": (HALF, "assert math.isclose(f(3), 1.5, rel_tol=0.1)", Tolerance(0.1, 1e-9)),
    "approx": (HALF, "assert f(3) == pytest.approx(1.5, abs=0.1)", Tolerance(1e-9, 0.1)),
    "loosest": (HALF, "close(f(3), 1.5, 1e-3)\nclose(f(4), 2, atol=0.1)", Tolerance(1e-3, 0.1)),
    "frame": (
        TABLE,
        "pd.testing.assert_frame_equal(f(1), pd.DataFrame({'a': [1, 2]}))",
        Tolerance(1e-5, 1e-8),
    ),
}
STAYING = {
    "length": (BOTH, "assert len(f(3)) == 2", "a part"),
    "item": (BOTH, "assert f(3)[0] == 3", "a part"),
    "ordered": (BOTH, "assert sorted(f(3)) == [3, 4]", "a part"),
    "sorted_first": (BOTH, "r = f(3)\nr.sort()\nassert r == [3, 4]", "does not compare"),
    "half_unpacked": (BOTH, "a, b = f(3)\nassert a == 3", "a part"),
    "unlabelled": (TABLE, "assert np.allclose(f(1), [[1], [2]])", "a part"),
    "bound": (HALF, "assert f(3) > 1", "not a test of equality"),
    "truthy": (BOTH, "assert f(3)", "whether the result is true"),
    "unequal": (HALF, "case.assertNotEqual(f(3), 2)", "does not know"),
    "itself": (HALF, "assert f(3) == f(3.0)", "student's own code"),
    "nested": (HALF, "y = f(4)\nassert f(y) == 1", "student's own code"),
    "drawn": (HALF, "x = random.random()\nassert f(x) == x / 2", "chance"),
    "draws": ("return random.randint(x, x)", "assert f(3) == 3", "chance"),
    "timed": (HALF, "start = time.time()\nassert f(3) == 1.5", "time"),
    "prints": ("print(x); return x", "assert f(3) == 3", "prints"),
    "mutates": ("x.append(1); return len(x)", "assert f([]) == 1", "changes its arguments"),
    "remembers": ("seen.append(x); return x", "assert f(3) == 3", "notebook's variables"),
    "counts": ("f.n = getattr(f, 'n', 0) + x; return f.n", "assert f(3) == 3", "called again"),
    "opaque": ("return complex, x", "assert f(3) == (complex, 3)", "plain data"),
    "raises": ("return 1 / x", "with pytest.raises(Exception):\n    f(0)", "exception"),
    "forgiven": (HALF, "try:\n    assert f(3) == 1.5\nexcept:\n    print('No')", "exception"),
    "forbidden": (HALF, "if f(3) == 2:\n    raise ValueError", "not a test of equality"),
    "partial": (HALF, "assert f(3) == 1.5\n0.5", "partial credit"),
    "digits": (HALF, "close(f(3), 1.5, rtol=1e-15)", "last digits"),
    "spared": (
        "return len(x)",
        "v = [1]\nn = f(v)\nassert v == [1]\nassert n == 1",
        "does to its argument",
    ),
    "series": (
        "return [*x, 1]",
        "for n in range(3):\n    assert f([1] * n) == [1] * (n + 1)",
        "its own results",
    ),
    "failing": (HALF, "assert f(3) == 2", "fails this cell"),
}
HIDDEN = "### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS".format
CELLS = {
    "tidy": "# Halves\nfor x, y in [(2, 1)]:\n    r = f(x)\n    assert r == y\nprint('Success!')",
    "secret": f"assert f(2) == 1\n{HIDDEN('assert f(778) == 389')}",
    "extended": f"own = [2]\n{HIDDEN('own += [778]')}\nfor x in own:\n    assert f(x) == x / 2",
    "secret_result": f"r = f(778)\n{HIDDEN('assert r == 389')}",
    "secret_loop": f"for x in [2]:\n    assert f(x) == 1\n{HIDDEN('    assert f(x) > 0')}",
    "long": HIDDEN("v = np.arange(778.0)\nv[0] = 5\nclose(f(v), v / 2)"),
    "needed": "v = 2\nassert f(v) == 1\nassert f(v) > 0",
    "named": "assert f(2, z=1) == 1",
    "lends": "lent = 2\nassert f(lent) == 1",
}


class Adopted:
    def __init__(self, root):
        cases = {name: case[:2] for name, case in (MOVING | STAYING).items()}
        cells = [check(OPENING, "opening")]
        for name, (body, test) in (cases | {n: (HALF, t) for n, t in CELLS.items()}).items():
            code = f"def f(x, y=0, z=0):\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"
            cells += [
                answer(self._own(code, name), f"a_{name}"),
                check(self._own(test, name), name),
            ]
        write([*cells, check("assert lent", "borrows")], path := root / "source" / TP / "n.ipynb")
        course = Course.open(root)
        concealed, markers = concealed_regions(course.config), Markers.of(course.config)
        source = Source(read_source(path), concealed, markers)
        trace = Trace(source, path, course)
        self.moved = {own.name.removeprefix("f_"): own for own in trace.candidates()}
        self.tests = {tests.name: tests for tests in source.tests}
        texts = rewritten(source, list(self.moved.values()), trace.names)
        self.source = {name: texts.get(t.place, t.source) for name, t in self.tests.items()}
        self.release = {n: concealed.sub("", without_blocks(t)) for n, t in self.source.items()}

    @staticmethod
    def _own(code, name):
        return re.sub(r"\bf\b", f"f_{name}", code)

    def declared(self, name):
        """The options that the cell's block gives `Exercise`."""
        block = self.source[name].partition("### END CHECKS")[0]
        found = {}
        names = {"Exercise": lambda _, **options: found.update(options), f"f_{name}": None}
        exec(OPENING + block.replace("from graders.judge import Exercise", ""), names)
        return found


@pytest.fixture(scope="module")
def adopted(tmp_path_factory):
    return Adopted(tmp_path_factory.mktemp("course"))


@pytest.mark.parametrize("name", MOVING)
def test_an_equality_moves_with_its_tolerance(adopted, name):
    assert adopted.moved[name].tolerance == MOVING[name][2]
    assert adopted.release[name].endswith(f'check("f_{name}")')
    assert "assert" not in adopted.release[name]


@pytest.mark.parametrize("name", STAYING)
def test_any_other_test_stays_with_its_reason(adopted, name):
    tests = adopted.tests[name]
    assert STAYING[name][2] in (tests.reason or tests.assertions[-1].reason)
    assert adopted.source[name] == tests.source


def test_what_served_only_the_moved_asserts_goes_with_them(adopted):
    assert adopted.source["tidy"] == dedent("""\
        ### BEGIN CHECKS
        from graders.judge import Exercise
        Exercise(f_tidy, like=[(2,)])
        ### END CHECKS
        # Halves
        from arbres_kit import check
        check("f_tidy")
        print('Success!')""")


@pytest.mark.parametrize("name", ["secret", "extended"])
def test_a_hidden_input_stays_hidden(adopted, name):
    assert adopted.declared(name) == {"like": [(2,)], "hidden_like": [(778,)]}
    assert "778" not in adopted.release[name]


def test_a_visible_call_whose_result_is_hidden_is_a_hidden_example(adopted):
    assert adopted.declared("secret_result") == {"hidden_like": [(778,)]}


def test_a_loop_that_keeps_only_hidden_lines_can_be_released(adopted):
    ast.parse(adopted.release["secret_loop"])


def test_a_long_argument_is_made_by_its_set_up(adopted):
    ((made,),) = adopted.declared("long")["hidden_like"]
    assert made.tolist() == [5, *range(1, 778)]
    assert "778" not in adopted.release["long"]


def test_an_assert_that_stays_keeps_its_set_up(adopted):
    assert adopted.release["needed"].startswith("v = 2\nassert f_needed(v) > 0\n")


def test_a_later_cell_keeps_the_names_that_it_uses(adopted):
    assert adopted.release["lends"].startswith("lent = 2\n")


def test_arguments_given_by_name_are_put_in_order(adopted):
    assert adopted.declared("named") == {"like": [(2, 0, 1)]}
