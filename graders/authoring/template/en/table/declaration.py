"""The exercises of NAME. Labels and hints are for students."""

import pandas as pd

from graders.judge import Exercise, Group, Mistake

from .NAME_ref import by_city

EXAMPLE = pd.DataFrame({"city": ["Nice", "Lyon", "Nice"], "rent": [900.0, 700.0, 600.0]})


def complete(random):
    cities = random.choices(["Brest", "Lille", "Lyon", "Nice"], k=random.randint(1, 20))
    return (pd.DataFrame({"city": cities, "rent": [random.uniform(300, 1500) for _ in cities]}),)


def with_gaps(random):
    (flats,) = complete(random)
    flats.loc[[random.random() < 0.2 for _ in flats.index], "rent"] = None
    return (flats,)


BY_CITY = Exercise(
    by_city,
    groups=[
        Group("The example", 1, cases=[(EXAMPLE,)], public=True),
        Group("Known rents", 2, key="complete", draw=complete, count=20),
        Group("Missing rents", 1, key="gaps", draw=with_gaps, count=20),
    ],
    valid=lambda flats: flats.groupby("city")["rent"].count().all(),
    mistakes=[
        Mistake(
            "dropped",
            "A flat whose rent is missing still counts.",
            lambda flats: by_city(flats.dropna()),
        ),
        Mistake(
            "zero",
            "A missing rent is not a rent of 0.",
            lambda flats: by_city(flats.fillna({"rent": 0})),
        ),
    ],
)

EXERCISES = [BY_CITY]
