"""Mistakes in `maillon_faible`, `suite_elagage` and `choisir_alpha`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from arbres_ref.cart import pousser
from arbres_ref.pruning import (
    Fold,
    Step,
    choisir_alpha,
    couper,
    errors,
    folds,
    forces_des_liens,
    maillon_faible,
    pruned,
    suite_elagage,
)
from arbres_ref.splits import Row
from arbres_ref.trees import Tree
from graders.exercises.common import DETAIL, SLIP
from graders.exercises.mistakes.links import LONE_LEAF, Links, Rows
from graders.judge import Mistake, Oversight


def _among(
    links: Callable[..., dict[str, float]], pick: Callable[..., float] = min
) -> Callable[..., Any]:
    def weakest(tree: Tree, rows: Rows) -> tuple[float, list[str]]:
        found = links(tree, rows)
        chosen = pick(found.values())
        return chosen, [path for path in found if found[path] == chosen]

    return weakest


def _twigs(tree: Tree, rows: Rows) -> dict[str, float]:
    links = forces_des_liens(tree, rows)
    return {p: g for p, g in links.items() if p + "g" not in links and p + "d" not in links}


def _listing(change: Callable[[list[str]], Any]) -> Callable[..., Any]:
    def weakest(tree: Tree, rows: Rows) -> tuple[float, Any]:
        strength, paths = maillon_faible(tree, rows)
        return strength, change(paths)

    return weakest


def _outermost(paths: list[str]) -> list[str]:
    return [p for p in paths if not any(p != above and p.startswith(above) for above in paths)]


def _nearly_tied(tree: Tree, rows: Rows) -> bool:
    strengths = forces_des_liens(tree, rows).values()
    return any(0 < strength - min(strengths) < 1e-3 for strength in strengths)


MAILLON_FAIBLE: list[Mistake | Oversight] = [
    Mistake(
        "strongest",
        "Vous renvoyez le lien le plus fort. Lequel cède le premier quand α augmente ?",
        _among(forces_des_liens, max),
        credit=SLIP,
    ),
    Mistake(
        "twigs-only",
        "Vous n'examinez que les nœuds dont les deux enfants sont des feuilles. Le maillon faible "
        "peut se trouver plus haut.",
        _among(_twigs),
    ),
    Mistake(
        "zero-skipped",
        "Vous écartez les forces nulles. En Python, `if not force` confond 0 et `None`.",
        _among(forces_des_liens, lambda strengths: min(filter(None, strengths), default=0)),
        credit=DETAIL,
    ),
    Mistake(
        "exact-equality",
        "Un arrondi suffit à séparer deux forces égales, et vous perdez alors un chemin. "
        "Comparez-les avec la tolérance de l'énoncé.",
        _among(Links()),
        credit=DETAIL,
    ),
    Mistake(
        "bare-path",
        "Vous renvoyez un chemin seul. On attend une liste de chemins, même s'il n'y en a qu'un.",
        _listing(lambda paths: paths[0]),
        credit=SLIP,
    ),
    Mistake(
        "every-path",
        "Vous renvoyez les chemins de tous les nœuds. Une différence négative est toujours "
        "inférieure à `1e-9` : dans quel sens faites-vous la soustraction ?",
        lambda tree, rows: (maillon_faible(tree, rows)[0], sorted(forces_des_liens(tree, rows))),
    ),
    Mistake(
        "nested-left-out",
        "Il manque les nœuds à égalité qui se trouvent dans la branche d'un autre. L'énoncé les "
        "demande tous.",
        _listing(_outermost),
        credit=DETAIL,
    ),
    Mistake(
        "paths-unsorted",
        "Les bons chemins sont là, mais pas dans l'ordre alphabétique.",
        _listing(lambda paths: sorted(paths, key=lambda path: path.replace("g", "a"))),
        credit=DETAIL,
    ),
    Oversight(
        "tied-links",
        "Votre fonction ne se trompe que si plusieurs nœuds ont la plus petite force.",
        lambda tree, rows: len(maillon_faible(tree, rows)[1]) > 1,
    ),
    Oversight(
        "close-links",
        "Votre fonction ne se trompe que si deux forces sont proches sans être égales.",
        _nearly_tied,
    ),
]


def _retouched(change: Callable[[list[Step]], Any]) -> Callable[..., Any]:
    return lambda tree, rows: change(suite_elagage(tree, rows))


def _one_by_one(pick: Callable[[list[str]], str]) -> Callable[..., list[Step]]:
    def sequence(tree: Tree, rows: Rows) -> list[Step]:
        steps = [(0.0, tree)]
        while "prediction" not in tree:
            alpha, paths = maillon_faible(tree, rows)
            tree = couper(tree, rows, pick(paths))
            steps.append((alpha, tree))
        return steps

    return sequence


def _stale(tree: Tree, rows: Rows) -> list[Step]:
    links, steps = forces_des_liens(tree, rows), [(0.0, tree)]
    for alpha in sorted(set(links.values())):
        for path in (path for path in links if links[path] == alpha):
            tree = couper(tree, rows, path)
        if tree != steps[-1][1]:
            steps.append((alpha, tree))
    return steps


SUITE_ELAGAGE: list[Mistake | Oversight] = [
    Mistake(
        "start-missing",
        "Il manque le premier couple : la suite commence avant toute coupe.",
        _retouched(lambda steps: steps[1:]),
        credit=SLIP,
    ),
    Mistake(
        "leaf-missing",
        "Il manque le dernier couple. Enregistrez-vous l'arbre issu de la dernière coupe ?",
        _retouched(lambda steps: steps[:-1]),
        credit=SLIP,
    ),
    Mistake(
        "tree-before-cut",
        "Vous associez chaque α à l'arbre d'avant la coupe. Quel arbre devient le meilleur à "
        "partir de cet α ?",
        _retouched(lambda steps: steps[:1] + [(a, t) for (_, t), (a, _) in pairwise(steps)]),
        credit=SLIP,
    ),
    Mistake(
        "alphas-summed",
        "Vous additionnez les forces d'une étape à l'autre. Chacune est déjà le prix cherché.",
        _retouched(lambda steps: list(accumulate(steps, lambda s, t: (s[0] + t[0], t[1])))),
    ),
    Mistake(
        "zero-step-merged",
        "Quand le premier maillon faible a une force nulle, deux couples ont le même α : "
        "l'énoncé demande de les garder tous les deux.",
        _retouched(lambda steps: list(dict(steps).items())),
        credit=DETAIL,
    ),
    Mistake(
        "ties-one-by-one",
        "Vous ne coupez qu'une branche par étape. Celles qui sont à égalité cèdent ensemble.",
        _one_by_one(min),
        credit=DETAIL,
    ),
    Mistake(
        "stale-links",
        "Vous gardez les forces de l'arbre de départ, alors que chaque coupe en modifie certaines.",
        _stale,
    ),
    Oversight(
        "tied-links",
        "Votre fonction ne se trompe que si plusieurs branches cèdent à la même étape.",
        lambda tree, rows: any(
            len(maillon_faible(t, rows)[1]) > 1 for _, t in suite_elagage(tree, rows)[:-1]
        ),
    ),
    LONE_LEAF,
]


def _blocks(rows: Sequence[Row], v: int) -> list[Fold]:
    ends = [k * len(rows) // v for k in range(v + 1)]
    return [([*rows[:a], *rows[b:]], list(rows[a:b])) for a, b in pairwise(ends)]


@dataclass(frozen=True)
class _Validation:
    split: Callable[[Rows, int], list[Fold]] = folds
    fit: Callable[[Rows, Rows], list[Step]] = lambda train, _: suite_elagage(pousser(train), train)
    select: Callable[[list[Step], float], Tree] = pruned
    total: Callable[[list[int], int], float] = lambda counts, _: sum(counts)
    settle: Callable[[list[float]], float] = max

    def __call__(self, rows: Rows, alphas: Sequence[float], v: int) -> tuple[float, list[float]]:
        trials = [(self.fit(train, rows), held) for train, held in self.split(rows, v)]
        totals = [
            self.total([errors(self.select(steps, a), held) for steps, held in trials], len(rows))
            for a in alphas
        ]
        best = [a for a, total in zip(alphas, totals, strict=True) if total == min(totals)]
        return self.settle(best), totals


CHOISIR_ALPHA: list[Mistake | Oversight] = [
    Mistake(
        "trained-on-all",
        "Vos arbres ont déjà vu les exemples qui servent à les juger. Le pli mis de côté ne doit "
        "servir ni à faire pousser l'arbre, ni à l'élaguer.",
        _Validation(split=lambda rows, v: [(list(rows), list(rows))]),
    ),
    Mistake(
        "grown-on-all",
        "Vous faites pousser l'arbre sur toutes les données : il a déjà vu le pli mis de côté.",
        _Validation(fit=lambda train, rows: suite_elagage(pousser(rows), train)),
    ),
    Mistake(
        "pruned-on-all",
        "Votre suite d'élagage est calculée avec toutes les données, pli mis de côté compris.",
        _Validation(fit=lambda train, rows: suite_elagage(pousser(train), rows)),
    ),
    Mistake(
        "judged-on-training",
        "Vous comptez les erreurs sur les exemples d'apprentissage, et non sur le pli mis de côté.",
        _Validation(split=lambda rows, v: [(train, train) for train, _ in folds(rows, v)]),
    ),
    Mistake(
        "folds-in-blocks",
        "Vos plis sont des tranches d'exemples consécutifs. Relisez à quel pli appartient "
        "`donnees[i]`.",
        _Validation(split=_blocks),
    ),
    Mistake(
        "twins-held-out",
        "Vous retirez aussi de l'apprentissage les exemples identiques à ceux du pli. C'est "
        "l'indice d'un exemple qui décide de son pli, pas sa valeur.",
        _Validation(
            split=lambda rows, v: [
                ([row for row in rows if row not in held], held) for _, held in folds(rows, v)
            ]
        ),
        credit=DETAIL,
    ),
    Mistake(
        "next-tree",
        "Vous prenez l'arbre suivant, trop élagué : il ne devient le meilleur que pour un α plus "
        "grand que le candidat.",
        _Validation(select=lambda steps, a: next((t for s, t in steps if s >= a), steps[-1][1])),
    ),
    Mistake(
        "never-pruned",
        "Tous vos candidats sont jugés sur l'arbre complet. Plusieurs arbres de la suite ont un α "
        "assez petit : lequel faut-il prendre ?",
        _Validation(select=lambda steps, _: steps[0][1]),
    ),
    Mistake(
        "last-fold-only",
        "Vous ne gardez que les erreurs du dernier pli. Il faut les additionner sur tous.",
        _Validation(total=lambda counts, _: counts[-1]),
        credit=SLIP,
    ),
    Mistake(
        "error-rates",
        "Vous renvoyez des taux d'erreur. L'énoncé demande ici des nombres d'erreurs.",
        _Validation(total=lambda counts, n: sum(counts) / n),
        credit=SLIP,
    ),
    Mistake(
        "smallest-on-tie",
        "En cas d'égalité, vous gardez le plus petit α. Lequel donne l'arbre le plus simple ?",
        _Validation(settle=min),
        credit=DETAIL,
    ),
    Oversight(
        "tied-candidates",
        "Votre fonction ne se trompe que si plusieurs candidats font le moins d'erreurs.",
        lambda *args: (totals := choisir_alpha(*args)[1]).count(min(totals)) > 1,
    ),
    Oversight(
        "uneven-folds",
        "Votre fonction ne se trompe que si les plis n'ont pas tous la même taille.",
        lambda rows, alphas, v: len(rows) % v,
    ),
    Oversight(
        "zero-candidate",
        "Votre fonction ne se trompe que si 0 est candidat.",
        lambda rows, alphas, v: 0 in alphas,
    ),
]
