"""The reference of NAME. It is never released, and the sandbox cannot read it."""

import statistics


def median(values: list[float]) -> float:
    return statistics.median(values)
