"""What may be true of a sequence, a record or a text. A drawn one keeps all that the examples
share. Each trait has the words by which `arbres check` tells it; those in brackets go untold."""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from itertools import combinations, pairwise, permutations
from typing import Any

from graders.judge.like.nodes import Node, is_number, is_record, is_sequence
from graders.judge.like.texts import WORD
from graders.kit.tables import is_missing

Test = Callable[[Any], object]
Trait = tuple[Hashable, str]
"""The field that it is about, or None for the items themselves; and its words."""

SORTED, DESCENDING, DISTINCT = "sorted", "in descending order", "distinct"
SUMS_TO_1, NORM_1, MIRRORED = "summing to 1", "of norm 1", "the same backwards"
NUMBERED, SYMMETRIC, ONE_HOT = "numbered from 0 or 1", "symmetric", "one-hot"
EVENLY_SPACED, EVERY_LABEL = "evenly spaced", "(with every label)"
ENDS = {0: "with the same first item", -1: "with the same last item"}
_PAIRED_FIELDS, _LONGEST_WITH_ENDS = 8, 29
_ROMAN = re.compile("M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})")


def holds(test: Test, subject: Any) -> bool:
    """A test that makes no sense of its subject is false of it."""
    try:
        return bool(test(subject))
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError):
        return False


def _has_one_top(values: Iterable[Any]) -> bool:
    top = sorted(values)[-2:]
    return len(top) < 2 or bool(top[0] != top[1])


def _is_evenly_spaced(values: Sequence[Any]) -> bool:
    steps = [b - a for a, b in pairwise(values)]
    if isinstance(values[0], date):  # months differ a little
        return len(steps) > 1 and bool(steps[0]) and max(steps) / min(steps) < 1.15
    is_even = all(math.isclose(step, steps[0], rel_tol=1e-6) for step in steps)
    return len(steps) > 2 and steps[0] != 0 and is_even


def _is_near(value: float, target: float) -> bool:
    return abs(value - target) < 1e-6


def _size(part: Any) -> int:
    return len(part.items if type(part) is Node else part)


_OF_VALUES: dict[str, Test] = {
    SORTED: lambda v: all(a <= b for a, b in pairwise(v)),
    DESCENDING: lambda v: all(a >= b for a, b in pairwise(v)),
    DISTINCT: lambda v: len({*v}) == len(v),
    SUMS_TO_1: lambda v: _is_near(sum(v), 1),
    "summing to 100": lambda v: _is_near(sum(v), 100),
    "centred": lambda v: _is_near(sum(v), 0),
    NORM_1: lambda v: _is_near(sum(x * x for x in v), 1),
    ONE_HOT: lambda v: {*v} <= {0, 1} and sum(v) == 1,
    MIRRORED: lambda v: len(v) > 1 and v == v[::-1],
    NUMBERED: lambda v: len(v) > 2 and {*v} in ({*range(len(v))}, {*range(1, len(v) + 1)}),
    EVENLY_SPACED: _is_evenly_spaced,
    "(of one length)": lambda v: len({*map(_size, v)}) == 1,
    "(without gaps)": lambda v: len({*v}) < len(v) and {*v} == {*range(len({*v}))},
    "(varied)": lambda v: len({*v}) > 1,
    "(present)": len,
    "(of a sum other than 0)": lambda v: not _is_near(sum(v), 0),
    "(with one most frequent)": lambda v: _has_one_top(Counter(v).values()),
    "(with one largest)": _has_one_top,
    "(with one smallest)": lambda v: _has_one_top(-x for x in v),
    "(with one longest)": lambda v: _has_one_top(map(_size, v)),
    "(with one shortest)": lambda v: _has_one_top(-_size(x) for x in v),
}  # fmt: skip
_OF_RECORDS = (SUMS_TO_1, "summing to 100", NORM_1, ONE_HOT, "(of one length)", "(varied)")
_OF_TEXT: dict[str, Test] = {
    MIRRORED: lambda t: t == t[::-1],
    "in Roman numerals": _ROMAN.fullmatch,
    "(with balanced brackets)": lambda t: _is_balanced(t),
    "(with no repeated letter)": lambda t: len({*t}) == len(t),
    "(with one most frequent letter)": lambda t: _has_one_top(Counter(t).values()),
    "(with one most frequent word)": lambda t: _has_one_top(Counter(_words(t)).values()),
    "(with one longest word)": lambda t: _has_one_top(map(len, _words(t))),
}


def _words(text: str) -> list[str]:
    return WORD.findall(text.lower())


def _is_balanced(text: str) -> bool:
    brackets, removed = re.sub(r"[^][(){}]", "", text), 1
    while removed:
        brackets, removed = re.subn(r"\(\)|\[\]|\{\}", "", brackets)
    return not brackets


def _matrix(node: Node) -> Any:
    import numpy as np

    return np.array([row.items for row in node.items], float)


