"""What is still known of failures that match no mistake: where they occur, and what they are.

The hint of each id is the message `hint.ID`.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from .compare import same
from .messages import Message, message
from .places import fields, subtrees
from .plain import SCALARS, identity, leaves, rounded, scalars
from .showing import brief
from .table_facts import TABLE_FACTS, table_facts
from .tables import is_table
from .telling import place_of
from .trial import Args, Measure, Trial

_ERRORS = {
    "zero-division": r"ZeroDivisionError",
    "shape-mismatch": r"(Value|Index)Error.*(broadcast|shape mismatch|all the input array|"
    r"Length of values|not aligned|matmul|did not match indexed|identically-labeled|"
    r"inconsistent numbers of samples)",
    "ragged": r"ValueError.*inhomogeneous",
    "ambiguous-truth": r"ValueError.*truth value of",
    "too-many-indices": r"IndexError.*(too many indices|invalid index to scalar)|AxisError",
    "missing-value": r"\w+Error.*(annot convert (float NaN|non-finite|NA)|contains NaN)",
    "not-fitted": r"NotFittedError",
    "out-of-range": r"IndexError.*(out.of.(range|bounds)|from (an )?empty)",
    "no-such-key": r"KeyError",
    "none-used": r"(Type|Attribute)Error.*NoneType",
    "empty-extremum": r"ValueError.*((min|max)(\(\)| of an).* empty|zero-size array)",
    "outside-domain": r"ValueError.*(math domain|expected a (positive|nonnegative) input)",
    "unpacking": r"ValueError.*values to unpack",
    "wrong-type": r"TypeError.*(operand|not supported between|indices|can only|unhashable|"
    r"object (is not|does not|cannot)|has no len|multiply sequence|cannot unpack)|"
    r"IndexError.*(only integers|used as indices)",
    "no-such-attribute": r"AttributeError",
    "unset-variable": r"UnboundLocalError",
}
# The other hints speak of the student's own lines, so they fit no error that a drive raises.
_IN_DRIVE = {
    "no-such-attribute": "lacks-attribute",
    **{error: error for error in ("none-used", "not-fitted", "wrong-type", "missing-value")},
}
OF_RESULTS = (
    *("early-leaf", "late-leaf", "other-split", "other-branches", "other-leaf", "other-keys"),
    *("missing-items", "extra-items", "right-keys", "starts-right"),
    *TABLE_FACTS,
)
AWKWARD = ("only-close", "only-huge", "only-nested")
OBSERVATIONS = (
    *_ERRORS,
    *OF_RESULTS,
    *("too-high", "too-low", "unmet", "lacks-attribute"),
    *("only-empty", "only-single", "only-value", "only-negative", "only-repeats", "only-large"),
    *AWKWARD,
)


@dataclass(frozen=True)
class Advised(Measure):
    """A requirement of a property, with the hint for an answer that does not meet it."""

    hint: str = ""


@dataclass(frozen=True)
class Kind:
    """A kind of input that any exercise may have."""

    id: str
    hint: Message
    holds: Callable[[Args], bool]


def kinds_of_input(parameters: Sequence[str], failed: Sequence[Args]) -> Iterator[Kind]:
    """Those that all the `failed` inputs are of."""
    for place, name in enumerate(parameters[: min(map(len, failed))]):
        first = failed[0][place]
        tests: dict[str, Callable[[Any], bool]] = {
            "only-empty": lambda arg: _length(arg) == 0,
            "only-single": lambda arg: _length(arg) == 1,
            "only-negative": lambda arg: any(x < 0 for x in _numbers(arg)),
            "only-nested": _has_nested_texts,
            "only-close": _has_close_numbers,
            "only-huge": lambda arg: any(abs(x) >= 1e9 for x in _numbers(arg)),
            "only-repeats": _has_repeats,
        }
        if type(first) in SCALARS:
            tests = {"only-value": _is(first)} | tests
        elif shortest := min(_length(args[place]) or 0 for args in failed):
            tests["only-large"] = _at_least(shortest)
        for kind, test in tests.items():
            value = shortest if kind == "only-large" else brief(first, 40)
            found = Kind(kind, message(f"hint.{kind}", name=name, value=value), _on(place, test))
            if all(map(found.holds, failed)):
                yield found


def _on(place: int, test: Callable[[Any], bool]) -> Callable[[Args], bool]:
    return lambda args: place < len(args) and test(args[place])


def _is(value: Any) -> Callable[[Any], bool]:
    return lambda arg: type(arg) in SCALARS and arg == value


def _at_least(length: int) -> Callable[[Any], bool]:
    return lambda arg: length > 4 and (_length(arg) or 0) >= length


def _length(arg: Any) -> int | None:
    is_sized = isinstance(arg, (list, tuple, str)) or (is_table(arg) and arg.ndim)
    return len(arg) if is_sized else None


def _has_repeats(arg: Any) -> bool:
    return isinstance(arg, (list, tuple)) and len(set(map(identity, arg))) < len(arg)


def _numbers(arg: Any) -> list[float]:
    return [x for x in scalars(arg) if type(x) in (int, float) and x == x]


def _has_close_numbers(arg: Any) -> bool:
    ordered = sorted({x for x in _numbers(arg) if abs(x) < 1e300})
    return any(b - a < 1e-4 * max(1, abs(a)) for a, b in pairwise(ordered))


def _has_nested_texts(arg: Any) -> bool:
    texts = sorted({x for x in scalars(arg) if isinstance(x, str) and x})[:100]
    return any(a != b and a in b for a in texts for b in texts)


def observed(trial: Trial) -> list[Message]:
    """All that a wrong trial shows by itself."""
    if trial.outcome.error:
        raised = f"{trial.outcome.error}: {trial.outcome.message}"
        found = [error for error, pattern in _ERRORS.items() if re.match(pattern, raised)]
        if trial.outcome.drive_line:
            found = [_IN_DRIVE[error] for error in found[:1] if error in _IN_DRIVE]
        return [Message(f"hint.{error}") for error in found[:1]]
    if trial.case.form is not None:
        unmet = [m for m in trial.findings if not m] if isinstance(trial.findings, Sequence) else []
        return [message("hint.unmet", hint=m.hint) for m in unmet[:1] if isinstance(m, Advised)]
    return table_facts(trial) or list(filter(None, [_of_plain_result(trial)]))


def _of_plain_result(trial: Trial) -> Message | None:
    if not (place := place_of(trial)):
        has_parts = trial.case.names_arrangement and isinstance(trial.case.accepted[0], tuple)
        return _only_part(trial) if has_parts else None
    got, expected = trial.outcome.value, trial.case.accepted[0]
    if isinstance(expected, tuple) and place.branch is None and (part := _only_part(trial)):
        return part
    kind = _of_items(got, expected)
    if not kind and place.branch is not None:
        kind = _of_nodes(*place.nodes)
    elif not kind and isinstance(place.got, dict) and isinstance(place.expected, dict):
        kind = "other-keys"
    elif isinstance(expected, float) and expected and got and same(got, 1 - expected):
        kind = "complement"
    elif not kind and place.path:
        kind = _of_containers(expected, place.path[0])
    return Message(f"hint.{kind}") if kind else None


def _of_containers(expected: Any, first_wrong: Any) -> str:
    if isinstance(expected, dict):
        return "right-keys"
    return "starts-right" if isinstance(expected, list) and first_wrong else ""


def bias(wrong: Sequence[Trial]) -> str:
    """Whether a result that is one number errs on one side only."""
    pairs = [(t.outcome.value, t.case.accepted[0]) for t in wrong if t.case.form is None]
    if not pairs or not all(type(x) in (int, float) and x == x for pair in pairs for x in pair):
        return ""
    sides = {"too-high" if got > expected else "too-low" for got, expected in pairs}
    return sides.pop() if len(sides) == 1 else ""


def _only_part(trial: Trial) -> Message | None:
    got, expected, scale = trial.outcome.value, trial.case.accepted[0], trial.case.scale
    if not isinstance(got, (list, tuple)) or len(got) != len(expected) or len(got) < 2:
        return None
    each = isinstance(scale, (list, tuple)) and len(scale) == len(got)
    right = list(map(same, got, expected, scale if each else [scale] * len(got)))
    return message("hint.only-part", at=right.index(False)) if right.count(False) == 1 else None


def _of_items(got: Any, expected: Any) -> str:
    if isinstance(got, dict) and isinstance(expected, dict) and not subtrees(got | expected):
        got, expected = list(got.items()), list(expected.items())
    if not isinstance(got, list) or not isinstance(expected, list):
        return ""
    theirs, right = (Counter(identity(_tidy(item)) for item in side) for side in (got, expected))
    return "missing-items" if theirs < right else "extra-items" if theirs > right else ""


def _tidy(item: Any) -> Any:
    return rounded([x + 0.0 if type(x) in (int, float) else x for x in leaves(item)], 9)


def _of_nodes(got: dict[Any, Any], expected: dict[Any, Any]) -> str:
    theirs, right = subtrees(got), subtrees(expected)
    if bool(theirs) != bool(right):
        if theirs:
            return "late-leaf"
        return "other-keys" if got.keys() & expected.keys() or not got else "early-leaf"
    if got.keys() != expected.keys() or fields(got).keys() != fields(expected).keys():
        return "" if theirs else "other-keys"
    if not theirs:
        return "other-leaf"
    return "other-branches" if same(fields(got), fields(expected)) else "other-split"
