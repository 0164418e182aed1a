"""La tâche synthétique et les dessins du TP 4, tracés à partir de vos propres fonctions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from math import exp
from random import Random
from statistics import fmean
from typing import Any

from .figures import BLUE, GREEN, GREY, ORANGE, axes, drawing, number
from .trees import EMAILS, diagram, partition

Rows = Sequence[Any]
Answer = Callable[..., Any]

TREES = 100


def synthetique(graine: int = 8) -> tuple[Rows, Rows]:
    """200 exemples d'apprentissage et 1 000 de test ; x3 et x4 ne sont que du bruit."""
    random = Random(graine)
    rows = []
    for _ in range(1200):
        x = tuple(random.uniform(0, 10) for _ in range(4))
        rows.append((x, int(random.random() < 1 / (1 + exp(-1.5 * (x[0] + x[1] - 10))))))
    return rows[:200], rows[200:]


def tirer(n: int, nombre: int, graine: int = 1) -> list[list[int]]:
    """`nombre` tirages bootstrap, de n indices chacun."""
    random = Random(graine)
    return [[random.randrange(n) for _ in range(n)] for _ in range(nombre)]


def _scatter(ax: Any, rows: Rows, first: int = 0) -> None:
    for label, colour, marker in ((0, BLUE, "o"), (1, ORANGE, "^")):
        points = [x[first : first + 2] for x, y in rows if y == label]
        style = {"color": colour, "marker": marker, "label": f"y = {label}"}
        ax.scatter(*zip(*points, strict=True), s=16, **style)
    ax.set(xlabel=f"$x_{first + 1}$", ylabel=f"$x_{first + 2}$")


def _bars(ax: Any, values: Sequence[float], title: str, unit: str) -> None:
    names = [f"$x_{j + 1}$" for j in range(len(values))]
    bars = ax.bar(names, [100 * value for value in values], color=[BLUE, BLUE, GREY, GREY])
    ax.bar_label(bars, [number(100 * value, 1) for value in values])
    ax.margins(y=0.12)
    ax.set(title=title, ylabel=unit)


def _shares(ax: Any, importances: Sequence[float], title: str) -> None:
    total = sum(importances)
    _bars(ax, [float(value / total) for value in importances], title, "part de l'importance (%)")


@drawing
def tache(donnees: Rows) -> None:
    """Les exemples, vus selon les variables utiles, puis selon le bruit."""
    panels = axes(2, width=4.4)
    for ax, first, title in zip(panels, (0, 2), ("Le signal", "Le bruit"), strict=True):
        _scatter(ax, donnees, first)
        ax.set_title(title)
    panels[0].plot([0, 10], [10, 0], color=GREY, linestyle="--")
    panels[1].legend(loc="upper left", bbox_to_anchor=(1, 1))


@drawing
def part_hors_sac(bootstrap: Answer) -> None:
    """La part d'exemples hors sac selon n : la formule, et la moyenne sur 1 000 tirages."""
    sizes = [2, 3, 4, 6, 10, 16, 25, 40, 60]
    shares = []
    for n in sizes:
        rows = [((i,), i % 2) for i in range(n)]
        shares.append(fmean(len(bootstrap(rows, draw)[1]) / n for draw in tirer(n, 1000)))
    ax = axes(height=3.4)
    ax.plot(range(2, 61), [(1 - 1 / n) ** n for n in range(2, 61)], BLUE, label="$(1 - 1/n)^n$")
    ax.scatter(sizes, shares, color=ORANGE, zorder=3, label="votre bootstrap, sur 1 000 tirages")
    ax.set(xlabel="nombre d'exemples $n$", ylabel="part d'exemples hors sac")
    ax.legend(loc="lower right")


@drawing
def variance() -> None:
    """La variance d'une moyenne de B prédictions de variance 1, selon leur corrélation."""
    ax = axes(height=3.4)
    counts = range(1, 51)
    for rho, colour, style in ((0.6, ORANGE, "-"), (0.3, BLUE, "--"), (0, GREEN, "-.")):
        curve = [rho + (1 - rho) / count for count in counts]
        ax.plot(counts, curve, color=colour, linestyle=style, label=f"ρ = {number(rho)}")
        ax.axhline(rho, color=colour, linestyle=":", linewidth=0.8)
    ax.set(xlabel="nombre d'arbres $B$", ylabel="variance de la moyenne (σ² = 1)")
    ax.legend(ncols=3)


