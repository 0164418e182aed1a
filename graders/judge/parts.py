"""Partial credit for a result with parts, as a loss and its gradients: each earns its share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from graders.judge.attempt import Attempt
from graders.kit.compare import same
from graders.kit.places import Path, is_tree
from graders.kit.plain import count, identity, scalars, tables_in
from graders.kit.tables import is_labelled
from graders.kit.trial import Case

_MOST_PARTS = 50
_MOST_CELLS = 10_000
_NEARLY, _SLIP = 0.75, 0.5
_ABSENT = object()
_GUESSES = (0, 1, "", None)


def shares_of_parts(attempt: Attempt) -> list[float]:
    """What each part earns, from 0 to 1. Nothing is listed for a part that takes no work: one
    that is always the same, or is an argument."""
    suite = attempt.suite
    cases = suite.cases
    paths = list(_paths(cases[0].accepted[0]))
    if suite.exercise.holds or not 1 < len(paths) <= _MOST_PARTS:
        return []
    if any({*_paths(case.accepted[0])} != {*paths} for case in cases):
        return []  # keys or lengths that vary with the arguments are data, and not parts
    got = [trial.outcome.value for trial in attempt.trials]
    got += [None] * (len(cases) - len(got))
    unseen = suite.random or range(len(cases))
    shares = []
    for path in paths:
        right = [_at(case.accepted[0], path) for case in cases]
        free = _free_share([cases[i] for i in unseen], [right[i] for i in unseen])
        if free < 1:
            shares.append(_share([_at(value, path) for value in got], right, cases, path, free))
    return shares


def _paths(value: Any, path: Path = ()) -> Iterator[Path]:
    if isinstance(value, dict) and not is_tree(value):
        keys = list(value)
    elif isinstance(value, tuple) or (isinstance(value, list) and tables_in(value)):
        keys = list(range(len(value)))
    else:
        yield path
        return
    for key in keys:
        yield from _paths(value[key], (*path, key))


def _at(value: Any, path: Path) -> Any:
    for key in path:
        is_item = isinstance(value, (list, tuple)) and type(key) is int and 0 <= key < len(value)
        if not (is_item or (isinstance(value, dict) and key in value)):
            return _ABSENT
        value = value[key]
    return value


def _free_share(cases: Sequence[Case], right: Sequence[Any]) -> float:
    """On how many of the cases a constant, or an argument, is the right part."""
    if len(cases) == 1:  # a variable
        return float(all(x in _GUESSES for x in scalars(right[0])))
    echoes = Counter(
        path
        for case, part in zip(cases, right, strict=True)
        for path in _paths(case.args)
        if same(_at(case.args, path), part)
    )
    return max(*Counter(map(identity, right)).values(), *echoes.values(), 0) / len(cases)


def _share(
    got: Sequence[Any], right: Sequence[Any], cases: Sequence[Case], path: Path, free: float
) -> float:
    scales = [_scale(case, path) for case in cases]
    exact = list(map(same, got, right, scales))
    if all(exact):
        return 1.0
    nearly = sum(a or _is_reshaped(*b) for a, *b in zip(exact, got, right, scales, strict=True))
    if nearly >= max(_NEARLY, (1 + free) / 2) * len(cases):
        return _NEARLY
    return _SLIP * _is_proportional(got, right)


def _scale(case: Case, path: Path) -> Any:
    each = isinstance(case.scale, (list, tuple)) and isinstance(case.accepted[0], (list, tuple))
    return case.scale[path[0]] if each and len(case.scale) == len(case.accepted[0]) else case.scale


def _is_reshaped(got: Any, expected: Any, scale: Any) -> bool:
    if is_labelled(expected) or not count(got) == count(expected) <= _MOST_CELLS:
        return False
    return same(scalars(got, _MOST_CELLS), scalars(expected, _MOST_CELLS), scale)


def _is_proportional(got: Sequence[Any], right: Sequence[Any]) -> bool:
    """Whether only a factor is wrong: one in all, or for arrays one a case, as a sum for a mean."""
    ratios = []
    for theirs, wanted in zip(map(scalars, got), map(scalars, right), strict=True):
        if len(theirs) != len(wanted) or not {*map(type, theirs + wanted)} <= {int, float}:
            return False
        if any(abs(b) <= 1e-9 < 1e-6 < abs(a) for a, b in zip(theirs, wanted, strict=True)):
            return False
        ratios.append([a / b for a, b in zip(theirs, wanted, strict=True) if abs(b) > 1e-9])
    if 2 * sum(len(each) > 1 for each in ratios) < len(ratios):
        ratios = [[ratio for each in ratios for ratio in each]]
    is_even = all(r and same(r, each[0], 0, 1e-5) for each in ratios for r in each)
    return is_even and sum(map(len, ratios)) > 3
