"""The page on which the late rule and the term's rules are set."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Response

from graders.actions.rules import (
    CHOICES,
    LABELS,
    bear_on_penalties,
    follow_late_rule,
    in_words,
    set_rules,
    values_in_force,
    written_value,
)
from graders.course.browser_rules import Setting, read_rules, value_in
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.records.deadlines import LatePenalty
from graders.store.marks import Conflict
from graders.web.failures import status_of
from graders.web.pages import page
from graders.web.people import Instructor, InstructorPosting, Post, Visit
from graders.web.running.remedies import for_browser
from graders.web.running.titles import titles_of

router = APIRouter(prefix="/course/-")
_SETTINGS: dict[str, Setting] = {
    "method": "LatePenalty.penalty_method",
    "percent": "LatePenalty.percent_per_day",
    "grace": "LatePenalty.grace_minutes",
    "slip": "Term.slip_days",
    "absent": "Term.absent",
    "drop": "Term.drop_lowest",
}
_HIGHEST = {"percent": 100, "grace": 365 * 24 * 60, "drop": 1000, "slip": 365}
_WHOLE = ("drop", "slip")
_WEIGHT, _HEAVIEST = "weight-", 10**6


@router.get("/rules")
def rules(visit: Instructor) -> Response:
    return _rules_page(visit)


def _rules_page(
    visit: Visit, refused: Exception | None = None, moved: list[str] | None = None
) -> Response:
    """`moved` is what a change has done to grades, or None if nothing was just saved."""
    written = Course.as_written(visit.site.folder)
    replaced = [
        {
            "setting": setting,
            "label": LABELS[setting],
            "here": in_words(setting, rule.value),
            "written": in_words(setting, written_value(written, setting)),
            "is_disputed": rule.is_disputed(said),
        }
        for setting, rule in read_rules(written.root).items()
        if (said := value_in(written.config, setting)) != rule.value
        if said is not None or rule.is_disputed(said)
    ]
    return page(
        visit.request,
        "running/rules.html",
        status_of(refused) if refused else 200,
        saved=_fields(written),
        typed=visit.edited if refused and isinstance(visit, Post) else {},
        titles=titles_of(written),
        has_our_plugin=_has_our_plugin(written),
        choices=CHOICES,
        replaced=replaced,
        refused=refused and for_browser(refused),
        moved=moved and [*map(for_browser, moved)],
    )


def _has_our_plugin(course: Course) -> bool:
    """Another plugin would not heed these settings."""
    named = course.config.AssignLatePenalties.get("plugin_class")
    return named in (LatePenalty, f"{LatePenalty.__module__}.{LatePenalty.__name__}")


def _weights(values: Mapping[Setting, Any]) -> dict[str, Any]:
    return given if isinstance(given := values["Term.weights"], dict) else {}


def _fields(written: Course) -> dict[str, str]:
    """The text of each field, as the rules now are."""
    weights = _weights(values := values_in_force(written))
    fields = {name: values[setting] for name, setting in _SETTINGS.items()}
    fields |= {f"{_WEIGHT}{name}": weights.get(name, "") for name in written.assignments()}
    return {name: _text(value) for name, value in fields.items()}


def _text(value: object) -> str:
    return str(value).removesuffix(".0")


def _value(field: str, text: str) -> str | float:
    if field in _SETTINGS and (choices := CHOICES.get(_SETTINGS[field])):
        if text not in choices:
            raise ArbresError(f"Not saved: there is no choice {text!r}.")
        return text
    highest, number = _HIGHEST.get(field, _HEAVIEST), math.nan
    with suppress(ValueError):
        number = float(text.replace(",", "."))
    if not 0 <= number <= highest or (field in _WHOLE and not number.is_integer()):
        kind = "a whole number" if field in _WHOLE else "a number"
        raise ArbresError(
            f"Not saved: “{_label(field)}” takes {kind} from 0 to {highest}, not {text!r}."
        )
    return int(number) if number.is_integer() else number


def _label(field: str) -> str:
    is_weight = field.startswith(_WEIGHT)
    return f"Weight of {field.removeprefix(_WEIGHT)}" if is_weight else LABELS[_SETTINGS[field]]


def _asked(post: Post, written: Course) -> dict[Setting, Any]:
    """Only the fields that were edited count, so that one tab does not undo what another saved."""
    now, asked = _fields(written), dict[Setting, Any]()
    before = _weights(values_in_force(written))
    weights = {name: before[name] for name in written.assignments() if name in before}
    for field, text in post.changed(*now).items():
        is_weight = field.startswith(_WEIGHT)
        value = "" if is_weight and not text else _value(field, text)
        if _text(value) == now[field]:
            continue
        if now[field] != post.text(f"shown-{field}"):
            raise Conflict(
                f"Not saved: “{_label(field)}” has become {now[field] or 'empty'} since you "
                "looked. Save again to replace it."
            )
        if is_weight:
            weights[field.removeprefix(_WEIGHT)] = value
        else:
            asked[_SETTINGS[field]] = value
    weights = {name: weight for name, weight in weights.items() if weight != ""}
    return asked | {"Term.weights": weights} if weights != before else asked


@router.post("/rules")
def change_rules(post: InstructorPosting) -> Response:
    written = Course.as_written(post.site.folder)
    try:
        with written.locked():
            return _save(post, written, _asked(post, written))
    except (ArbresError, OSError) as error:
        return _rules_page(post, error)


@router.post("/rules/choose")
def choose_rule(post: InstructorPosting) -> Response:
    """Between the value that was set here and that of nbgrader_config.py."""
    written, keeps = Course.as_written(post.site.folder), bool(post.text("keep"))
    with written.locked():
        chosen = {
            setting: rule.value if keeps else written_value(written, setting)
            for setting, rule in read_rules(written.root).items()
            if setting == post.text("setting")
        }
        return _save(post, written, chosen)


def _save(post: Post, written: Course, values: Mapping[Setting, Any]) -> Response:
    moved: list[str] = []
    if values:
        set_rules(written, values, post.id)
        with suppress(ArbresError):  # another rule is still disputed, which the page shows
            post.site.look_at_files()
            if bear_on_penalties(values):
                follow_late_rule(written.under_rules(), moved.append)
    return _rules_page(post, moved=moved)
