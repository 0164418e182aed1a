"""Pairing the rows of two results whose order does not count, and whose floats may differ a bit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

_MOST_UNMATCHED = 3

Close = Callable[[Any, Any], bool]


def matched(got: Sequence[Any], expected: Sequence[Any], close: Close) -> list[int]:
    """For each expected row, the place of the row of `got` that stands for it.

    Both have one length. If the rows can all be paired with close ones, they are. Otherwise the
    rows that are left over are paired among themselves.
    """
    theirs, right = list(map(_rough, got)), list(map(_rough, expected))
    waiting = defaultdict(list)
    for place in reversed(range(len(got))):
        waiting[theirs[place]].append(place)
    owners: dict[int, int] = {}  # from a row of `got` to an expected row
    for row, key in enumerate(right):
        if waiting[key] and close(got[waiting[key][-1]], expected[row]):
            owners[waiting[key].pop()] = row

    def left_over() -> list[tuple[int, int]]:
        places = sorted({*range(len(got))} - {*owners}, key=lambda n: (theirs[n], n))
        rows = sorted({*range(len(got))} - {*owners.values()}, key=lambda n: (right[n], n))
        return list(zip(places, rows, strict=True))

    owners |= {place: row for place, row in left_over() if close(got[place], expected[row])}
    unmatched = 0
    for _, row in left_over():
        unmatched += not _make_room(row, owners, got, expected, close)
        if unmatched == _MOST_UNMATCHED:
            break
    owners |= dict(left_over())
    return sorted(owners, key=owners.__getitem__)


def _make_room(
    start: int, owners: dict[int, int], got: Sequence[Any], expected: Sequence[Any], close: Close
) -> bool:
    """Find a partner for a row, if need be by moving other rows to other partners."""
    unseen = sorted(range(len(got)), key=owners.__contains__)
    queue: list[tuple[int, list[tuple[int, int]]]] = [(start, [])]
    tried = set()
    for row, moves in queue:
        if (text := repr(expected[row])) in tried:
            continue
        tried.add(text)
        far = []
        for place in unseen:
            if not close(got[place], expected[row]):
                far.append(place)
            elif place in owners:
                queue.append((owners[place], [*moves, (place, row)]))
            else:
                owners.update([*moves, (place, row)])
                return True
        unseen = far
    return False


def _rough(value: Any) -> tuple[Any, ...]:
    """A key that sorts any values, and that close ones mostly share."""
    if isinstance(value, (list, tuple)):
        return 0, tuple(map(_rough, value))
    if isinstance(value, dict):
        return 1, tuple(sorted(map(_rough, value.items())))
    if isinstance(value, (int, float)) and value == value:
        return 2, value if value % 1 == 0 else float(f"{value:.7g}")
    return 3, str(value)
