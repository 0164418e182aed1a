"""How mixed a node is."""

from collections import Counter
from collections.abc import Hashable, Sequence
from fractions import Fraction
from math import fsum, lcm, log2

Label = Hashable


def exact_gini(labels: Sequence[Label]) -> Fraction:
    """The chance that two labels drawn with replacement differ."""
    if len(labels) == 0:
        return Fraction(0)
    pairs = len(labels) ** 2
    return Fraction(pairs - sum(count**2 for count in Counter(labels).values()), pairs)


def exact_sce(values: Sequence[float]) -> Fraction:
    """The sum of squared deviations, as Σv² − (Σv)²/n over a common denominator."""
    if len(values) == 0:
        return Fraction(0)
    ratios = [Fraction(value).as_integer_ratio() for value in values]
    unit = lcm(*(denominator for _, denominator in ratios))
    whole = [int(numerator) * (unit // int(denominator)) for numerator, denominator in ratios]
    n = len(whole)
    return Fraction(n * sum(w * w for w in whole) - sum(whole) ** 2, n * unit**2)


def gini(etiquettes: Sequence[Label]) -> float:
    """The Gini impurity of labels of any number of classes; 0 for no label."""
    return float(exact_gini(etiquettes))


def sce(valeurs: Sequence[float]) -> float:
    """The sum of squared deviations from the mean; 0 for no value."""
    return float(exact_sce(valeurs))


def entropie(etiquettes: Sequence[Label]) -> float:
    """The entropy in bits of labels of any number of classes; 0 for no label."""
    n = len(etiquettes)
    return fsum(count / n * log2(n / count) for count in Counter(etiquettes).values())


def gain(gauche: Sequence[Label], droite: Sequence[Label], critere: str) -> float:
    """The fall in impurity, "gini" or "entropie", from a group to its two sides."""
    both = [*gauche, *droite]
    if not both or critere not in ("gini", "entropie"):
        raise ValueError('there must be some labels, and the criterion is "gini" or "entropie"')
    impurity = gini if critere == "gini" else entropie
    return impurity(both) - sum(len(side) * impurity(side) for side in (gauche, droite)) / len(both)
