"""Les dessins du TP 2. Chacun est tracé à partir de vos propres fonctions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean, linear_regression
from typing import Any

from .figures import BLUE, GREEN, GREY, ORANGE, axes, drawing, number, scatter_emails, scatter_rents
from .trees import EMAILS, diagram, leaves, partition

Function = Callable[..., Any]
Rows = Sequence[Any]

XOR = [((0, 0), 0), ((0, 1), 1), ((1, 0), 1), ((1, 1), 0)]
DEPTHS = range(6)


@drawing
def impuretes(gini: Function, entropie: Function) -> None:
    """Trois mesures du mélange d'un groupe de 100 courriels, selon sa part de spams."""
    groups = [[1] * k + [0] * (100 - k) for k in range(101)]
    shares = [fmean(group) for group in groups]
    ax = axes(width=5.8)
    ax.plot(shares, [entropie(group) for group in groups], ORANGE, label="entropie (bits)")
    ax.plot(shares, [gini(group) for group in groups], BLUE, linestyle="--", label="Gini")
    ax.plot(shares, [min(p, 1 - p) for p in shares], GREEN, linestyle=":", label="taux d'erreur")
    ax.set(xlabel="part de spams", ylabel="impureté")
    ax.legend(loc="lower center")


@drawing
def gains(donnees: Rows, seuils: Function, gain: Function) -> None:
    """Le gain de chaque coupure selon les deux critères, puis les erreurs qu'elle laisse."""
    measures: dict[str, Function] = {
        "Gain de Gini": lambda *sides: gain(*sides, "gini"),
        "Gain d'entropie (bits)": lambda *sides: gain(*sides, "entropie"),
        "Erreurs restantes": lambda *sides: sum(min(s.count(0), s.count(1)) for s in sides),
    }
    for ax, (title, measure) in zip(axes(3, 3.6, 3.2), measures.items(), strict=True):
        for j, (colour, style) in enumerate(((BLUE, "o-"), (GREEN, "s--"))):
            cuts = seuils(donnees, j)
            values = [
                measure([y for x, y in donnees if x[j] <= s], [y for x, y in donnees if x[j] > s])
                for s in cuts
            ]
            ax.plot(cuts, values, style, color=colour, label=f"$x_{j + 1}$")
        ax.set(title=title, xlabel="seuil", ylim=(0, None), xticks=seuils(donnees, 0)[::2])
        ax.legend()


def _error(tree: Any, rows: Rows, predire: Function) -> float:
    return fmean(predire(tree, x) != y for x, y in rows)


def _percent(rate: float) -> str:
    return f"{number(100 * rate, 2)} %"


def _tree_and_plane(tree: Any, rows: Rows, predire: Function, remark: str = "") -> None:
    left, right = axes(2, height=4.2)
    diagram(left, tree, classes=EMAILS)
    partition(right, partial(predire, tree))
    scatter_emails(right, rows)
    left.figure.suptitle(
        f"{leaves(tree)} feuille{'s' * (leaves(tree) > 1)} ; "
        f"erreur d'apprentissage : {_percent(_error(tree, rows, predire))}{remark}"
    )


@drawing
def arbre_et_plan(arbre: Any, donnees: Rows, predire: Function) -> None:
    """Un arbre, à côté de son découpage du plan."""
    _tree_and_plane(arbre, donnees, predire)


@drawing
def pousse(donnees: Rows, pousser: Function, predire: Function, **reglages: Any) -> None:
    """L'arbre que vous faites pousser avec ces réglages, à côté de son découpage du plan."""
    _tree_and_plane(pousser(list(donnees), **reglages), donnees, predire)


@drawing
def ou_exclusif(pousser: Function, predire: Function) -> None:
    """Le ou exclusif, sans gain minimal, puis avec un gain minimal très faible."""
    panels = axes(4, 2.8, 2.9)
    for left, right, least in zip(panels[::2], panels[1::2], (0, 0.01), strict=True):
        tree = pousser(list(XOR), None, 1, least)
        diagram(left, tree, classes={0: "0", 1: "1"})
        partition(right, partial(predire, tree), (-0.5, 1.5), (-0.5, 1.5), (20, 20))
        for x, y in XOR:
            right.scatter(*x, s=70, color=(BLUE, ORANGE)[y], marker="o^"[y])
        left.set_title(f"gain_min = {number(least)}")
        right.set(xticks=[0, 1], yticks=[0, 1], xlabel="$x_1$", ylabel="$x_2$")
        right.set_title(f"erreur : {_percent(_error(tree, XOR, predire))}")


@drawing
def erreurs(donnees: Rows, pousser: Function, predire: Function, erreur_loo: Function) -> None:
    """Le nombre de feuilles et les deux erreurs, selon la profondeur maximale."""
    trees = [pousser(list(donnees), depth) for depth in DEPTHS]
    training = [100 * _error(tree, donnees, predire) for tree in trees]
    held_out = [100 * erreur_loo(list(donnees), depth) for depth in DEPTHS]
    ax = axes(width=6)
    ax.plot(DEPTHS, training, "o-", color=BLUE, label="apprentissage")
    ax.plot(DEPTHS, held_out, "s--", color=ORANGE, label="LOO")
    ax.set(xlabel="profondeur maximale", ylabel="erreur (%)")
    top = ax.secondary_xaxis("top")
    top.set_xticks(DEPTHS, [str(leaves(tree)) for tree in trees])
    top.set_xlabel("nombre de feuilles")
    ax.legend()


