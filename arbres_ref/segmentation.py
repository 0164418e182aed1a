"""CHAID without the merging of categories: the strongest split, if it is significant."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from arbres_ref.association import (
    Table,
    contingence,
    exact_tschuprow,
    freedom,
    khi2,
    p_value,
    tschuprow,
)
from arbres_ref.information import Record, by_value, labels_of, majority_leaf
from arbres_ref.splits import seuils
from arbres_ref.trees import Tree


class Candidate(NamedTuple):
    """A way to split a node: at a threshold, or by value where `threshold` is None."""

    j: int
    threshold: float | None
    table: Table

    def parts(self, rows: Sequence[Record]) -> dict[Any, list[Record]]:
        """The rows of each child, under the child's key in the tree."""
        if self.threshold is None:
            return by_value(rows, self.j)
        return {
            "gauche": [(x, y) for x, y in rows if x[self.j] <= self.threshold],
            "droite": [(x, y) for x, y in rows if x[self.j] > self.threshold],
        }

    def node(self, children: dict[Any, Tree]) -> Tree:
        if self.threshold is None:
            return {"variable": self.j, "branches": children}
        return {"variable": self.j, "seuil": self.threshold, **children}

    @property
    def p(self) -> float:
        return p_value(khi2(self.table), freedom(self.table))


def splits_on(rows: Sequence[Record], j: int) -> list[Candidate]:
    """One candidate for text, one per threshold for numbers, none for a constant attribute."""
    labels, values = labels_of(rows), [x[j] for x, _ in rows]
    if len(set(values)) < 2:
        return []
    if isinstance(values[0], str):
        return [Candidate(j, None, contingence(labels, values))]
    return [Candidate(j, s, contingence(labels, [v > s for v in values])) for s in seuils(rows, j)]


def candidates(rows: Sequence[Record]) -> list[Candidate]:
    """Every split of a node; none if it is pure."""
    if not rows:
        raise ValueError("no row")
    if len(set(labels_of(rows))) == 1:
        return []
    return [split for j in range(len(rows[0][0])) for split in splits_on(rows, j)]


def strongest(splits: Sequence[Candidate], textbook: bool = True) -> list[Candidate]:
    """The candidates tied for the largest T, in their order."""
    scores = [exact_tschuprow(split.table, textbook) for split in splits]
    best = max(scores)
    return [split for split, score in zip(splits, scores, strict=True) if score == best]


def discretiser(donnees: Sequence[Record], j: int) -> tuple[float, float]:
    """The threshold of largest T on attribute `j`, the lowest on a tie, and that T."""
    splits = splits_on(donnees, j)
    if not splits or splits[0].threshold is None:
        raise ValueError("no candidate threshold")
    best = strongest(splits)[0]
    assert best.threshold is not None
    return best.threshold, tschuprow(best.table)


def chaid(donnees: Sequence[Record], niveau: float, bonferroni: bool = False) -> Tree:
    """Splits while p < `niveau`. Bonferroni multiplies p by the node's number of candidates."""
    if not 0 < niveau < 1:
        raise ValueError("the level must lie strictly between 0 and 1")
    if splits := candidates(donnees):
        best = strongest(splits)[0]
        if best.p * (len(splits) if bonferroni else 1) < niveau:
            parts = best.parts(donnees).items()
            return best.node({key: chaid(rows, niveau, bonferroni) for key, rows in parts})
    return majority_leaf(donnees)
