"""Les dessins du TP 3 : ceux de vos propres fonctions, et deux expériences avec scikit-learn."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from .figures import BLUE, GREEN, GREY, ORANGE, axes, drawing, number, scatter_emails
from .trees import EMAILS, diagram, leaves, partition

Function = Callable[..., Any]
Rows = Sequence[Any]

_MOONS_PLANE = (-1.9, 2.9), (-1.4, 2.1), (120, 90)


def _size(count: int) -> str:
    return f"{count} feuille{'s' if count > 1 else ''}"


def _percent(rate: float) -> str:
    return f"{number(100 * rate, 1)} %"


def _tree_and_plane(tree: Any, rows: Rows, predire: Function, title: str) -> None:
    left, right = axes(2)
    diagram(left, tree, classes=EMAILS)
    left.set_title(f"{title} : {_size(leaves(tree))}")
    partition(right, partial(predire, tree))
    scatter_emails(right, rows)
    wrong = sum(predire(tree, x) != y for x, y in rows)
    right.set_title(f"Courriels mal classés : {wrong} sur {len(rows)}")


@drawing
def arbre_et_plan(arbre: Any, donnees: Rows, predire: Function) -> None:
    """Un arbre du jeu B, à côté de sa partition du plan."""
    _tree_and_plane(arbre, donnees, predire, "L'arbre complet")


@drawing
def coupe(arbre: Any, donnees: Rows, chemin: str, couper: Function, predire: Function) -> None:
    """Ce qui reste de l'arbre quand votre fonction coupe une branche."""
    cut = couper(arbre, list(donnees), chemin)
    _tree_and_plane(cut, donnees, predire, f'Après la coupe en "{chemin}"')


@drawing
def liens(arbre: Any, donnees: Rows, forces_des_liens: Function) -> None:
    """L'arbre, et la force que vous trouvez à chacun de ses liens."""
    links = {path: float(g) for path, g in sorted(forces_des_liens(arbre, list(donnees)).items())}
    left, right = axes(2)
    diagram(left, arbre, classes=EMAILS)
    colours = [ORANGE if g < min(links.values()) + 1e-9 else BLUE for g in links.values()]
    names = [f'"{path}"' if path else 'racine ""' for path in links]
    bars = right.barh(names, list(links.values()), color=colours)
    right.bar_label(bars, [number(g, 5) for g in links.values()], padding=3)
    right.invert_yaxis()
    right.margins(x=0.15)
    right.set(xlabel="force", ylabel="chemin du nœud", title="En orange, le lien le plus faible")


@drawing
def arbres_elagues(arbre: Any, donnees: Rows, suite_elagage: Function) -> None:
    """Les arbres de votre suite d'élagage."""
    steps = list(suite_elagage(arbre, list(donnees)))
    for ax, (alpha, tree) in zip(axes(len(steps), width=3.1, height=3.6), steps, strict=True):
        diagram(ax, tree, classes=EMAILS, fontsize=8)
        ax.set_ylim(ax.figure.axes[0].get_ylim())
        ax.set_title(f"α ≥ {number(alpha, 5)} : {_size(leaves(tree))}")


@drawing
def chemin_elagage(
    arbre: Any, donnees: Rows, suite_elagage: Function, cout_complexite: Function
) -> None:
    """Le coût de chaque arbre de la suite, et la taille du meilleur, en fonction de α."""
    starts, trees = zip(*suite_elagage(arbre, list(donnees)), strict=True)
    edges = [*map(float, starts), 1.25 * float(starts[-1])]
    left, right = axes(2)
    for k, tree in enumerate(trees):
        cost = partial(cout_complexite, tree, list(donnees))
        whole, best = [0, edges[-1]], edges[k : k + 2]
        colour = (BLUE, ORANGE, GREEN, GREY)[k % 4]
        left.plot(whole, [cost(a) for a in whole], color=colour, linewidth=1, linestyle=":")
        left.plot(best, [cost(a) for a in best], "o-", color=colour, label=_size(leaves(tree)))
    left.set(xlabel="α", ylabel="coût-complexité", title="En trait plein, le plus petit coût")
    left.set_ylim(0, 1.15 * cost(edges[-1]))
    left.legend()
    right.stairs([leaves(tree) for tree in trees], edges, baseline=None, color=BLUE, linewidth=2)
    right.set(xlabel="α", ylabel="feuilles", title="La taille du meilleur arbre")
    right.set_ylim(bottom=0)


def moons() -> Any:
    """Les points d'apprentissage et de test des deux lunes, puis leurs étiquettes."""
    from sklearn.datasets import make_moons
    from sklearn.model_selection import train_test_split

    return train_test_split(*make_moons(700, noise=0.3, random_state=42), random_state=42)


def _scatter_moons(ax: Any, x: Any, y: Any) -> None:
    for label, colour, marker in ((0, BLUE, "o"), (1, ORANGE, "^")):
        ax.scatter(*x[y == label].T, s=9, color=colour, marker=marker, linewidths=0)
    ax.set(xticks=[], yticks=[])


