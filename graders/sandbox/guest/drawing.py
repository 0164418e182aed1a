"""Drawing inline figures at less cost than a kernel does, or not at all."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

from IPython.core import pylabtools

_print_figure: Any = pylabtools.print_figure


class Drawing:
    """A kernel lays each figure out three times, and renders it twice. Here it is rendered once."""

    def __init__(self, shell: Any) -> None:
        self.is_wanted = True
        pylabtools.print_figure = self._print_figure  # type: ignore[assignment]
        shell.events.register("post_execute", _spare_redrawing)  # before matplotlib's own

    def _print_figure(
        self, figure: Any, fmt: str = "png", bbox_inches: Any = "tight", **how: Any
    ) -> Any:
        if not self.is_wanted:
            return None
        if fmt == "png" and figure.axes:
            how.setdefault("pil_kwargs", {"compress_level": 3})
            flat = all(axes.name == "rectilinear" for axes in figure.axes)
            with contextlib.suppress(Exception):  # the usual way then raises what a kernel would
                if bbox_inches == "tight" and flat and not figure.get_layout_engine():
                    bbox_inches = figure.get_tightbbox().padded(0.1)
        return _print_figure(figure, fmt, bbox_inches, **how)


def _spare_redrawing() -> None:
    """After a cell, pyplot renders each figure for no screen, just before it is shown anew."""
    inline = sys.modules.get("matplotlib_inline.backend_inline")
    is_due = inline and getattr(inline.show, "_draw_called", False)
    if inline and is_due and "inline" in inline.matplotlib.get_backend():
        for manager in inline.Gcf.get_all_fig_managers():
            manager.canvas.figure.stale = False
