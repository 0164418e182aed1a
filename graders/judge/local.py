"""Judging the course's own functions, such as its declared mistakes, without a sandbox."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from graders.judge.attempt import StandIns
from graders.judge.exercise import Mistake, Oversight, Question
from graders.judge.judge import judge_exercise, judge_question
from graders.judge.properties import PropertyError
from graders.judge.suite import Suite
from graders.judge.verdict import Verdict
from graders.kit.messages import Words
from graders.kit.tables import is_array
from graders.kit.trial import Case, Outcome, Task, Trial, outcome_of


@dataclass(frozen=True)
class Local:
    """A Subject whose one answer, a function or a value, is trusted and keeps no state."""

    answer: Any

    def reset(self) -> None:
        """There is nothing to forget."""

    def read(self, name: str) -> Outcome:
        return Outcome(self.answer)

    def call(
        self, task: Task, cases: Sequence[Case], stand_ins: StandIns, brief: bool = False
    ) -> list[Outcome]:
        return [outcome_of(task.driven(self.answer), case.args, case.seed) for case in cases]


def misjudged_mistakes(declared: Suite | Question) -> Iterator[str]:
    """Each declared mistake that is not caught, or not named as itself."""
    verdicts: list[tuple[str, Verdict]]
    if isinstance(declared, Question):
        verdicts = [
            (m.id, judge_question(declared, 1, [Local(m.answer)])) for m in declared.mistakes
        ]
    else:
        verdicts = [
            (m.id, judge_exercise(declared, 1, [_embodied(m, declared.exercise.reference)]))
            for m in declared.exercise.mistakes
        ]
    for mistake, verdict in verdicts:
        if verdict.score == 1:
            yield f"the mistake {mistake} keeps full marks: add a case that shows it"
        elif verdict.mistake == "unknown-name" and verdict.counterexample:
            why = verdict.counterexample.worded(Words("en")).text
            yield f"the mistake {mistake} cannot run: mend it. {why}"
        elif verdict.mistake != mistake:
            yield (
                f"the mistake {mistake} is named {verdict.mistake}: "
                "add a case that tells it apart, or remove it"
            )


@dataclass(frozen=True)
class _Overlooking(Local):
    """The reference, but for one kind of input."""

    oversight: Oversight

    def call(
        self, task: Task, cases: Sequence[Case], stand_ins: StandIns, brief: bool = False
    ) -> list[Outcome]:
        outcomes = zip(cases, super().call(task, cases, stand_ins), strict=True)
        return [Outcome("overlooked") if self.oversight.applies(c.args) else o for c, o in outcomes]


def lax_property(suite: Suite) -> Iterator[str]:
    """No mutant shows a `holds` that asks too little, as those that meet it pass for right."""
    results = [(case, case.accepted[0]) for case in suite.cases if case.args]
    if suite.exercise.holds and results and all(_is_numbers(r) for _, r in results):
        with suppress(PropertyError):
            if all(Trial(case, Outcome(_zeros_like(result))).right for case, result in results):
                yield "an array of zeros meets holds= on every case: ask for more"


def _is_numbers(result: Any) -> bool:
    return is_array(result) and result.dtype.kind in "biuf"


def _zeros_like(array: Any) -> Any:
    zeros = array.copy()
    zeros[...] = 0
    return zeros


def _embodied(mistake: Mistake | Oversight, reference: Any) -> Local:
    return (
        Local(mistake.wrong) if isinstance(mistake, Mistake) else _Overlooking(reference, mistake)
    )
