"""The exercises of NAME. Labels and hints are for students."""

import numpy as np

from graders.judge import Exercise, Group, Mistake

from .NAME_ref import standardiser


def observations(random):
    rng = np.random.default_rng(random.getrandbits(64))
    return (rng.normal(3, 5, size=(random.randint(3, 30), random.randint(1, 5))),)


STANDARDISER = Exercise(
    standardiser,
    groups=[
        Group("L'exemple", 1, cases=[(np.array([[1.0, 10.0], [5.0, 30.0]]),)], public=True),
        Group("Des entiers", 1, cases=[(np.array([[1, 0], [2, 7], [6, 3]]),)]),
        Group("Au hasard", 2, key="random", draw=observations),
    ],
    valid=lambda X: (X.std(axis=0) > 0.1).all(),
    rtol=1e-4,  # wide enough for an answer in float32
    atol=1e-4,
    mistakes=[
        Mistake(
            "sample",
            "Divisez la somme des carrés par `n`, et non par `n - 1`.",
            lambda X: (X - X.mean(axis=0)) / X.std(axis=0, ddof=1),
        ),
        Mistake(
            "variance",
            "Vous divisez par la variance.",
            lambda X: (X - X.mean(axis=0)) / X.var(axis=0),
        ),
    ],
)

EXERCISES = [STANDARDISER]
