"""Splits and stumps on numpy arrays. The package does not import this module: only tp7 does."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Split = tuple[float, int, float]
"""Impurity, column and threshold."""


def midpoints(x: Array) -> Array:
    """The thresholds between consecutive distinct values."""
    values = np.unique(x)
    return np.asarray((values[:-1] + values[1:]) / 2)


def sides(x: Array, y: Array) -> tuple[Array, Array]:
    """Rows, and ones among them, on each side of each threshold: two arrays of shape (2, k)."""
    _, rank = np.unique(x, return_inverse=True)
    rows, ones = np.bincount(rank).cumsum()[:-1], np.bincount(rank, y).cumsum()[:-1]
    return np.array([rows, len(y) - rows]), np.array([ones, y.sum() - ones])


def gini_par_seuil(x: Array, y: Array) -> tuple[Array, Array]:
    """Each threshold of a column, and the size-weighted Gini of its split."""
    x, y = np.asarray(x), np.asarray(y)
    rows, ones = sides(x, y)
    return midpoints(x), (2 * ones * (rows - ones) / rows).sum(axis=0) / len(y)


def splits(X: Array, y: Array) -> list[Split]:
    """Every split of every column, the purest first."""
    return sorted(
        (impurity, j, threshold)
        for j, column in enumerate(X.T)
        for threshold, impurity in np.transpose(gini_par_seuil(column, y)).tolist()
    )


class Souche:
    """A tree of one split, or a lone leaf where no column has a threshold."""

    def fit(self, X: Array, y: Array) -> Self:
        _, self.column, self.threshold = next(iter(self.ranked(X, y)), (0, 0, np.inf))
        left = self.goes_left(X)
        self.shares = [y[side].mean() if side.any() else 0 for side in (left, ~left)]
        return self

    def ranked(self, X: Array, y: Array) -> list[Split]:
        return splits(X, y)

    def goes_left(self, X: Array) -> Array:
        return X[:, self.column] <= self.threshold

    def chances(self, X: Array) -> Array:
        """The share of ones in each row's leaf."""
        return np.where(self.goes_left(X), *self.shares)

    def predict_proba(self, X: Array) -> Array:
        return np.column_stack([1 - self.chances(X), self.chances(X)])

    def predict(self, X: Array) -> Array:
        return (self.chances(X) > 0.5).astype(int)
