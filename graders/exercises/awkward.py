"""Awkward values that the statements allow: close, tiny or huge numbers, and nested names.

They replace the values of ordinary data in the same order, so ties stay as they were. The numbers
and their midpoints are exact in floats, even in single precision, and further apart than a
rounding epsilon: 4e-7 at least, and 2e-6 of their size. Draws are awkward now and then. Each
exercise also has a fixed case of each kind, so that no secret misses one.
"""

from collections.abc import Sequence
from itertools import accumulate
from random import Random
from typing import Any, NamedTuple

from arbres_ref.cart import pousser
from arbres_ref.splits import Row
from arbres_ref.trees import Tree

SHARE = 0.15
"""Of the draws. An answer that fails on all of them still passes three quarters of the cases."""

NAMES = [("est", "nord", "nord-est", "ouest"), ("01", "1", "10", "2"), ("A", "a", "aa", "ab")]


class Scale(NamedTuple):
    """Takes whole numbers and their halves to awkward ones."""

    origin: float
    unit: float

    def of(self, steps: Any) -> Any:
        return self.origin + self.unit * steps


CLOSE, TINY, HUGE = Scale(200_000, 1), Scale(0, 2**-20), Scale(-(2.0**41), 2.0**40)
SCALES = (CLOSE, TINY, HUGE)
APART = (TINY, HUGE)
"""For an exercise that compares two thresholds, which an answer may do with `numpy.isclose`."""


def is_due(random: Random) -> bool:
    return random.random() < SHARE


def column(random: Random, values: Sequence[Any], scales: Sequence[Scale] = SCALES) -> list[Any]:
    """Awkward values in the place of some numbers, or of at most four texts."""
    distinct = sorted(set(values))
    others: Sequence[Any]
    if isinstance(distinct[0], str):
        others = sorted(random.sample(random.choice(NAMES), len(distinct)))
    else:
        scale = random.choice(scales)
        others = list(map(scale.of, accumulate(random.randint(1, 3) for _ in distinct)))
    replacement = dict(zip(distinct, others, strict=True))
    return [replacement[value] for value in values]


def at_times(
    random: Random, rows: Sequence[tuple[Any, Any]], scales: Sequence[Scale] = SCALES
) -> list[Any]:
    """Mostly the same rows, and now and then rows whose features are awkward."""
    if not is_due(random):
        return list(rows)
    columns = [column(random, values, scales) for values in zip(*(x for x, _ in rows), strict=True)]
    return list(zip(zip(*columns, strict=True), (y for _, y in rows), strict=True))


def lines(
    labels: Sequence[float] = (0, 1, 1, 0, 0, 0), scales: Sequence[Scale] = SCALES
) -> list[list[Row]]:
    """On each scale, rows of one feature that bear these labels in order."""
    return [[((scale.of(i),), y) for i, y in enumerate(labels)] for scale in scales]


def fitted() -> list[tuple[Tree, list[Row]]]:
    """On each scale, a tree and its rows."""
    return [(pousser(rows), rows) for rows in lines()]
