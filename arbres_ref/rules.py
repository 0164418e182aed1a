"""A tree as rules: one per leaf."""

from typing import Any

from arbres_ref.trees import Tree

Condition = tuple[int, str, Any]
Rule = tuple[list[Condition], Any]


def outlets(node: Tree) -> list[tuple[Condition, Tree]]:
    """Each child of an inner node, with the condition that leads to it."""
    j = node["variable"]
    if "branches" in node:
        return [((j, "==", value), child) for value, child in node["branches"].items()]
    return [((j, "<=", node["seuil"]), node["gauche"]), ((j, ">", node["seuil"]), node["droite"])]


def regles(arbre: Tree) -> list[Rule]:
    """The conditions from the root down to each leaf, and its prediction, in depth-first order."""
    if "prediction" in arbre:
        return [([], arbre["prediction"])]
    return [([first, *rest], y) for first, child in outlets(arbre) for rest, y in regles(child)]
