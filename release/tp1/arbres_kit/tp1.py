"""Les dessins du TP 1. Chacun est tracé à partir de votre propre fonction."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from .figures import BLUE, GREY, ORANGE, axes, drawing, number, scatter_emails, scatter_rents


@drawing
def courbe_gini(gini: Callable[..., Any]) -> None:
    """L'impureté d'un groupe de 40 courriels, selon sa part de spams."""
    ax = axes(height=3.2)
    ax.plot([k / 40 for k in range(41)], [gini([1] * k + [0] * (40 - k)) for k in range(41)], BLUE)
    ax.set(xlabel="part de spams", ylabel="impureté de Gini", title="Votre fonction gini")


@drawing
def coupure(donnees: Sequence[Any], meilleure_coupure: Callable[..., Any]) -> None:
    """Les courriels, et la coupure que vous leur trouvez."""
    j, seuil, impurete = meilleure_coupure(list(donnees))
    ax = axes()
    scatter_emails(ax, donnees)
    (ax.axhline if j else ax.axvline)(seuil, color=GREY, linestyle="--")
    ax.set_title(f"$x_{int(j) + 1}$ ≤ {number(seuil)} : impureté {number(impurete)}")


@drawing
def marche(donnees: Sequence[Any], coupure_regression: Callable[..., Any]) -> None:
    """Les loyers, et la marche d'escalier que prédit votre coupure."""
    seuil, total = coupure_regression(list(donnees))
    low, high = (fmean(y for x, y in donnees if (x > seuil) == side) for side in (False, True))
    ax = axes()
    scatter_rents(ax, donnees)
    for x, y in donnees:
        ax.plot([x, x], [y, high if x > seuil else low], color=GREY, linestyle=":")
    ends = [min(donnees)[0] - 5, seuil, seuil, max(donnees)[0] + 5]
    ax.plot(ends, [low, low, high, high], color=ORANGE, label="loyer prédit")
    ax.set_title(f"surface ≤ {number(seuil)} m² : SCE totale {number(total, 0)}")
    ax.legend()


@drawing
def poids(donnees: Sequence[Any], etape_adaboost: Callable[..., Any]) -> None:
    """Deux étapes d'AdaBoost : l'aire de chaque point est proportionnelle à son poids."""
    weights = [1 / len(donnees)] * len(donnees)
    panels = axes(3, width=3.9, height=3.6)
    scatter_emails(panels[0], donnees, [2400 * w for w in weights])
    panels[0].set_title("Au départ (aire d'un point = son poids)")
    for ax, (j, seuil) in zip(panels[1:], ((0, 2.5), (1, 3.5)), strict=True):
        alpha, weights = etape_adaboost(weights, [(x[j] > seuil) == y for x, y in donnees])
        weights = [float(w) for w in weights]
        scatter_emails(ax, donnees, [2400 * w for w in weights])
        (ax.axhline if j else ax.axvline)(seuil, color=GREY, linestyle="--")
        ax.set_title(f"Après $x_{j + 1}$ ≤ {number(seuil)} : α = {number(alpha, 3)}")
