"""Judging a result by what holds of it, in place of a comparison with the reference's."""

import copy
import inspect
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from graders.kit.chance import seeded
from graders.kit.made import called
from graders.kit.messages import message
from graders.kit.observations import Advised
from graders.kit.tables import is_a
from graders.kit.trial import Args, Measure


@dataclass(frozen=True, repr=False)
class Hidden:
    """An argument that only `holds` receives. It never enters the sandbox or a release."""

    value: Any

    def __repr__(self) -> str:
        return "Hidden(…)"


def visible(args: Args) -> Args:
    return tuple(arg for arg in args if not isinstance(arg, Hidden))


def at_least(measured: float, bound: float, what: str, hint: str = "") -> Measure:
    """`what` names the quantity for students, as in "The accuracy on new data". An answer for
    which this is the first requirement that fails gets the `hint`."""
    return _advised(_bounded("trial.at-least", measured, bound, what, 1), hint)


def at_most(measured: float, bound: float, what: str, hint: str = "") -> Measure:
    return _advised(_bounded("trial.at-most", measured, bound, what, -1), hint)


def _advised(measure: Measure, hint: str) -> Measure:
    if not isinstance(hint, str):
        raise TypeError("a hint is text")
    return Advised(**vars(measure), hint=hint) if hint else measure


def _bounded(said: str, measured: float, bound: float, what: str, sign: int) -> Measure:
    if not (isinstance(what, str) and all(hasattr(x, "__float__") for x in (measured, bound))):
        raise TypeError("give what is measured, its bound, then its name as text")
    if getattr(measured, "ndim", 0):
        raise TypeError("a bound is on one number: take a mean or a maximum")
    room = sign * (float(measured) - float(bound))
    digits = next((n for n in (4, 8, 12) if f"{measured:.{n}g}" != f"{bound:.{n}g}"), 4)
    told = message(
        said,
        what=what[:1].upper() + what[1:],
        measured=f"{measured:.{digits}g}",
        bound=f"{bound:.{digits}g}",
    )
    is_count = isinstance(measured, Integral)
    return Measure(room >= 0, told, what, None if is_count else room / (abs(float(bound)) or 1))


def required(condition: object, sentence: str, hint: str = "") -> Measure:
    """`sentence` tells students what is asked."""
    return _advised(Measure(bool(condition), message("trial.unmet", asked=sentence)), hint)


class PropertyError(Exception):
    """`holds` itself has failed, so nothing is known of the result."""


class DriveError(PropertyError):
    """The drive has failed by itself, so nothing is known of the answer."""


@dataclass(frozen=True)
class Property:
    """`holds`, on one case."""

    name: str
    holds: Callable[..., Any]
    args: Args
    seed: int

    def __call__(self, result: Any) -> Sequence[Measure]:
        try:
            return self.measures(result)
        except Exception as error:
            raise PropertyError(f"{self.name} ({error!r:.150})") from error

    def measures(self, result: Any) -> Sequence[Measure]:
        args = [arg.value if isinstance(arg, Hidden) else arg for arg in self.args]
        with seeded(self.seed), warnings.catch_warnings(action="ignore"):
            said = called(self.holds, copy.deepcopy((result, *args)))
        several = isinstance(said, (list, tuple)) and said
        return list(map(self._measure, several or [said]))

    def _measure(self, said: Any) -> Measure:
        if isinstance(said, Measure):
            return said
        if not (isinstance(said, bool) or is_a(said, "numpy", "bool_")):
            raise TypeError(
                f"holds= returns True, False or at_least(…), not a {type(said).__name__}"
            )
        asked = inspect.isfunction(self.holds) and " ".join((self.holds.__doc__ or "").split())
        return required(said, asked) if asked else Measure(bool(said), message("trial.property"))
