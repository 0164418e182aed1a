"""An exercise as a practice run has it: without a key, a fixed label or a variable's value."""

from collections.abc import Sequence
from dataclasses import replace

from graders.judge.attempt import Subject
from graders.judge.exercise import Exercise, FormOnly, Item, Question
from graders.judge.properties import visible
from graders.judge.public import formal, public_cases, without_hidden_examples
from graders.judge.verdict import Verdict
from graders.kit.forms import read_answer
from graders.kit.messages import Message, message
from graders.kit.telling import describe
from graders.kit.trial import Args, Trial

PRACTICE_SEED = "practice"


def for_practice(item: Item) -> Exercise | FormOnly:
    """An exercise loses its `needs`, since a stand-in runs the reference on any argument."""
    if isinstance(item, Question):
        return FormOnly(item.name, item.choices)
    if not (public := without_hidden_examples(item)):
        return FormOnly(item.name, task=item.task)
    item = public
    if not any(group.draw for group in item.groups) or (item.variable and not item.drive):
        return FormOnly(item.name, task=item.task, cases=list(map(formal, public_cases(item))))
    groups = [
        replace(group, cases=_unlabelled(group.cases))
        for group in item.groups
        if group.draw or _unlabelled(group.cases)
    ]
    return item.changed(
        groups=groups, like=_unlabelled(item.like), needs=(), examples=_unlabelled(item.examples)
    )


def _unlabelled(cases: Sequence[Args]) -> list[Args]:
    return [args for args in cases if len(visible(args)) == len(args)]


def judge_form(item: FormOnly, points: float, subjects: Sequence[Subject]) -> Verdict:
    """All the points for an answer of the right form, whatever its value."""
    faults = (_fault(item, subject) for subject in subjects)
    if (first := next(faults)) is None or not all(faults):
        return Verdict(points, points)
    return Verdict(0.0, points, "unanswered", first)


def _fault(item: FormOnly, subject: Subject) -> Message | None:
    if item.task is None:
        answer, remark = read_answer(subject.read(item.name).value, item.choices)
        return remark if answer is None else None
    if not item.cases and subject.read(item.name).value is None:
        return message("trial.undefined", name=item.name)
    trials = map(Trial, item.cases, subject.call(item.task, item.cases, {}))
    return next((describe(trial, item.task) for trial in trials if not trial.right), None)
