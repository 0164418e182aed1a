"""The exercises of NAME. Labels and hints are for students."""

from graders.judge import Exercise, Group, Mistake, Oversight

from .NAME_ref import mediane

MEDIANE = Exercise(
    mediane,
    groups=[
        Group("Les exemples", 1, cases=[([12, 7, 15],), ([8, 14, 9, 20],)], public=True),
        Group("Cas limites", 1, cases=[([4],), ([-1, 2],), ([5, 5, 0.5, 5],)]),
        Group(
            "Au hasard",
            2,
            key="random",  # it seeds the draws, so the label can change without moving a grade
            draw=lambda r: (r.choices(range(-50, 50), k=r.randint(1, 12)),),
        ),
    ],
    valid=lambda valeurs: len(valeurs) > 0,
    mistakes=[
        Mistake("mean", "Vous calculez la moyenne.", lambda v: sum(v) / len(v)),
        Oversight("unsorted", "La liste reçue est-elle triée ?", lambda v: v != sorted(v)),
        Oversight("even", "Et si la longueur est paire ?", lambda v: len(v) % 2 == 0),
    ],
)

EXERCISES = [MEDIANE]
