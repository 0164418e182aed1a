"""nbgrader has no setting for these classes, so ours stand in for them as they are instantiated.

One JupyterLab may serve several courses. Those that do not call `use_arbres` keep nbgrader's.
"""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from nbgrader import converters
from nbgrader.apps.api import NbGraderAPI
from nbgrader.apps.dbapp import DbAssignmentAddApp
from traitlets.config import Config

from graders.course.folder import Course
from graders.course.literal_paths import take_paths_literally
from graders.course.settings import uses_arbres
from graders.errors import ArbresError
from graders.formgrader.api import CourseAPI
from graders.formgrader.converters import Autograde, GenerateAssignment
from graders.formgrader.due_dates import settle


def install() -> None:
    take_paths_literally()
    _stand_in(converters.GenerateAssignment, GenerateAssignment, _is_configured)
    _stand_in(converters.Autograde, Autograde, _is_configured)
    _stand_in(NbGraderAPI, CourseAPI, _is_configured)
    _keep_extensions()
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


@cache
def _keep_extensions() -> None:
    """`nbgrader db assignment add` can change a due date, and extensions must not move with it."""
    start = DbAssignmentAddApp.start

    def start_between(app: Any) -> None:
        names = app.extra_args[:1] if uses_arbres(app.config) else []
        try:
            settle(Course.of(app), names)
            start(app)
            settle(Course.of(app), names)
        except ArbresError as error:
            app.fail("%s", error)

    DbAssignmentAddApp.start = start_between
