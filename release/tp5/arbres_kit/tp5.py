"""Les dessins du TP 5. Chacun est tracé à partir de vos propres fonctions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean
from typing import Any

from .figures import BLUE, GREY, ORANGE, axes, drawing, number, scatter_emails, scatter_rents
from .trees import partition

Rows = Sequence[Any]
Answer = Callable[..., Any]
Losses = Callable[[Any, Any, Any], list[float]]


def _rounds(count: int) -> str:
    return f"{count} tour{'s' * (count > 1)}"


@drawing
def poids(donnees: Rows, adaboost: Answer, etape_adaboost: Answer, predire_souche: Answer) -> None:
    """Six tours : la souche choisie, les poids qu'elle a reçus et les exemples qu'elle manque."""
    model = list(adaboost(list(donnees), 6))
    weights = [1 / len(donnees)] * len(donnees)
    for first in (0, 3):
        for turn, ax in enumerate(axes(3, width=3.9, height=3.5), first):
            alpha, stump = model[turn]
            correct = [predire_souche(stump, x) == y for x, y in donnees]
            partition(ax, partial(predire_souche, stump))
            scatter_emails(ax, donnees, [15 + 1400 * w for w in weights])
            for (x, _), weight, right in zip(donnees, weights, correct, strict=True):
                if not right:
                    ax.scatter(*x, s=150 + 3200 * weight, facecolors="none", edgecolors="black")
            test = f"$x_{int(stump['variable']) + 1}$ ≤ {number(stump['seuil'])}"
            ax.set_title(f"Tour {turn + 1} : {test}, α = {number(alpha, 3)}")
            _, weights = etape_adaboost(weights, correct)


@drawing
def frontieres(donnees: Rows, adaboost: Answer, vote_pondere: Answer) -> None:
    """La classe que le vote donne à chaque point du plan, après 1, 3 et 13 tours."""
    votes = {count: partial(vote_pondere, adaboost(list(donnees), count)) for count in (1, 3, 13)}
    for ax, (count, vote) in zip(axes(3, width=3.9, height=3.5), votes.items(), strict=True):
        partition(ax, vote)
        scatter_emails(ax, donnees)
        missed = sum(vote(x) != y for x, y in donnees)
        ax.set_title(f"{_rounds(count)} : {missed} erreur{'s' * int(missed > 1)}")


def _curves(ax: Any, rows: Rows, fit: Answer, losses: Losses, total: Answer, first: int) -> None:
    """Training and leave-one-out error by round. `losses` gives one row's, from round `first`."""
    whole = fit(list(rows))
    training = [losses(whole, *row) for row in rows]
    held_out = [losses(fit([*rows[:i], *rows[i + 1 :]]), *row) for i, row in enumerate(rows)]
    for table, name, colour, style in (
        (training, "apprentissage", BLUE, "-"),
        (held_out, "leave-one-out", ORANGE, "--"),
    ):
        curve = [total(column) for column in zip(*table, strict=True)]
        ax.plot(range(first, first + len(curve)), curve, style, color=colour, label=name)
    best = curve.index(min(curve))
    ax.plot(
        first + best, curve[best], "o", color=ORANGE, label=f"minimum : {_rounds(first + best)}"
    )
    ax.set_xlabel("nombre de tours")
    ax.legend()


@drawing
def erreurs_adaboost(donnees: Rows, adaboost: Answer, vote_pondere: Answer) -> None:
    """Les erreurs d'apprentissage et leave-one-out, de 1 à 20 tours."""

    def missed(model: Any, x: Any, y: int) -> list[float]:
        return [int(vote_pondere(model[:count], x) != y) for count in range(1, 21)]

    ax = axes(width=6.4)
    _curves(ax, donnees, lambda rows: adaboost(rows, 20), missed, sum, first=1)
    ax.set(ylabel=f"courriels mal classés, sur {len(donnees)}", xticks=range(1, 21))
    ax.set_title("AdaBoost sur le jeu B")
    ax.grid(alpha=0.25)


@drawing
def escaliers(donnees: Rows, gradient_boosting: Answer, predire_gradient: Answer) -> None:
    """Le loyer prédit après 1, 3 et 30 tours, avec un taux de 0,5."""
    models = {count: gradient_boosting(list(donnees), count, 0.5) for count in (1, 3, 30)}
    areas = [k / 4 for k in range(100, 461)]
    for ax, (count, model) in zip(axes(3, width=3.9, height=3.5), models.items(), strict=True):
        scatter_rents(ax, [(x[0], y) for x, y in donnees])
        for x, y in donnees:
            ax.plot([x[0], x[0]], [y, predire_gradient(model, x)], color=GREY, linestyle=":")
        rents = [predire_gradient(model, (area,)) for area in areas]
        ax.plot(areas, rents, color=ORANGE, label="loyer prédit")
        ax.set_title(f"{_rounds(count)}, taux de 0,5")
        ax.legend(loc="upper left")


@drawing
def erreurs_gradient(donnees: Rows, gradient_boosting: Answer, predire_gradient: Answer) -> None:
    """Les erreurs d'apprentissage et leave-one-out, de 0 à 100 tours, pour deux taux."""

    def squared(model: Any, x: Any, y: float) -> list[float]:
        start, rate, stumps = model
        return [(y - predire_gradient((start, rate, stumps[:t]), x)) ** 2 for t in range(101)]

    for ax, rate in zip(axes(2), (0.5, 0.1), strict=True):
        fit = partial(lambda rate, rows: gradient_boosting(rows, 100, rate), rate)
        _curves(ax, donnees, fit, squared, fmean, first=0)
        ax.set(ylabel="erreur quadratique moyenne (francs²)", title=f"Taux de {number(rate)}")
        ax.set_ylim(0, 200_000)
        ax.grid(alpha=0.25)
