"""Declaring an exercise by examples."""

import csv
import json
import math
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from graders.judge import Call, Exercise, Group, Hidden
from graders.judge.exercise import DeclarationError, FormOnly
from graders.judge.judge import judge_exercise
from graders.judge.like.refusals import refuse_unstated_draws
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


def passes_everywhere(exercise, answer):
    """In the grader, and in the self-check, whose cases travel as JSON."""
    checks = json.loads(json.dumps(public_checks([exercise])))
    report = self_check(exercise.name, checks, {exercise.name: answer}, "en")
    return [verdict(exercise, answer).score == 1, report.passed]


def test_a_keyword_only_parameter_is_given_by_name():
    def scaled(values, *, by=1):
        return [by * value for value in values]

    exercise = Exercise(scaled, like=[Call([1, 5, 2], by=3), [4, 9]])
    assert passes_everywhere(exercise, scaled) == [True, True]
    wrong = verdict(exercise, lambda values, *, by=1: values).worded(Words("en"))
    assert ", by=" in wrong.counterexample.code


def noisy(values, rng):
    return [value + rng.random() for value in values]


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
def test_a_generator_is_an_ordinary_argument(make):
    drawing = Group("Any", 1, cases=[([1], make(0))], draw=lambda r: ([r.random()], make(1)))
    for exercise in (Exercise(noisy, like=[([1, 2], make(0))]), Exercise(noisy, groups=[drawing])):
        assert passes_everywhere(exercise, noisy) == [True, True]
        assert passes_everywhere(exercise, lambda values, rng: values) == [False, False]


def shuffled(values, rng):
    return rng.permutation(values)


def test_a_result_that_depends_on_the_use_of_a_generator_needs_the_call_in_the_statement():
    exercise = Exercise(shuffled, like=[([1, 5, 2, 8], np.random.default_rng(0))])
    with pytest.raises(DeclarationError, match=r"Name `permutation` in the statement.*holds="):
        refuse_unstated_draws([exercise], "Shuffle the values.")
    refuse_unstated_draws([exercise], "Use `rng.permutation(values)`.")


def test_a_property_lets_an_answer_use_a_generator_as_it_likes():
    exercise = Exercise(
        shuffled,
        like=[([1, 5, 2, 8], np.random.default_rng(0))],
        holds=lambda result, values, rng: sorted(result) == sorted(values),
    )
    refuse_unstated_draws([exercise], "")
    assert verdict(exercise, lambda v, rng: rng.choice(v, len(v), replace=False)).score == 1


def mapped(function, values):
    return [function(value) for value in values]


def cube(x):
    return x**3


@pytest.mark.parametrize("function", [cube, lambda x: cube(x) + 1, np.sqrt, math.log, float])
def test_a_function_is_an_ordinary_argument(function):
    exercise = Exercise(mapped, like=[(function, [1, 7, 4])])
    assert passes_everywhere(exercise, mapped) == [True, True]


@pytest.mark.parametrize("function", [total, lambda x: total(x) + 1])
def test_another_model_answer_is_never_shipped_as_an_argument(function):
    with pytest.raises(DeclarationError, match="total, a model answer"):
        public_checks([Exercise(total, like=LIKE), Exercise(mapped, like=[(function, [[1], [2]])])])


def highest_rent(path):
    with Path(path).open() as file:
        return max(int(row["rent"]) for row in csv.DictReader(file))


@pytest.mark.parametrize("kind", [str, Path])
def test_a_data_file_is_drawn_from_its_lines(tmp_path, monkeypatch, kind):
    (tmp_path / "rents.csv").write_text("rent\n" + "".join(f"{n * 37 % 101}\n" for n in range(12)))
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        exercise = Exercise(highest_rent, like=[kind("rents.csv")])
    assert passes_everywhere(exercise, highest_rent) == [True, True]
    assert passes_everywhere(exercise, lambda path: 94) == [False, False]


def test_text_that_happens_to_name_a_file_stays_text(tmp_path, monkeypatch):
    def stem(name):
        return name.partition(".")[0]

    (tmp_path / "notes.txt").touch()
    monkeypatch.chdir(tmp_path)
    assert Exercise(stem, like=["notes.txt"]).like == [("notes.txt",)]


def test_a_set_reaches_the_self_check():
    def common(first, second):
        return sorted(first & second)

    exercise = Exercise(common, like=[({1, 5, 8}, {5, 9}), ({2, 3}, {3, 2, 7})])
    assert passes_everywhere(exercise, common) == [True, True]


def test_a_hidden_label_is_neither_drawn_from_nor_practised():
    def public(label):
        like = [([1, 2], Hidden(label))]
        exercise = Exercise(total, like=like, holds=lambda result, values, most: result <= most)
        assert verdict(exercise, total).score == 1
        return public_checks([exercise]), type(for_practice(exercise))

    assert public(3) == public(99)


def test_a_class_is_driven_on_drawn_cases():
    class Mean:
        def fit(self, values):
            self.mean = sum(values) / len(values)
            return self

    exercise = Exercise(Mean, like=LIKE, drive=lambda cls, values: cls().fit(values).mean)
    assert passes_everywhere(exercise, Mean) == [True, True]


def test_examples_that_a_table_would_pass_are_refused_unless_some_are_hidden():
    def capital(country):
        return {"France": "Paris", "Peru": "Lima", "Mali": "Bamako"}[country]

    with pytest.raises(DeclarationError, match=r"a table of their results.*hidden_like="):
        public_checks([Exercise(capital, like=["France", "Peru"])])
    exercise = Exercise(capital, like=["France", "Peru"], hidden_like=["Mali"])
    assert passes_everywhere(exercise, capital) == [True, True]
    assert verdict(exercise, {"France": "Paris", "Peru": "Lima"}.get).score == 0


def test_an_example_keeps_the_seed_that_its_author_wrote():
    def roll(rng):
        return rng.integers(100)

    exercise = Exercise(roll, like=[np.random.default_rng(42)])
    assert repr(exercise.like) == "[(np.random.default_rng(42),)]"
