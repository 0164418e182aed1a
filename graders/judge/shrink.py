"""Greedy shrinking of plain data. Lists and tables get shorter, trees lower, numbers rounder."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from graders.judge.shrink_tables import rounder, smaller
from graders.kit.plain import count, identity, scalars, tables_in
from graders.kit.tables import is_table

T = TypeVar("T")
Path = tuple[Any, ...]
Number = int | float


def shrink(value: T, fails: Callable[[T], bool], budget: int) -> T:
    """The simplest value found that still fails, after at most `budget` calls of `fails`."""
    tried = {identity(value)}
    steps = [_shorter, _tidier, _rounder]
    if tables_in(value):
        steps[:1] = [_smaller_tables, _shorter, _rounder_tables]
    improved = True
    while improved:
        improved = False
        for simplify in steps:
            # Stay on one kind of step while it works: starting over would waste the budget.
            progress = True
            while progress:
                progress, bar = False, _complexity(value)
                for candidate in simplify(value):
                    if _complexity(candidate) >= bar or (key := identity(candidate)) in tried:
                        continue
                    if len(tried) > budget:
                        return value
                    tried.add(key)
                    if fails(candidate):
                        value, progress, improved = candidate, True, True
                        break
    return value


def _complexity(value: Any) -> tuple[int, int, float]:
    cells = scalars(value)
    magnitude = sum(abs(leaf) for leaf in cells if _is_number(leaf))
    return count(value), len(repr(cells if tables_in(value) else value)), magnitude


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _nodes(value: Any, path: Path = (), column: Path = ()) -> Iterator[tuple[Path, Path, Any]]:
    """Each part of `value` with its path, and its column: the path, list positions aside."""
    yield path, column, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _nodes(item, (*path, key), (key,))
    elif isinstance(value, (list, tuple)):
        for i, item in enumerate(value):
            yield from _nodes(item, (*path, i), (*column, i if isinstance(value, tuple) else None))


def _edited(value: Any, edits: dict[Path, Any]) -> Any:
    """A copy with the parts at some paths replaced."""
    if () in edits:
        return edits[()]
    below: dict[Any, dict[Path, Any]] = defaultdict(dict)
    for path, new in edits.items():
        below[path[0]][path[1:]] = new
    copy = dict(value) if isinstance(value, dict) else list(value)
    for key, inner in below.items():
        copy[key] = _edited(value[key], inner)
    return tuple(copy) if isinstance(value, tuple) else copy


def _smaller_tables(value: Any) -> Iterator[Any]:
    """Lists that hold no table may go in step with them, as labels do with rows."""
    sized = {
        path: node
        for path, _, node in _nodes(value)
        if is_table(node) or (len(path) == 2 and isinstance(node, list) and not tables_in(node))
    }
    return (_edited(value, edits) for edits in smaller(sized))


def _rounder_tables(value: Any) -> Iterator[Any]:
    for path, _, node in _nodes(value):
        for simpler in rounder(node) if is_table(node) else ():
            yield _edited(value, {path: simpler})


def _shorter(value: Any) -> Iterator[Any]:
    nodes = [(path, node) for path, _, node in _nodes(value)]
    lists = {path: node for path, node in nodes if isinstance(node, list) and node}
    for path, node in lists.items():
        # Lists of one length often go in step, as weights do with their labels.
        peers = {p: n for p, n in lists.items() if len(n) == len(node) and len(p) == len(path)}
        width = len(node)
        while width:
            for start in range(0, len(node), width):
                for cut in (peers, {path: node}):
                    yield _edited(
                        value, {p: n[:start] + n[start + width :] for p, n in cut.items()}
                    )
            width //= 2
    for path, node in nodes:
        if isinstance(node, dict):
            for inner, _, part in _nodes(node):
                if inner and isinstance(part, dict):
                    yield _edited(value, {path: part})


def _tidier(value: Any) -> Iterator[Any]:
    """Rewrite a whole column at once, keeping its order and its repeats where possible."""
    columns: dict[Path, dict[Path, Number]] = defaultdict(dict)
    for path, column, node in _nodes(value):
        if _is_number(node):
            columns[column][path] = node
    for numbers in columns.values():
        ranks = {number: rank for rank, number in enumerate(sorted(set(numbers.values())))}
        for first in (0, 1, -1):
            yield _edited(value, {path: first + ranks[n] for path, n in numbers.items()})
        for digits in (1, 2, 3):
            yield _edited(value, {path: _round(n, digits) for path, n in numbers.items()})


def _rounder(value: Any) -> Iterator[Any]:
    numbers = [(path, node) for path, _, node in _nodes(value) if _is_number(node)]
    for path, number in sorted(numbers, key=lambda item: -len(repr(item[1]))):
        options = [0, 1, 2, -1, 3, int(number / 10), int(number / 2), _round(number, 1)]
        if isinstance(number, float):
            options += [0.5, 0.1, int(number), _round(number, 2), _round(number, 4)]
        for option in options:
            yield _edited(value, {path: option})


def _round(number: Number, digits: int) -> Number:
    short = float(f"{number:.{digits}g}")
    return int(short) if short.is_integer() else short
