"""Whether a right answer could fail by chance: the model, under several secrets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import sqrt
from statistics import NormalDist, fmean, median

from graders.judge.attempt import Attempt, Subject
from graders.judge.exercise import Exercise
from graders.judge.suite import Suite
from graders.kit.messages import Words
from graders.kit.plain import identity
from graders.kit.telling import describe

_SECRETS, _UNDER_A_PROPERTY = 2, 8
_ACCEPTED_RISK = 0.001


def risks(exercise: Exercise, model: Subject) -> Iterator[str]:
    rooms: dict[tuple[int, str], list[float]] = defaultdict(list)
    secrets = _UNDER_A_PROPERTY if exercise.holds else _SECRETS
    for number in range(secrets):
        attempt = Attempt(Suite(exercise, f"arbres check {number}"), model)
        for told in attempt.suite.unmet:
            yield f"a right answer can miss the threshold, as the reference itself does. {told}"
            return
        drawn = [attempt.suite.cases[i] for i in attempt.suite.random]
        if len(drawn) > 2 and len({identity([case.args, case.hidden]) for case in drawn}) == 1:
            yield "all its drawn cases are the same: seed from the generator that draw= is given"
            return
        group_of = {i: group for group, span in attempt.suite.spans.items() for i in span}
        for i, trial in enumerate(attempt.trials):
            if trial.fault:
                told = Words("en")(describe(trial, exercise.task))
                kind = "threshold" if exercise.holds else "tolerance"
                yield f"a right answer can miss the {kind}, as the model does here. {told:.400}"
                return
            for measure in trial.findings if isinstance(trial.findings, Sequence) else ():
                rooms[group_of[i], measure.what] += [] if measure.room is None else [measure.room]
    for (_, what), seen in rooms.items():
        if len(seen) >= secrets and (risk := _tail(seen) * len(seen) / secrets) > _ACCEPTED_RISK:
            yield (
                f"a right answer can miss the threshold of {what!r}: from its spread, the model "
                f"would under about {min(risk, 1):.1%} of secrets. Ask for less, or measure "
                "on more data"
            )


def _tail(rooms: list[float]) -> float:
    """The chance of one below 0, under a normal law fitted to the lower half."""
    middle = median(rooms)
    spread = sqrt(2 * fmean(min(room - middle, 0) ** 2 for room in rooms))
    return NormalDist(middle, spread).cdf(0) if spread > 1e-9 else 0
