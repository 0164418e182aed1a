"""Mistakes in `predire`, `pousser` and `pousser_regression`: CART, with one of its rules wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean, median
from typing import Any

from arbres_ref.cart import pousser, sides
from arbres_ref.impurity import entropie
from arbres_ref.pruning import nodes
from arbres_ref.splits import Point, Row, seuils
from arbres_ref.trees import Tree, depth, majority, predire
from graders.exercises.common import DETAIL, SLIP
from graders.judge import Mistake, Oversight

Labels = list[Any]


def _walk(goes_left: Callable[[Tree, Point], bool], arbre: Tree, x: Point) -> Any:
    while "prediction" not in arbre:
        arbre = arbre["gauche" if goes_left(arbre, x) else "droite"]
    return arbre["prediction"]


def _one_step(arbre: Tree, x: Point) -> Any:
    if "prediction" not in arbre:
        arbre = arbre["gauche" if x[arbre["variable"]] <= arbre["seuil"] else "droite"]
    return arbre["prediction"]


PREDIRE: list[Mistake | Oversight] = [
    Mistake(
        "equality-right",
        "De quel côté descend un exemple dont la valeur est exactement égale au seuil ?",
        partial(_walk, lambda node, x: x[node["variable"]] < node["seuil"]),
        credit=DETAIL,
    ),
    Mistake(
        "sides-swapped",
        "Vos exemples descendent du mauvais côté. Relisez la condition pour aller à gauche.",
        partial(_walk, lambda node, x: x[node["variable"]] > node["seuil"]),
        credit=SLIP,
    ),
    Mistake(
        "first-feature",
        "Vous comparez toujours la première variable au seuil. Chaque nœud désigne la sienne.",
        partial(_walk, lambda node, x: x[0] <= node["seuil"]),
    ),
    Mistake(
        "one-level",
        "Votre fonction ne descend que d'un niveau. Un enfant n'est pas toujours une feuille.",
        _one_step,
    ),
    Mistake(
        "leaf-returned",
        "Vous renvoyez la feuille, un dictionnaire. On attend la valeur qu'elle prédit.",
        lambda arbre, x: {"prediction": predire(arbre, x)},
        credit=SLIP,
    ),
    Oversight(
        "zero-prediction",
        "Votre fonction ne se trompe que si la feuille atteinte prédit 0, que Python tient pour "
        "faux dans un `if`.",
        lambda arbre, x: predire(arbre, x) == 0,
    ),
    Oversight(
        "lone-leaf",
        "Votre fonction ne se trompe que si l'arbre se réduit à une feuille.",
        lambda arbre, x: "prediction" in arbre,
    ),
]


def _gini(labels: Labels) -> float:
    return 2 * fmean(labels) * (1 - fmean(labels))


def _sce(values: Labels) -> float:
    mean = fmean(values)
    return sum((value - mean) ** 2 for value in values)


def _fall(impurity: Callable[[Labels], float], left: Labels, right: Labels) -> float:
    both = left + right
    return impurity(both) - (len(left) * impurity(left) + len(right) * impurity(right)) / len(both)


@dataclass(frozen=True)
class _Cart:
    gain: Callable[[Labels, Labels], float] = lambda left, right: _fall(_gini, left, right)
    leaf: Callable[[Labels], Any] = majority
    settled: Callable[[Labels, int | None], bool] = lambda ys, room: len(set(ys)) == 1 or room == 0
    features: Callable[[int], range] = range
    allowed: Callable[[int, int, int], bool] = lambda left, right, least: min(left, right) >= least
    order: int = 1
    taken: Callable[[float, float], bool] = lambda gain, least: gain >= least
    late_size: bool = False
    guarded: bool = True
    deeper: Callable[[Any], int | None] = lambda room: None if room is None else room - 1
    below: Callable[[int, float], tuple[int, float]] = lambda size, gain: (size, gain)

    def __call__(
        self, rows: Sequence[Row], room: int | None = None, size: int = 1, least: float = 0
    ) -> Tree:
        labels = [y for _, y in rows]
        leaf = {"prediction": self.leaf(labels)}
        if self.settled(labels, room):
            return leaf
        options = [
            (self.gain([y for _, y in left], [y for _, y in right]), j, s, left, right)
            for j in self.features(len(rows[0][0]))
            for s in seuils(rows, j)
            for left, right in [sides(rows, j, s)]
            if self.late_size or self.allowed(len(left), len(right), size)
        ]
        if self.guarded and not options:
            return leaf
        gain, j, s, left, right = max(options[:: self.order], key=lambda option: option[0])
        if not self.taken(gain, least) or not self.allowed(len(left), len(right), size):
            return leaf
        limits = (self.deeper(room), *self.below(size, least))
        test = {"variable": j, "seuil": s}
        return {**test, "gauche": self(left, *limits), "droite": self(right, *limits)}


def _shared(cart: _Cart) -> list[Mistake | Oversight]:
    """The mistakes that do not depend on what a tree predicts."""
    return [
        Mistake(
            "one-level-too-many",
            "Votre arbre a un niveau de trop. Avec `profondeur_max=0`, il se réduit à une feuille.",
            replace(cart, settled=lambda ys, room: len(set(ys)) == 1 or room == -1),
            credit=SLIP,
        ),
        Mistake(
            "one-level-too-few",
            "Votre arbre s'arrête un niveau trop tôt. La racine est à la profondeur 0.",
            replace(cart, settled=lambda ys, room: len(set(ys)) == 1 or room in (0, 1)),
            credit=SLIP,
        ),
        Mistake(
            "depth-ignored",
            "Votre arbre dépasse `profondeur_max`. Que devient cette limite d'un appel récursif "
            "au suivant ?",
            replace(cart, settled=lambda ys, room: len(set(ys)) == 1),
        ),
        Mistake(
            "depth-zero-unlimited",
            "Vous traitez 0 comme `None`. Dans un `if`, les deux sont faux : distinguez-les.",
            lambda rows, room=None, *limits: cart(rows, room or None, *limits),
            credit=DETAIL,
        ),
        Mistake(
            "pure-node-split",
            "Vous coupez encore des groupes purs, dont tous les `y` sont égaux.",
            replace(cart, settled=lambda ys, room: room == 0, taken=lambda g, m: g >= m - 1e-12),
            credit=SLIP,
        ),
        Mistake(
            "leaf-size-of-parent",
            "Certaines de vos feuilles sont trop petites. `feuille_min` porte sur chaque côté "
            "d'une coupure, et non sur le groupe que l'on coupe.",
            replace(cart, allowed=lambda left, right, least: left + right >= least),
        ),
        Mistake(
            "leaf-size-either-side",
            "Vous acceptez une coupure dès qu'un de ses côtés compte `feuille_min` exemples. Il "
            "les faut de chaque côté : vérifiez vos `and` et vos `or`.",
            replace(cart, allowed=lambda left, right, least: max(left, right) >= least),
            credit=SLIP,
        ),
        Mistake(
            "leaf-size-strict",
            "Un côté qui compte exactement `feuille_min` exemples est admissible.",
            replace(cart, allowed=lambda left, right, least: min(left, right) > least),
            credit=DETAIL,
        ),
        Mistake(
            "leaf-size-too-late",
            "Vous renoncez à couper quand la meilleure coupure laisse un côté trop petit. Une "
            "autre, un peu moins bonne, peut être admissible.",
            replace(cart, late_size=True),
        ),
        Mistake(
            "limits-not-passed",
            "Vos réglages valent à la racine, mais pas plus bas. Les appels récursifs les "
            "reçoivent-ils tous ?",
            replace(cart, below=lambda size, gain: (1, 0)),
            credit=SLIP,
        ),
        Mistake(
            "last-tie",
            "Entre deux coupures à égalité, vous gardez la dernière. Relisez la règle d'égalité.",
            replace(cart, order=-1),
            credit=DETAIL,
        ),
        Mistake(
            "two-features",
            "Vous supposez qu'il y a deux variables. Leur nombre se lit dans les données.",
            replace(cart, features=lambda _: range(2)),
            credit=SLIP,
        ),
        Mistake(
            "depth-none",
            "`profondeur_max` peut valoir `None`, avec lequel on ne peut pas calculer.",
            replace(cart, deeper=lambda room: room - 1),
            credit=SLIP,
        ),
        Mistake(
            "no-admissible-split",
            "Un groupe impur peut n'avoir aucune coupure admissible. Que devient alors le nœud ?",
            replace(cart, guarded=False),
            credit=DETAIL,
        ),
        Oversight(
            "no-threshold",
            "Votre fonction ne se trompe que si des exemples ont le même `x` sans avoir le même "
            "`y`.",
            lambda rows, *limits: len({x for x, _ in rows}) < len(set(rows)),
        ),
    ]


POUSSER: list[Mistake | Oversight] = [
    *_shared(_Cart()),
    Mistake(
        "tied-leaf",
        "Que doit prédire une feuille qui reçoit autant de 0 que de 1 ?",
        _Cart(leaf=lambda ys: int(2 * sum(ys) >= len(ys))),
        credit=DETAIL,
    ),
    Mistake(
        "tied-leaf-first-seen",
        "Quand une feuille reçoit autant de 0 que de 1, votre prédiction dépend de l'ordre des "
        "exemples. L'énoncé en impose une.",
        _Cart(leaf=lambda ys: max(ys, key=ys.count)),
        credit=DETAIL,
    ),
    Mistake(
        "gain-strict",
        "Vous refusez une coupure dont le gain vaut exactement `gain_min`. Relisez l'étape 4.",
        _Cart(taken=lambda gain, least: gain > least),
        credit=DETAIL,
    ),
    Mistake(
        "zero-gain-refused",
        "Vous ne retenez jamais une coupure de gain nul, même avec `gain_min = 0`. De quelle "
        "valeur part votre recherche du meilleur gain ?",
        _Cart(taken=lambda gain, least: gain > 0 and gain >= least),
        credit=DETAIL,
    ),
    Mistake(
        "gain-not-passed",
        "`gain_min` vaut à la racine, mais pas plus bas. Les appels récursifs le reçoivent-ils ?",
        _Cart(below=lambda size, gain: (size, 0)),
        credit=SLIP,
    ),
    Mistake(
        "gain-ignored",
        "Vous coupez même quand le meilleur gain n'atteint pas `gain_min`.",
        _Cart(taken=lambda gain, least: True),
        credit=SLIP,
    ),
    Mistake(
        "entropy-gain",
        "Vous mesurez les gains avec l'entropie. Quel critère l'énoncé demande-t-il ici ?",
        _Cart(gain=partial(_fall, entropie)),
        credit=SLIP,
    ),
]

_REGRESSION = _Cart(
    gain=lambda left, right: _sce(left + right) - (_sce(left) + _sce(right)),
    leaf=fmean,
    taken=lambda gain, least: True,
)

POUSSER_REGRESSION: list[Mistake | Oversight] = [
    *_shared(_REGRESSION),
    Mistake(
        "median-leaf",
        "Vos feuilles prédisent la médiane. Quelle valeur rend la SCE la plus faible ?",
        replace(_REGRESSION, leaf=median),
        credit=SLIP,
    ),
    Mistake(
        "floored-leaf",
        "Vos feuilles prédisent des entiers : `//` est la division entière.",
        replace(_REGRESSION, leaf=lambda ys: sum(ys) // len(ys)),
        credit=SLIP,
    ),
    Mistake(
        "weighted-sce",
        "Vous pondérez chaque SCE par l'effectif de son côté. C'est une somme : elle en tient "
        "déjà compte.",
        replace(_REGRESSION, gain=lambda *both: -sum(len(side) * _sce(side) for side in both)),
    ),
    Mistake(
        "greatest-sce",
        "Vous retenez le plus grand total. Contrairement à un gain, une SCE doit être faible.",
        replace(_REGRESSION, gain=lambda left, right: _sce(left) + _sce(right)),
        credit=SLIP,
    ),
    Mistake(
        "useless-split-refused",
        "Vous refusez une coupure qui ne réduit pas la SCE. Il n'y a pas de gain minimal ici.",
        replace(_REGRESSION, taken=lambda gain, least: gain > 0),
        credit=DETAIL,
    ),
]


def deep_tree(grow: Callable[..., Tree]) -> Oversight:
    return Oversight(
        "deep-tree",
        "Votre fonction ne se trompe que si l'arbre attendu a plus de cinq niveaux.",
        lambda *args: depth(grow(*args)) > 5,
    )


TIED_LEAVES = Oversight(
    "tied-leaves",
    "Votre fonction ne se trompe que si une feuille reçoit autant de 0 que de 1.",
    lambda rows, *limits: any(
        "prediction" in node and 2 * sum(y for _, y in here) == len(here)
        for _, node, here in nodes(pousser(rows, *limits), rows)
    ),
)
INEXACT_LABELS = Oversight(
    "inexact-labels",
    "Votre fonction ne se trompe qu'avec des `y` comme 0,1, que l'ordinateur arrondit.",
    lambda rows, *limits: any(4 * y % 1 for _, y in rows),
)
HUGE_LABELS = Oversight(
    "huge-values",
    "Votre fonction ne se trompe que si les `y` sont très grands.",
    lambda rows, *limits: any(abs(y) > 1e4 for _, y in rows),
)
