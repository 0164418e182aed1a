"""Contingency tables: how strong an association is, and whether chance could explain it."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from math import erfc, exp, lcm, lgamma, log, sqrt
from typing import Any

Table = Sequence[Sequence[int]]


def contingence(etiquettes: Sequence[Any], valeurs: Sequence[Any]) -> list[list[int]]:
    """Counts, with a row per label and a column per value, both in ascending order."""
    if not etiquettes:
        raise ValueError("no row")
    counts = Counter(zip(etiquettes, valeurs, strict=True))
    return [[counts[y, v] for v in sorted(set(valeurs))] for y in sorted(set(etiquettes))]


def margins(table: Table) -> tuple[list[int], list[int]]:
    """The totals of the rows, and of the columns."""
    rows, columns = list(map(sum, table)), list(map(sum, zip(*table, strict=True)))
    if not rows or 0 in rows or 0 in columns:
        raise ValueError("a row or a column of the table is empty")
    return rows, columns


def freedom(table: Table) -> int:
    return (len(table) - 1) * (len(table[0]) - 1)


def exact_khi2(table: Table) -> Fraction:
    """Σ(O − E)²/E, as n·(ΣO²/(row·column) − 1) over a common denominator."""
    whole = [[int(count) for count in line] for line in table]  # numpy counts in floats
    if whole != [list(line) for line in table]:
        raise ValueError("counts are whole numbers")
    rows, columns = margins(whole)
    unit = lcm(*rows) * lcm(*columns)
    total = sum(
        count**2 * (unit // (row * column))
        for line, row in zip(whole, rows, strict=True)
        for count, column in zip(line, columns, strict=True)
    )
    return Fraction(sum(rows) * (total - unit), unit)


def khi2(table: Table) -> float:
    """Pearson's statistic, without Yates's correction."""
    return float(exact_khi2(table))


def exact_tschuprow(table: Table, textbook: bool = True) -> Fraction:
    """The fourth power of Tschuprow's T, which is rational; 0 for a single row or column.

    The textbook T is √(χ²/(n·√df)). Otherwise it is √(χ²/(n·df)), as in Rakotomalala (2005).
    """
    phi2 = exact_khi2(table) / sum(map(sum, table))
    df = freedom(table)
    return phi2**2 / (df if textbook else df * df) if df else Fraction(0)


def tschuprow(table: Table) -> float:
    """The textbook T."""
    return sqrt(sqrt(exact_tschuprow(table)))


def tschuprow_variant(table: Table) -> float:
    """The t that divides by df instead of √df."""
    return sqrt(sqrt(exact_tschuprow(table, textbook=False)))


def p_value(statistic: float, df: int) -> float:
    """The upper tail of the χ² law, by the finite sum that a whole `df` allows."""
    if statistic <= 0:
        return 1.0
    x = statistic / 2
    terms = (exp(k / 2 * log(x) - x - lgamma(k / 2 + 1)) for k in range(df % 2, df, 2))
    return (erfc(sqrt(x)) if df % 2 else 0.0) + sum(terms)
