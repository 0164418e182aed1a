"""The exercises of NAME. Labels and hints are for students."""

import numpy as np

from graders.judge import Exercise, Group, Hidden, at_least

from .NAME_ref import Classifier


def clouds(random):
    """Points to learn from, their classes, new points, and the classes of those."""
    rng = np.random.default_rng(random.getrandbits(64))
    centres = rng.permutation([[0, 0], [7, 0], [0, 7], [7, 7]])[:3] + rng.normal(0, 5, size=2)
    classes = rng.choice(10, size=3, replace=False)
    cloud = rng.permutation(np.arange(160) % 3)
    X, y = rng.normal(centres[cloud]), classes[cloud]
    return X[:60], y[:60], X[60:], Hidden(y[60:])


def fit_and_predict(cls, X, y, Z):
    """This runs beside the student's code, and is released with the self-check."""
    return cls().fit(X, y).predict(Z)


def accurate(predicted, X, y, Z, truth):
    """This runs outside the sandbox, and alone receives what is Hidden."""
    return at_least(np.mean(predicted == truth), 0.9, "The accuracy on new points")


CLASSIFIER = Exercise(
    Classifier,
    groups=[Group("New points", 1, key="random", draw=clouds, count=10)],
    drive=fit_and_predict,
    holds=accurate,
)

EXERCISES = [CLASSIFIER]
