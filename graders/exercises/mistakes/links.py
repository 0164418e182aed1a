"""Mistakes in `cout_complexite`, `couper` and `forces_des_liens`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from arbres_ref.pruning import SIDES, collapsed, couper, errors, forces_des_liens, nodes, sent
from arbres_ref.splits import Row
from arbres_ref.trees import Tree, leaf_count
from graders.exercises.common import DETAIL, SLIP
from graders.judge import Mistake, Oversight

Rows = Sequence[Row]

LONE_LEAF = Oversight(
    "lone-leaf",
    "Votre fonction ne se trompe que si l'arbre se réduit à une feuille.",
    lambda tree, *_: "prediction" in tree,
)
_ON_THRESHOLD = Oversight(
    "value-on-threshold",
    "Votre fonction ne se trompe que si une valeur est égale à un seuil.",
    lambda tree, rows, *_: any(
        x[node["variable"]] == node["seuil"]
        for _, node, here in nodes(tree, rows)
        if "seuil" in node
        for x, _ in here
    ),
)


def _cost(
    risk: Callable[[int, int], float] = lambda wrong, n: wrong / n,
    size: Callable[[Tree, Rows], float] = lambda tree, _: leaf_count(tree),
) -> Callable[..., float]:
    return lambda tree, rows, alpha: risk(errors(tree, rows), len(rows)) + alpha * size(tree, rows)


COUT_COMPLEXITE: list[Mistake | Oversight] = [
    Mistake(
        "error-count",
        "Vous utilisez le nombre d'erreurs. R(T) est un taux, compris entre 0 et 1.",
        _cost(risk=lambda wrong, n: wrong),
        credit=SLIP,
    ),
    Mistake(
        "accuracy",
        "Vous comptez les exemples bien classés. Un coût doit augmenter avec les erreurs.",
        _cost(risk=lambda wrong, n: 1 - wrong / n),
        credit=SLIP,
    ),
    Mistake(
        "all-nodes",
        "Vous faites payer tous les nœuds de l'arbre. Relisez la définition de |T|.",
        _cost(size=lambda tree, _: 2 * leaf_count(tree) - 1),
    ),
    Mistake(
        "one-leaf-free",
        "Il vous manque le prix d'une feuille. Comptez-vous les feuilles, ou les coupures ?",
        _cost(size=lambda tree, _: leaf_count(tree) - 1),
        credit=SLIP,
    ),
    Mistake(
        "price-divided",
        "Vous divisez aussi le prix des feuilles par le nombre d'exemples : vérifiez vos "
        "parenthèses.",
        _cost(size=lambda tree, rows: leaf_count(tree) / len(rows)),
        credit=SLIP,
    ),
    Mistake(
        "price-paid-once",
        "Vous n'ajoutez α qu'une fois, quelle que soit la taille de l'arbre.",
        _cost(size=lambda tree, _: 1),
    ),
    Oversight(
        "empty-leaf",
        "Votre fonction ne se trompe que si une feuille ne reçoit aucun exemple.",
        lambda tree, rows, _: not all(here for _, _, here in nodes(tree, rows)),
    ),
    LONE_LEAF,
    _ON_THRESHOLD,
]


@dataclass(frozen=True)
class _Cut:
    leaf: Callable[[Tree, Rows], Any] = lambda _, rows: collapsed(rows)
    route: Callable[[Tree, Rows, str], Rows] = sent
    graft: Callable[[Tree, str, Tree], Tree] = lambda node, key, child: {**node, key: child}

    def __call__(self, tree: Tree, rows: Rows, path: str) -> Any:
        if "prediction" in tree:
            return tree
        if not path:
            return self.leaf(tree, rows)
        key = SIDES[path[0]]
        return self.graft(tree, key, self(tree[key], self.route(tree, rows, path[0]), path[1:]))


COUPER: list[Mistake | Oversight] = [
    Mistake(
        "majority-of-all",
        "Votre feuille prédit l'étiquette majoritaire de toutes les données. Quels exemples "
        "arrivent vraiment à ce nœud ?",
        _Cut(route=lambda node, rows, side: rows),
    ),
    Mistake(
        "tie-predicts-one",
        "Quand les 0 et les 1 sont aussi nombreux, votre feuille prédit 1. Relisez la règle.",
        _Cut(leaf=lambda _, rows: {"prediction": int(2 * sum(y for _, y in rows) >= len(rows))}),
        credit=DETAIL,
    ),
    Mistake(
        "bare-label",
        "Vous remplacez la branche par une étiquette seule. Une feuille est un dictionnaire.",
        _Cut(leaf=lambda _, rows: collapsed(rows)["prediction"]),
        credit=SLIP,
    ),
    Mistake(
        "branch-kept",
        "Votre nouvelle feuille garde les clés de l'ancien nœud. Elle ne doit en avoir qu'une.",
        _Cut(leaf=lambda node, rows: node | collapsed(rows)),
        credit=SLIP,
    ),
    Mistake(
        "nothing-cut",
        "Vous renvoyez l'arbre tel quel. Que devient le résultat de l'appel récursif ? Affecter la "
        "feuille à une variable ne la place pas dans l'arbre.",
        lambda tree, rows, path: tree,
    ),
    Mistake(
        "only-root-cut",
        "Votre fonction ne coupe qu'à la racine. Plus bas, la feuille doit être rangée dans "
        "une copie de son parent.",
        _Cut(graft=lambda node, key, child: node),
    ),
    Mistake(
        "top-lost",
        "Vous ne renvoyez que le bout du chemin. En remontant, il faut reconstruire chaque nœud "
        "traversé.",
        _Cut(graft=lambda node, key, child: child),
    ),
    Mistake(
        "path-backwards",
        "Vous lisez le chemin à l'envers. Sa première lettre est le pas qui part de la racine.",
        lambda tree, rows, path: couper(tree, rows, path[::-1]),
        credit=SLIP,
    ),
    Mistake(
        "sides-swapped",
        "Vous coupez du mauvais côté : à quel enfant correspond chaque lettre du chemin ?",
        lambda tree, rows, path: couper(tree, rows, path.translate(str.maketrans("gd", "dg"))),
        credit=SLIP,
    ),
    Oversight(
        "path-past-leaf",
        "Votre fonction ne se trompe que si le chemin rencontre une feuille avant sa fin.",
        lambda tree, rows, path: all(path != known for known, _, _ in nodes(tree, rows)),
    ),
    Oversight(
        "tied-leaf",
        "Votre fonction ne se trompe que si la nouvelle feuille reçoit autant de 0 que de 1.",
        lambda tree, rows, path: any(
            known == path and 2 * sum(y for _, y in here) == len(here)
            for known, _, here in nodes(tree, rows)
        ),
    ),
    Oversight(
        "empty-path",
        "Votre fonction ne se trompe que si le chemin est vide.",
        lambda tree, rows, path: not path,
    ),
    _ON_THRESHOLD,
]


@dataclass(frozen=True)
class Links:
    """`forces_des_liens` in floating point, as the difference of two error rates."""

    route: Callable[[Rows, Rows], Rows] = lambda here, _: here
    total: Callable[[Rows, Rows], int] = lambda _, rows: len(rows)
    before: Callable[[Tree, Rows], int] = errors
    saved: Callable[[Tree], int] = lambda node: leaf_count(node) - 1

    def __call__(self, tree: Tree, rows: Rows) -> dict[str, float]:
        links = {}
        for path, node, reaching in nodes(tree, rows):
            if "prediction" not in node:
                here, n = self.route(reaching, rows), self.total(reaching, rows)
                added = errors(collapsed(here), here) / n - self.before(node, here) / n
                links[path] = added / self.saved(node)
        return links


def _renamed(name: Callable[[str], str]) -> Callable[..., dict[str, float]]:
    return lambda tree, rows: {name(path): g for path, g in forces_des_liens(tree, rows).items()}


def _only(keep: Callable[[str, float], object]) -> Callable[..., dict[str, float]]:
    return lambda tree, rows: {
        path: g for path, g in forces_des_liens(tree, rows).items() if keep(path, g)
    }


FORCES_DES_LIENS: list[Mistake | Oversight] = [
    Mistake(
        "local-rate",
        "Vous divisez par le nombre d'exemples qui arrivent au nœud. Dans la formule, n est le "
        "même pour tous les nœuds.",
        Links(total=lambda here, _: len(here)),
    ),
    Mistake(
        "error-count",
        "Vos forces sont des nombres d'erreurs par feuille, alors que le coût utilise un taux.",
        Links(total=lambda *_: 1),
        credit=SLIP,
    ),
    Mistake(
        "all-leaves-saved",
        "Couper une branche n'économise pas toutes ses feuilles : qu'y a-t-il ensuite à sa place ?",
        Links(saved=leaf_count),
        credit=SLIP,
    ),
    Mistake(
        "not-per-leaf",
        "Vous ne tenez pas compte du nombre de feuilles que la coupe économise.",
        Links(saved=lambda _: 1),
    ),
    Mistake(
        "branch-assumed-pure",
        "Vous supposez que la branche ne commet aucune erreur, mais ses feuilles ne sont pas "
        "toujours pures.",
        Links(before=lambda *_: 0),
    ),
    Mistake(
        "rows-not-routed",
        "Vous évaluez chaque branche sur toutes les données. Seuls comptent les exemples qui "
        "arrivent à son nœud.",
        Links(route=lambda _, rows: rows),
    ),
    Mistake(
        "path-backwards",
        "Vos chemins sont à l'envers. Leur première lettre est le pas qui part de la racine.",
        _renamed(lambda path: path[::-1]),
        credit=SLIP,
    ),
    Mistake(
        "root-left-out",
        "Il manque la racine, qui est un nœud interne comme les autres.",
        _only(lambda path, _: path),
        credit=SLIP,
    ),
    Mistake(
        "zero-left-out",
        "Il manque les nœuds de force nulle. Ce sont pourtant les premiers à couper.",
        _only(lambda _, strength: strength),
        credit=DETAIL,
    ),
    LONE_LEAF,
    _ON_THRESHOLD,
]
