"""Changing the late rule and the term's rules, without touching nbgrader_config.py."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from graders.actions.moving_grades import following, is_graded
from graders.actions.wording import Say
from graders.course.browser_rules import (
    Rule,
    Setting,
    overlaid,
    read_rules,
    value_in,
    write_rules,
)
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.grade_changes import remember_grades
from graders.records.refresh import refresh_penalties
from graders.store.events import log_lastingly
from graders.store.ledger import reading

LABELS: dict[Setting, str] = {
    "LatePenalty.penalty_method": "Late work",
    "LatePenalty.percent_per_day": "Percent lost a day",
    "LatePenalty.grace_minutes": "Minutes of grace",
    "Term.absent": "An absence",
    "Term.drop_lowest": "Lowest assignments left out",
    "Term.slip_days": "Slip days",
    "Term.weights": "Weights",
}
CHOICES: dict[Setting, dict[str, str]] = {
    "LatePenalty.penalty_method": {
        "none": "loses a share for each day begun",
        "zero": "earns nothing",
    },
    "Term.absent": {"hold": "holds the total back", "zero": "counts as 0"},
}
_DEFAULTS: dict[Setting, Any] = {
    "LatePenalty.penalty_method": "none",
    "LatePenalty.percent_per_day": 0,
    "LatePenalty.grace_minutes": 0,
    "Term.absent": "hold",
    "Term.drop_lowest": 0,
    "Term.slip_days": 0,
    "Term.weights": {},
}


def in_words(setting: Setting, value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} × {weight}" for name, weight in value.items()) or "none"
    return CHOICES.get(setting, {}).get(str(value), str(value))


def written_value(written: Course, setting: Setting) -> Any:
    """Return what would hold without the browser's rules. `written` is from `Course.as_written`."""
    value = value_in(written.config, setting)
    if value is None and setting == "LatePenalty.penalty_method":  # nbgrader's own name for it
        value = written.config.get("LateSubmissionPlugin", {}).get("penalty_method")
    return _DEFAULTS[setting] if value is None else value


def values_in_force(written: Course) -> dict[Setting, Any]:
    rules = read_rules(written.root)
    return {s: rules[s].value if s in rules else written_value(written, s) for s in _DEFAULTS}


def bear_on_penalties(settings: Iterable[Setting]) -> bool:
    return any(each.startswith("LatePenalty") or each == "Term.slip_days" for each in settings)


def set_rules(written: Course, values: Mapping[Setting, Any], who: str) -> None:
    """A value that nbgrader_config.py gives too is left to it. The caller holds the lock."""
    before, rules = values_in_force(written), read_rules(written.root)
    with reading(written):  # a change that cannot be logged is not made
        if bear_on_penalties(values):
            _remember_grades(replace(written, config=overlaid(written.config, rules)))
        for setting, value in values.items():
            rules[setting] = Rule(value, value_in(written.config, setting))
            if value == written_value(written, setting):
                del rules[setting]
        write_rules(written.root, rules)
        for setting, value in values.items():
            old, new = in_words(setting, before[setting]), in_words(setting, value)
            change = f"{new}, confirmed" if old == new else f"{old} → {new}"
            log_lastingly(written, who, f"{LABELS[setting]}: {change}")


def _remember_grades(course: Course) -> None:
    for assignment in _graded(course):
        with suppress(ArbresError):  # the change may be what mends the course
            remember_grades(course, assignment)


def follow_late_rule(course: Course, say: Say) -> None:
    """Bring nbgrader's penalties in step with the rule, and say which grades it has moved."""
    for assignment in _graded(course):
        lines: list[str] = []
        try:
            with following(course, assignment, lines.append), course.locked():
                refresh_penalties(course, assignment)
        except ArbresError as error:
            lines.append(str(error))
        for line in lines:
            say(f"{assignment}: {line}")


def _graded(course: Course) -> list[str]:
    return [name for name in course.assignments() if is_graded(course, name)]
