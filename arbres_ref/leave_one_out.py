"""What becomes of a tree when each row in turn is left out."""

from collections.abc import Sequence

from arbres_ref.cart import pousser
from arbres_ref.splits import Row
from arbres_ref.trees import predire


def without(rows: Sequence[Row], i: int) -> list[Row]:
    """All the rows but one."""
    return [*rows[:i], *rows[i + 1 :]]


def missed(rows: Sequence[Row], max_depth: int | None) -> list[int]:
    """The indices of the rows that the tree grown on the others misclassifies."""
    if len(rows) < 2:
        raise ValueError("there must be at least two rows")
    return [
        i for i, (x, y) in enumerate(rows) if predire(pousser(without(rows, i), max_depth), x) != y
    ]


def erreur_loo(donnees: Sequence[Row], profondeur_max: int | None = None) -> float:
    """The leave-one-out error rate."""
    return len(missed(donnees, profondeur_max)) / len(donnees)


def root(rows: Sequence[Row]) -> tuple[int, float] | None:
    """The feature and threshold of the first split; None if the tree is a leaf."""
    stump = pousser(rows, 1)
    return None if "prediction" in stump else (stump["variable"], stump["seuil"])


def retraits_sensibles(donnees: Sequence[Row]) -> list[int]:
    """The indices of the rows whose removal changes the first split, or leaves none."""
    if (usual := root(donnees)) is None:
        raise ValueError("the tree of all the rows must not be a leaf")
    return [i for i in range(len(donnees)) if root(without(donnees, i)) != usual]