@drawing
def frontieres(donnees: Rows, foret: Answer, vote: Answer) -> None:
    """Ce que prédisent deux arbres, puis toute la forêt, quand x3 = x4 = 5."""

    def sliced(jury: Any, x: tuple[float, float]) -> Any:
        return vote(jury, (*x, 5, 5))

    trees = foret(donnees, tirer(len(donnees), TREES), 2, 0)
    juries = {"Un arbre": trees[:1], "Un autre": trees[1:2], f"{TREES} arbres (m = 2)": trees}
    for ax, (title, jury) in zip(axes(3, width=3.7, height=3.7), juries.items(), strict=True):
        _scatter(ax, donnees)
        ax.set_title(title)
        partition(ax, partial(sliced, jury), (0, 10), (0, 10), (70, 70))
        ax.plot([0, 10], [10, 0], color=GREY, linestyle="--")


@drawing
def erreurs(donnees: Rows, test: Rows, foret: Answer, vote: Answer, hors_sac: Answer) -> None:
    """L'erreur de test et l'erreur hors sac selon le nombre d'arbres, pour trois valeurs de m."""
    draws = tirer(len(donnees), TREES)
    counts = [1, 3, 5, 10, 25, 50, TREES]
    panels = axes(3, width=3.7, height=3.5)
    for ax, m in zip(panels, (4, 2, 1), strict=True):
        trees = foret(donnees, draws, m, 0)
        unseen = [100 * hors_sac(trees[:b], draws[:b], donnees) for b in counts]
        tested = [100 * fmean(vote(trees[:b], x) != y for x, y in test) for b in counts]
        ax.plot(counts, tested, color=BLUE, marker="o", label="test")
        ax.plot(counts, unseen, color=ORANGE, marker="^", label="hors sac")
        ax.axhline(8.1, color=GREY, linestyle=":", label="meilleure règle")
        ax.set(xscale="log", xlabel="nombre d'arbres", title=f"m = {m}" + " (bagging)" * (m == 4))
        ax.set_xticks(counts, map(str, counts))
        ax.minorticks_off()
    for ax in panels:
        ax.set_ylim(0, max(panel.dataLim.ymax for panel in panels) + 2)
    panels[0].set_ylabel("erreur (%)")
    panels[0].legend()


@drawing
def importances_arbre(jeu_b: Rows, donnees: Rows, pousser: Answer, importance: Answer) -> None:
    """L'arbre complet du jeu B et ses importances, puis celles d'un arbre de l'autre tâche."""
    tree = pousser(jeu_b, 2, 0)
    small, large = importance(tree, jeu_b), importance(pousser(donnees, 4, 0), donnees)
    panels = axes(3, width=4)
    diagram(panels[0], tree, classes=EMAILS)
    panels[0].set_title("L'arbre complet du jeu B")
    _shares(panels[1], small, "Ses importances")
    _shares(panels[2], large, "Un arbre de la tâche synthétique")


@drawing
def importances_foret(
    donnees: Rows, test: Rows, foret: Answer, impurete: Answer, permutation: Answer
) -> None:
    """Les deux importances, pour une forêt à deux variables par nœud."""
    draws, random = tirer(len(donnees), TREES), Random(5)
    trees = foret(donnees, draws, 2, 0)
    each = [impurete(t, [donnees[i] for i in draw]) for t, draw in zip(trees, draws, strict=True)]
    orders = [random.sample(range(len(test)), len(test)) for _ in range(4)]
    rises = [float(permutation(trees, test, j, order)) for j, order in enumerate(orders)]
    left, right = axes(2, width=4.4, height=3.5)
    _shares(left, [fmean(column) for column in zip(*each, strict=True)], "Par l'impureté")
    _bars(right, rises, "Par permutation", "hausse de l'erreur de test (points)")
