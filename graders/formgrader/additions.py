"""nbgrader has no setting for these classes, so ours stand in for them as they are instantiated.

One JupyterLab may serve several courses. Those that do not call `use_arbres` keep nbgrader's.
"""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from nbgrader import converters
from nbgrader.api import Gradebook
from nbgrader.apps.api import NbGraderAPI
from traitlets.config import Config

from graders.course.literal_paths import take_paths_literally
from graders.course.settings import uses_arbres
from graders.formgrader.api import CourseAPI
from graders.formgrader.converters import Autograde, GenerateAssignment
from graders.formgrader.due_dates import SettlingGradebook


def install() -> None:
    take_paths_literally()
    _stand_in(converters.GenerateAssignment, GenerateAssignment, _is_configured)
    _stand_in(converters.Autograde, Autograde, _is_configured)
    _stand_in(NbGraderAPI, CourseAPI, _is_configured)
    _stand_in(Gradebook, SettlingGradebook, _always)
    if "nbgrader.server_extensions.formgrader" in sys.modules:
        from graders.formgrader.handlers import HANDLERS, serves_our_course

        for stock, ours in HANDLERS.items():
            _stand_in(stock, ours, serves_our_course)


@cache
def _stand_in(stock: Any, ours: type, applies: Callable[..., bool]) -> None:
    """From now on, calling `stock` gives its subclass `ours` where the arguments say so."""
    allocate = stock.__new__

    def new(cls: type, *args: Any, **options: Any) -> Any:
        return allocate(ours if cls is stock and applies(*args, **options) else cls)

    stock.__new__ = staticmethod(new)


def _is_configured(*_: Any, config: Any = None, parent: Any = None, **__: Any) -> bool:
    return uses_arbres(Config(config or getattr(parent, "config", {})))


def _always(*_: Any, **__: Any) -> bool:
    return True
