"""What ties a number to another argument in a lone example by chance, and would freeze it."""

import re
from collections.abc import Callable, Iterator, Sequence

from graders.judge.like import traits
from graders.judge.like.likeness import Likeness
from graders.judge.like.nodes import EACH, Place, built
from graders.judge.like.relations import (
    AMONG,
    DIVIDES,
    EQUALS,
    KINDS,
    LENGTH,
    MEETS,
    NUMBER,
    VALUES,
    WIDTH,
    WITHIN,
    Relation,
)
from graders.judge.like.screening import Screen
from graders.kit.compare import Tolerance, same
from graders.kit.plain import identity

_COUNTS_TURNS = re.compile(r"step|iter|epoch|round|time|repeat|pass|turn|trial|seed|degree|power")
_NAMES_A_SIZE = re.compile(
    r"^[a-z]$|^(n|nb|num)_|^n[a-z]{1,4}$|size|len|count|dim|rows|col|width|height|taille|nombre"
)
_NUDGE = 1e-7


def coincidences(screen: Screen, parameters: Sequence[str]) -> frozenset[Relation]:
    likeness = screen.likeness
    if len(likeness.examples) > 1:
        return frozenset()
    found: list[Relation] = []
    for position, (name, value) in enumerate(
        zip(parameters, likeness.trees[0].items, strict=False)
    ):
        if type(value) is int and not _is_size(name.lower()):
            ties = list(_with_sizes(likeness, (position,)))
            found += ties if ties and _is_counted(screen, position) else []
        elif type(value) is float:
            ties = list(_with_values(likeness, (position,)))
            found += ties if ties and _is_smooth(screen, position) else []
    return frozenset(found)


def counts(likeness: Likeness, parameters: Sequence[str]) -> list[Place]:
    """The freed numbers that count steps. An upper limit, such as `max_iter`, does not."""
    freed = {relation.first for relation in likeness.by_chance}
    return [
        (position,)
        for position, name in enumerate(map(str.lower, parameters))
        if (NUMBER, (position,)) in freed and _COUNTS_TURNS.search(name) and "max" not in name
    ]


def _is_size(name: str) -> bool:
    """A statement may well promise that `n` is the length, though the model runs with another."""
    return bool(_NAMES_A_SIZE.search(name)) and not _COUNTS_TURNS.search(name)


def _with_sizes(likeness: Likeness, place: Place) -> Iterator[Relation]:
    """The number stays at most the length that it equals, as a count of items must."""
    for relation in likeness.relations:
        (first, at), (second, _) = relation.first, relation.second
        if relation.first == (NUMBER, place) and second in (LENGTH, WIDTH):
            is_equal = Relation(relation.first, EQUALS, relation.second) in likeness.relations
            if relation.words == EQUALS or (is_equal and relation.words == DIVIDES):
                yield relation
        elif (first, relation.words, relation.second) == (KINDS, EQUALS, (NUMBER, place)):
            pool = likeness.pools[at]
            if pool.numbers and not pool.numbers.is_whole:
                yield relation


def _with_values(likeness: Likeness, place: Place) -> Iterator[Relation]:
    """Sorted values may be a grid, on which or within which the number is promised to lie."""
    for relation in likeness.relations:
        places = {relation.first[1], relation.second[1]}
        if place in places and relation.words in (AMONG, MEETS, WITHIN):
            (other,) = places - {place}
            is_held = Relation((VALUES, place), AMONG, (VALUES, other)) in likeness.relations
            if is_held and EACH in other and not traits.has(traits.SORTED, likeness.parts[other]):
                yield relation


def _result(screen: Screen, position: int, change: Callable[[float], float]) -> list[object]:
    """Empty if the model does not run well with that argument changed."""
    args = list(built(screen.likeness.trees[0]))
    args[position] = change(args[position])
    return [run.value] if (run := screen.run(tuple(args))) else []


def _is_counted(screen: Screen, position: int) -> bool:
    """Whether the model runs with one more and with less, and does not ignore the number."""
    changes = (lambda n: n, lambda n: n + 1, lambda n: n - 1)
    results = [_result(screen, position, change) for change in changes]
    results += filter(None, [_result(screen, position, lambda n: 0)])
    return all(results) and len({*map(identity, results)}) > 1


def _is_smooth(screen: Screen, position: int) -> bool:
    """Whether the result follows the number a little, each way. A value looked for does not."""
    own = _result(screen, position, lambda x: x)
    near = [
        _result(screen, position, lambda x: x + _NUDGE * (abs(x) or 1)),
        _result(screen, position, lambda x: x - _NUDGE * (abs(x) or 1)),
    ]
    close = Tolerance(rtol=1e-4, atol=1e-4)
    return all(r and identity(r) != identity(own) and same(r, own, close) for r in near)
