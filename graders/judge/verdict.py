"""What the judge concludes. These are stored in results.json; their texts are French."""

from typing import Any

from msgspec import Struct


class GroupScore(Struct, frozen=True):
    label: str
    score: float
    max_score: float
    passed: int
    total: int


class Counterexample(Struct, frozen=True):
    args: list[Any]
    """As JSON, in which tuples become lists; `code` is exact."""
    code: str
    """Python to paste into the notebook."""
    expected: str
    got: str
    text: str
    earlier: list[list[Any]] = []
    """The arguments of the calls that must come first, for a function that keeps state."""


class Verdict(Struct, frozen=True):
    score: float
    max_score: float
    mistake: str | None = None
    hint: str | None = None
    counterexample: Counterexample | None = None
    groups: list[GroupScore] = []
    notes: list[str] = []
    stand_ins: list[str] = []
    """The failed exercises that this one calls, and for which the judge stood in."""
    behaviour: str | None = None
    """Equal for two wrong answers that fail alike on every case."""
