"""Bars that are written so that they would bar nothing. A package may well not be installed."""

import pkgutil
import sys
from collections.abc import Sequence
from importlib.util import find_spec

from graders.judge.exercise import DeclarationError, Exercise
from graders.judge.public import public_cases
from graders.kit.plain import tables_in
from graders.kit.tables import is_labelled

_ALIASES = {"np": "numpy", "pd": "pandas", "sp": "scipy", "tf": "tensorflow"}
_LIBRARIES = ("builtins", "math", "statistics", "numpy", "pandas", "scipy", "sklearn")


def refuse_idle_bars(exercises: Sequence[Exercise]) -> None:
    """At release. Work that was released with such a bar is still graded."""
    for exercise in exercises:
        for fault in filter(None, map(_why_idle, exercise.bars)):
            raise DeclarationError(f"{exercise.name} bars nothing: {fault}.")
    barred = {bar for exercise in exercises for bar in exercise.barred_packages}
    for exercise in exercises if barred & {"numpy", "pandas"} else ():
        tables = tables_in([case.args for case in public_cases(exercise)])
        for package in sorted(barred & {"numpy", *("pandas" for t in tables if is_labelled(t))}):
            if tables:
                raise DeclarationError(
                    f"{exercise.name} is given tables, so the notebook cannot lose {package}: "
                    "bar some of its functions instead."
                )


def _why_idle(bar: str) -> str:
    """The remedy, or nothing if the bar can be what it seems."""
    if not all(map(str.isidentifier, bar.split("."))):
        return f'give {bar!r:.60} by its import path, as text: "sklearn", "numpy.linalg.lstsq"'
    first, dot, rest = bar.partition(".")
    if first in sys.modules or find_spec(first):
        try:
            if dot:
                pkgutil.resolve_name(bar)
        except (ImportError, AttributeError):
            return f'{bar} does not exist: give its full path, as in "numpy.linalg.lstsq"'
        return ""
    if first in _ALIASES:
        return f'write "{_ALIASES[first]}{dot}{rest}", which covers every alias'
    loaded = [name for name in sys.modules if name.partition(".")[0] in _LIBRARIES]
    for module in sorted(loaded, key=len):
        if "._" not in module and callable(vars(sys.modules[module]).get(first)):
            return f'give the full path of {bar}, as in "{module}.{bar}"'
    return ""
