"""Calling code that may draw: on figures of its own, which are never shown and are then closed."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from .plot_reading import axes_of, read_plot
from .plots import Plot
from .tables import is_a


def with_plots(value: Any) -> Any:
    """A copy in which plain data stands for each of matplotlib's figures and axes."""
    if "matplotlib.axes" not in sys.modules:
        return value
    if type(value) in (list, tuple):
        return type(value)(map(with_plots, value))
    if type(value) is dict:
        return {key: with_plots(item) for key, item in value.items()}
    return value if (axes := axes_of(value)) is None else read_plot(axes)


def with_blank_plots(args: tuple[Any, ...]) -> tuple[Any, ...]:
    """An `Axes` among the arguments only says that each call gets a new one."""
    return tuple(Plot([]) if is_a(arg, "matplotlib.axes", "Axes") else arg for arg in args)


def drawing(function: Callable[..., Any], args: Sequence[Any], read: Callable[[Any], Any]) -> Any:
    """`read` the result of a call. If it draws and returns no axes, its result is what it drew."""
    if Plot in map(type, args):
        import_module("matplotlib.pyplot")
    plt: Any = sys.modules.get("matplotlib.pyplot")
    # Figures that were open are put aside, or `plt.plot` would add to one of them.
    aside = dict(_open_figures())
    if plt:
        _open_figures().clear()
        show, plt.show, was_interactive = plt.show, _show_nothing, plt.isinteractive()
        if was_interactive:
            dict.__setitem__(plt.rcParams, "interactive", False)
    try:
        result = function(*(plt.subplots()[1] if type(a) is Plot else a for a in args))
        return read(_or_drawn(result) if _open_figures() else result)
    finally:
        if _open_figures():
            sys.modules["matplotlib.pyplot"].close("all")
        if plt:
            plt.show = show
            _open_figures().update(aside)
            if was_interactive:
                dict.__setitem__(plt.rcParams, "interactive", True)


@contextmanager
def no_windows() -> Iterator[None]:
    """A reference that draws must open no window in the process that grades.

    In a notebook, where the author tries the checks, the backend stays the author's.
    """
    matplotlib, ipython = sys.modules.get("matplotlib"), sys.modules.get("IPython")
    if ipython and ipython.get_ipython():
        yield
    elif matplotlib:
        if dict.get(matplotlib.rcParams, "backend") != "agg":
            matplotlib.use("agg")
        yield
    else:  # the reference may import it. The setting must not reach the kernels that we start.
        before = os.environ.get("MPLBACKEND")
        os.environ["MPLBACKEND"] = "agg"
        try:
            yield
        finally:
            del os.environ["MPLBACKEND"]
            os.environ.update({"MPLBACKEND": before} if before else {})


def _open_figures() -> Any:
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    return helpers.Gcf.figs if helpers else {}


def _show_nothing(*args: Any, **kwargs: Any) -> None:
    pass


def _or_drawn(result: Any) -> Any:
    parts = result if isinstance(result, (list, tuple)) and result else [result]
    is_ink = is_a(parts[-1], "matplotlib.artist", "Artist") and axes_of(parts[-1]) is None
    is_ink |= is_a(parts[-1], "matplotlib.container", "BarContainer")
    if not (result is None or is_ink or result is sys.modules.get("matplotlib.pyplot")):
        return result
    figures = [manager.canvas.figure for _, manager in sorted(_open_figures().items())]
    return read_plot([axes for each in figures for axes in axes_of(each) or ()], False)
