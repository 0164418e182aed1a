"""Mistakes in `gini` and `sce`."""

from collections.abc import Callable, Sequence
from math import log, log2, sqrt
from statistics import fmean, median

from graders.exercises.common import SLIP
from graders.judge import Mistake, Oversight

Values = Sequence[float]

EMPTY = Oversight(
    "empty",
    "Avez-vous prévu la liste vide ? L'énoncé précise ce qu'il faut renvoyer dans ce cas.",
    lambda values: not values,
)
LONG = Oversight(
    "long-list",
    "Votre fonction ne se trompe que sur de longues listes.",
    lambda values: len(values) > 16,
)


def _of_shares(formula: Callable[[float, float], float]) -> Callable[[Values], float]:
    return lambda labels: formula(1 - fmean(labels), fmean(labels)) if labels else 0


def _of_counts(formula: Callable[[int, int], float]) -> Callable[[Values], float]:
    return lambda labels: formula(labels.count(0), labels.count(1)) if labels else 0


GINI: list[Mistake | Oversight] = [
    EMPTY,
    Oversight(
        "pure-node",
        "Votre fonction ne se trompe que sur des listes où une classe est absente.",
        lambda labels: len(set(labels)) <= 1,
    ),
    Oversight(
        "single-label",
        "Votre fonction ne se trompe que si la liste a moins de deux étiquettes.",
        lambda labels: len(labels) <= 1,
    ),
    Oversight(
        "unsorted",
        "Votre fonction ne se trompe que si les étiquettes ne sont pas triées.",
        lambda labels: labels != sorted(labels),
    ),
    Oversight(
        "same-ends",
        "Votre fonction ne se trompe que si la première et la dernière étiquette sont égales.",
        lambda labels: len(set(labels)) == 2 and labels[0] == labels[-1],
    ),
    LONG,
    Mistake(
        "entropy",
        "Vous calculez l'entropie, une autre mesure d'impureté. Celle de Gini ne fait intervenir "
        "aucun logarithme.",
        _of_shares(lambda *shares: -sum(p * log2(p) for p in shares if p)),
    ),
    Mistake(
        "entropy-nats",
        "Vous calculez une entropie. L'impureté de Gini ne fait intervenir aucun logarithme.",
        _of_shares(lambda *shares: -sum(p * log(p) for p in shares if p)),
    ),
    Mistake(
        "error-rate",
        "Vous calculez le taux d'erreur du vote majoritaire, une autre mesure d'impureté. "
        "Comparez avec la formule de l'énoncé.",
        _of_shares(min),
    ),
    Mistake(
        "purity",
        "Vous obtenez la probabilité que deux étiquettes soient égales. Combien doit valoir "
        "l'impureté d'un groupe pur ?",
        _of_shares(lambda p0, p1: p0**2 + p1**2),
    ),
    Mistake(
        "halved",
        "Votre résultat vaut la moitié du bon. Deux étiquettes peuvent différer de deux façons : "
        "0 puis 1, ou 1 puis 0.",
        _of_shares(lambda p0, p1: p0 * p1),
        credit=SLIP,
    ),
    Mistake(
        "ones-only",
        "Seule la classe 1 intervient dans votre calcul. Chaque classe doit y apporter son terme.",
        _of_shares(lambda p0, p1: 1 - p1**2),
    ),
    Mistake(
        "zeros-only",
        "Seule la classe 0 intervient dans votre calcul. Chaque classe doit y apporter son terme.",
        _of_shares(lambda p0, p1: 1 - p0**2),
    ),
    Mistake(
        "sign-of-ones",
        "Le terme de la classe 1 n'a pas le bon signe : vérifiez vos parenthèses.",
        _of_shares(lambda p0, p1: 1 - p0**2 + p1**2),
        credit=SLIP,
    ),
    Mistake(
        "sign-of-zeros",
        "Le terme de la classe 0 n'a pas le bon signe : vérifiez vos parenthèses.",
        _of_shares(lambda p0, p1: 1 - p1**2 + p0**2),
        credit=SLIP,
    ),
    Mistake(
        "doubled-not-squared",
        "En Python, `p * 2` est un double et `p ** 2` un carré.",
        _of_shares(lambda p0, p1: 1 - p0 * 2 - p1 * 2),
        credit=SLIP,
    ),
    Mistake(
        "integer-division",
        "Vos proportions valent-elles presque toujours 0 ? Affichez-les pour le voir. Divisez-vous "
        "avec `//`, qui est la division entière ?",
        _of_counts(lambda a, b: 1 - (a // (a + b)) ** 2 - (b // (a + b)) ** 2),
    ),
    Mistake(
        "counts",
        "Vous utilisez des effectifs là où la formule attend des proportions.",
        _of_counts(lambda a, b: 1 - a**2 - b**2),
    ),
    Mistake(
        "square-of-count",
        "Le carré doit porter sur toute la proportion, dénominateur compris.",
        _of_counts(lambda a, b: 1 - (a**2 + b**2) / (a + b)),
    ),
    Mistake(
        "square-of-size",
        "`a / n ** 2` n'élève que `n` au carré : il manque des parenthèses.",
        _of_counts(lambda a, b: 1 - 1 / (a + b)),
        credit=SLIP,
    ),
    Mistake(
        "without-replacement",
        "Vous tirez les deux exemples sans remise. Or le même peut sortir deux fois.",
        _of_counts(lambda a, b: 2 * a * b / ((a + b) * (a + b - 1) or 1)),
    ),
    Mistake(
        "term-per-label",
        "Votre somme compte un terme par exemple, alors qu'il en faut un par classe.",
        _of_counts(lambda a, b: 1 - (a**3 + b**3) / (a + b) ** 2),
    ),
    Mistake(
        "skips-first",
        "La première étiquette n'est jamais examinée. En Python, les indices commencent à 0.",
        lambda y: 2 * sum(y[1:]) * (len(y) - sum(y[1:])) / (len(y) or 1) ** 2,
        credit=SLIP,
    ),
    Mistake(
        "skips-last",
        "La dernière étiquette n'est jamais examinée. Vérifiez les bornes de votre boucle.",
        lambda y: 2 * sum(y[:-1]) * (len(y) - sum(y[:-1])) / (len(y) or 1) ** 2,
        credit=SLIP,
    ),
]


def _spread(
    centre: Callable[[Values], float] = fmean,
    term: Callable[[float, float], float] = lambda v, m: (v - m) ** 2,
    among: Callable[[Values], Values] = list,
    finish: Callable[[float, int], float] = lambda total, n: total,
) -> Callable[[Values], float]:
    """The SCE, with one of its steps replaced."""

    def spread(values: Values) -> float:
        if not values:
            return 0
        middle = centre(values)
        return finish(sum(term(v, middle) for v in among(values)), len(values))

    return spread


SCE: list[Mistake | Oversight] = [
    EMPTY,
    Oversight(
        "single-value",
        "Votre fonction ne se trompe que si la liste a moins de deux valeurs.",
        lambda values: len(values) <= 1,
    ),
    Oversight(
        "negative-values",
        "Votre fonction ne se trompe qu'avec des valeurs négatives.",
        lambda values: any(v < 0 for v in values),
    ),
    Oversight(
        "decimals",
        "Votre fonction ne se trompe qu'avec des nombres non entiers.",
        lambda values: any(v % 1 for v in values),
    ),
    Oversight(
        "zero-value",
        "Votre fonction ne se trompe que si une valeur, ou la moyenne, est nulle.",
        lambda values: 0 in values or sum(values) == 0,
    ),
    Oversight(
        "repeated-values",
        "Votre fonction ne se trompe que si une valeur se répète.",
        lambda values: len(set(values)) < len(values),
    ),
    LONG,
    Mistake(
        "variance",
        "Vous calculez la variance, qui est une moyenne de carrés. La SCE en est la somme.",
        _spread(finish=lambda total, n: total / n),
        credit=SLIP,
    ),
    Mistake(
        "sample-variance",
        "Vous calculez une variance corrigée. La SCE est une simple somme de carrés.",
        _spread(finish=lambda total, n: total / max(n - 1, 1)),
    ),
    Mistake(
        "wrong-multiple",
        "Vous partez d'une variance, mais elle n'est pas divisée par le nombre que vous croyez : "
        "n, ou n − 1 ?",
        _spread(finish=lambda total, n: total * n / max(n - 1, 1)),
    ),
    Mistake(
        "standard-deviation",
        "Vous calculez un écart type. La SCE ne comporte ni division ni racine.",
        _spread(finish=lambda total, n: sqrt(total / n)),
    ),
    Mistake(
        "square-root",
        "Vous renvoyez la racine carrée de la SCE.",
        _spread(finish=lambda total, n: sqrt(total)),
    ),
    Mistake(
        "absolute-deviations",
        "Vous additionnez des écarts en valeur absolue. Que signifie le C de SCE ?",
        _spread(term=lambda v, m: abs(v - m)),
    ),
    Mistake(
        "no-square",
        "Votre résultat est toujours nul. Élevez-vous chaque écart au carré avant de les "
        "additionner ? Sans cela, les écarts à la moyenne se compensent.",
        _spread(term=lambda v, m: v - m),
    ),
    Mistake(
        "not-centred",
        "Vous additionnez les carrés des valeurs, et non ceux de leurs écarts à la moyenne.",
        _spread(centre=lambda values: 0),
    ),
    Mistake(
        "square-of-mean",
        "`v - m ** 2` n'élève que `m` au carré : il manque des parenthèses.",
        _spread(term=lambda v, m: v - m**2),
        credit=SLIP,
    ),
    Mistake(
        "sum-for-mean",
        "Vos écarts sont pris par rapport à la somme des valeurs, et non à leur moyenne.",
        _spread(centre=sum),
    ),
    Mistake(
        "median",
        "Vos écarts sont pris par rapport à la médiane, et non à la moyenne.",
        _spread(centre=median),
    ),
    Mistake(
        "floored-mean",
        "Votre moyenne perd sa partie décimale. En Python, `//` est la division entière.",
        _spread(centre=lambda values: sum(values) // len(values)),
        credit=SLIP,
    ),
    Mistake(
        "truncated-mean",
        "Votre moyenne perd sa partie décimale : la convertissez-vous en entier ?",
        _spread(centre=lambda values: int(fmean(values))),
        credit=SLIP,
    ),
    Mistake(
        "rounded-mean",
        "Votre moyenne est arrondie. Gardez toute sa précision.",
        _spread(centre=lambda values: round(fmean(values))),
        credit=SLIP,
    ),
    Mistake(
        "floored-correction",
        "Un quotient perd sa partie décimale. En Python, `//` est la division entière.",
        lambda values: sum(v * v for v in values) - sum(values) ** 2 // (len(values) or 1),
        credit=SLIP,
    ),
    Mistake(
        "mean-of-rents",
        "Vos écarts sont toujours pris par rapport au loyer moyen du cours. La moyenne doit être "
        "celle de la liste reçue.",
        _spread(centre=lambda values: 1902.5),
        credit=0,  # a copied result
    ),
    Mistake(
        "distinct-squares",
        "Deux écarts égaux ne comptent qu'une fois : des accolades construisent un ensemble.",
        lambda values: sum({(v - fmean(values)) ** 2 for v in values}),
        credit=SLIP,
    ),
    Mistake(
        "last-term",
        "Seul le dernier carré subsiste : votre boucle remplace le total au lieu de l'augmenter.",
        _spread(among=lambda values: values[-1:]),
    ),
    Mistake(
        "first-term",
        "Seul le premier carré est compté : votre `return` est-il à l'intérieur de la boucle ?",
        _spread(among=lambda values: values[:1]),
    ),
    Mistake(
        "skips-first",
        "La première valeur manque dans votre somme. En Python, les indices commencent à 0.",
        _spread(among=lambda values: values[1:]),
        credit=SLIP,
    ),
    Mistake(
        "skips-last",
        "La dernière valeur manque dans votre somme. Vérifiez les bornes de votre boucle.",
        _spread(among=lambda values: values[:-1]),
        credit=SLIP,
    ),
]
