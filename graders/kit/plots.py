"""A plot as plain data: what it shows, without its style or its wording."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

KINDS = (
    *("line", "steps", "points", "bars", "lying-bars", "level", "upright"),
    *("boxes", "image", "pie", "area"),
)
"""A level is a horizontal line across the plot, and an upright a vertical one."""
LABELS = ("title", "x-label", "y-label", "legend", "ticks")

Rows = list[list[Any]]
Mark = tuple[str, Rows]
"""A kind, then its data: mostly an x and a y a row."""
Names = dict[float, Any]
"""What the places along an axis stand for: categories, or dates as numbers of days."""


@dataclass(frozen=True)
class Panel:
    """One pair of axes."""

    marks: list[Mark]
    scales: list[str]
    labels: list[str]
    names: list[Names]
    """For x, then for y."""
    period_ends: Names
    """pandas draws a month, or a year, in one place, be it given by its first day or its last."""


@dataclass(frozen=True, repr=False)
class Plot:
    """An `Axes`, or a `Figure`. With no panel, as an argument, it stands for a new `Axes`."""

    panels: list[Panel]
    is_returned: bool = True
    """False for what a function drew, and did not return."""

    def __repr__(self) -> str:
        if not self.is_returned:
            return "None"
        return "<plot>" if self.panels else "plt.subplots()[1]"

    def __hash__(self) -> int:
        return len(self.panels)

    def as_data(self) -> list[Any]:
        panels = [
            [p.marks, p.scales, p.labels, [list(n.items()) for n in (*p.names, p.period_ends)]]
            for p in self.panels
        ]
        return [panels, self.is_returned]


def plot_from(data: Any) -> Plot:
    """The reverse of `as_data`. Any other data raises ValueError."""
    try:
        panels, is_returned = data
        return Plot([_panel(*panel) for panel in panels], is_returned is True)
    except (TypeError, IndexError) as error:
        raise ValueError("not a plot") from error


def _panel(marks: Any, scales: Any, labels: Any, names: Any) -> Panel:
    x_scale, y_scale = (str(scale)[:20] for scale in scales)
    x, y, ends = ({float(place): _cell(name) for place, name in pairs} for pairs in names)
    read = [(kind, [list(map(_cell, row)) for row in rows]) for kind, rows in marks]
    if not all(kind in KINDS and rows and min(map(len, rows)) > 1 for kind, rows in read):
        raise ValueError("not a plot")
    return Panel(read, [x_scale, y_scale], [x for x in LABELS if x in labels], [x, y], ends)


def _cell(value: Any) -> Any:
    return value if isinstance(value, str) else float(value)
