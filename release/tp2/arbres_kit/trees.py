"""Drawing a tree, and the partition of the plane that it makes."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

from .figures import GREY, number

TINTS = ("#cce3f0", "#f7dfcc", "#ccece3")
"""The backgrounds of the first classes: pale blue, orange and green."""
EMAILS = {0: "légitime", 1: "spam"}


def branches(tree: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Each subtree of a node, after the answer that leads to it."""
    if "prediction" in tree:
        return []
    if "branches" in tree:
        return [(_text(value), child) for value, child in tree["branches"].items()]
    return [("oui", tree["gauche"]), ("non", tree["droite"])]


def leaves(tree: Mapping[str, Any]) -> int:
    """How many leaves a tree has."""
    return sum(leaves(child) for _, child in branches(tree)) or 1


def _text(value: Any) -> str:
    return number(float(value), 2) if isinstance(value, Real) else str(value)


def diagram(
    ax: Any,
    tree: Mapping[str, Any],
    names: Sequence[str] | None = None,
    classes: Mapping[Any, str] | None = None,
    fontsize: float = 9,
) -> None:
    """A tree, root on top. `names` are the features'; `classes` names and tints the leaves."""
    slots = itertools.count()
    tints = dict(zip(classes or (), TINTS, strict=False))

    def write(x: float, y: float, text: str, fill: str, edge: str, size: float) -> None:
        box = {"boxstyle": "round,pad=0.3", "facecolor": fill, "edgecolor": edge}
        ax.text(x, y, text, ha="center", va="center", fontsize=size, bbox=box)

    def place(node: Mapping[str, Any], level: int) -> float:
        if "prediction" in node:
            x, y = next(slots), node["prediction"]
            text = (classes or {}).get(y, _text(y))
            write(x, level, text, tints.get(y, "#eeeeee"), "none", fontsize)
            return x
        below = [(answer, place(child, level + 1)) for answer, child in branches(node)]
        middle, j = (below[0][1] + below[-1][1]) / 2, int(node["variable"])
        for answer, end in below:
            ax.plot([middle, end], [level, level + 1], color=GREY, linewidth=1)
            write((middle + end) / 2, level + 0.5, answer, "white", "none", fontsize - 2)
        name = names[j] if names else f"$x_{{{j + 1}}}$"
        test = f"{name} ≤ {_text(node['seuil'])}" if "seuil" in node else name
        write(middle, level, test, "white", GREY, fontsize)
        return middle

    place(tree, 0)
    levels = max(text.get_position()[1] for text in ax.texts)
    ax.set(xlim=(-0.6, leaves(tree) - 0.4), ylim=(max(levels, 1) + 0.3, -0.3))
    ax.axis("off")


def partition(
    ax: Any,
    predict: Callable[[tuple[float, float]], Any],
    xlim: tuple[float, float] = (-0.7, 9.7),
    ylim: tuple[float, float] = (-0.7, 7.7),
    cells: tuple[int, int] = (104, 84),
) -> None:
    """Tint the plane by the class, 0 or 1, that `predict` gives. The defaults suit jeu B."""
    from matplotlib.colors import ListedColormap

    xs, ys = (
        [low + (high - low) * (k + 0.5) / n for k in range(n)]
        for (low, high), n in zip((xlim, ylim), cells, strict=True)
    )
    ax.imshow(
        [[float(predict((x, y))) for x in xs] for y in ys],
        cmap=ListedColormap(TINTS[:2]),
        vmin=0,
        vmax=1,
        extent=(*xlim, *ylim),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
    )
