"""Endless loops are stopped with no thread, signal or subprocess."""

import ast
import sys

import pytest

from graders.kit import selfcheck
from graders.kit.time_limit import Overtime, time_limit
from graders.student import figures, tp1
from tests.kit.test_selfcheck import report
from tests.support import ROOT

LOOPS = [
    "while True: pass",
    "while True:\n  try: y = y\n  except Exception: pass",
    "while True:\n  try:\n   while True: y = y\n  except: continue",
    "try:\n  while True: y = y\n except: return 0",
    "return [0 for _ in iter(int, 1) if not y]",
    "return sum(0 for _ in iter(int, 1))",
]


def endless(body):
    exec(f"def gini(y):\n {body}", names := {})
    return names["gini"]


@pytest.mark.parametrize("body", LOOPS)
def test_a_loop_is_stopped_whatever_it_catches(body):
    with pytest.raises(Overtime, match="gini"), time_limit(0.02):
        endless(body)([1])
    assert sys.gettrace() is None


def test_a_loop_is_stopped_after_a_case_that_recursed_without_end(monkeypatch):
    monkeypatch.setattr(selfcheck, "PATIENCE_SECONDS", 0.3)
    code = "def gini(y, seen=[]):\n while seen and y: pass\n try: gini(y)\n finally: seen.append(1)"
    assert not report("gini", code).passed


def test_a_drawing_names_the_function_that_never_ends(monkeypatch, capsys):
    monkeypatch.setattr(figures, "PATIENCE_SECONDS", 0.05)
    monkeypatch.delenv("NBGRADER_EXECUTION", raising=False)
    tp1.courbe_gini(endless(LOOPS[1]))
    assert "votre fonction gini tournait encore" in capsys.readouterr().out


def test_what_students_receive_imports_no_thread_signal_or_subprocess():
    lacking = {"threading", "_thread", "signal", "subprocess", "multiprocessing", "ctypes"}
    for path in (*ROOT.glob("graders/kit/*.py"), *ROOT.glob("graders/student/*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                names = [getattr(node, "module", "") or "", *(alias.name for alias in node.names)]
                assert lacking.isdisjoint(name.partition(".")[0] for name in names), path
