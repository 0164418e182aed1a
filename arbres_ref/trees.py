"""The course's one tree type: plain dicts, of three kinds.

A leaf is `{"prediction": y}`.
A threshold node is `{"variable": j, "seuil": s, "gauche": tree, "droite": tree}`.
A multiway node is `{"variable": j, "branches": {value: tree}}`.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

Tree = dict[str, Any]


def majority(labels: Iterable[Any]) -> Any:
    """The most frequent label; of several, the smallest."""
    counts = Counter(labels)
    if not counts:
        raise ValueError("there must be some labels")
    return max(sorted(counts), key=counts.__getitem__)


def children(tree: Tree) -> list[Tree]:
    """The subtrees of a node, from left to right."""
    if "prediction" in tree:
        return []
    return [*tree["branches"].values()] if "branches" in tree else [tree["gauche"], tree["droite"]]


def leaf_count(tree: Tree) -> int:
    """How many leaves the tree has."""
    return sum(leaf_count(child) for child in children(tree)) or 1


def depth(tree: Tree) -> int:
    """The most tests on a path from the root to a leaf."""
    return max((1 + depth(child) for child in children(tree)), default=0)


def predire(arbre: Tree, x: Sequence[Any]) -> Any:
    """The prediction of the leaf that `x` reaches. Equality with a threshold goes left."""
    while "prediction" not in arbre:
        value = x[arbre["variable"]]
        if "seuil" in arbre:
            arbre = arbre["gauche" if value <= arbre["seuil"] else "droite"]
        elif value in arbre["branches"]:
            arbre = arbre["branches"][value]
        else:
            raise ValueError(f"no branch for the value {value!r}")
    return arbre["prediction"]
