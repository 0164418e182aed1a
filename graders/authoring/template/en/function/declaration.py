"""The exercises of NAME. Labels and hints are for students."""

from graders.judge import Exercise, Group, Mistake, Oversight

from .NAME_ref import median

MEDIAN = Exercise(
    median,
    groups=[
        Group("The examples", 1, cases=[([12, 7, 15],), ([8, 14, 9, 20],)], public=True),
        Group("Edge cases", 1, cases=[([4],), ([-1, 2],), ([5, 5, 0.5, 5],)]),
        Group(
            "At random",
            2,
            key="random",  # it seeds the draws, so the label can change without moving a grade
            draw=lambda r: (r.choices(range(-50, 50), k=r.randint(1, 12)),),
        ),
    ],
    valid=lambda values: len(values) > 0,
    mistakes=[
        Mistake("mean", "You are computing the mean.", lambda v: sum(v) / len(v)),
        Oversight("unsorted", "Is the list that you are given sorted?", lambda v: v != sorted(v)),
        Oversight("even", "What if the length is even?", lambda v: len(v) % 2 == 0),
    ],
)

EXERCISES = [MEDIAN]
