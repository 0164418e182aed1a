"""Data for the exercises that are given a tree together with some rows."""

from collections.abc import Sequence
from random import Random

from arbres_ref.pruning import SIDES, collapsed, nodes, sent
from arbres_ref.splits import Row
from arbres_ref.trees import Tree
from graders.exercises import draws

Rows = Sequence[Row]


def binary(rows: Rows) -> bool:
    return len({len(x) for x, _ in rows}) == 1 and {y for _, y in rows} <= {0, 1}


def applies(tree: Tree, rows: Rows) -> bool:
    """Whether the tree classifies such rows as 0 or 1."""
    return binary(rows) and all(
        node["prediction"] in (0, 1)
        if "prediction" in node
        else type(node["variable"]) is int and 0 <= node["variable"] < len(rows[0][0])
        for _, node, _ in nodes(tree, rows)
    )


def random_tree(random: Random, rows: Rows, depth: int) -> Tree:
    """Arbitrary splits, so that leaves are impure and some values equal a threshold."""
    choices = [(j, s) for j in range(len(rows[0][0])) for s in sorted({x[j] for x, _ in rows})[:-1]]
    if not choices or not depth:
        return collapsed(rows)
    node: Tree = dict(zip(("variable", "seuil"), random.choice(choices), strict=True))
    return node | {
        key: random_tree(random, sent(node, rows, side), random.randrange(depth // 2, depth))
        for side, key in reversed(SIDES.items())
    }


def draw_rows(random: Random, least: int, most: int) -> Rows:
    """Rows with both labels, in which noise leaves something to prune."""
    rows = draws.labelled(random, draws.length(random, least, most), random.choice([1, 2, 2, 3]))
    rows = [(x, y ^ (random.random() < 0.2)) for x, y in rows]
    return rows if len({y for _, y in rows}) == 2 else draw_rows(random, least, most)
