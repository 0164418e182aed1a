"""Mistakes in `etape_adaboost`: one step, with one of its stages wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import exp, isclose, log, log2, log10

from graders.exercises.common import SLIP
from graders.judge import Mistake, Oversight

Weights = list[float]
Flags = Sequence[bool]


def _missed(weights: Weights, correct: Flags) -> float:
    return sum(w for w, right in zip(weights, correct, strict=True) if not right)


def _error(weights: Weights, correct: Flags) -> float:
    return _missed(weights, correct) / sum(weights)


def _alpha(error: float) -> float:
    return log((1 - error) / error) / 2


def _while_summing(raw: Weights, _: Weights) -> Weights:
    for i in range(len(raw)):
        raw[i] /= sum(raw)
    return raw


@dataclass(frozen=True)
class _Step:
    error: Callable[[Weights, Flags], float] = _error
    alpha: Callable[[float], float] = _alpha
    update: Callable[[float, float, bool], float] = lambda w, a, right: w * exp(-a if right else a)
    normalise: Callable[[Weights, Weights], Weights] = lambda raw, _: [w / sum(raw) for w in raw]

    def __call__(self, poids: Weights, correct: Flags) -> tuple[float, Weights]:
        alpha = self.alpha(self.error(poids, correct))
        raw = [self.update(w, alpha, right) for w, right in zip(poids, correct, strict=True)]
        return alpha, self.normalise(raw, poids)


ETAPE_ADABOOST: list[Mistake | Oversight] = [
    Mistake(
        "error-not-normalised",
        "Votre ε n'est juste que si la somme des poids vaut 1, ce que l'énoncé ne promet pas.",
        _Step(error=_missed),
        credit=SLIP,
    ),
    Mistake(
        "error-unweighted",
        "Votre ε compte les exemples mal classés, sans regarder leurs poids.",
        _Step(error=lambda weights, correct: correct.count(False) / len(correct)),
    ),
    Mistake(
        "error-over-count",
        "Vous divisez le poids des erreurs par le nombre d'exemples. Relisez la définition de ε.",
        _Step(error=lambda weights, correct: _missed(weights, correct) / len(weights)),
    ),
    Mistake(
        "alpha-negated",
        "Votre α a le mauvais signe. Quels exemples ε compte-t-il ? Le quotient est-il dans le "
        "bon sens ?",
        _Step(alpha=lambda error: -_alpha(error)),
        credit=SLIP,
    ),
    Mistake(
        "alpha-doubled",
        "Votre α vaut le double du bon : comparez-le avec la formule de l'énoncé.",
        _Step(alpha=lambda error: 2 * _alpha(error)),
        credit=SLIP,
    ),
    Mistake(
        "log-base-2",
        "Votre logarithme est en base 2. La formule utilise le logarithme népérien.",
        _Step(alpha=lambda error: log2((1 - error) / error) / 2),
        credit=SLIP,
    ),
    Mistake(
        "log-base-10",
        "Votre logarithme est décimal. La formule utilise le logarithme népérien.",
        _Step(alpha=lambda error: log10((1 - error) / error) / 2),
        credit=SLIP,
    ),
    Mistake(
        "log-of-numerator",
        "Le logarithme doit porter sur tout le quotient : vérifiez vos parenthèses.",
        _Step(alpha=lambda error: log(1 - error) / error / 2),
        credit=SLIP,
    ),
    Mistake(
        "update-swapped",
        "Vous alourdissez les exemples bien classés. Sur lesquels l'étape suivante doit-elle "
        "insister ?",
        _Step(update=lambda w, a, right: w * exp(a if right else -a)),
        credit=SLIP,
    ),
    Mistake(
        "update-one-sided",
        "Vous ne modifiez le poids que d'une partie des exemples. Tous doivent être multipliés.",
        _Step(update=lambda w, a, right: w if right else w * exp(a)),
    ),
    Mistake(
        "update-forgets-weight",
        "Vos nouveaux poids ne dépendent plus des anciens : il faut les multiplier, "
        "non les remplacer.",
        _Step(update=lambda w, a, right: exp(-a if right else a)),
    ),
    Mistake(
        "update-missing",
        "Vos poids gardent leurs proportions. Les exemples bien et mal classés sont-ils traités "
        "différemment, et le produit est-il conservé ?",
        _Step(update=lambda w, a, right: w),
    ),
    Mistake(
        "not-normalised",
        "La somme de vos nouveaux poids ne vaut pas 1 : il manque la dernière étape.",
        _Step(normalise=lambda raw, _: raw),
        credit=SLIP,
    ),
    Mistake(
        "normalised-by-old-sum",
        "Vous divisez par la somme des anciens poids. Celle des nouveaux vaut-elle alors 1 ?",
        _Step(normalise=lambda raw, old: [w / sum(old) for w in raw]),
        credit=SLIP,
    ),
    Mistake(
        "normalised-by-count",
        "Vous divisez par le nombre d'exemples. La somme des nouveaux poids vaut-elle alors 1 ?",
        _Step(normalise=lambda raw, _: [w / len(raw) for w in raw]),
    ),
    Mistake(
        "sum-changes",
        "La somme par laquelle vous divisez change à chaque tour de boucle, puisque la liste "
        "elle-même change.",
        _Step(normalise=_while_summing),
        credit=SLIP,
    ),
    Oversight(
        "error-above-half",
        "Votre fonction ne se trompe que si ε atteint ou dépasse 1/2.",
        lambda weights, correct: _error(weights, correct) >= 0.5 - 1e-9,
    ),
    Oversight(
        "error-one-half",
        "Votre fonction ne se trompe que si ε vaut 1/2.",
        lambda weights, correct: isclose(_error(weights, correct), 0.5),
    ),
    Oversight(
        "extreme-error",
        "Votre fonction ne se trompe que si ε est très proche de 0 ou de 1.",
        lambda weights, correct: not 1e-3 < _error(weights, correct) < 1 - 1e-3,
    ),
    Oversight(
        "integer-weights",
        "Votre fonction ne se trompe que si les poids sont des entiers.",
        lambda weights, _: all(isinstance(w, int) for w in weights),
    ),
    Oversight(
        "unnormalised-weights",
        "Votre fonction ne se trompe que si la somme des poids reçus ne vaut pas 1.",
        lambda weights, _: not isclose(sum(weights), 1),
    ),
    Oversight(
        "equal-weights",
        "Votre fonction ne se trompe que si deux poids sont égaux.",
        lambda weights, _: len(set(weights)) < len(weights),
    ),
]
