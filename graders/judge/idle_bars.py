"""Bars that are written so that they would bar nothing. A package may well not be installed."""

import sys
from importlib.util import find_spec

_ALIASES = {"np": "numpy", "pd": "pandas", "sp": "scipy", "tf": "tensorflow"}
_LIBRARIES = ("builtins", "math", "statistics", "numpy", "pandas", "scipy", "sklearn")


def why_idle(bar: object) -> str:
    """The remedy, or nothing if the bar can be what it seems."""
    if not isinstance(bar, str) or not all(map(str.isidentifier, bar.split("."))):
        shown = getattr(bar, "__name__", bar)
        return f'give {shown!r:.60} by its import path, as text: "sklearn", "numpy.linalg.lstsq"'
    first, dot, rest = bar.partition(".")
    if first in sys.modules or find_spec(first):
        return ""
    if first in _ALIASES:
        return f'write "{_ALIASES[first]}{dot}{rest}", which covers every alias'
    loaded = [name for name in sys.modules if name.partition(".")[0] in _LIBRARIES]
    for module in sorted(loaded, key=len):
        if "._" not in module and callable(vars(sys.modules[module]).get(first)):
            return f'give the full path of {bar}, as in "{module}.{bar}"'
    return ""
