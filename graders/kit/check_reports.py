"""What the self-check says of an answer's trials, wherever the answer was run."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from typing import Any

from .compare import Tolerance
from .diagnosis import Lookalike, Zone, advice, diagnoses
from .exhibits import captioned
from .forms import read_answer
from .made import from_plain
from .messages import Words
from .plain import count, decode
from .report import Report
from .telling import call_text, describe
from .trial import BARRED, PRINTED_CHARACTERS, Case, Outcome, Task, Trial, misplaces_error

TO_DO = "stub"
"""The mistake of an answer that is not written yet."""
_PRINTED_LINES = 20


def cases_of(check: dict[str, Any]) -> list[Case]:
    cases = [
        Case(args, accepted, Tolerance(**scale) if isinstance(scale, dict) else scale, *rest)
        for args, accepted, scale, *rest in decode(check["cases"])
    ]
    cases = [replace(case, **check["comparison"]) for case in cases]
    for number, place, requires_grad in check["tensors"]:  # they were written as arrays
        args = list(cases[number].args)
        args[place] = import_module("torch").tensor(args[place], requires_grad=requires_grad)
        cases[number] = replace(cases[number], args=tuple(args))
    return [replace(case, args=tuple(map(from_plain, case.args))) for case in cases]


def on_question(name: str, value: Any, choices: str, words: Words) -> Report:
    _, remark = read_answer(value, choices)
    if remark:
        mistake = TO_DO if value is None else ""
        return Report(False, words("check.bad-form", name=name), [words(remark)], mistake=mistake)
    return _good_form(name, words)


def _good_form(name: str, words: Words) -> Report:
    title = words("check.good-form", name=name)
    return Report(True, title, [words("check.form-only")], is_formal=True)


def on_definition(name: str, is_defined: bool, words: Words) -> Report:
    """For an exercise that has no public case."""
    if is_defined:
        title = words("check.defined", name=name)
        return Report(True, title, [words("check.no-case")], is_formal=True)
    undefined = [words("trial.undefined", name=name)]
    return Report(False, words("check.to-do", name=name), undefined, mistake=TO_DO)


def on_success(check: dict[str, Any], trials: list[Trial], words: Words) -> Report:
    task = Task(**check["task"])
    if trials[0].case.form is not None:
        return _with_prints(_good_form(task.name, words), trials, task, words)
    title = words("check.passed", name=task.name, count=len(trials))
    return _with_prints(Report(True, title, [words("check.more-cases")]), trials, task, words)


def _tally(check: dict[str, Any], trials: list[Trial], words: Words) -> str:
    name, right = check["task"]["name"], sum(not trial.fault for trial in trials)
    if trials[0].case.form is not None:
        return words("check.to-mend", name=name)
    return words("check.tally", name=name, count=right, total=len(check["cases"]))


def on_dependency(check: dict[str, Any], trials: list[Trial], needed: str, words: Words) -> Report:
    said = words("check.dependency", needed=needed)
    return Report(False, _tally(check, trials, words), [said], mistake=needed, hint=said)


def on_missing_return(check: dict[str, Any], trials: list[Trial], words: Words) -> Report:
    first, hint = next(trial for trial in trials if trial.fault), words("hint.return-self")
    paragraphs = [words(describe(first, Task(**check["task"]))), words("text.hint", hint=hint)]
    return Report(False, _tally(check, trials, words), paragraphs, mistake="return-self", hint=hint)


def on_failure(check: dict[str, Any], trials: list[Trial], words: Words) -> Report:
    task = Task(**check["task"])
    lookalikes = [
        Lookalike(m["id"], m["hint"], [o and Outcome(*decode(o)) for o in m["outcomes"]])
        for m in check["lookalikes"]
    ]
    zones = [Zone(**zone) for zone in check["zones"]]
    fitting = diagnoses(trials, lookalikes, zones, task.parameters)
    found = next((d for d in fitting if not misplaces_error(d.id, d.trials)), None)
    if found and found.id in ("missing", "stub"):
        title = words("check.to-do", name=task.name)
        return Report(False, title, [words(advice(found, task))], mistake=TO_DO)
    shown = found.trials if found else [t for t in trials if t.fault]
    first = min(shown, key=lambda t: count(t.case.args))
    paragraphs = [words(describe(first, task))]
    if found:
        paragraphs.append(words("text.hint", hint=found.hint))
    line = "" if task.is_variable else call_text(task, first.case.args)
    if first.outcome.error != BARRED and 0 < len(line) < 3000:
        paragraphs.append(words("text.try", code=f"`{line}`"))
    report = Report(False, _tally(check, trials, words), paragraphs, captioned(first, task, words))
    if found:
        report = replace(report, mistake=found.id, hint=words(advice(found, task)))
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
