"""Declaring an exercise by examples."""

from dataclasses import replace

import pytest

from graders.judge import Call, Exercise
from graders.judge.exercise import DeclarationError, FormOnly
from graders.judge.judge import judge_exercise
from graders.judge.local import Local
from graders.judge.practice import for_practice
from graders.judge.public import public_checks
from graders.judge.suite import Suite
from graders.kit.messages import Words
from graders.kit.selfcheck import self_check


def total(values, start=0, step=1):
    return start + step * sum(values)


LIKE = [[3, 1, 4], [9, 2, 6, 5, 12]]


def verdict(exercise, answer, secret="secret"):
    return judge_exercise(Suite(exercise, secret), 1, [Local(answer)])


def test_the_model_earns_everything_and_a_table_nothing():
    exercise = Exercise(total, like=LIKE)
    assert verdict(exercise, total).score == 1
    assert verdict(exercise, lambda v: {3: 8, 9: 34}.get(v[0])).score == 0


def test_replacing_a_field_adds_no_group():
    exercise = Exercise(total, like=LIKE, hidden_like=[[7, 7]])
    again = replace(exercise, rtol=0.1)
    assert [g.key for g in again.groups] == [g.key for g in exercise.groups]
    assert again.like == [([3, 1, 4],), ([9, 2, 6, 5, 12],)]


def test_defaults_fill_the_gaps_before_a_keyword():
    assert Exercise(total, like=[Call([1, 2], step=3)]).like == [([1, 2], 0, 3)]


def test_an_example_that_does_not_fit_is_refused():
    with pytest.raises(DeclarationError, match=r"example 2 of like=.*too many"):
        Exercise(total, like=[[1], (1, 2, 3, 4)])


def test_hidden_examples_change_nothing_public():
    def public(hidden):
        exercise = Exercise(total, like=LIKE, hidden_like=hidden)
        return public_checks([exercise]), Suite(for_practice(exercise), "practice").digest

    assert public([]) == public([[-5.5, 100]]) == public([([], 2), [1]])


def test_with_hidden_examples_alone_the_self_check_sees_only_the_name():
    exercise = Exercise(total, hidden_like=LIKE)
    checks = public_checks([exercise])
    assert self_check("total", checks, {"total": len}, "en").title == "`total` is defined."
    assert not self_check("total", checks, {}, "en").passed
    assert isinstance(for_practice(exercise), FormOnly)
    assert verdict(exercise, total).score == 1


def test_a_function_with_no_argument_keeps_its_result_to_itself():
    def answer():
        return 4242

    exercise = Exercise(answer, like=[()])
    assert "4242" not in repr(public_checks([exercise]))
    assert [verdict(exercise, f).score for f in (answer, lambda: 1)] == [1, 0]


def test_the_labels_of_the_groups_are_in_the_language_of_the_course():
    worded = verdict(Exercise(total, like=LIKE), total).worded(Words("fr"))
    assert worded.groups[0].label == "Les exemples"
