"""Les données et les dessins du TP 6. Chaque dessin est tracé à partir de vos propres fonctions.

Les deux tables sont traduites de celles de J. R. Quinlan : « Induction of Decision Trees » (1986)
pour `golf`, et « C4.5: Programs for Machine Learning » (1993) pour `meteo`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .figures import BLUE, GREY, ORANGE, axes, drawing, number
from .trees import diagram, leaves

Rows = Sequence[Any]
Answer = Callable[..., Any]

VARIABLES = ("ciel", "température", "humidité", "vent")

#: ((ciel, température, humidité, vent), 1 si l'on joue).
golf = [
    (("soleil", "chaud", "haut", "non"), 0),
    (("soleil", "chaud", "haut", "oui"), 0),
    (("couvert", "chaud", "haut", "non"), 1),
    (("pluie", "bon", "haut", "non"), 1),
    (("pluie", "frais", "normal", "non"), 1),
    (("pluie", "frais", "normal", "oui"), 0),
    (("couvert", "frais", "normal", "oui"), 1),
    (("soleil", "bon", "haut", "non"), 0),
    (("soleil", "frais", "normal", "non"), 1),
    (("pluie", "bon", "normal", "non"), 1),
    (("soleil", "bon", "normal", "oui"), 1),
    (("couvert", "bon", "haut", "oui"), 1),
    (("couvert", "chaud", "normal", "non"), 1),
    (("pluie", "bon", "haut", "oui"), 0),
]

#: ((ciel, température en °F, humidité en %, vent), "oui" si l'on joue).
meteo = [
    (("soleil", 75, 70, "oui"), "oui"),
    (("soleil", 80, 90, "oui"), "non"),
    (("soleil", 85, 85, "non"), "non"),
    (("soleil", 72, 95, "non"), "non"),
    (("soleil", 69, 70, "non"), "oui"),
    (("couvert", 72, 90, "oui"), "oui"),
    (("couvert", 83, 78, "non"), "oui"),
    (("couvert", 64, 65, "oui"), "oui"),
    (("couvert", 81, 75, "non"), "oui"),
    (("pluie", 71, 80, "oui"), "non"),
    (("pluie", 65, 70, "oui"), "non"),
    (("pluie", 75, 80, "non"), "oui"),
    (("pluie", 68, 80, "non"), "oui"),
    (("pluie", 70, 96, "non"), "oui"),
]


@drawing
def donnees(exemples: Rows) -> None:
    """Les exemples, un par ligne."""
    for cells in [(*VARIABLES, "on joue"), *((*x, y) for x, y in exemples)]:
        print("".join(f"{cell:<13}" for cell in cells).rstrip())


@drawing
def gains(exemples: Rows, gain_information: Answer) -> None:
    """Le gain de chaque variable à la racine."""
    values = [float(gain_information(list(exemples), j)) for j in range(len(VARIABLES))]
    ax = axes(height=3)
    ax.bar_label(ax.bar(VARIABLES, values, color=BLUE), [number(v, 3) for v in values])
    ax.margins(y=0.15)
    ax.set(ylabel="gain d'information (bits)", title="Quelle variable mettre à la racine ?")


def _show(tree: Any, no: Any, yes: Any, title: str) -> None:
    ax = axes(width=7, height=3.4)
    diagram(ax, tree, VARIABLES, {yes: "on joue", no: "on ne joue pas"}, fontsize=10)
    ax.set_title(title)


@drawing
def arbre_id3(exemples: Rows, id3: Answer) -> None:
    """Votre arbre ID3."""
    _show(id3(list(exemples), list(range(len(VARIABLES)))), 0, 1, "Votre arbre ID3")


@drawing
def arbre_chaid(exemples: Rows, chaid: Answer, niveau: float) -> None:
    """Votre arbre CHAID, sans correction."""
    title = f"Votre arbre CHAID au niveau {number(niveau)}"
    _show(chaid(list(exemples), niveau), "non", "oui", title)


@drawing
def concours(exemples: Rows, contingence: Answer, tschuprow: Answer, discretiser: Answer) -> None:
    """Les deux formes de l'indice de Tschuprow, pour chaque variable à la racine."""
    names, textbook, variant = [], [], []
    for j, name in enumerate(VARIABLES):
        values = [x[j] for x, _ in exemples]
        if not isinstance(values[0], str):
            seuil, _ = discretiser(list(exemples), j)
            name, values = f"{name}\n≤ {number(seuil)}", [v <= seuil for v in values]
        table = contingence([y for _, y in exemples], values)
        names.append(name)
        textbook.append(float(tschuprow(table)))
        variant.append(textbook[-1] / ((len(table) - 1) * (len(table[0]) - 1)) ** 0.25)
    panels = axes(2, width=4.6, height=3.2)
    titles = ("$T$, la définition classique", "$t$, la variante")
    for ax, scores, title in zip(panels, (textbook, variant), titles, strict=True):
        bars = ax.bar(names, scores, color=[ORANGE if s == max(scores) else BLUE for s in scores])
        ax.bar_label(bars, [number(score) for score in scores])
        ax.set(title=title, ylim=(0, 1.15 * max(textbook) or 1))


@drawing
def niveaux(exemples: Rows, chaid: Answer) -> None:
    """Le nombre de feuilles selon le niveau, avec et sans la correction de Bonferroni."""
    levels = [k / 100 for k in range(1, 41)]
    ax = axes(width=6, height=3.2)
    for corrected, label, colour, style in (
        (False, "sans correction", BLUE, "-"),
        (True, "avec la correction de Bonferroni", ORANGE, "--"),
    ):
        sizes = [leaves(chaid(list(exemples), level, corrected)) for level in levels]
        ax.step(levels, sizes, where="post", color=colour, linestyle=style, label=label)
    ax.axvline(0.05, color=GREY, linestyle=":", label="niveau usuel : 0,05")
    ax.set(xlabel="niveau", ylabel="nombre de feuilles", ylim=(0, None))
    ax.locator_params(axis="y", integer=True)
    ax.legend(loc="center right", fontsize="small")


@drawing
def phrases(exemples: Rows, chaid: Answer, regles: Answer, niveau: float) -> None:
    """Les règles de votre arbre CHAID, en français."""
    signs = {"==": "=", "<=": "≤", ">": ">"}
    for conditions, prediction in regles(chaid(list(exemples), niveau)):
        tests = [
            f"{VARIABLES[j]} {signs[sign]} {value if sign == '==' else number(value)}"
            for j, sign, value in conditions
        ]
        print(f"SI {' ET '.join(tests)} ALORS" if tests else "TOUJOURS", prediction)
