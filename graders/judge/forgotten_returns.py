"""An answer as it would be with the `return self`, or the `return ax`, that it lacks."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace

from graders.judge.attempt import Attempt, StandIns, Subject
from graders.judge.failures import FATAL
from graders.kit.near_misses import is_not_returned
from graders.kit.plots import Plot
from graders.kit.trial import Case, ChainedTask, Outcome, Task


@dataclass(frozen=True)
class Returning:
    """A subject whose methods return their object, and whose functions what they draw."""

    subject: Subject

    def reset(self) -> None:
        self.subject.reset()

    def read(self, name: str) -> Outcome:
        return self.subject.read(name)

    def call(
        self, task: Task, cases: Sequence[Case], stand_ins: StandIns, brief: bool = False
    ) -> list[Outcome]:
        return [
            replace(o, value=Plot(o.value.panels)) if isinstance(o.value, Plot) else o
            for o in self.subject.call(ChainedTask(**vars(task)), cases, stand_ins, brief)
        ]


def forgotten_return(attempt: Attempt) -> str | None:
    """The id of the hint, if a `return` is seen to be missing."""
    wrong = [trial for trial in attempt.trials if not trial.right]
    if not wrong or isinstance(attempt.subject, Returning):
        return None
    if 2 * sum(map(is_not_returned, wrong)) > len(wrong):
        return "return-plot"
    if not inspect.isclass(attempt.suite.exercise.reference) or wrong[-1].fault in FATAL:
        return None
    first = wrong[0]
    (mended,) = Attempt(attempt.suite, Returning(attempt.subject), attempt.failed).run([first.case])
    used_none = first.outcome.error == "AttributeError" and "'NoneType'" in first.outcome.message
    return "return-self" if mended.right or (used_none and not mended.outcome.error) else None
