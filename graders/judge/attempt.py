"""One run of a student's function over a suite, and the score that it earns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, Protocol

from graders.judge.properties import DriveError
from graders.judge.suite import Suite
from graders.judge.verdict import GroupScore
from graders.kit.plain import identity
from graders.kit.trial import BROKEN_DRIVE, Case, Outcome, Task, Trial

StandIns = Mapping[str, Callable[..., Any]]

MUTATION_COST = 0.25


class Subject(Protocol):
    """A student's definitions, wherever they run."""

    def reset(self) -> None:
        """Forget all earlier calls."""

    def read(self, name: str) -> Outcome:
        """The answer to a short question."""

    def call(
        self, task: Task, cases: Sequence[Case], stand_ins: StandIns, brief: bool = False
    ) -> list[Outcome]:
        """The outcome of each call, up to the first fatal one; `brief` shortens the time limit."""


@dataclass
class Attempt:
    """A suite tried on a subject, with the judge standing in for the `failed` dependencies."""

    suite: Suite
    subject: Subject
    failed: Sequence[Suite] = ()
    asked: set[str] = field(default_factory=set)

    def run(self, cases: Sequence[Case], brief: bool = False) -> list[Trial]:
        outcomes = self.subject.call(self.suite.exercise.task, cases, self._stand_ins, brief)
        return list(map(Trial, cases, outcomes))

    @cached_property
    def _stand_ins(self) -> StandIns:
        def noted(needed: Suite) -> Callable[..., Any]:
            answer = needed.stand_in(self.suite)

            @wraps(needed.exercise.reference)
            def call(*args: Any, **kwargs: Any) -> Any:
                self.asked.add(needed.exercise.name)
                return answer(*args, **kwargs)

            return call

        return {needed.exercise.name: noted(needed) for needed in self.failed}

    @cached_property
    def trials(self) -> list[Trial]:
        """One per case, in order; fewer if a case was fatal."""
        trials = self.run(self.suite.cases)
        for outcome in (t.outcome for t in trials if t.outcome.error == BROKEN_DRIVE):
            raise DriveError(f"{self.suite.exercise.name} ({outcome.message})")
        return trials

    @cached_property
    def right(self) -> set[int]:
        return {i for i, trial in enumerate(self.trials) if trial.right}

    @property
    def mutates(self) -> bool:
        return any(trial.outcome.mutated for trial in self.trials)

    @property
    def perfect(self) -> bool:
        return len(self.right) == len(self.suite.cases) and not self.mutates

    @cached_property
    def computes(self) -> bool:
        """Whether it is right on unseen data too often to be a table of known results."""
        if len(self.right) == len(self.suite.cases):
            return True
        novel, random = self.suite.novel, self.suite.random
        if not random:  # its hidden arguments are what a table cannot know
            return any(self.suite.cases[i].hidden for i in self.right)
        for span in self.suite.spans.values():
            if span[-1] in random and self.suite.cases[span[-1]].hidden and {*span} <= self.right:
                return True
        if len(set(novel.values())) >= 10:
            return len({result for i, result in novel.items() if i in self.right}) >= 3
        # With few possible results, as for a predicted class, a constant is often right.
        results = [identity(self.suite.cases[i].accepted[0]) for i in random]
        best_constant = max(map(results.count, set(results)))
        return len(self.right.intersection(random)) > (best_constant + len(random)) / 2

    def groups(self, points: float) -> list[GroupScore]:
        declared = self.suite.exercise.groups
        scores = []
        for position, group in enumerate(declared):
            span = self.suite.spans[position]
            worth = points * group.weight / sum(g.weight for g in declared)
            passed = len(self.right.intersection(span))
            earned = worth if passed == len(span) and self.computes else 0
            shares = round(earned, 4), round(worth, 4)
            scores.append(GroupScore(group.label, *shares, passed, len(span), group.id))
        return scores

    def score(self, points: float) -> float:
        if self.perfect:
            return points
        earned = sum(group.score for group in self.groups(points))
        return round(max(0.0, earned - MUTATION_COST * points * self.mutates), 2)
