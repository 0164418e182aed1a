"""What seeds a group, and what makes two values the same one."""

import dataclasses

import numpy as np
import pytest

from graders.judge import Exercise, Group
from graders.judge.exercise import DeclarationError
from graders.judge.suite import Suite
from graders.kit.plain import identity


def total(values):
    return float(sum(values))


def suite(*groups):
    return Suite(Exercise(total, groups=groups), "secret")


def drawn(label, **options):
    return Group(label, 1, draw=lambda r: ([r.random()],), **options)


def test_a_group_with_a_key_can_be_reworded_without_moving_its_cases():
    cases = suite(drawn("Au hasard")).cases
    assert suite(drawn("At random", key="Au hasard")).cases == cases
    assert suite(drawn("At random")).cases != cases


def test_two_groups_cannot_share_a_key():
    with pytest.raises(DeclarationError, match="two groups have the key 'a'"):
        suite(drawn("a"), drawn("b", key="a"))


def test_arrays_that_print_alike_are_told_apart():
    first, second = np.zeros(2000), np.zeros(2000)
    second[1000] = 1
    assert repr(first) == repr(second)
    cases = suite(drawn("a"))
    assert [cases.case((values,)).accepted for values in (first, second)] == [[0], [1]]


@dataclasses.dataclass(repr=False)
class Point:
    x: int


def test_equal_values_that_print_differently_are_the_same():
    assert identity([np.float64(0.5)]) == identity([0.5])
    assert identity({8, 0}) == identity({0, 8}) != identity({0, 9})
    one, other = Point(1), Point(1)
    assert identity(one) == identity(other) != identity(Point(2))
    assert identity((1, 2)) != identity([1, 2])
