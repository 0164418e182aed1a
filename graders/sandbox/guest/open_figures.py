"""A matplotlib backend in place of those that need a browser or a window.

As there, figures stay open from cell to cell. Each is shown after the cells that change it.
"""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any

from IPython.display import display

_NAME = "notebook_figures"
_STOOD_IN_FOR = ("notebook", "nbagg", "widget", "ipympl", "webagg", "qt", "tk", "wx", "gtk", "osx")


def stands_in_for(gui: str | None) -> bool:
    return (gui or "").lower().startswith(_STOOD_IN_FOR)


def use(shell: Any) -> str:
    """Switch to this backend, and return its name."""
    from IPython.core import pylabtools
    from matplotlib_inline.backend_inline import configure_inline_support

    if _NAME not in sys.modules:
        sys.modules[_NAME] = _backend()
        shell.events.register("post_execute", _show_changed)
    pylabtools.activate_matplotlib(name := f"module://{_NAME}")
    configure_inline_support(shell, name)  # type: ignore[no-untyped-call]
    return name


def _backend() -> ModuleType:
    from matplotlib.backend_bases import FigureManagerBase
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    class Manager(FigureManagerBase):
        def show(self) -> None:
            """The figure is shown when the cell is over."""

    class Canvas(FigureCanvasAgg):
        manager_class: Any = Manager

        def draw_idle(self, *args: Any, **kwargs: Any) -> None:
            """The figure stays stale, which is how a change is seen."""

    module = ModuleType(_NAME)
    vars(module).update(FigureCanvas=Canvas, show=lambda **how: _show_changed())
    return module


def _show_changed() -> None:
    from matplotlib._pylab_helpers import Gcf

    for manager in Gcf.get_all_fig_managers():
        figure = manager.canvas.figure
        if type(manager).__module__ == __name__ and figure.stale:
            display(figure)
            figure.stale = False
