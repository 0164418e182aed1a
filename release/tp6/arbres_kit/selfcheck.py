"""The self-check: runs a student's function on public cases whose results are precomputed."""

from __future__ import annotations

import ctypes
import html
import json
import os
import re
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .diagnosis import Lookalike, Zone, diagnoses
from .forms import read_answer
from .language import LANGUAGE
from .messages import Words
from .plain import decode, leaves
from .trial import MISSING, TIMEOUT, Case, Outcome, Trial, call_text, describe, outcome_of

CHECKS_FILE = "checks.json"
PATIENCE_SECONDS = 10
SKIPPED = "application/x.arbres.skipped"
"""The type of the output by which a self-check tells the grader that it has checked nothing."""
GRADING = os.environ.get("NBGRADER_EXECUTION") == "autograde"


class VerificationError(AssertionError):
    """Stops the cell, as nbgrader's Validate needs, with one line instead of a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@dataclass(frozen=True)
class Report:
    """A title and paragraphs, with code between backticks."""

    passed: bool
    title: str
    paragraphs: list[str]

    def __repr__(self) -> str:
        return "\n".join([f"{'✔' if self.passed else '✘'} {self.title}", *self.paragraphs])

    def _repr_html_(self) -> str:
        # Text keeps the theme's colour; a translucent ground suits light and dark themes.
        colour = "46,160,67" if self.passed else "229,83,75"
        title, *paragraphs = (
            re.sub("`([^`]*)`", r'<code style="white-space:pre-wrap">\1</code>', html.escape(text))
            for text in (f"{'✔' if self.passed else '✘'} {self.title}", *self.paragraphs)
        )
        body = "".join(f'<div style="margin-top:.4em">{text}</div>' for text in paragraphs)
        return (
            f'<div class="tex2jax_ignore" style="border-left:4px solid rgb({colour});'
            f'background:rgba({colour},.1);padding:.6em 1em;overflow-wrap:anywhere">'
            f"<strong>{title}</strong>{body}</div>"
        )


def verifier(name: str = "", **keywords: str) -> None:
    name = keywords.get("nom", name)  # its name in the first kits
    if GRADING:
        if "IPython" in sys.modules:
            sys.modules["IPython"].display.display({SKIPPED: name}, raw=True)
        return
    checks = json.loads(Path(__file__).with_name(CHECKS_FILE).read_text(encoding="utf-8"))
    words = Words(LANGUAGE)
    if name not in checks:
        raise VerificationError(words("check.unknown", name=repr(name), known=", ".join(checks)))
    report = self_check(name, checks, sys._getframe(1).f_globals)
    if "IPython" in sys.modules:
        sys.modules["IPython"].display.display(report)
    else:
        print(report)
    if not report.passed:
        raise VerificationError(words("check.failed", name=name))


verifier.__doc__ = Words(LANGUAGE)("check.help")


def self_check(
    name: str, checks: dict[str, Any], namespace: dict[str, Any], language: str = LANGUAGE
) -> Report:
    """What the public checks say of the answer called `name` in `namespace`."""
    check, words = checks[name], Words(language)
    if "form" in check:
        _, remark = read_answer(namespace.get(name), check["form"])
        if remark:
            return Report(False, words("check.bad-form", name=name), [words(remark)])
        return Report(True, words("check.good-form", name=name), [words("check.form-only")])
    trials = _trials(name, check, namespace)
    failed = [t for t in trials if t.fault]
    total = len(check["cases"])
    if not failed:
        title = words("check.passed", name=name, count=total)
        return Report(True, title, [words("check.more-cases")])
    tally = words("check.tally", name=name, count=len(trials) - len(failed), total=total)
    for needed in check["needs"]:
        if _calls(namespace.get(name), needed) and any(
            t.fault for t in _trials(needed, checks[needed], namespace)
        ):
            return Report(False, tally, [words("check.dependency", needed=needed)])
    return _failure(name, check, trials, tally, words)


def _trials(name: str, check: dict[str, Any], namespace: dict[str, Any]) -> list[Trial]:
    cases = [Case(*decode(case)) for case in check["cases"]]
    if not callable(namespace.get(name)):
        return [Trial(cases[0], Outcome(error=MISSING))]
    trials = []
    alarm = threading.Timer(PATIENCE_SECONDS, _interrupt, [threading.get_ident()])
    alarm.start()
    try:
        for case in cases:
            trials.append(Trial(case, outcome_of(namespace[name], case.args)))
            if trials[-1].outcome.error == TIMEOUT:
                break
    finally:
        alarm.cancel()
    return trials


def _interrupt(thread: int) -> None:
    # Not a signal: a background job ignores SIGINT, and only the main thread would receive it.
    raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
    raise_in(ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt))


def _calls(function: Any, name: str) -> bool:
    codes = [getattr(function, "__code__", None)]
    for code in codes:
        codes += getattr(code, "co_consts", ())
    return any(name in getattr(code, "co_names", ()) for code in codes)


def _failure(
    name: str, check: dict[str, Any], trials: list[Trial], tally: str, words: Words
) -> Report:
    lookalikes = [
        Lookalike(m["id"], m["hint"], [o and Outcome(*decode(o)) for o in m["outcomes"]])
        for m in check["lookalikes"]
    ]
    found = next(diagnoses(trials, lookalikes, [Zone(**z) for z in check["zones"]]), None)
    if found and found.id in ("missing", "stub"):
        return Report(False, words("check.to-do", name=name), [words(found.hint)])
    shown = found.trials if found else [t for t in trials if t.fault]
    first = min(shown, key=lambda t: len(leaves(t.case.args)))
    paragraphs = [words(describe(first, check["parameters"]))]
    if found:
        paragraphs.append(words("text.hint", hint=found.hint))
    paragraphs.append(words("text.try", code=f"`{call_text(name, first.case.args)}`"))
    return Report(False, tally, paragraphs)
