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
from .compare import Tolerance
from .definitions import names_used
from .diagnosis import Lookalike, Zone, advice, diagnoses
from .exhibits import captioned
from .forms import read_answer
from .kernel import DEFINITIONS, HISTORY, OWN_MODULES, show, watch_cells
from .language import LANGUAGE
from .made import from_plain
from .messages import Words
from .origins import Difference
from .packages import absent, missing_report
from .plain import count, decode
from .plots import Plot
from .report import Report, VerificationError
from .saved_notebook import hand_in_warnings
from .telling import call_text, describe, in_drive
from .time_limit import time_limit
from .trial import (
    BARRED,
    MISSING,
    PRINTED_CHARACTERS,
    TIMEOUT,
    Case,
    ChainedTask,
    Outcome,
    Task,
    Trial,
    misplaces_error,
    outcome_of,
)

CHECKS_FILE = "checks.json"
PATIENCE_SECONDS = 10
SKIPPED = "application/x.arbres.skipped"
"""The type of the output by which a self-check tells the grader that it has checked nothing."""
GRADING = os.environ.get("NBGRADER_EXECUTION") == "autograde"
_PRINTED_LINES = 20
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
        _, remark = read_answer(namespace.get(name), check["form"])
        if remark:
            return Report(False, words("check.bad-form", name=name), [words(remark)])
        return Report(True, words("check.good-form", name=name), [words("check.form-only")])
    if not check["cases"]:
        if name in namespace:
            return Report(True, words("check.defined", name=name), [words("check.no-case")])
        undefined = [words("trial.undefined", name=name)]
        return cells_to_run([name], words) or Report(
            False, words("check.to-do", name=name), undefined
        )
    try:
        trials = _trials(check, namespace)
    except ImportError as error:  # the cases or the drive need it
        return missing_report(absent() or [str(error.name)], words)
    failed = [t for t in trials if t.fault]
    total = len(check["cases"])
    if not failed and trials[0].case.form is not None:
        report = Report(True, words("check.good-form", name=name), [words("check.form-only")])
        return _with_prints(report, trials, Task(**check["task"]), words)
    if not failed:
        title = words("check.passed", name=name, count=total)
        report = Report(True, title, [words("check.more-cases")])
        return _with_prints(report, trials, Task(**check["task"]), words)
    if any(t.outcome.error in _UNKNOWN_NAMES for t in failed):
        if names := absent():
            return missing_report(names, words)
        if to_run := cells_to_run({*names_used(name, namespace)} - {*namespace}, words):
            return to_run
    task, first = Task(**check["task"]), failed[0].outcome
    if task.breaks_by_itself(failed[0].case.args, first.error, first.drive_line):
        return Report(False, words("check.not-checked", name=name), [words(in_drive(first, task))])
    tally = words("check.tally", name=name, count=len(trials) - len(failed), total=total)
    if trials[0].case.form is not None:
        tally = words("check.to-mend", name=name)
    for needed in check["needs"]:
        if needed in names_used(name, namespace) and any(
            t.fault for t in _trials(checks[needed], namespace)
        ):
            return Report(False, tally, [words("check.dependency", needed=needed)])
    if first.error and "'NoneType'" in first.message and isinstance(namespace[name], type):
        chained = ChainedTask(**check["task"]).driven(namespace[name])
        case = failed[0].case
        with draws_put_back():
            if not outcome_of(time_limit(PATIENCE_SECONDS)(chained), case.args, case.seed).error:
                hint = words("text.hint", hint=words("hint.return-self"))
                return Report(False, tally, [words(describe(failed[0], task)), hint])
    return _failure(check, trials, tally, words)


def _trials(check: dict[str, Any], namespace: dict[str, Any]) -> list[Trial]:
    cases = [
        Case(args, accepted, Tolerance(**scale) if isinstance(scale, dict) else scale, *rest)
        for args, accepted, scale, *rest in decode(check["cases"])
    ]
    cases = [replace(case, **check["comparison"]) for case in cases]
    for number, place, requires_grad in check["tensors"]:  # they were written as arrays
        args = list(cases[number].args)
        args[place] = import_module("torch").tensor(args[place], requires_grad=requires_grad)
        cases[number] = replace(cases[number], args=tuple(args))
    if cases and isinstance(cases[0].accepted[0], Plot):  # so that `plt.show` can be silenced
        import_module("matplotlib.pyplot")
    cases = [replace(case, args=tuple(map(from_plain, case.args))) for case in cases]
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


def _failure(check: dict[str, Any], trials: list[Trial], tally: str, words: Words) -> Report:
    task = Task(**check["task"])
    lookalikes = [
        Lookalike(m["id"], m["hint"], [o and Outcome(*decode(o)) for o in m["outcomes"]])
        for m in check["lookalikes"]
    ]
    zones = [Zone(**zone) for zone in check["zones"]]
    fitting = diagnoses(trials, lookalikes, zones, task.parameters)
    found = next((d for d in fitting if not misplaces_error(d.id, d.trials)), None)
    if found and found.id in ("missing", "stub"):
        return Report(False, words("check.to-do", name=task.name), [words(advice(found, task))])
    shown = found.trials if found else [t for t in trials if t.fault]
    first = min(shown, key=lambda t: count(t.case.args))
    paragraphs = [words(describe(first, task))]
    if found:
        paragraphs.append(words("text.hint", hint=found.hint))
    line = "" if task.is_variable else call_text(task, first.case.args)
    if first.outcome.error != BARRED and 0 < len(line) < 3000:
        paragraphs.append(words("text.try", code=f"`{line}`"))
    report = Report(False, tally, paragraphs, captioned(first, task, words))
    return _with_prints(report, [first, *trials], task, words)


def _with_prints(report: Report, trials: list[Trial], task: Task, words: Words) -> Report:
    """With the start of what was printed in the first of those trials that printed."""
    if not (trial := next((t for t in trials if t.outcome.printed.strip()), None)):
        return report
    lines = trial.outcome.printed.rstrip().split("\n")
    is_cut = len(lines) > _PRINTED_LINES or len(trial.outcome.printed) >= PRINTED_CHARACTERS
    call = call_text(task, trial.case.args)
    if trial is trials[0] and not report.passed:
        title = words("check.printed-here")
    elif 0 < len(call) < 200:
        title = words("check.printed-by", call=call)
    else:
        title = words("check.printed-once")
    printed = "\n".join(lines[:_PRINTED_LINES] + ["…"] * is_cut)
    return replace(report, paragraphs=[*report.paragraphs, title], printed=printed)


if not GRADING:
    watch_cells()
