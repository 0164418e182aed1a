"""Les données et les dessins du TP 7. Chaque bibliothèque n'est importée qu'au moment de servir."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .figures import BLUE, GREEN, GREY, ORANGE, axes, drawing, number

Function = Callable[..., Any]

_TUMOURS, _MOONS = ("maligne", "bénigne"), ("classe 0", "classe 1")
_MEASURES = {1: "texture moyenne", 22: "périmètre (plus grandes valeurs)"}
_PALE = "#fbe3d0"


def tumeurs() -> tuple[Any, Any]:
    """Les 426 tumeurs d'apprentissage du TP 3, et leurs étiquettes."""
    from sklearn.datasets import load_breast_cancer
    from sklearn.model_selection import train_test_split

    x, _, y, _ = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)
    return x, y


def lunes(n: int = 600, graine: int = 13) -> tuple[Any, Any]:
    """`n` points des deux lunes, et leurs étiquettes."""
    from sklearn.datasets import make_moons

    x, y = make_moons(n, noise=0.2, random_state=graine)
    return x, y


def table_de(lignes: Sequence[Any], index: Sequence[Any] | None = None) -> Any:
    """La table des lignes (surface, pièces, quartier), où None est une valeur manquante."""
    import pandas as pd

    cells = [[float("nan") if value is None else value for value in row] for row in lignes]
    table = pd.DataFrame(cells, index=index, columns=["surface", "pieces", "quartier"])
    text = pd.Series(["texte"]).dtype  # même si toute la colonne manque
    return table.astype({"surface": float, "pieces": float, "quartier": text})


def annonces() -> tuple[Any, Any]:
    """Deux tables d'annonces fictives, indexées par leur numéro : anciennes, puis nouvelles."""
    # fmt: off
    old = [
        (30, 1, "gare"), (45, 2, "centre"), (50, None, "gare"), (62, 3, None),
        (None, 3, "lac"), (85, 4, "centre"), (95, 3, "gare"), (110, 5, "lac"),
    ]
    new = [(None, 2, "lac"), (38, 1, "gare"), (120, None, "vignes"), (74, 4, None), (41, 2, "lac")]
    # fmt: on
    return table_de(old, list(range(101, 109))), table_de(new, [204, 201, 207, 202, 209])


@drawing
def impuretes(gini_par_seuil: Function) -> None:
    """Pour deux mesures, la répartition des tumeurs et l'impureté de chaque seuil."""
    import matplotlib.pyplot as plt
    import numpy as np

    x, y = tumeurs()
    panels = plt.subplots(2, 2, figsize=(10.4, 5.6), sharex="col", layout="constrained")[1]
    for (top, bottom), (j, name) in zip(panels.T, _MEASURES.items(), strict=True):
        thresholds, costs = gini_par_seuil(x[:, j].copy(), y.copy())
        best, bins = np.argmin(costs), np.histogram_bin_edges(x[:, j], 30)
        for label, colour, hatch in ((0, BLUE, None), (1, ORANGE, "//")):
            style = {"color": colour, "hatch": hatch, "alpha": 0.55, "label": _TUMOURS[label]}
            top.hist(x[y == label, j], bins, **style)
        title = f"Meilleur seuil : {number(thresholds[best], 2)}, impureté {number(costs[best], 3)}"
        top.set(ylabel="tumeurs", title=title)
        top.legend()
        bottom.plot(thresholds, costs, color=GREEN)
        bottom.set(xlabel=name, ylabel="impureté de la coupure", ylim=(0, 0.5))
        for ax in (top, bottom):
            ax.axvline(thresholds[best], color=GREY, linestyle="--")


def _table(ax: Any, table: Any, marked: Any, title: str) -> None:
    def text(value: Any) -> str:
        return value if isinstance(value, str) else "NaN" if value != value else number(value)

    drawn = ax.table(
        [[text(value) for value in row] for row in table.to_numpy(object)],
        [[_PALE if mark else "white" for mark in row] for row in marked.to_numpy()],
        rowLabels=[f" {label} " for label in table.index],
        colLabels=list(table.columns),
        cellLoc="center",
        bbox=(0.08, 0, 0.92, 1),
    )
    drawn.auto_set_font_size(False)
    ax.set_title(title)
    ax.axis("off")


@drawing
def avant_et_apres(table: Any, apprentissage: Any, preparer: Function) -> None:
    """Une table et ce que votre fonction en fait, les cases à surveiller en couleur."""
    import matplotlib.pyplot as plt

    ready = preparer(table.copy(), apprentissage.copy())
    before = table.isna().assign(quartier=~table.quartier.isin(apprentissage.quartier.dropna()))
    after = before.reindex(index=ready.index, columns=[c.split("_")[0] for c in ready.columns])
    left, right = plt.subplots(1, 2, figsize=(11, 2.6), width_ratios=(1, 2), layout="tight")[1]
    _table(left, table, before, "En couleur : manquant ou inconnu")
    _table(right, ready, after, "Après votre préparation")


