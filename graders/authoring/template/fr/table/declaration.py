"""The exercises of NAME. Labels and hints are for students."""

import pandas as pd

from graders.judge import Exercise, Group, Mistake

from .NAME_ref import par_ville

EXAMPLE = pd.DataFrame({"ville": ["Nice", "Lyon", "Nice"], "loyer": [900.0, 700.0, 600.0]})


def complete(random):
    cities = random.choices(["Brest", "Lille", "Lyon", "Nice"], k=random.randint(1, 20))
    return (pd.DataFrame({"ville": cities, "loyer": [random.uniform(300, 1500) for _ in cities]}),)


def with_gaps(random):
    (logements,) = complete(random)
    logements.loc[[random.random() < 0.2 for _ in logements.index], "loyer"] = None
    return (logements,)


PAR_VILLE = Exercise(
    par_ville,
    groups=[
        Group("L'exemple", 1, cases=[(EXAMPLE,)], public=True),
        Group("Loyers connus", 2, key="complete", draw=complete, count=20),
        Group("Loyers manquants", 1, key="gaps", draw=with_gaps, count=20),
    ],
    valid=lambda logements: logements.groupby("ville")["loyer"].count().all(),
    mistakes=[
        Mistake(
            "dropped",
            "Un logement dont le loyer manque compte quand même.",
            lambda logements: par_ville(logements.dropna()),
        ),
        Mistake(
            "zero",
            "Un loyer manquant ne vaut pas 0.",
            lambda logements: par_ville(logements.fillna({"loyer": 0})),
        ),
    ],
)

EXERCISES = [PAR_VILLE]
