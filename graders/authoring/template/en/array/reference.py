"""The reference of NAME. It is never released, and the sandbox cannot read it."""

import numpy as np


def standardise(X: np.ndarray) -> np.ndarray:
    centred = X - np.mean(X, axis=0)
    return centred / np.sqrt(np.mean(centred**2, axis=0))
