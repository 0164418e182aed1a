"""Fewer imports for the commands that only read grades, whose time is nearly all in importing."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

_EXTENSIONS = ("assignment_list", "course_list", "validate_assignment", "formgrader")
_POSTPONED = (
    *(f"nbgrader.server_extensions.{name}" for name in _EXTENSIONS),
    *("setuptools.archive_util", "requests", "bs4.dammit", "markdown_it"),
    *("rich.console", "rich.progress"),
)
"""Whoever imports one of these does nothing but call what it has, and not while being imported."""
_LEFT_OUT = ("isoduration", "rfc3986_validator")
"""jsonschema does without these, which check formats that notebooks do not use."""


class _Postponed(ModuleType):
    """It stands in for a module, which is imported when something of it is first called."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("__"):
            raise AttributeError(name)
        return lambda *args, **given: getattr(import_module(self.__name__), name)(*args, **given)


@contextmanager
def quick_imports() -> Iterator[None]:
    """Around a command's own imports. The course's settings, hooks and plugins are imported after
    it, and get the real modules."""
    stand_ins: dict[str, Any] = {name: _Postponed(name) for name in _POSTPONED}
    stand_ins |= dict.fromkeys(_LEFT_OUT)
    added = stand_ins.keys() - sys.modules.keys()
    sys.modules.update({name: stand_ins[name] for name in added})
    gc.disable()  # importing makes lasting objects, and no garbage
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        for name in added:
            del sys.modules[name]
