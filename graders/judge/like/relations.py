"""What may hold between the parts of a case: lengths, bounds, indices and shared keys."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

from graders.judge.like.nodes import EACH, Node, Place, by_place, is_number, is_record, is_sequence
from graders.kit.plain import SCALARS
from graders.kit.tables import is_array, is_missing

Quantity = tuple[str, Place]
LENGTH, WIDTH, NUMBER, LARGEST = "the length of", "the width of", "", "the largest of"
KINDS, VALUES, NAMES = "the number of values in", "the values of", "the names in"
EQUALS, AMONG, MEETS = "equals", "is among", "meets"
DIVIDES, WITHIN = "divides", "lies within"
_MOST_PLACES = 30

_TESTS: dict[str, Callable[[Any, Any], object]] = {
    EQUALS: operator.eq,
    "is one less than": lambda a, b: a + 1 == b,
    "is below": operator.lt,
    "is at most": operator.le,
    "is at least": operator.ge,
    "differs from": operator.ne,
    DIVIDES: lambda a, b: a and b % a == 0,
    AMONG: operator.le,
    MEETS: operator.and_,
    "avoids": lambda a, b: not a & b,
    WITHIN: lambda a, b: all(map(is_number, b)) and b and min(b) <= a <= max(b),
}
_BOUNDS = (EQUALS, "is one less than", "is below", "is at most")
_SIZES = (LENGTH, WIDTH)
_COMPARED: dict[tuple[str, str], Sequence[str]] = {
    **{(a, b): (EQUALS, "is one less than", "is at most") for a in _SIZES for b in _SIZES},
    **{(NUMBER, size): (EQUALS, "is below", "is at most", DIVIDES) for size in _SIZES},
    **{(LARGEST, bound): _BOUNDS for bound in (*_SIZES, NUMBER)},
    **{(KINDS, bound): (EQUALS, "is at least") for bound in (WIDTH, NUMBER)},
    (NUMBER, NUMBER): (EQUALS, "is below", "is at most", "differs from"),
    (NUMBER, VALUES): (WITHIN,),
    (VALUES, VALUES): (AMONG, MEETS, "avoids"),
    (VALUES, NAMES): (AMONG,),
    (NAMES, NAMES): (AMONG,),
}


def quantities(tree: Node) -> dict[Quantity, Any]:
    found: dict[Quantity, Any] = {}
    for place, parts in by_place(tree).items():
        first, is_single = parts[0], EACH not in place
        if is_single and (is_sequence(first) or type(first) is str):
            found[LENGTH, place] = len(first if type(first) is str else first.items)
        elif is_single and is_number(first):
            found[NUMBER, place] = first
        elif is_array(first) and first.ndim:
            found[WIDTH, place] = len(first)
        elif is_record(first) and place:
            is_numbered = first.is_line or first.make is tuple
            found[(WIDTH if is_numbered else NAMES), place] = (
                len(first.items) if is_numbered else {*first.names}
            )
        if SCALARS.issuperset(map(type, parts)):
            values = found[VALUES, place] = {part for part in parts if not is_missing(part)}
            if not is_single and values and all(type(x) is int and x >= 0 for x in values):
                found[LARGEST, place] = max(values)
            if not is_single:
                found[KINDS, place] = len(values)
    return found


@dataclass(frozen=True)
class Relation:
    first: Quantity
    words: str
    second: Quantity

    def holds(self, found: dict[Quantity, Any]) -> bool:
        """True where a case has no such part, as when it leaves out an argument."""
        if self.first not in found or self.second not in found:
            return True
        return bool(_TESTS[self.words](found[self.first], found[self.second]))


def shared_relations(examples: Sequence[dict[Quantity, Any]]) -> list[Relation]:
    return [
        relation
        for relation in _candidates(examples)
        if all(map(relation.holds, examples))
        and any(relation.first in found and relation.second in found for found in examples)
    ]


def _candidates(examples: Sequence[dict[Quantity, Any]]) -> Iterator[Relation]:
    known = {quantity: value for found in examples for quantity, value in found.items()}

    def is_measured(place: Place) -> bool:
        return EACH in place and any(type(x) is float for x in known.get((VALUES, place), ()))

    places = sorted(dict.fromkeys(place for _, place in known), key=is_measured)[:_MOST_PLACES]
    for first, second in permutations([q for q in known if q[1] in places], 2):
        if first[1] == second[1] or (is_measured(first[1]) and is_measured(second[1])):
            continue
        are_sets = first[0] == second[0] == VALUES
        is_bound = NUMBER in (first[0], second[0]) and second[0] != VALUES and first[0] != second[0]
        if is_bound and {type(known[first]), type(known[second])} != {int}:
            continue
        if first[0] == LARGEST and second[0] == LENGTH and (VALUES, second[1]) in known:
            continue  # that is the length of a text
        for words in _COMPARED.get((first[0], second[0]), ()):
            # Two sequences that happen to share no value are no rule.
            if not (are_sets and words == "avoids" and EACH in first[1]):
                yield Relation(first, words, second)
