"""Exercises as a notebook declares them, judged and self-checked without a sandbox."""

import json

from graders.judge import Exercise, Group
from graders.judge.exercise import ModelAnswer
from graders.judge.judge import judge_exercise
from graders.judge.local import Local
from graders.judge.public import public_checks
from graders.judge.suite import Suite
from graders.kit.messages import Words
from graders.kit.selfcheck import self_check

IN_NOTEBOOK = ModelAnswer("", frozenset())


def on(reference, draw, count=12, model=IN_NOTEBOOK, **options):
    groups = [Group("Drawn", 1, draw=draw, count=count)]
    return Exercise(reference, groups=groups, model=model, **options)


def judged(exercise, answer, partial_credit=True):
    suite = exercise if isinstance(exercise, Suite) else Suite(exercise, "secret")
    verdict = judge_exercise(suite, 1, [Local(answer)], partial_credit=partial_credit)
    verdict.worded(Words("fr"))
    return verdict.worded(Words("en"))


def checked(exercise, answer):
    checks = json.loads(json.dumps(public_checks([exercise])))
    return self_check(exercise.name, checks, {exercise.name: answer}, "en")
