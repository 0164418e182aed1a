"""Mistakes in bootstrap samples, votes, forests and their out-of-bag error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import arbres_ref as ref
from arbres_ref.cart import candidates, sides
from arbres_ref.ensembles import variables_tirees
from arbres_ref.splits import Row
from arbres_ref.trees import Tree
from graders.exercises.common import DETAIL, SLIP
from graders.judge import Mistake, Oversight

Rows = Sequence[Row]
Trees = Sequence[Tree]
Draw = Sequence[int]


def _sampling(drawn: Callable[[Draw], Draw]) -> Callable[[Rows, Draw], Any]:
    return lambda rows, draw: ([rows[i] for i in drawn(draw)], ref.bootstrap(rows, draw)[1])


def _leaving(out: Callable[[Rows, Draw], Any]) -> Callable[[Rows, Draw], Any]:
    return lambda rows, draw: (ref.bootstrap(rows, draw)[0], out(rows, draw))


BOOTSTRAP = [
    Mistake(
        "sample-sorted",
        "Votre échantillon contient les bons exemples, mais pas dans l'ordre du tirage.",
        _sampling(sorted),
        credit=SLIP,
    ),
    Mistake(
        "sample-without-repeats",
        "Le tirage se fait avec remise : un indice sorti trois fois donne trois exemples.",
        _sampling(lambda draw: sorted(set(draw))),
    ),
    Mistake(
        "sample-of-indices",
        "Votre échantillon contient des indices, alors qu'on y attend les exemples eux-mêmes.",
        lambda rows, draw: (draw, ref.bootstrap(rows, draw)[1]),
    ),
    Mistake(
        "out-of-bag-rows",
        "`hors_sac` doit contenir des indices, et non les exemples eux-mêmes.",
        _leaving(lambda rows, draw: [row for i, row in enumerate(rows) if i not in draw]),
        credit=SLIP,
    ),
    Mistake(
        "out-of-bag-by-value",
        "Vous cherchez si un exemple figure dans l'échantillon. Or deux exemples peuvent être "
        "identiques, et un seul des deux tiré : raisonnez sur les indices.",
        _leaving(
            lambda rows, draw: [
                i for i, row in enumerate(rows) if row not in [rows[k] for k in draw]
            ]
        ),
        credit=DETAIL,
    ),
    Mistake(
        "out-of-bag-unsorted",
        "Votre `hors_sac` n'est pas toujours croissant : un `set` ne garantit aucun ordre.",
        _leaving(lambda rows, draw: list(set(range(len(rows))) - set(draw))),
        credit=DETAIL,
    ),
    Mistake(
        "in-bag-returned",
        "Votre `hors_sac` contient les indices qui sont sortis. Relisez sa définition.",
        _leaving(lambda rows, draw: sorted(set(draw))),
    ),
]


def _counting(decide: Callable[[list[int]], float]) -> Callable[[Trees, Any], float]:
    return lambda trees, x: decide([ref.predire(tree, x) for tree in trees])


def tied_vote(when: Callable[..., object]) -> Oversight:
    return Oversight(
        "tied-vote",
        "Votre fonction ne se trompe que si les deux classes ont autant de voix.",
        when,
    )


def _is_tied(trees: Trees, x: Any) -> bool:
    return 2 * sum(ref.predire(tree, x) for tree in trees) == len(trees)


VOTE: list[Mistake | Oversight] = [
    tied_vote(_is_tied),
    Mistake(
        "tie-gives-one",
        "Que doit renvoyer le vote quand les deux classes ont autant de voix ?",
        _counting(lambda votes: int(2 * sum(votes) >= len(votes))),
        credit=DETAIL,
    ),
    Mistake(
        "tie-gives-first",
        "En cas d'égalité, vous suivez le premier arbre. L'énoncé fixe une autre règle.",
        _counting(lambda votes: max(votes, key=votes.count)),
        credit=DETAIL,
    ),
    Mistake(
        "half-rounded-down",
        "Avec un nombre impair d'arbres, vous accordez la classe 1 à une minorité. Essayez "
        "votre comparaison avec une voix sur trois.",
        _counting(lambda votes: int(sum(votes) >= len(votes) // 2)),
        credit=DETAIL,
    ),
    Mistake(
        "share-returned",
        "Vous renvoyez la part des voix pour la classe 1 : il reste à désigner la gagnante.",
        _counting(fmean),
    ),
    Mistake(
        "first-tree-only",
        "Seul le premier arbre est écouté. Votre `return` est-il dans la boucle ?",
        _counting(lambda votes: votes[0]),
    ),
    Mistake(
        "largest-label",
        "Une seule voix pour 1 suffit chez vous. Cherchez la classe la plus fréquente, et non "
        "la plus grande.",
        _counting(max),
    ),
]


@dataclass(frozen=True)
class _Grower:
    features: Callable[[int, str, int, int], Sequence[int]] = variables_tirees
    child: Callable[[str, str], str] = lambda path, side: path + side
    leaf: Callable[[list[int]], int] = lambda labels: int(2 * sum(labels) > len(labels))
    stops: Callable[[list[int]], bool] = lambda labels: len(set(labels)) == 1
    needs_gain: bool = False
    needs_split: bool = False

    def __call__(self, rows: Rows, m: int, seed: int, path: str = "") -> Tree:
        labels = [y for _, y in rows]
        allowed = self.features(seed, path, len(rows[0][0]), m)
        options = [] if self.stops(labels) else candidates(rows, allowed)
        best = max(options, key=lambda option: option.gain, default=None)
        if self.needs_split and best is None and not self.stops(labels):
            raise TypeError("None is unpacked")
        if best is None or (self.needs_gain and best.gain == 0):
            return {"prediction": self.leaf(labels)}
        left, right = sides(rows, best.feature, best.threshold)
        return {
            "variable": best.feature,
            "seuil": best.threshold,
            "gauche": self(left, m, seed, self.child(path, "g")),
            "droite": self(right, m, seed, self.child(path, "d")),
        }


ARBRE_ALEATOIRE = [
    Mistake(
        "all-features",
        "Vos nœuds cherchent leur coupure parmi toutes les variables : `m` ne sert à rien.",
        _Grower(features=lambda seed, path, p, m: range(p)),
    ),
    Mistake(
        "two-features",
        "Vous tirez toujours parmi deux variables. `donnees[0]` est un couple `(x, y)` : "
        "p est la longueur de `x`.",
        _Grower(features=lambda seed, path, p, m: variables_tirees(seed, path, 2, min(m, 2))),
        credit=SLIP,
    ),
    Mistake(
        "no-split-unhandled",
        "`meilleure_coupure` renvoie `None` quand les variables tirées sont constantes. Que "
        "devient alors le nœud ?",
        _Grower(needs_split=True),
        credit=DETAIL,
    ),
    Mistake(
        "features-drawn-once",
        "Tous vos nœuds ont droit aux mêmes variables que la racine. Le chemin change-t-il "
        "quand vous descendez ?",
        _Grower(child=lambda path, side: path),
    ),
    Mistake(
        "path-last-step",
        "Votre chemin ne retient que le dernier pas, alors qu'il doit partir de la racine.",
        _Grower(child=lambda path, side: side),
        credit=SLIP,
    ),
    Mistake(
        "path-reversed",
        "Votre chemin est écrit à l'envers : sa première lettre est le pas fait à la racine.",
        _Grower(child=lambda path, side: side + path),
        credit=SLIP,
    ),
    Mistake(
        "leaf-tie-gives-one",
        "Que prédit une feuille qui contient autant de 0 que de 1 ?",
        _Grower(leaf=lambda labels: int(2 * sum(labels) >= len(labels))),
        credit=DETAIL,
    ),
    Mistake(
        "leaf-first-label",
        "Faute de coupure possible, une feuille peut rester mélangée : sa première étiquette "
        "n'est pas toujours la bonne prédiction.",
        _Grower(leaf=lambda labels: labels[0]),
        credit=DETAIL,
    ),
    Mistake(
        "pure-node-split",
        "Vous coupez encore des nœuds dont tous les exemples ont la même étiquette.",
        _Grower(stops=lambda labels: False),
        credit=SLIP,
    ),
    Mistake(
        "stops-without-gain",
        "Vous renoncez à une coupure qui n'améliore rien. Elle peut pourtant préparer la suivante.",
        _Grower(needs_gain=True),
        credit=DETAIL,
    ),
]


def _planting(
    seed_of: Callable[[int, int], int] = lambda seed, k: seed + k,
    drawn: Callable[[Draw], Draw] = lambda draw: draw,
) -> Callable[[Rows, Sequence[Draw], int, int], Trees]:
    return lambda rows, draws, m, seed: [
        ref.arbre_aleatoire([rows[i] for i in drawn(draw)], m, seed_of(seed, k))
        for k, draw in enumerate(draws)
    ]


FORET = [
    Mistake(
        "same-seed",
        "Tous vos arbres ont la même graine : ils tirent les mêmes variables aux mêmes endroits.",
        _planting(seed_of=lambda seed, k: seed),
        credit=SLIP,
    ),
    Mistake(
        "seed-ignored",
        "La graine de vos arbres ne dépend pas de l'argument `graine`.",
        _planting(seed_of=lambda seed, k: k),
        credit=SLIP,
    ),
    Mistake(
        "seed-off-by-one",
        "Vos graines sont décalées d'un cran. Quelle est celle du premier arbre ?",
        _planting(seed_of=lambda seed, k: seed + k + 1),
        credit=SLIP,
    ),
    Mistake(
        "no-bootstrap",
        "Vos arbres poussent tous sur les données entières, et non chacun sur son échantillon.",
        _planting(drawn=lambda draw: range(len(draw))),
    ),
]


@dataclass(frozen=True)
class _OutOfBag:
    votes_on: Callable[[int, Draw], bool] = lambda i, draw: i not in draw
    verdicts: Callable[[Trees, Any], list[int]] = lambda jury, x: [ref.vote(jury, x)]
    all_vote: bool = False
    unjudged: Sequence[int] = ()
    rate: Callable[[list[bool], int], float] = lambda wrong, n: sum(wrong) / len(wrong)

    def __call__(self, arbres: Trees, tirages: Sequence[Draw], donnees: Rows) -> float:
        wrong = []
        for i, (x, y) in enumerate(donnees):
            jury = [t for t, draw in zip(arbres, tirages, strict=True) if self.votes_on(i, draw)]
            voters = arbres if self.all_vote else jury
            wrong += [said != y for said in (self.verdicts(voters, x) if jury else self.unjudged)]
        return self.rate(wrong, len(donnees))


def _juries(trees: Trees, draws: Sequence[Draw], rows: Rows) -> list[tuple[Trees, Any]]:
    return [
        ([tree for tree, draw in zip(trees, draws, strict=True) if i not in draw], x)
        for i, (x, _) in enumerate(rows)
    ]


ERREUR_HORS_SAC: list[Mistake | Oversight] = [
    tied_vote(lambda *args: any(jury and _is_tied(jury, x) for jury, x in _juries(*args))),
    Oversight(
        "no-voter",
        "Votre fonction ne se trompe que si un exemple figure dans tous les tirages.",
        lambda *args: not all(jury for jury, _ in _juries(*args)),
    ),
    Mistake(
        "all-trees-vote",
        "Tous vos arbres votent, même ceux qui ont appris l'exemple : vous mesurez l'erreur "
        "d'apprentissage.",
        _OutOfBag(votes_on=lambda i, draw: True),
    ),
    Mistake(
        "voters-unused",
        "Vous écartez bien les exemples sans votant, mais les autres sont soumis à toute la "
        "forêt. Quelle liste d'arbres faites-vous voter ?",
        _OutOfBag(all_vote=True),
    ),
    Mistake(
        "in-bag-trees-vote",
        "Vous faites voter les arbres qui ont vu l'exemple. Lesquels peuvent le juger sans biais ?",
        _OutOfBag(votes_on=lambda i, draw: i in draw),
    ),
    Mistake(
        "divided-by-all-rows",
        "Votre dénominateur compte aussi les exemples qui n'ont aucun votant.",
        _OutOfBag(rate=lambda wrong, n: sum(wrong) / n),
        credit=SLIP,
    ),
    Mistake(
        "empty-vote-counted",
        "Un exemple sans votant reçoit chez vous la prédiction 0. Qu'en dit l'énoncé ?",
        _OutOfBag(unjudged=[0]),
        credit=SLIP,
    ),
    Mistake(
        "trees-judged-alone",
        "Vous comptez les erreurs de chaque arbre. Un exemple ne compte qu'une fois, après le "
        "vote.",
        _OutOfBag(verdicts=lambda jury, x: [ref.predire(tree, x) for tree in jury]),
    ),
    Mistake(
        "accuracy-returned",
        "Vous renvoyez la proportion d'exemples bien classés.",
        _OutOfBag(rate=lambda wrong, n: 1 - sum(wrong) / len(wrong)),
        credit=SLIP,
    ),
]
