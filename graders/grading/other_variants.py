"""Signs that work was done on another variant. They are evidence, and change no score."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from graders.grading.assignment_plan import Plan
from graders.judge.attempt import Attempt, Subject
from graders.judge.exercise import Exercise, Item, Question
from graders.judge.judge import is_right_answer
from graders.judge.properties import PropertyError
from graders.judge.suite import Suite
from graders.judge.verdict import Verdict
from graders.kit.trial import Trial
from graders.sandbox.host.session import OverBudget

_CASES = 6  # of a function
_NO_RESULT = ("stub", "missing", "syntax", "unanswered")


@dataclass(frozen=True)
class _Other:
    plan: Plan
    item: Item


def right_for(
    plan: Plan, items: list[Item], verdicts: Mapping[str, Verdict], subject: Subject
) -> dict[str, list[int]]:
    """By name. To be called once all is judged. The student's code is asked only about its own
    variant's cases, so it learns nothing of the others."""
    found = {}
    with suppress(OverBudget, PropertyError):
        for item in items if plan.whole and not plan.is_practice else ():
            verdict = verdicts[item.name]
            is_wrong = verdict.score < verdict.max_score and verdict.mistake not in _NO_RESULT
            if is_wrong and (others := list(_others(plan, item))):
                found[item.name] = [o.plan.variant or 0 for o in _met(plan, item, others, subject)]
    return {name: numbers for name, numbers in found.items() if numbers}


def values_of(plan: Plan, cell: str) -> int | None:
    """The variant whose values are in a submitted cell."""
    variants = plan.whole.variants if plan.whole and cell else []
    for number, skeletons in enumerate(variants, 1):
        if any(skeleton.values and skeleton.values.is_within(cell) for skeleton in skeletons):
            return number
    return None


def _others(plan: Plan, item: Item) -> Iterator[_Other]:
    assert plan.whole
    for number, skeletons in enumerate(plan.whole.variants, 1):
        for other in (each for skeleton in skeletons for each in skeleton.points):
            if other.name == item.name and other is not item and isinstance(other, Item):
                yield _Other(plan.whole.of(number), other)


def _met(plan: Plan, item: Item, others: list[_Other], subject: Subject) -> list[_Other]:
    if isinstance(item, Question):
        value = subject.read(item.name).value
        return [
            o for o in others if isinstance(o.item, Question) and is_right_answer(o.item, value)
        ]
    suite = plan.suites[item]
    trials = Attempt(suite, subject).run(suite.cases[:_CASES], brief=True)
    if all(trial.right for trial in trials) or any(trial.outcome.error for trial in trials):
        return []
    trials.sort(key=lambda trial: trial.right)
    return [
        o for o in others if isinstance(o.item, Exercise) and _fits(o.plan.suites[o.item], trials)
    ]


def _fits(suite: Suite, trials: list[Trial]) -> bool:
    cases = ((suite.case(t.case.args) if t.case.args else suite.cases[0], t) for t in trials)
    judged = (Trial(case, trial.outcome).right if case else trial.right for case, trial in cases)
    return all(judged)
