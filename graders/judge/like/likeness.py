"""What some examples have in common, and whether other arguments have it too."""

import inspect
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from graders.judge.like.nodes import (
    EACH,
    Node,
    Place,
    by_place,
    is_number,
    is_record,
    is_sequence,
    tree_of,
)
from graders.judge.like.pools import Pool
from graders.judge.like.relations import (
    AMONG,
    EQUALS,
    LARGEST,
    LENGTH,
    VALUES,
    Quantity,
    Relation,
    quantities,
    shared_relations,
)
from graders.judge.like.samples import sampled
from graders.judge.like.traits import (
    EVENLY_SPACED,
    EVERY_LABEL,
    MIRRORED,
    NUMBERED,
    Test,
    Trait,
    has_structure,
    holds,
    shared_traits,
)
from graders.kit.trial import Args

DATA_SET = 30
"""From this many rows on, rows are chosen and never changed, so all that is true of one stays."""
_MOST_ROWS = 60
_FEW_VALUES, _FEW_LABELS = 5, 3
_ID = re.compile(r"(.*[_ ])?(id|Id|ID)|.*[a-z](Id|ID)|id_.*")


class Likeness:
    """With `is_loose`, narrow ranges widen a little, and the words of a list are no labels.
    The relations in `by_chance` are not kept."""

    def __init__(
        self,
        examples: Sequence[Args],
        reference: Any,
        is_loose: bool = False,
        by_chance: frozenset[Relation] = frozenset(),
    ) -> None:
        self.examples, self.reference, self.is_loose = examples, reference, is_loose
        self.by_chance = by_chance

    def __reduce__(self) -> tuple[Any, ...]:
        return Likeness, (self.examples, self.reference, self.is_loose, self.by_chance)

    @cached_property
    def loosened(self) -> "Likeness":
        return Likeness(self.examples, self.reference, True, self.by_chance)

    @cached_property
    def _mappings(self) -> set[int]:
        keys: dict[int, set[frozenset[Any]]] = {}
        found = set()
        for args in self.examples:
            for n, arg in enumerate(args):
                if isinstance(arg, dict):
                    keys.setdefault(n, set()).add(frozenset(arg))
                    is_mixed = len({type(v) for v in arg.values()} - {int}) > 1
                    if not is_mixed and (len(keys[n]) > 1 or type(arg) is not dict):
                        found.add(n)
        return found

    def tree(self, args: Args) -> Node:
        return tree_of(args, self._mappings)

    @cached_property
    def trees(self) -> list[Node]:
        return [self.tree(sampled(args)) for args in self.examples]

    @cached_property
    def parts(self) -> dict[Place, list[Any]]:
        found: dict[Place, list[Any]] = {}
        for tree in self.trees:
            for place, parts in by_place(tree).items():
                found.setdefault(place, []).extend(parts)
        return found

    @cached_property
    def pools(self) -> dict[Place, Pool]:
        return {
            place: Pool(values, EACH in place, self._is_free(place, values), self.is_loose)
            for place in self.parts
            if (values := self._values(place))
        }

    def _values(self, place: Place) -> list[Any]:
        """A column of a small matrix says little by itself, so it takes the whole's range."""
        own = [part for part in self.parts[place] if type(part) is not Node]
        lines = [row for row in self.parts.get(place[:-1], ()) if is_record(row) and row.is_line]
        if lines and own and all(map(is_number, own)) and len({*own}) == len(own) < _FEW_VALUES:
            return [cell for row in lines for cell in row.items if is_number(cell)]
        return [*own, 2 * max(own)] if place in self._ids else own

    @cached_property
    def _ids(self) -> set[Place]:
        """The columns of identifiers that a lone example numbers as it does its rows."""
        return {
            place
            for place, parts in self.parts.items()
            if len(self.examples) == 1 and place[-2:-1] == (EACH,) and _ID.fullmatch(str(place[-1]))
            if 2 < len(parts) < DATA_SET and {*map(type, parts)} == {int}
            if parts[0] in (0, 1) and parts == [*range(parts[0], parts[0] + len(parts))]
        }

    def _is_free(self, place: Place, values: list[Any]) -> bool:
        """Whether text is data, and not the name of a mode, a unit, a column or a key."""
        texts = [value for value in values if type(value) is str]
        if EACH in place or not texts or {*texts} & self._names:
            return False
        if any(r.first == (VALUES, place) and r.words == AMONG for r in self.relations):
            return False
        if place == (0,) or any(len(text.split()) > 2 for text in texts):
            return True
        firsts = [part for part in self.parts[(0,)] if type(part) is str]
        letters = {*"".join(texts)}
        return len(letters & {*"".join(firsts)}) > max(1, len(letters) / 2)

    @cached_property
    def _names(self) -> set[str]:
        return {name for name in _constants(self.reference) if type(name) is str and len(name) > 1}

    @cached_property
    def traits(self) -> dict[tuple[Place, str], dict[Trait, Test]]:
        found = {}
        for place, parts in self.parts.items():
            for sort in filter(None, dict.fromkeys(map(_sort, parts))):
                if place and (sort != "text" or EACH not in place or self.is_loose):
                    found[place, sort] = shared_traits([p for p in parts if _sort(p) == sort])
        for (place, sort), shared in found.items():
            if sort == "record" and has_structure(found.get((place[:-1], "sequence"), ())):
                found[place, sort] = {t: test for t, test in shared.items() if t[1][0] != "("}
        return {
            (place, sort): {t: test for t, test in shared.items() if not self._is_chance(place, t)}
            for (place, sort), shared in found.items()
        }

    def _is_chance(self, place: Place, trait: Trait) -> bool:
        """In a lone example, a value that comes twice among many does not make labels of them."""
        field, words = trait
        column = (*place, EACH) if field is None else (*place, EACH, field)
        if words == MIRRORED and field is not None:  # three rows often are
            return len(self.parts.get(column, ())) <= 3
        if words != EVERY_LABEL or len(self.examples) > 1:
            return column in self._ids and words in (NUMBERED, EVENLY_SPACED)
        values = [x for x in self.parts.get(column, ()) if type(x) is str or is_number(x)]
        is_measured = any(type(x) is float and x % 1 for x in values)
        return 2 * len({*values}) > len(values) and (is_measured or len({*values}) > _FEW_LABELS)

    def traits_of(self, place: Place, part: Any) -> dict[Trait, Test]:
        return self.traits.get((place, _sort(part)), {})

    def keeps_traits(self, place: Place, part: Any) -> bool:
        if not (part.items if type(part) is Node else type(part) is str and part):
            return True
        return all(holds(test, part) for test in self.traits_of(place, part).values())

    @cached_property
    def measured(self) -> list[dict[Quantity, Any]]:
        return list(map(quantities, self.trees))

    @cached_property
    def relations(self) -> list[Relation]:
        return [
            relation
            for relation in shared_relations(self.measured)
            if relation not in self.by_chance
            and not (relation.first[0] == LARGEST and relation.first[1] in self._ids)
        ]

    def keeps_relations(self, tree: Node) -> bool:
        found = quantities(tree) if self.relations else {}
        return all(relation.holds(found) for relation in self.relations)

    @cached_property
    def lengths(self) -> dict[Place, list[int]]:
        """Those that each sequence may have."""
        return {
            place: self._lengths(seen)
            for place, parts in self.parts.items()
            if (seen := [len(part.items) for part in parts if is_sequence(part)])
        }

    def _lengths(self, seen: list[int]) -> list[int]:
        low, high = min(filter(None, seen), default=0), max(seen)
        if high >= DATA_SET:
            low = min(low, high // 2, DATA_SET)
        elif len(seen) == 1 or self.is_loose:
            low = min(low, max(2 if self.is_loose else 3, high // 2))
        if seen == [4]:  # the only other length of its parity
            low = 2
        parities = {n % 2 for n in seen} if high < DATA_SET else {0, 1}
        between = range(low, min(high, max(_MOST_ROWS, low)) + 1)
        return sorted({*seen, *(n for n in between if n % 2 in parities)})

    @cached_property
    def in_step(self) -> list[list[Place]]:
        """The sequences of a case, in sets that always have one length, as `X` and `y` do."""
        sets: list[list[Place]] = []
        for place in (place for place in self.lengths if EACH not in place):
            for known in sets:
                if Relation((LENGTH, known[0]), EQUALS, (LENGTH, place)) in self.relations:
                    known.append(place)
                    break
            else:
                sets.append([place])
        return sets

    def allows(self, args: Args) -> bool:
        """Whether arguments that shrinking made up are like the examples."""
        tree = self.tree(args)
        for place, parts in by_place(tree).items():
            if not all(self._admits(place, p) and self.keeps_traits(place, p) for p in parts):
                return False
        return self.keeps_relations(tree)

    def _admits(self, place: Place, part: Any) -> bool:
        if is_sequence(part):
            return len(part.items) in self.lengths.get(place, ())
        if is_record(part):
            known = self.parts.get(place, ())
            return any(is_record(other) and other.names == part.names for other in known)
        return place in self.pools and self.pools[place].admits(part)


def _sort(part: Any) -> str:
    if type(part) is Node:
        return "sequence" if part.names is None else "record"
    return "text" if type(part) is str else ""


def _constants(reference: Any) -> Iterator[Any]:
    """Those in the model's code, and in the small collections that it names."""
    functions = vars(reference).values() if inspect.isclass(reference) else [reference]
    for function in map(inspect.unwrap, filter(inspect.isfunction, functions)):
        pending: list[Any] = [function.__code__, *(function.__defaults__ or ())]
        for value in pending:
            if inspect.iscode(value):
                named = map(function.__globals__.get, value.co_names)
                pending += [*value.co_consts, *(x for x in named if isinstance(x, dict))]
            elif isinstance(value, (tuple, frozenset, dict)):
                pending += value
            else:
                yield value
