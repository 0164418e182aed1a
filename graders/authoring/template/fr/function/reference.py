"""The reference of NAME. It is never released, and the sandbox cannot read it."""

from statistics import median


def mediane(valeurs: list[float]) -> float:
    return median(valeurs)
