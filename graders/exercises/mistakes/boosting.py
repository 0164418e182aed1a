"""Mistakes in AdaBoost: the choice of a stump, the loop of rounds, and the vote."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isclose

import arbres_ref as ref
from arbres_ref.boosting import TIE, Voters, best_stumps, hits, lead, stumps
from arbres_ref.splits import Point, Row
from arbres_ref.trees import Tree, predire
from graders.exercises.common import DETAIL, SLIP
from graders.exercises.mistakes.ensembles import tied_vote
from graders.judge import Mistake, Oversight

Rows = Sequence[Row]
Weights = list[float]


def _missed(weights: Weights, correct: list[bool]) -> float:
    return sum(w for w, right in zip(weights, correct, strict=True) if not right)


@dataclass(frozen=True)
class _Search:
    candidates: Callable[[Rows], list[Tree]] = stumps
    error: Callable[[Weights, list[bool]], float] = lambda w, correct: _missed(w, correct) / sum(w)
    sign: int = 1

    def __call__(self, donnees: Rows, poids: Weights) -> tuple[Tree, float]:
        scored = [(t, self.error(poids, hits(t, donnees))) for t in self.candidates(donnees)]
        least = min(self.sign * error for _, error in scored)
        return next(pair for pair in scored if self.sign * pair[1] <= least + TIE)


def _one_on_the_left_first(tree: Tree) -> tuple[int, float, int]:
    return tree["variable"], tree["seuil"], tree["droite"]["prediction"]


def _weighed_by_value(rows: Rows, weights: Weights) -> tuple[Tree, float]:
    found = [weights[rows.index(row)] for row in rows]
    return _Search(error=lambda _, correct: _missed(found, correct) / sum(weights))(rows, weights)


MEILLEURE_SOUCHE: list[Mistake | Oversight] = [
    Mistake(
        "weights-ignored",
        "Votre erreur compte les exemples mal classés, sans regarder leurs poids.",
        _Search(error=lambda weights, correct: correct.count(False) / len(correct)),
    ),
    Mistake(
        "error-not-normalised",
        "Votre ε n'est juste que si la somme des poids vaut 1, ce que l'énoncé ne promet pas.",
        _Search(error=_missed),
        credit=SLIP,
    ),
    Mistake(
        "error-over-count",
        "Vous divisez le poids des erreurs par le nombre d'exemples. Relisez la définition de ε.",
        _Search(error=lambda weights, correct: _missed(weights, correct) / len(weights)),
    ),
    Mistake(
        "one-orientation",
        "Vos souches prédisent toujours 1 à droite. Combien de candidates un seuil donne-t-il ?",
        _Search(candidates=lambda rows: stumps(rows)[::2]),
    ),
    Mistake(
        "first-feature-only",
        "Vous n'essayez que la première variable. Votre `return` est-il dans la boucle ?",
        _Search(candidates=lambda rows: [t for t in stumps(rows) if t["variable"] == 0]),
    ),
    Mistake(
        "two-features-only",
        "Vous n'essayez que deux variables, alors que `x` peut en compter davantage.",
        _Search(candidates=lambda rows: [t for t in stumps(rows) if t["variable"] < 2]),
        credit=SLIP,
    ),
    Mistake(
        "last-tie-wins",
        "En cas d'égalité, vous gardez la dernière candidate. Relisez l'ordre fixé par l'énoncé.",
        _Search(candidates=lambda rows: stumps(rows)[::-1]),
        credit=DETAIL,
    ),
    Mistake(
        "one-on-the-left-first",
        "Quand les deux souches d'un seuil sont à égalité, vous gardez celle qui prédit 1 à "
        "gauche. Laquelle l'énoncé choisit-il ?",
        _Search(candidates=lambda rows: sorted(stumps(rows), key=_one_on_the_left_first)),
        credit=DETAIL,
    ),
    Mistake(
        "weight-of-first-twin",
        "Deux exemples identiques peuvent avoir des poids différents, or `donnees.index(...)` "
        "trouve toujours le premier. Parcourez ensemble les exemples et leurs poids.",
        _weighed_by_value,
        credit=DETAIL,
    ),
    Mistake(
        "worst-stump",
        "Vous gardez la souche dont l'erreur est la plus forte : vérifiez votre comparaison.",
        _Search(sign=-1),
        credit=SLIP,
    ),
    Mistake(
        "hits-counted",
        "Votre souche prédit l'inverse de la bonne. Quels exemples votre ε compte-t-il ?",
        _Search(error=lambda weights, correct: 1 - _missed(weights, correct) / sum(weights)),
        credit=SLIP,
    ),
    Oversight(
        "no-useful-stump",
        "Votre fonction ne se trompe que si toutes les souches ont une erreur de 1/2.",
        lambda rows, weights: isclose(best_stumps(rows, weights)[0][1], 0.5),
    ),
    Oversight(
        "tie-order",
        "Votre fonction ne se trompe que si plusieurs souches sont à égalité.",
        lambda rows, weights: len(best_stumps(rows, weights)) > 1,
    ),
    Oversight(
        "not-two-features",
        "Votre fonction ne se trompe que si `x` ne compte pas exactement deux variables.",
        lambda rows, _: len(rows[0][0]) != 2,
    ),
    Oversight(
        "tiny-weights",
        "Votre fonction ne se trompe que si tous les poids sont minuscules.",
        lambda _, weights: sum(weights) < 1e-6,
    ),
    Oversight(
        "sum-not-one",
        "Votre fonction ne se trompe que si la somme des poids ne vaut pas 1.",
        lambda _, weights: not isclose(sum(weights), 1),
    ),
]


@dataclass(frozen=True)
class _Boost:
    """Each field receives the right value of one stage, and may spoil it."""

    searched: Callable[[Weights], Weights] = lambda weights: weights
    stepped: Callable[[Weights], Weights] = lambda weights: weights
    correct: Callable[[Tree, Rows], list[bool]] = hits
    kept: Callable[[float, float], float] = lambda alpha, error: alpha

    def __call__(self, donnees: Rows, tours: int) -> Voters:
        weights, model = [1 / len(donnees)] * len(donnees), []
        for _ in range(tours):
            tree, error = ref.meilleure_souche(donnees, self.searched(weights))
            correct = self.correct(tree, donnees)
            alpha, weights = ref.etape_adaboost(self.stepped(weights), correct)
            model.append((self.kept(alpha, error), tree))
        return model


def _equal(weights: Weights) -> Weights:
    return [1.0] * len(weights)


ADABOOST: list[Mistake | Oversight] = [
    Mistake(
        "weights-never-updated",
        "Tous vos tours se ressemblent. Que deviennent les poids que renvoie `etape_adaboost` ?",
        _Boost(searched=_equal, stepped=_equal),
    ),
    Mistake(
        "search-on-first-weights",
        "Vous choisissez toujours la même souche. Quels poids donnez-vous à `meilleure_souche` ?",
        _Boost(searched=_equal),
    ),
    Mistake(
        "step-on-first-weights",
        "Chacune de vos étapes repart de poids égaux. Quels poids donnez-vous à `etape_adaboost` ?",
        _Boost(stepped=_equal),
    ),
    Mistake(
        "correct-inverted",
        "Vos α ont le mauvais signe. Pour quels exemples `correct[i]` doit-il valoir `True` ?",
        _Boost(correct=lambda tree, rows: [not right for right in hits(tree, rows)]),
        credit=SLIP,
    ),
    Mistake(
        "predictions-for-correct",
        "Vous donnez à `etape_adaboost` les prédictions de la souche. `correct[i]` doit dire si "
        "la prédiction est égale à l'étiquette.",
        _Boost(correct=lambda tree, rows: [predire(tree, x) == 1 for x, _ in rows]),
    ),
    Mistake(
        "error-for-alpha",
        "Vos souches sont les bonnes, mais vous les accompagnez de leur erreur ε au lieu de α.",
        _Boost(kept=lambda alpha, error: error),
        credit=SLIP,
    ),
    Mistake(
        "one-round-short",
        "Il manque une souche à votre modèle : vérifiez les bornes de votre boucle.",
        lambda donnees, tours: ref.adaboost(donnees, max(0, tours - 1)),
        credit=SLIP,
    ),
    Mistake(
        "first-round-only",
        "Votre modèle s'arrête après un tour. Votre `return` est-il dans la boucle ?",
        lambda donnees, tours: ref.adaboost(donnees, min(1, tours)),
    ),
    Mistake(
        "pair-swapped",
        "Dans chaque couple du modèle, α vient avant la souche.",
        lambda donnees, tours: [pair[::-1] for pair in ref.adaboost(donnees, tours)],
        credit=SLIP,
    ),
]


def _for_one(model: Voters, x: Point) -> float:
    return sum(alpha for alpha, tree in model if predire(tree, x))


VOTE_PONDERE: list[Mistake | Oversight] = [
    Mistake(
        "plain-majority",
        "Chacune de vos souches a une voix. À quoi sert son coefficient α ?",
        lambda model, x: ref.vote_pondere([(1, tree) for _, tree in model], x),
    ),
    Mistake(
        "zeros-do-not-vote",
        "Chez vous, une souche qui prédit 0 ne pèse rien : une seule voix pour 1 l'emporte.",
        lambda model, x: int(_for_one(model, x) > 0),
    ),
    Mistake(
        "compared-with-half",
        "Vous comparez les voix de la classe 1 à 1/2, mais la somme des α ne vaut pas 1.",
        lambda model, x: int(_for_one(model, x) > 0.5),
    ),
    Mistake(
        "tie-to-one",
        "Quand les deux classes ont autant de voix, laquelle l'énoncé choisit-il ?",
        lambda model, x: int(lead(model, x) >= 0),
        credit=DETAIL,
    ),
    Mistake(
        "minus-one",
        "Vous renvoyez −1, comme certains manuels. Ici, les classes sont 0 et 1.",
        lambda model, x: 2 * ref.vote_pondere(model, x) - 1,
        credit=SLIP,
    ),
    Mistake("score-returned", "Vous renvoyez le score, alors qu'on attend une classe.", lead),
    Mistake(
        "last-stump-only",
        "Seule votre dernière souche compte. Les voix s'accumulent-elles dans votre boucle ?",
        lambda model, x: ref.vote_pondere(model[-1:], x),
    ),
    Oversight(
        "no-stump",
        "Votre fonction ne se trompe que sur un modèle sans souche.",
        lambda model, _: not model,
    ),
    tied_vote(lambda model, x: abs(lead(model, x)) < TIE),
]
