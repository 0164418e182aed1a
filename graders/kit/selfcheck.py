"""The self-check: runs a student's function on public cases whose results are precomputed."""

from __future__ import annotations

import json
import os
import sys
import textwrap
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from .cells_to_run import cells_to_run
from .chance import draws_put_back
from .check_reports import (
    cases_of,
    on_definition,
    on_dependency,
    on_failure,
    on_missing_return,
    on_question,
    on_success,
)
from .definitions import names_used
from .kernel import DEFINITIONS, HISTORY, OWN_MODULES, show, watch_cells
from .language import LANGUAGE
from .messages import Words
from .origins import Difference
from .packages import absent, missing_report
from .plots import Plot
from .report import Report, VerificationError
from .saved_notebook import hand_in_warnings
from .telling import in_drive
from .time_limit import time_limit
from .trial import (
    BARRED,
    MISSING,
    TIMEOUT,
    ChainedTask,
    Outcome,
    Task,
    Trial,
    outcome_of,
)

CHECKS_FILE = "checks.json"
PATIENCE_SECONDS = 10
SKIPPED = "application/x.arbres.skipped"
"""The type of the output by which a self-check tells the grader that it has checked nothing."""
GRADING = os.environ.get("NBGRADER_EXECUTION") == "autograde"
_VALIDATE_COLUMNS = 80  # `nbgrader validate` cuts longer lines
_UNKNOWN_NAMES = ("ImportError", "ModuleNotFoundError", "NameError", MISSING)


def checks_declared_here(name: str) -> dict[str, Any]:
    """The kit of a source notebook replaces this, to try what the notebook has just declared."""
    return {}


def verifier(name: str = "", **keywords: str) -> None:
    name = keywords.get("nom", name)  # its name in the first kits
    if GRADING:
        if "IPython" in sys.modules:
            sys.modules["IPython"].display.display({SKIPPED: name}, raw=True)
        return
    checks = json.loads(Path(__file__).with_name(CHECKS_FILE).read_text(encoding="utf-8"))
    checks |= checks_declared_here(name)
    words = Words(LANGUAGE)
    if name not in checks:
        raise VerificationError(words("check.unknown", name=repr(name), known=", ".join(checks)))
    namespace = sys._getframe(1).f_globals
    report = self_check(name, checks, namespace)
    report = replace(report, warnings=[words(warning) for warning in hand_in_warnings(name)])
    is_judged = name in namespace and not DEFINITIONS.stale(name, namespace)
    if is_judged and (difference := HISTORY.difference(name, checks)):
        report = _with_difference(report, name, difference, words)
    show(report)
    if report.passed:
        return
    if os.environ.get("NBGRADER_VALIDATING"):  # Validate shows a cell's error, and nothing else
        lines = repr(report).splitlines()
        raise VerificationError("\n".join(textwrap.fill(x, _VALIDATE_COLUMNS) for x in lines))
    raise VerificationError(words("check.failed", name=name))


verifier.__doc__ = Words(LANGUAGE)("check.help")
check = verifier


def _with_difference(report: Report, name: str, difference: Difference, words: Words) -> Report:
    """No tick is given for code other than the saved notebook's."""
    advice = words(difference.advice)
    if difference.is_unsaved:
        if not report.passed:
            return report
        return replace(report, paragraphs=[advice, *report.paragraphs], is_waiting=True)
    if not report.passed:
        return replace(report, warnings=[advice, *report.warnings])
    return Report(False, words("check.not-checked", name=name), [advice], warnings=report.warnings)


def self_check(
    name: str, checks: dict[str, Any], namespace: dict[str, Any], language: str = LANGUAGE
) -> Report:
    """What the public checks say of the answer called `name` in `namespace`."""
    check, words = checks[name], Words(language)
    namespace = Task(**check["task"]).home(namespace) if "task" in check else namespace
    used = map(namespace.get, names_used(name, namespace))
    if stale := DEFINITIONS.stale(name, namespace) or OWN_MODULES.stale(used):
        return Report(False, words("check.not-checked", name=name), [words(stale)])
    if "form" in check:
        if name not in namespace and (to_run := cells_to_run([name], words)):
            return to_run
        return on_question(name, namespace.get(name), check["form"], words)
    if not check["cases"]:
        to_run = None if name in namespace else cells_to_run([name], words)
        return to_run or on_definition(name, name in namespace, words)
    try:
        trials = _trials(check, namespace)
    except ImportError as error:  # the cases or the drive need it
        return missing_report(absent() or [str(error.name)], words)
    failed = [t for t in trials if t.fault]
    if not failed:
        return on_success(check, trials, words)
    if any(t.outcome.error in _UNKNOWN_NAMES for t in failed):
        if names := absent():
            return missing_report(names, words)
        if to_run := cells_to_run({*names_used(name, namespace)} - {*namespace}, words):
            return to_run
    task, first = Task(**check["task"]), failed[0].outcome
    if task.breaks_by_itself(failed[0].case.args, first.error, first.drive_line):
        return Report(False, words("check.not-checked", name=name), [words(in_drive(first, task))])
    for needed in check["needs"]:
        if needed in names_used(name, namespace) and any(
            t.fault for t in _trials(checks[needed], namespace)
        ):
            return on_dependency(check, trials, needed, words)
    if first.error and "'NoneType'" in first.message and isinstance(namespace[name], type):
        chained = ChainedTask(**check["task"]).driven(namespace[name])
        case = failed[0].case
        with draws_put_back():
            if not outcome_of(time_limit(PATIENCE_SECONDS)(chained), case.args, case.seed).error:
                return on_missing_return(check, trials, words)
    return on_failure(check, trials, words)


def _trials(check: dict[str, Any], namespace: dict[str, Any]) -> list[Trial]:
    cases = cases_of(check)
    if cases and isinstance(cases[0].accepted[0], Plot):  # so that `plt.show` can be silenced
        import_module("matplotlib.pyplot")
    if not (function := Task(**check["task"]).caller(namespace)):
        return [Trial(case, Outcome(error=MISSING)) for case in cases[:1]]
    trials, deadline = [], time.monotonic() + PATIENCE_SECONDS
    with draws_put_back():
        for case in cases:
            limited = time_limit(deadline - time.monotonic())  # anew: a RecursionError ends one
            trials.append(Trial(case, outcome_of(limited(function), case.args, case.seed)))
            if trials[-1].outcome.error in (TIMEOUT, BARRED):
                break
    return trials


if not GRADING:
    watch_cells()
