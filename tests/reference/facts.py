"""The course's datasets, and the figures that the reference must reproduce."""

import json
from dataclasses import dataclass
from numbers import Real

from tests.support import DATA

_FILE = json.loads((DATA / "facts.json").read_text())
FACTS = {entry["id"]: entry for entry in _FILE["facts"]}


def dataset(name):
    """Rows `(x, y)`, in which x is a tuple if there are several features."""
    rows = _FILE["datasets"][name]["rows"]
    return [(tuple(x) if isinstance(x, list) else x, y) for x, y in rows]


def _close(got, value, tolerance):
    if isinstance(value, list):
        return len(got) == len(value) and all(
            _close(g, v, tolerance) for g, v in zip(got, value, strict=True)
        )
    if isinstance(value, dict):
        return got.keys() == value.keys() and all(
            _close(got[k], value[k], tolerance) for k in value
        )
    return abs(got - value) <= tolerance if isinstance(value, Real) else got == value


@dataclass(eq=False)
class Fact:
    """Equal to whatever agrees with a figure, within that figure's tolerance."""

    value: object
    tolerance: float

    def __eq__(self, got):
        return _close(got, self.value, self.tolerance)


def fact(name):
    return Fact(FACTS[name]["value"], FACTS[name]["tolerance"])
