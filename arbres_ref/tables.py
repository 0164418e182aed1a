"""Preparing a pandas table. The package does not import this module: only tp7 does."""

from collections.abc import Iterable

import pandas as pd

NUMBERS = ["surface", "pieces"]


def districts(table: pd.DataFrame) -> list[str]:
    """The known values of the text column, in alphabetical order."""
    return sorted(set(table["quartier"].dropna()))


def encoded(table: pd.DataFrame, fill: Iterable[float], names: Iterable[str]) -> pd.DataFrame:
    """The numbers with their holes filled, then one indicator for each name."""
    numbers = {c: table[c].fillna(value) for c, value in zip(NUMBERS, fill, strict=True)}
    text = table["quartier"].tolist()
    flags = {f"quartier_{name}": [int(value == name) for value in text] for name in names}
    return pd.DataFrame(numbers | flags, index=table.index)


def medians(table: pd.DataFrame) -> list[float]:
    return [table[column].median() for column in NUMBERS]


def preparer(table: pd.DataFrame, apprentissage: pd.DataFrame) -> pd.DataFrame:
    """The table without holes or text, by the training table's medians and districts."""
    return encoded(table, medians(apprentissage), districts(apprentissage))