def _plane(ax: Any, model: Any, x: Any, y: Any, classes: Sequence[str]) -> Any:
    """Les points, sur un fond qui montre la probabilité de l'étiquette 1."""
    import numpy as np
    from matplotlib.colors import LinearSegmentedColormap

    margin = 0.05 * np.ptp(x, axis=0)
    u, v = np.meshgrid(*np.linspace(x.min(axis=0) - margin, x.max(axis=0) + margin, 300).T)
    chances = np.asarray(model.predict_proba(np.column_stack([u.ravel(), v.ravel()])))[:, 1]
    shades = LinearSegmentedColormap.from_list("", ["#a6cee4", "white", "#f5c6a0"])
    mesh = ax.pcolormesh(u, v, chances.reshape(u.shape), cmap=shades, vmin=0, vmax=1)
    for label, colour, marker in ((0, BLUE, "o"), (1, ORANGE, "^")):
        style = {"color": colour, "marker": marker, "linewidths": 0, "label": classes[label]}
        ax.scatter(*x[y == label].T, s=12, **style)
    ax.legend(loc="upper right", fontsize="small")
    return mesh


@drawing
def souches(Souche: Function) -> None:
    """Les probabilités que votre souche prédit sur les tumeurs et sur les deux lunes."""
    measures, labels = tumeurs()
    left, right = axes(2)
    for ax, (x, y), classes in (
        (left, (measures[:, list(_MEASURES)], labels), _TUMOURS),
        (right, lunes(), _MOONS),
    ):
        model = Souche().fit(x.copy(), y.copy())
        mesh = _plane(ax, model, x, y, classes)
        ax.set_title(f"Exactitude d'apprentissage : {number((model.predict(x) == y).mean(), 3)}")
    left.set(xlabel=_MEASURES[1], ylabel=_MEASURES[22])
    right.set(xlabel="$x_1$", ylabel="$x_2$")
    right.figure.colorbar(mesh, label="probabilité de l'étiquette 1")


@drawing
def validation_croisee(alphas: Any, scores: Any) -> None:
    """Vos exactitudes, pli par pli et en moyenne, pour chaque prix."""
    import numpy as np

    if scores is None:
        print("Ce dessin apparaîtra quand vous aurez calculé scores.")
        return
    scores, ax = np.asarray(scores), axes(width=9)
    means = scores.mean(axis=1)
    best = np.flatnonzero(means > means.max() - 1e-12)[-1]
    folds = ax.plot(scores, ".:", color=GREY, linewidth=0.8)
    folds[0].set_label("chaque pli")
    ax.plot(means, "o-", color=BLUE, linewidth=2, label="moyenne")
    ax.plot(best, means[best], "*", color=ORANGE, markersize=16, label="meilleure moyenne")
    ax.set_xticks(range(len(alphas)), [number(alpha, 5) for alpha in alphas], size="small")
    ax.set(xlabel="α, de l'arbre complet au plus élagué", ylabel="exactitude")
    ax.set_title(f"Pour α = {number(alphas[best], 5)}, la moyenne vaut {number(means[best], 3)}")
    ax.legend(loc="lower left")


@drawing
def budget(modele: Any) -> None:
    """Votre arbre sur les deux lunes, et son exactitude face aux deux paliers du barème."""
    if modele is None:
        print("Ce dessin apparaîtra quand vous aurez défini modele.")
        return
    left, right = axes(2)
    _plane(left, modele, *lunes(), _MOONS)
    count = int(modele.get_n_leaves())
    size = f"{count} feuille{'s' if count > 1 else ''}"
    left.set_title(f"{size} : {'budget respecté' if count <= 8 else 'budget dépassé, aucun point'}")
    left.set(xlabel="$x_1$", ylabel="$x_2$")
    rates = [modele.score(*lunes()), modele.score(*lunes(20_000, 1))]
    bars = right.bar(
        ["apprentissage", "nouveaux points"],
        rates,
        0.5,
        color=[GREY, GREEN if count <= 8 else GREY],
    )
    right.bar_label(bars, [number(rate, 3) for rate in rates], padding=-14, color="white")
    for level, name in [(0.87, "1 point : 0,87"), (0.93, "3 points : 0,93")] * (count <= 8):
        right.axhline(level, color=ORANGE, linestyle="--", zorder=0)
        right.text(1.35, level + 0.004, name)
    right.set(xlim=(-0.5, 2.1), ylim=(min(0.75, min(rates) - 0.05), 1), title="Son exactitude")


@drawing
def bruit(Souche: Function, gini_par_seuil: Function) -> None:
    """Ce que les deux protocoles annoncent pour votre souche, sur des données sans signal."""
    import numpy as np
    from sklearn.model_selection import KFold, cross_val_score

    def announced(x: Any, y: Any) -> float:
        return float(cross_val_score(Souche(), x, y, cv=KFold(4), error_score="raise").mean())

    random, results = np.random.default_rng(0), []
    for _ in range(20):
        x, y = random.normal(size=(40, 300)), random.integers(2, size=40)
        j = np.argmin([np.min(gini_par_seuil(column.copy(), y.copy())[1]) for column in x.T])
        results.append((announced(x[:, [j]], y), announced(x, y)))
    ax = axes(width=9, height=3.6)
    styles = ("A", ORANGE, "^"), ("B", BLUE, "o")
    for rates, (name, colour, marker) in zip(np.transpose(results), styles, strict=True):
        label = f"protocole {name} : {number(rates.mean(), 2)} en moyenne"
        ax.plot(range(1, 21), rates, marker, color=colour, label=label)
        ax.axhline(rates.mean(), color=colour, linestyle=":")
    ax.set(xlabel="tirage", xticks=range(1, 21), ylabel="exactitude annoncée", ylim=(0, 1))
    ax.legend(loc="lower right")
