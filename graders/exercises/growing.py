"""Data for the exercises that grow trees, and what floating point may change in their results."""

from collections.abc import Sequence
from random import Random
from typing import Any

from arbres_ref.cart import MARGIN, candidates, sides
from arbres_ref.leave_one_out import missed, without
from arbres_ref.splits import Point, Row
from arbres_ref.trees import Tree, majority
from graders.exercises import draws


def line(labels: Sequence[float]) -> list[Row]:
    """Rows whose one feature is their position."""
    return [((i,), y) for i, y in enumerate(labels)]


def stairs(levels: int) -> list[Row]:
    """Ever longer runs of alternate labels, which a tree can only take off one by one."""
    return [((i,), i % 2) for i in range(levels + 1) for _ in range(i + 1)]


def mixed(random: Random, least: int, most: int) -> list[Row]:
    """Rows of one to three features, with both classes."""
    n, width = random.randint(least, most), random.choice([1, 2, 2, 3])
    while True:
        rows: list[Row] = [*draws.labelled(random, n, width)]
        if min(sum(y == label for _, y in rows) for label in (0, 1)) > n // 5:
            return rows


def on_grid(random: Random, least: int, most: int) -> list[Row]:
    """Rows with whole features, so that a held-out row meets a threshold exactly or not at all."""
    rows, steps = mixed(random, least, most), random.choice([4, 9, 30])
    columns = [sorted(column) for column in zip(*(x for x, _ in rows), strict=True)]
    grids = [
        dict(zip(column, sorted(random.choices(range(steps), k=len(rows))), strict=True))
        for column in columns
    ]
    return [(tuple(grid[v] for grid, v in zip(grids, x, strict=True)), y) for x, y in rows]


def any_tree(random: Random, width: int, room: int) -> Tree:
    """A tree of at most `room` levels, whose thresholds are multiples of one half."""
    if room == 0:
        return {"prediction": random.choice([0, 1, random.randint(-99, 99) / 2])}
    left, right = (any_tree(random, width, random.randrange(room // 2, room)) for _ in "gd")
    test = {"variable": random.randrange(width), "seuil": random.randint(-4, 4) / 2}
    return {**test, "gauche": left, "droite": right}


def reads(tree: Tree, width: int) -> bool:
    """Whether each node tests one of `width` features."""
    return "prediction" in tree or (
        isinstance(tree["variable"], int)
        and 0 <= tree["variable"] < width
        and reads(tree["gauche"], width)
        and reads(tree["droite"], width)
    )


def binary(rows: Sequence[Row]) -> bool:
    return {y for _, y in rows} <= {0, 1}


def whole_limits(depth: Any = None, leaf: Any = 1, gain: Any = 0) -> bool:
    return isinstance(depth, int | None) and isinstance(leaf, int)


def possible_classes(rows: Sequence[Row], x: Point, room: int | None) -> set[int]:
    """What the Gini tree may predict at `x`, however rounding settles ties and gains of 0."""
    labels = [y for _, y in rows]
    options = list(candidates(rows, range(len(x)))) if room != 0 and len(set(labels)) > 1 else []
    best = max((option.gain for option in options), default=0)
    found = set() if best > MARGIN else {majority(labels)}
    for gain, j, s in options:
        if len(found) < 2 and gain >= best - MARGIN:
            found |= possible_classes(sides(rows, j, s)[x[j] > s], x, room and room - 1)
    return found


def possible_loo_errors(rows: Sequence[Row], depth: int | None = None) -> list[float]:
    """Every leave-one-out error rate that a right program may find, the exact one first."""
    exact = len(missed(rows, depth))
    guesses = [(possible_classes(without(rows, i), x, depth), y) for i, (x, y) in enumerate(rows)]
    least = sum(y not in classes for classes, y in guesses)
    most = sum(classes != {y} for classes, y in guesses)
    return [k / len(rows) for k in sorted(range(least, most + 1), key=lambda k: k != exact)]
