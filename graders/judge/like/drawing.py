"""Drawing a case: one of the examples, changed in steps that each keep what they all share."""

import math
from collections.abc import Hashable
from random import Random
from typing import Any

from graders.judge.like import traits
from graders.judge.like.arguments import reseeded
from graders.judge.like.likeness import DATA_SET, Likeness
from graders.judge.like.nodes import (
    EACH,
    INDEX,
    Node,
    Place,
    built,
    by_place,
    edited,
    is_number,
    is_record,
    is_sequence,
)
from graders.judge.like.relations import AMONG, EQUALS, LENGTH, NUMBER, VALUES, quantities
from graders.kit.made import MADE
from graders.kit.tables import is_missing
from graders.kit.trial import Args

_SHARES = (1.0, 0.5, 0.2)
"""Of its values, those that change at each try, until a part keeps the examples' traits."""
_TRIES = 4


def draw(likeness: Likeness, random: Random) -> Args:
    return reseeded(_Drawing(likeness, random).arguments(), random)


class _Drawing:
    def __init__(self, likeness: Likeness, random: Random) -> None:
        self.likeness, self.random = likeness, random
        self.tree = random.choice(likeness.trees)
        self.is_imitated = random.random() < 0.5
        """Whether to keep what only this example has, such as being sorted or a palindrome."""

    def arguments(self) -> Args:
        for places in self.likeness.in_step:
            any(self._take(self._with_other_rows(places)) for _ in range(_TRIES))
        if not (self.is_imitated and self._take(self._with_other_letters())):
            for position in range(len(self.tree.items)):
                any(self._take(self._with_other(position, share)) for share in (1.0, *_SHARES))
        return tuple(built(self.tree))

    def _take(self, tree: Node | None) -> bool:
        if tree and self.likeness.keeps_relations(tree):
            self.tree = tree
            return True
        return False

    def _with_other_rows(self, places: list[Place]) -> Node | None:
        """Some of the rows of the sequences that go in step, in the same order or in another."""
        parts, likeness = by_place(self.tree), self.likeness
        nodes = {p: parts[p][0] for p in places if p in parts and is_sequence(parts[p][0])}
        if not nodes or not (length := min(len(node.items) for node in nodes.values())):
            return None
        lengths = [n for n in likeness.lengths[places[0]] if 0 < n <= length]
        count = self.random.choice(lengths[:-1] or lengths if length >= DATA_SET else lengths)
        start, chosen = (
            self.random.randint(0, length - count),
            self.random.sample(range(length), count),
        )
        for rows in (chosen, sorted(chosen), range(start, start + count), range(count)):
            new: dict[Place, Any] = {
                place: node.holding([node.items[n] for n in rows]) for place, node in nodes.items()
            }
            if count < length:
                new = {place: self._repaired(place, new[place], nodes[place]) for place in new}
            if all(self._keeps_traits(place, node) for place, node in new.items()):
                break
        else:
            return None
        for relation in likeness.relations:
            kinds = relation.first[0], relation.words, relation.second
            if kinds == (NUMBER, EQUALS, (LENGTH, places[0])):
                new[relation.first[1]] = count
        return edited(self.tree, new.get)  # type: ignore[no-any-return]

    def _with_other_letters(self) -> Node | None:
        """One substitution in all the text keeps palindromes, anagrams and substrings."""
        pools = self.likeness.pools.items()
        texts = {place: p.texts for place, p in pools if p.texts and p.texts.is_prose}
        if not (letters := "".join(sorted({x for each in texts.values() for x in each.alphabet}))):
            return None
        others = "".join(self.random.sample(letters, len(letters)))
        table = {ord(a): b for a, b in zip(letters, others, strict=True)}
        table |= {ord(a.upper()[0]): b.upper()[0] for a, b in zip(letters, others, strict=True)}

        def change(place: Place, part: Any) -> Any:
            return part.translate(table) if place in texts and type(part) is str else part

        tree: Node = edited(self.tree, change)
        found = by_place(tree).items()
        is_kept = all(self.likeness.keeps_traits(at, p) for at, parts in found for p in parts)
        return tree if is_kept else None

    def _with_other(self, position: int, share: float) -> Node:
        items = list(self.tree.items)
        items[position] = self._fresh((position,), items[position], share)
        return self.tree.holding(items)

    def _fresh(self, place: Place, old: Any, share: float) -> Any:
        if type(old) is not Node:
            return self._value(place, old) if self.random.random() < share else old
        if (is_sequence(old) and len(old.items) >= DATA_SET) or self._is_data_set(place):
            return old
        for part in _SHARES:
            items = old.items
            if is_sequence(old) and EACH in place:
                items = items[: self.random.choice(self.likeness.lengths[place])]
            new = old.holding(list(items))
            pairs = zip(new.places(place), items, strict=True)
            new.items[:] = [self._fresh(at, item, share * part) for at, item in pairs]
            if is_sequence(old) and len(self.likeness.examples) == 1:
                _repeat(new, old, with_floats=self.is_imitated)
            new = self._repaired(place, new, old)
            if self._keeps_traits(place, new):
                return new
        return old

    def _keeps_traits(self, place: Place, node: Node) -> bool:
        """The rows are tested too, since the repair of a column changes them."""
        parts = [(place, node), *zip(node.places(place), node.items, strict=True)]
        return all(self.likeness.keeps_traits(at, part) for at, part in parts)

    def _is_data_set(self, place: Place) -> bool:
        return self.likeness.lengths.get(place, [0])[-1] >= DATA_SET and EACH not in place

    def _value(self, place: Place, old: Any) -> Any:
        if place[-1] == INDEX or isinstance(old, MADE):
            return old
        pool = self.likeness.pools[place]
        if EACH not in place and (held := self._held_elsewhere(place, old)):
            return self.random.choice(held)
        for _ in range(_TRIES):
            if self.likeness.keeps_traits(place, new := pool.draw(self.random, old)):
                return new
        return old

    def _held_elsewhere(self, place: Place, old: Any) -> list[Any]:
        """A value that the examples look for in a sequence is often one of its items."""
        pool = self.likeness.pools[place]
        if len(pool.values) > 1 and len({*map(repr, pool.values)}) == 1:
            return []
        own = VALUES, place
        for example in self.likeness.measured:
            for other, values in example.items():
                if other[0] == VALUES and EACH in other[1] and example.get(own, set()) & values:
                    always = any(
                        (r.first, r.words, r.second) == (own, AMONG, other)
                        for r in self.likeness.relations
                    )
                    held = sorted(quantities(self.tree).get(other, ()), key=repr)
                    if always or self.random.random() < 0.5:
                        return [x for x in held if type(x) is type(old) and pool.admits(x)]
        return []

    def _repaired(self, place: Place, new: Node, old: Node) -> Node:
        """With the traits that chance alone would seldom give."""
        shared = [*self.likeness.traits_of(place, new)]
        new = new.holding(
            [row.holding(list(row.items)) if is_record(row) else row for row in new.items]
        )
        if self.is_imitated and is_sequence(old) and len(old.items) > 2:
            own = (traits.SORTED, traits.MIRRORED, traits.DISTINCT)
            shared += [(None, words) for words in own if traits.has(words, old.items)]
        for end, words in traits.ENDS.items():
            if (None, words) in shared and new.items and old.items:
                new.items[end] = old.items[end]
        order = [traits.DISTINCT, traits.NUMBERED, traits.ONE_HOT, traits.SUMS_TO_1, traits.NORM_1]
        order += [traits.SORTED, traits.DESCENDING, traits.MIRRORED]
        for words in order:
            for field in (field for field, known in shared if known == words and field != INDEX):
                self._repair_column(place, new, field, words, old)
        if traits.is_matrix(new) and len(new.items) == len(new.items[0].items) == len(old.items):
            _repair_square(new, old, [words for field, words in shared if field is None])
        return new

    def _repair_column(
        self, place: Place, node: Node, field: Hashable, words: str, old: Node
    ) -> None:
        values = traits.column(node, field)
        if len(values) < len(node.items) or not values or traits.has(words, values):
            return
        if words == traits.DISTINCT:
            at = (*place, EACH) if field is None else (*place, EACH, field)
            for n, value in enumerate(values if at in self.likeness.pools else ()):
                for _ in range(5 * _TRIES):
                    if values[n] not in values[:n]:
                        break
                    if not is_missing(other := self._value(at, value)):
                        values[n] = other
        elif words == traits.NUMBERED:
            first = min(traits.column(old, field))
            values = self.random.sample(range(first, first + len(values)), len(values))
        elif words == traits.ONE_HOT:
            values = sorted(traits.column(old, field))[-len(values) :]
            self.random.shuffle(values)
        elif words in (traits.SORTED, traits.DESCENDING):
            if traits.holds(sorted, values):
                values.sort(reverse=words == traits.DESCENDING)
        elif words == traits.MIRRORED:
            values = [values[min(n, len(values) - 1 - n)] for n in range(len(values))]
        elif all(map(is_number, values)) and any(type(value) is float for value in values):
            total = sum(values) if words == traits.SUMS_TO_1 else math.hypot(*values)
            values = [value / total for value in values] if total > 0 else values
        if field is None:
            node.items[:] = values
        else:
            for row, value in zip(node.items, values, strict=True):
                row.items[row.names.index(field)] = value


def _repeat(new: Node, old: Node, with_floats: bool) -> None:
    """Rows that were duplicates stay so. Chance would seldom change both in the same way."""
    first: dict[str, Any] = {}
    for n, (row, before) in enumerate(zip(new.items, old.items, strict=False)):
        if is_record(before) and not before.is_line:
            new.items[n] = first.setdefault(repr(before.items), row)
        elif with_floats and type(before) is float and is_number(before):
            new.items[n] = first.setdefault(repr(before), row)


def _repair_square(new: Node, old: Node, shared: list[str]) -> None:
    for i, row in enumerate(new.items):
        for j in range(len(row.items)):
            kept = "upper triangular" if j < i else "lower triangular" if j > i else "diagonal"
            if any(words.endswith(kept) for words in shared):
                row.items[j] = old.items[i].items[j]
            elif j < i and traits.SYMMETRIC in shared:
                row.items[j] = new.items[j].items[i]
