"""nbgrader's own settings for autograding: those that we apply, and the names of the others."""

import math
import re
from collections.abc import Iterator
from typing import Any

from traitlets.config import Config

from graders.errors import ArbresError
from graders.limits import Limits

# A class takes a setting from the first of these sections that has it.
EXECUTE = ("Execute", "ExecutePreprocessor", "NotebookClient")
AUTOGRADE = ("Autograde", "BaseConverter")

_APPLIED = {"timeout", "kernel_name"}
# They say how long to wait for a kernel, or what to do when it misbehaves.
_WITHOUT_EFFECT = {
    *("startup_timeout", "iopub_timeout", "raise_on_iopub_timeout", "shutdown_kernel"),
    *("record_timing", "store_widget_state", "ipython_hist_file", "interrupt_on_timeout"),
}
_STEPS = {
    "sanitize_preprocessors": "ClearOutput DeduplicateIds OverwriteKernelspec OverwriteCells",
    "autograde_preprocessors": "Execute IgnorePattern ClearMetadataPreprocessor LimitOutput "
    "SaveAutoGrades AssignLatePenalties",
}
_DECISIVE = ("Execute", "OverwriteCells", "SaveAutoGrades", "AssignLatePenalties")
_ROOM_FOR_CELLS = 10


def given(config: Config, sections: tuple[str, ...], name: str, default: Any = None) -> Any:
    found = (config[s][name] for s in sections if s in config and name in config[s])
    return next(found, default)


def stock_limits(config: Config) -> dict[str, float]:
    """What nbgrader's time-out implies."""
    timeout = given(config, EXECUTE, "timeout", Limits().cell_seconds)
    if not isinstance(timeout, (int, float, type(None))):
        raise ArbresError(f"c.Execute.timeout is {timeout!r}: give a number of seconds, or None.")
    if not timeout or timeout < 0:
        return {"cell_seconds": math.inf}
    whole = max(Limits().notebook_seconds, _ROOM_FOR_CELLS * timeout)
    return {"cell_seconds": timeout, "notebook_seconds": whole}


def ignored_stderr(config: Config) -> str:
    """The pattern of the messages that do not fail a test."""
    sections = ("IgnorePattern",)
    return str(given(config, sections, "pattern", "")) if given(config, sections, "enabled") else ""


def concealing_delimiters(config: Config) -> list[tuple[str, str]]:
    """What begins and ends hidden tests, then marking guides, in this course."""

    def pair(step: str, kind: str, usual: str) -> tuple[str, str]:
        begin, end = (
            given(config, (step,), f"{side}_{kind}_delimeter", f"{side.upper()} {usual}")
            for side in ("begin", "end")
        )
        return begin, end

    return [
        pair("ClearHiddenTests", "test", "HIDDEN TESTS"),
        pair("ClearMarkScheme", "mark_scheme", "MARK SCHEME"),
    ]


def concealed_regions(config: Config) -> re.Pattern[str]:
    """Hidden tests and marking guides, between the course's own delimiters."""
    tests, guide = (".*?".join(map(re.escape, pair)) for pair in concealing_delimiters(config))
    return re.compile(rf"^[^\n]*(?:{tests}|{guide})[^\n]*\n?", re.DOTALL | re.MULTILINE)


def unapplied(config: Config) -> Iterator[str]:
    """Each setting that could change a score under `nbgrader autograde`, and does not here."""
    for section in (section for section in EXECUTE if section in config):
        ignored = {*config[section]} - _APPLIED - _WITHOUT_EFFECT - {"enabled", "allow_errors"}
        yield from (f"c.{section}.{name}" for name in sorted(ignored))
    if "cell_seconds" in config.Limits and given(config, EXECUTE, "timeout", "") != "":
        yield "the timeout of c.Execute (c.Limits.cell_seconds takes its place)"
    for name, usual in _STEPS.items():
        steps = given(config, AUTOGRADE, name, [])
        if steps != [] and not (isinstance(steps, list) and _are(steps, usual.split())):
            yield f"c.Autograde.{name}"
    yield from (f"c.{s}.enabled" for s in _DECISIVE if not given(config, (s,), "enabled", True))
    if "graders." not in str(given(config, AUTOGRADE, "exporter_class", "graders.")):
        yield "c.Autograde.exporter_class"
    for name in ("notebook_id", "student_id"):
        if given(config, ("CourseDirectory",), name, "*") != "*":
            yield f"c.CourseDirectory.{name}"
    # nbgrader also reads a step's settings from under its converter's.
    yield from (f"c.Autograde.{name}" for name in config.Autograde if name[0].isupper())


def unapplied_notice(config: Config) -> str:
    named = "; ".join(unapplied(config))
    return named and f"Not applied, though it may change scores in nbgrader: {named}."


def _are(steps: list[Any], usual: list[str]) -> bool:
    paths = [s if isinstance(s, str) else f"{s.__module__}.{s.__name__}" for s in steps]
    names = {path.rpartition(".")[2] for path in paths} - {"CheckCellMetadata"}
    return names == {*usual} and all(path.startswith(("nbgrader.", "nbconvert.")) for path in paths)