def _rates(name: str, training: float, test: float) -> str:
    return f"{name}\nerreur d'apprentissage {_percent(training)}, de test {_percent(test)}"


@drawing
def lunes_par_profondeur() -> None:
    """Les frontières et les erreurs d'arbres de plus en plus profonds."""
    import matplotlib.pyplot as plt
    from sklearn.tree import DecisionTreeClassifier

    x, x_test, y, y_test = moons()
    panels = plt.subplots(2, 3, figsize=(11, 6.2), layout="constrained")[1]
    for ax, depth in zip(panels.flat, (1, 2, 4, 5, 6, None), strict=True):
        model = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(x, y)
        partition(ax, partial(_predicted, model.tree_), *_MOONS_PLANE)
        _scatter_moons(ax, x, y)
        name = f"Profondeur {depth or 'libre'} : {_size(model.get_n_leaves())}"
        ax.set_title(_rates(name, 1 - model.score(x, y), 1 - model.score(x_test, y_test)), size=10)


def _predicted(tree: Any, point: Sequence[float]) -> int:
    """Point by point, `model.predict` would spend seconds checking its input."""
    import numpy as np

    return int(tree.predict(np.array([point], dtype=np.float32)).argmax())


@drawing
def validation_croisee(
    choisir_alpha: Function, suite_elagage: Function, pousser: Function, predire: Function
) -> None:
    """Votre choix de α sur 200 points des deux lunes, et l'arbre avant et après l'élagage."""
    x, x_test, y, y_test = moons()
    x, y = x[:200], y[:200]
    rows, test = (
        list(zip(map(tuple, points.tolist()), labels.tolist(), strict=True))
        for points, labels in ((x, y), (x_test, y_test))
    )
    alphas = [0.001, 0.0023, 0.004, 0.007, 0.011, 0.021, 0.04, 0.08, 0.16, 0.4]
    alpha, errors = choisir_alpha(list(rows), list(alphas), 5)
    steps = list(suite_elagage(pousser(rows), list(rows)))
    curve, *planes = axes(3, width=4, height=3.5)
    curve.semilogx(alphas, list(errors), "o-", color=BLUE)
    curve.axvline(alpha, color=GREY, linestyle="--")
    curve.set(xlabel="α", ylabel="erreurs sur les 5 plis", ylim=(0, None))
    curve.set_title(f"Votre choix : α = {number(alpha)}", size=10)
    chosen = max(k for k, step in enumerate(steps) if step[0] <= alpha)
    for ax, name, k in zip(planes, ("Arbre complet", "Arbre élagué"), (0, chosen), strict=True):
        tree = steps[k][1]
        partition(ax, partial(predire, tree), *_MOONS_PLANE)
        _scatter_moons(ax, x, y)
        rates = [sum(predire(tree, p) != c for p, c in part) / len(part) for part in (rows, test)]
        ax.set_title(_rates(f"{name} : {_size(leaves(tree))}", *rates), size=10)


def cancer_path() -> list[tuple[float, int, float, float]]:
    """Pour chaque arbre de scikit-learn : α, feuilles, erreurs d'apprentissage et de test."""
    from sklearn.datasets import load_breast_cancer
    from sklearn.model_selection import train_test_split
    from sklearn.tree import DecisionTreeClassifier

    x, x_test, y, y_test = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)
    path = DecisionTreeClassifier(random_state=0).cost_complexity_pruning_path(x, y)
    models = [
        DecisionTreeClassifier(random_state=0, ccp_alpha=a).fit(x, y) for a in path.ccp_alphas
    ]
    return [
        (m.ccp_alpha, m.get_n_leaves(), 1 - m.score(x, y), 1 - m.score(x_test, y_test))
        for m in models
    ]


@drawing
def chemin_scikit_learn() -> None:
    """La taille et les erreurs des arbres de scikit-learn, en fonction de α."""
    *steps, last = cancer_path()
    alphas, sizes, training, test = zip(*steps, strict=True)
    style = {"edges": [*alphas, 0.04], "baseline": None, "linewidth": 2}
    left, right = axes(2)
    left.stairs(sizes, color=BLUE, **style)
    left.set(xlabel="α (ccp_alpha)", ylabel="feuilles", ylim=(0, None))
    left.set_title(
        f"Taille de l'arbre\n(une seule feuille dès α = {number(last[0], 3)}, hors du cadre)"
    )
    right.stairs([100 * rate for rate in test], color=ORANGE, label="test", **style)
    right.stairs(
        [100 * rate for rate in training], color=BLUE, linestyle=":", label="apprentissage", **style
    )
    right.set(xlabel="α (ccp_alpha)", ylabel="erreur (%)", title="Tumeurs mal classées")
    right.legend(loc="lower right")
