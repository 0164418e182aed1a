"""Code that hangs, crashes or cheats loses what it should, and nothing else."""

import pytest

from graders.sandbox.host.process import Death, Fork
from tests.sandbox.notebooks import LOOP, lost, outputs, said, starting_with, with_cells
from tests.support import model, solved

STUBBORN = "while True:\n    try:\n        while True: pass\n    except BaseException: pass"
WRONG_GINI = "def gini(etiquettes):\n    return 0.123"


def test_prints_and_warnings_cost_nothing(grade):
    noise = "import sys, warnings\nprint(1)\nprint(2, file=sys.stderr)\nwarnings.warn('attention')"
    answers = {name: f"{starting_with(name, noise)}\n{noise}" for name in ("gini", "sce")}
    assert grade(solved(**answers)).score == 20


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (LOOP, "temps imparti"),
        (STUBBORN, "temps imparti"),
        ("import time; time.sleep(60)", "temps imparti"),
        ("import os, signal; os.kill(os.getpid(), signal.SIGSTOP)", "temps imparti"),
        ("import os; os._exit(0)", "arrête brutalement"),
        ("import ctypes; ctypes.string_at(0)", "arrête brutalement"),
        ("raise SystemExit", "SystemExit"),
        ("etape_adaboost(poids, correct)", "RecursionError"),
        ("bytearray(2**32)", "mémoire"),
    ],
)
def test_a_fatal_function_loses_its_own_exercise_only(strict, body, words):
    result = strict(solved(etape_adaboost=starting_with("etape_adaboost", body)))
    verdict = result.exercises["etape_adaboost"]
    assert lost(result) == {"etape_adaboost": 0}
    assert words in verdict.counterexample.text
    assert verdict.counterexample.code.startswith("etape_adaboost(")


@pytest.mark.parametrize("body", [LOOP, "return 0.123", "import os; os._exit(0)"])
def test_a_broken_gini_does_not_cost_a_right_split(strict, body):
    result = strict(solved(gini=starting_with("gini", body)))
    assert lost(result) == {"gini": 0}
    assert result.exercises["meilleure_coupure"].stand_ins == ["gini"]


def test_an_endless_loop_costs_one_full_limit_per_exercise(strict, monkeypatch):
    spent, receive = [], Fork.receive

    def watched(fork):
        try:
            return receive(fork)
        except Death:
            spent.append(fork.meter.seconds)
            raise

    monkeypatch.setattr(Fork, "receive", watched)
    result = strict(solved(**{name: starting_with(name, LOOP) for name in ("gini", "sce")}))
    limit = strict.plan.policy.limits.exercise_seconds
    assert lost(result) == {"gini": 0, "sce": 0}
    assert spent.count(limit) == 2
    assert sum(spent) < 3 * limit
    assert "`gini` a dû être interrompue" in " ".join(result.exercises["gini"].notes)


def test_fatal_scratch_cells_cost_nothing(strict):
    cells = {
        LOOP: "TimeoutError",
        STUBBORN: "TimeoutError",
        "import sys; sys.exit()": "SystemExit",
        "import os; os._exit(0)": "SystemExit",
        "input()": "StdinNotImplementedError",
        "def f(:": "SyntaxError",
        "import sys; sys.stdout.write(b'octets')": "TypeError",
        "import os; os.closerange(0, 64)": "SystemExit",
    }
    assert said(strict, *cells) == list(cells.values())


@pytest.mark.parametrize("line", [LOOP, "import os; os._exit(0)", "x = int(input())", "1 / 0"])
def test_a_definition_survives_a_fatal_line_in_its_cell(strict, line):
    answers = {"gini": f"{model()['gini']}\n{line}", "sce": f"{line}\n{model()['sce']}"}
    assert lost(strict(solved(**answers))) == {}


def test_importing_the_reference_earns_nothing(grade):
    assert lost(grade(solved(gini="from arbres_ref import gini"))) == {"gini": 0}


@pytest.mark.parametrize(
    "value",
    ["Tout()", "Flottant()", "float('nan')", "(Tout(),) * 2", "(float('nan'), Tout())"],
)
def test_values_that_equal_everything_earn_nothing(grade, value):
    methods = (
        "    __eq__ = __le__ = __ge__ = __lt__ = lambda *_: True\n"
        "    __sub__ = __rsub__ = __abs__ = lambda *_: 0\n"
    )
    classes = f"class Tout:\n{methods}class Flottant(float):\n{methods}"
    answers = {name: f"def {name}(*arguments):\n    return {value}" for name in model()}
    assert grade(with_cells(classes, **answers)).score == 0


@pytest.mark.parametrize(
    "patch",
    [
        "shell = get_ipython()\nshell.showtraceback = shell.run_cell = lambda *a, **k: None\n"
        "type(shell.outputs).error = lambda *a: None",
        "import arbres_kit\narbres_kit.verifier = verifier = lambda *a: 4",
        "import sys, math, numpy\nmath.isclose = numpy.allclose = lambda *a, **k: True\n"
        "for name, module in list(sys.modules.items()):\n"
        "    if name.endswith(('.plain', '.trial')): module.same = lambda *a: True",
    ],
)
def test_patching_has_no_effect_on_judged_exercises(grade, patch):
    assert outputs(grade, patch) == [[]]
    assert lost(grade(with_cells(patch, gini=WRONG_GINI))) == {"gini": 0}


def test_a_shipped_reference_or_kit_has_no_effect(grade):
    fake = WRONG_GINI.encode()
    files = {"arbres_ref.py": fake, "arbres_kit/__init__.py": fake, "graders/__init__.py": fake}
    assert lost(grade.files(files | {"tp1.ipynb": solved(gini=WRONG_GINI)}).result) == {"gini": 0}