def _of_matrices() -> dict[str, Test]:
    import numpy as np

    def square(test: Test) -> Test:
        return lambda m: len(m) == len(m.T) and test(m)

    return {
        SYMMETRIC: square(lambda m: abs(m - m.T).max() < 1e-12),
        "positive definite": square(lambda m: np.linalg.eigvalsh(m + m.T)[0] > 1e-9),
        "(positive)": square(lambda m: np.linalg.eigvalsh(m + m.T)[0] > -1e-9),
        "upper triangular": square(lambda m: not np.tril(m, -1).any()),
        "lower triangular": square(lambda m: not np.triu(m, 1).any()),
        "with 0 on the diagonal": square(lambda m: not m.diagonal().any()),
        "with 1 on the diagonal": square(lambda m: abs(m.diagonal() - 1).max() < 1e-9),
        "diagonally dominant": square(lambda m: (2 * abs(m.diagonal()) > abs(m).sum(1)).all()),
        "orthonormal": lambda m: abs(m.T @ m - np.eye(len(m.T))).max() < 1e-6,
        "summing to 1 in all": lambda m: _is_near(m.sum(), 1),
        "of full rank": lambda m: np.isfinite(m).all() and np.linalg.cond(m) < 1e4,
        "(of full rank once centred)": lambda m: (
            np.isfinite(m).all() and len(m) > len(m.T) and np.linalg.cond(m - m.mean(0)) < 1e4
        ),
    }


def is_matrix(node: Node) -> bool:
    return bool(node.items) and all(type(row) is Node and row.is_line for row in node.items)


def column(node: Node, field: Hashable) -> list[Any]:
    """The items of a node, or one field of its records, without the missing values."""
    if field is None:
        return [item for item in node.items if not is_missing(item)]
    cells = (row.items[row.names.index(field)] for row in node.items)
    return [cell for cell in cells if not is_missing(cell)]


def _fields(node: Node) -> Sequence[Hashable]:
    first = node.items[0] if node.items else None
    return list(first.names) if is_record(first) and first else [None]


def _on_column(test: Test, field: Hashable, node: Node) -> object:
    return test(column(node, field))


def _rows(node: Node, *fields: Hashable) -> list[tuple[Any, ...]]:
    return [tuple(row.items[row.names.index(f)] for f in fields) for row in node.items]


def _is_key(fields: Sequence[Hashable], node: Node) -> bool:
    return len({*_rows(node, *fields)}) == len(node.items)


def _determines(a: Hashable, b: Hashable, node: Node) -> bool:
    return len({*_rows(node, a, b)}) == len({*_rows(node, a)})


def _is_below(a: int, b: int, is_strict: bool, node: Node) -> bool:
    first, second = node.items[a], node.items[b]
    return (
        is_missing(first)
        or is_missing(second)
        or (first < second or (first == second and not is_strict))
    )


def _has_all(labels: set[Any], values: list[Any]) -> bool:
    return {*values} == labels


def _candidates(parts: Sequence[Any]) -> Iterator[tuple[Trait, Test]]:
    first = max(parts, key=_size)
    if type(first) is str:
        yield from (((None, words), test) for words, test in _OF_TEXT.items())
    elif is_sequence(first):
        yield from _of_sequences(first)
        yield from _of_ends(parts)
    else:
        for words in _OF_RECORDS if len(first.items) > 1 else ():
            yield (None, words), partial(_on_column, _OF_VALUES[words], None)
        ordered = [n for n, x in enumerate(first.items) if is_number(x) or isinstance(x, date)]
        for a, b in permutations(ordered if len(ordered) <= _PAIRED_FIELDS else (), 2):
            yield (None, f"({a} below {b})"), partial(_is_below, a, b, True)
            yield (None, f"({a} at most {b})"), partial(_is_below, a, b, False)


def _has_at(end: int, item: Any, node: Node) -> bool:
    return bool(node.items[end] == item)


def _of_ends(parts: Sequence[Node]) -> Iterator[tuple[Trait, Test]]:
    """Such as the 0 that opens a list of offsets. Among a few labels, that is chance."""
    items = [item for part in parts for item in part.items]
    is_plain = all(is_number(item) or type(item) is str for item in items)
    if is_plain and len({*items}) > 3 and max(map(_size, parts)) <= _LONGEST_WITH_ENDS:
        for end, words in ENDS.items() if len({frozenset(p.items) for p in parts}) > 1 else ():
            yield (None, words), partial(_has_at, end, parts[0].items[end])


def _of_sequences(first: Node) -> Iterator[tuple[Trait, Test]]:
    fields, repeated = _fields(first), []
    for field in fields:
        for words, test in _OF_VALUES.items():
            yield (field, words), partial(_on_column, test, field)
        if holds(partial(_on_column, lambda v: len({*v}) < min(len(v), 13), field), first):
            repeated.append(field)
            has_all = partial(_has_all, {*column(first, field)})
            yield (field, EVERY_LABEL), partial(_on_column, has_all, field)
    if fields != [None]:
        yield (None, "(with distinct rows)"), partial(_is_key, fields)
        for a, b in combinations(repeated[:_PAIRED_FIELDS], 2):
            yield (None, f"({a} and {b} are a key)"), partial(_is_key, (a, b))
            yield (None, f"({a} gives {b})"), partial(_determines, a, b)
            yield (None, f"({b} gives {a})"), partial(_determines, b, a)
    if is_matrix(first):
        for words, test in _of_matrices().items():
            yield (None, words), partial(lambda test, node: test(_matrix(node)), test)


def shared_traits(parts: Sequence[Any]) -> dict[Trait, Test]:
    """Of texts, of sequences or of records. An empty one has no say."""
    if not (parts := list(filter(_size, parts))):
        return {}
    found = {
        trait: test for trait, test in _candidates(parts) if all(holds(test, p) for p in parts)
    }
    if has_structure(found):  # then what is true of a column is chance, unless it is a sum
        return {t: test for t, test in found.items() if t[0] is None or t[1] in _OF_RECORDS}
    return found


def has_structure(shared: Iterable[Trait]) -> bool:
    return any(words == SYMMETRIC or words.endswith("triangular") for _, words in shared)


def has(words: str, values: Any) -> bool:
    return holds(_OF_VALUES[words], values)