@drawing
def curseur(donnees: Rows, pousser: Function, predire: Function, erreur_loo: Function) -> None:
    """L'arbre et ses erreurs, pour la profondeur maximale que règle un curseur."""
    # Computed before any widget exists, so that an unfinished function leaves no dead slider.
    trees = [pousser(list(donnees), depth) for depth in DEPTHS]
    rates = [erreur_loo(list(donnees), depth) for depth in DEPTHS]

    @drawing
    def show(profondeur: int) -> None:
        remark = f" ; erreur LOO : {_percent(rates[profondeur])}"
        _tree_and_plane(trees[profondeur], donnees, predire, remark)

    try:
        from ipywidgets import IntSlider, interact
    except ImportError:
        print("Le curseur demande le module ipywidgets. Voici, à la place, chaque profondeur.")
        for depth in DEPTHS:
            show(depth)
    else:
        interact(show, profondeur=IntSlider(1, 0, DEPTHS[-1], continuous_update=False))


@drawing
def instabilite(
    donnees: Rows, pousser: Function, predire: Function, retraits_sensibles: Function
) -> None:
    """L'arbre de tous les courriels, puis celui des cinq premiers retraits sensibles."""
    import matplotlib.pyplot as plt

    removals = [None, *retraits_sensibles(list(donnees))][:6]
    panels = list(plt.subplots(2, 3, figsize=(11, 6.4), layout="constrained")[1].flat)
    for ax, i in zip(panels, removals, strict=False):
        tree = pousser([row for k, row in enumerate(donnees) if k != i])
        j, threshold = int(tree["variable"]), tree["seuil"]
        partition(ax, partial(predire, tree))
        scatter_emails(ax, donnees)
        (ax.axhline if j else ax.axvline)(threshold, color=GREY, linestyle="--")
        if i is not None:
            ax.scatter(*donnees[i][0], s=300, facecolors="none", edgecolors="black")
            ax.get_legend().remove()
        which = "Tous les courriels" if i is None else f"Sans l'indice {i}"
        ax.set_title(f"{which} : $x_{j + 1}$ ≤ {number(threshold)}")
    for ax in panels[len(removals) :]:
        ax.axis("off")


def least_squares(rows: Rows) -> Function:
    """La prédiction de la droite des moindres carrés, pour des exemples à une variable."""
    slope, intercept = linear_regression([x[0] for x, _ in rows], [y for _, y in rows])
    return lambda x: intercept + slope * x[0]


def squared_errors(rows: Rows, fit: Function) -> tuple[float, float]:
    """L'EQM d'apprentissage, puis l'EQM LOO, de la prédiction que `fit` tire des exemples."""
    whole = fit(list(rows))
    others = [fit([row for k, row in enumerate(rows) if k != i]) for i in range(len(rows))]
    return (
        fmean((whole(x) - y) ** 2 for x, y in rows),
        fmean((predict(x) - y) ** 2 for predict, (x, y) in zip(others, rows, strict=True)),
    )


@drawing
def escalier(
    donnees: Rows, pousser_regression: Function, predire: Function, profondeur_max: int | None = 2
) -> None:
    """Votre arbre de régression, et son escalier à côté de la droite des moindres carrés."""
    tree, line = pousser_regression(list(donnees), profondeur_max), least_squares(donnees)
    areas = [k / 4 for k in range(80, 561)]
    left, right = axes(2)
    diagram(left, tree, names=["surface"])
    scatter_rents(right, [(x[0], y) for x, y in donnees])
    right.plot(areas, [predire(tree, (a,)) for a in areas], ORANGE, label="arbre")
    right.plot(areas, [line((a,)) for a in areas], GREY, linestyle="--", label="droite")
    right.legend()


@drawing
def erreurs_regression(donnees: Rows, pousser_regression: Function, predire: Function) -> None:
    """Les erreurs de l'arbre selon sa profondeur maximale, et celles de la droite."""

    def fit(depth: int, rows: Rows) -> Function:
        return partial(predire, pousser_regression(rows, depth))

    depths = DEPTHS[:5]
    trees = [squared_errors(donnees, partial(fit, depth)) for depth in depths]
    line = squared_errors(donnees, least_squares)
    panels = axes(2, height=3.3)
    panels[1].sharey(panels[0])
    for k, title in enumerate(("Apprentissage", "LOO")):
        panels[k].plot(depths, [errors[k] for errors in trees], "o-", color=ORANGE, label="arbre")
        panels[k].axhline(line[k], color=GREY, linestyle="--", label="droite")
        panels[k].set(title=title, xlabel="profondeur maximale", xticks=depths)
        panels[k].set_ylabel("EQM (francs²)")
        panels[k].legend()
