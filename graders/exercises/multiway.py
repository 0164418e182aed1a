"""Data with text attributes, for tp6: its contracts, its draws, and every right tree on a tie."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice, product
from random import Random
from typing import Any

from arbres_ref.association import Table, exact_khi2, freedom, margins, tschuprow
from arbres_ref.information import Record, by_value, exact_gain, labels_of, majority_leaf
from arbres_ref.rules import regles
from arbres_ref.segmentation import Candidate, candidates, splits_on, strongest
from arbres_ref.trees import Tree
from graders.exercises import draws

Rows = Sequence[Record]

MOST_TREES = 24
"""Data with more right trees than this is left out: it would cost much and test little."""
_CLEAR = 1e-6
_WORDS = ["abcd", "abcd", ("nord", "sud", "est", "ouest"), ("s", "m", "l", "xl")]
_CLASSES: list[Sequence[Any]] = [(0, 1), (0, 1), ("non", "oui"), (0, 1, 2), "ABC", (2, 10, 5)]


def has_columns(rows: Rows, *columns: Any) -> bool:
    return bool(rows) and all(type(j) is int and 0 <= j < len(rows[0][0]) for j in columns)


def is_table(table: Table) -> bool:
    return all(type(count) is int and count >= 0 for line in table for count in line)


def is_tree(tree: Any) -> bool:
    match sorted(tree) if isinstance(tree, dict) else None:
        case ["prediction"]:
            return True
        case ["branches", "variable"]:
            children = list(tree["branches"].values())
        case ["droite", "gauche", "seuil", "variable"]:
            children = [tree["gauche"], tree["droite"]]
        case _:
            return False
    j = tree["variable"]
    return type(j) is int and j >= 0 and bool(children) and all(map(is_tree, children))


def keeps_kinds(tree: Tree) -> bool:
    """Whether no variable is text at one node and a number at another."""
    kinds = {(j, operator == "==") for path, _ in regles(tree) for j, operator, _ in path}
    return len(kinds) == len(dict(kinds))


def has_safe_root(table: Table) -> bool:
    """False where χ² is 0 but a right formula could give ±1e-16, whose root is 1e-8 or an error."""
    if exact_khi2(table) > 0 or freedom(table) == 0:
        return True
    rows, columns = margins(table)
    return all(total.bit_count() == 1 for total in (sum(rows), *rows, *columns))


def _tied(splits: Sequence[Candidate]) -> list[Candidate]:
    if not all(has_safe_root(split.table) for split in splits):
        raise ValueError("rounding could make a χ² negative")
    return strongest(splits)


def _combined(options: Mapping[Any, list[Tree]]) -> list[dict[Any, Tree]]:
    choices = islice(product(*options.values()), MOST_TREES + 1)
    return [dict(zip(options, choice, strict=True)) for choice in choices]


def _few(trees: list[Tree]) -> list[Tree]:
    if len(trees) > MOST_TREES:
        raise ValueError("too many ties")
    return [tree for i, tree in enumerate(trees) if tree not in trees[:i]]


def id3_trees(donnees: Rows, variables: Sequence[int]) -> list[Tree]:
    """Every tree that some way of breaking ties gives."""
    if len(set(labels_of(donnees))) == 1 or not variables:
        return [majority_leaf(donnees)]
    gains = {j: exact_gain(donnees, j) for j in variables}
    trees: list[Tree] = []
    for j in (j for j in variables if gains[j] == max(gains.values())):
        rest = [k for k in variables if k != j]
        options = {value: id3_trees(rows, rest) for value, rows in by_value(donnees, j).items()}
        trees += [{"variable": j, "branches": branches} for branches in _combined(options)]
    return _few(trees)


def best_thresholds(donnees: Rows, j: int) -> list[tuple[float | None, float]]:
    return [(split.threshold, tschuprow(split.table)) for split in _tied(splits_on(donnees, j))]


def chaid_trees(donnees: Rows, niveau: float, bonferroni: bool = False) -> list[Tree]:
    """Every tree that some way of breaking ties gives, provided that no test is a close call."""
    if not (splits := candidates(donnees)):
        return [majority_leaf(donnees)]
    trees = []
    for split in _tied(splits):
        p = split.p * (len(splits) if bonferroni else 1)
        if abs(p - niveau) < _CLEAR * niveau:
            raise ValueError("the p-value is too close to the level")
        if p > niveau:
            trees.append(majority_leaf(donnees))
        else:
            parts = split.parts(donnees).items()
            options = {key: chaid_trees(rows, niveau, bonferroni) for key, rows in parts}
            trees += map(split.node, _combined(options))
    return _few(trees)


def words(random: Random, n: int) -> list[Any]:
    return random.choices(random.choice(_WORDS)[: random.choice([2, 2, 3, 3, 4])], k=n)


def numbers(random: Random, n: int) -> list[Any]:
    """At most seven distinct values, so that a node has few thresholds."""
    return random.choices(draws.column(random, 7), k=n)


def classes(random: Random, n: int) -> list[Any]:
    return random.choices(random.choice(_CLASSES), k=n)


def records(random: Random, n: int, *kinds: Callable[[Random, int], list[Any]]) -> list[Record]:
    """`n` rows, with a column of each kind. The label follows two columns, more or less."""
    xs = list(zip(*(kind(random, n) for kind in kinds), strict=True))
    names, noise = random.choice(_CLASSES), random.choice([0, 0.1, 0.3, 0.6])
    j, k = random.randrange(len(kinds)), random.randrange(len(kinds))
    first, second = random.choice(xs)[j], random.choice(xs)[k]
    ranks = [1 + (x[k] >= second) if x[j] >= first else 0 for x in xs]
    return [
        (x, random.choice(names) if random.random() < noise else names[rank % len(names)])
        for x, rank in zip(xs, ranks, strict=True)
    ]


def table(random: Random) -> tuple[Table]:
    height, width, most = random.randint(2, 4), random.randint(2, 5), random.choice([3, 9, 60])
    return ([[random.randint(0, most) for _ in range(width)] for _ in range(height)],)


def tree(random: Random, depth: int) -> Tree:
    """A tree of at most that depth: even variables hold text, odd ones numbers."""
    if depth == 0:
        return {"prediction": random.choice("ABC")}
    j = random.randrange(4)
    keys = ["gauche", "droite"] if j % 2 else random.sample("abcd", random.randint(2, 3))
    children = {key: tree(random, random.choice([0, depth - 1, depth - 1])) for key in keys}
    return Candidate(j, random.randint(-9, 30) / 2 if j % 2 else None, []).node(children)
