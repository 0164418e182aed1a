"""The single values that the examples have at one place, and other values like them."""

import datetime
import math
from collections.abc import Sequence
from functools import cached_property
from random import Random
from typing import Any

from graders.judge.like.nodes import branches, is_number
from graders.judge.like.texts import Texts
from graders.kit.tables import is_missing

_MOST_LABELS = 12
_FURTHER = 6


class Numbers:
    """With `is_loose`, a range that leaves too few cases reaches a little higher."""

    def __init__(self, values: Sequence[Any], is_item: bool, is_loose: bool) -> None:
        self.seen = sorted(set(values))
        self.low, self.high = self.seen[0], self.seen[-1]
        self.is_whole = all(x == int(x) for x in self.seen)
        self.step = math.gcd(*map(int, self.seen)) if self.is_whole and len(self.seen) > 2 else 1
        self.digits = next((n for n in range(7) if all(round(x, n) == x for x in self.seen)), None)
        repeats = len(self.seen) <= _MOST_LABELS and len(values) >= 2 * len(self.seen)
        is_flag = self.is_whole and -1 <= self.low <= self.high <= 1
        is_powers = len(self.seen) > 2 and all(x > 0 and math.log2(x) % 1 == 0 for x in self.seen)
        self.is_labels = is_flag or (repeats and (is_item or len(self.seen) == 1))
        self.is_labels |= is_powers and self.high > 4 and not is_loose
        if len(values) == 1 and not self.is_labels:
            half = self.low / 2
            half = math.copysign(max(2, math.ceil(abs(half))), half) if self.is_whole else half
            self.low, self.high = sorted([self.low, half])
            self.digits = self.digits and self.digits + 1
        if is_loose and not self.is_labels:
            self.high += _FURTHER * self.step if self.is_whole and self.high > 0 else 0
            self.digits = self.digits and self.digits + 1

    def draw(self, random: Random, old: Any) -> Any:
        if self.is_labels:
            return random.choice([x for x in self.seen if type(x) is type(old)] or [old])
        new: float
        if self.is_whole or type(old) is int:
            low, high = math.ceil(self.low / self.step), math.floor(self.high / self.step)
            new = self.step * random.randint(low, max(low, high))
        elif self.low > 0 and self.high > 100 * self.low:
            new = self.low * (self.high / self.low) ** random.random()
        else:
            new = random.uniform(self.low, self.high)
        new = type(old)(new if self.digits is None else round(new, self.digits) + 0)
        return new if self.admits(new) else old

    def admits(self, value: Any) -> bool:
        if self.is_labels or value == 0:
            return value in self.seen
        return self.low <= value <= self.high and not (self.is_whole and value % self.step)

    def __str__(self) -> str:
        if self.is_labels:
            return among(self.seen)
        return f"{'whole ' * self.is_whole}numbers from {self.low:g} to {self.high:g}"


def among(values: Sequence[Any]) -> str:
    shown = ", ".join(f"{value!r:.30}" for value in values[:5]) + ", …" * (len(values) > 5)
    return f"among {shown}" if len(values) > 1 else f"always {shown}"


class Pool:
    """`is_item` tells the items of a sequence from a value that a case has only one of."""

    def __init__(self, values: list[Any], is_item: bool, is_free: bool, is_loose: bool) -> None:
        self.values, self.is_item = values, is_item
        self.types = {*map(type, values)}
        self.present = [value for value in values if not is_missing(value)]
        numbers = list(filter(is_number, values))
        self.numbers = Numbers(numbers, is_item, is_loose) if numbers else None
        texts = [value for value in values if type(value) is str]
        self.texts = Texts(texts, is_item, is_free, is_loose) if texts else None

    def draw(self, random: Random, old: Any) -> Any:
        if self.is_item and len(self.present) < len(self.values):
            if is_missing(other := random.choice(self.values)):
                return other
            old = other if is_missing(old) else old
        if self.numbers and is_number(old):
            return self.numbers.draw(random, old)
        if self.texts and type(old) is str:
            return self.texts.draw(random, old)
        alike = self._by_type.get(type(old), [old])
        if isinstance(old, datetime.date) and not is_missing(old):
            other = old + datetime.timedelta(random.randint(-1, 1) * (max(alike) - old).days // 2)
            return other if min(alike) <= other <= max(alike) else random.choice(alike)
        is_mixed = type(old) in (bool, list, tuple, dict) or (self.is_item and len(alike) < 30)
        return random.choice(alike) if is_mixed and type(old) is not bytes else old

    @cached_property
    def _by_type(self) -> dict[type, list[Any]]:
        found: dict[type, list[Any]] = {}
        for value in (pending := list(self.present)):
            found.setdefault(type(value), []).append(value)
            pending += branches(value)
        return found

    def admits(self, value: Any) -> bool:
        """Whether shrinking may put it there."""
        if is_missing(value):
            return len(self.present) < len(self.values)
        if type(value) in (list, tuple, dict):
            return repr(value) in map(repr, self._by_type.get(type(value), ()))
        if is_number(value):
            return type(value) in self.types and bool(self.numbers and self.numbers.admits(value))
        return True  # shrinking changes no other value

    def __str__(self) -> str:
        kinds = [str(self.numbers)] if self.numbers else []
        if self.texts:
            kinds.append(among(self.texts.seen) if self.texts.is_labels else str(self.texts))
        if not kinds and self.present:
            kinds.append("dates" if isinstance(self.present[0], datetime.date) else "as given")
        return " or ".join(kinds + ["missing"] * (len(self.present) < len(self.values)))
