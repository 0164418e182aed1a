"""Reading what matplotlib's objects show. Nothing is rendered, and matplotlib is never loaded."""

from __future__ import annotations

import datetime
import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .plots import Mark, Names, Panel, Plot, Rows
from .tables import is_a, is_array

_POOLED = ("points", "bars", "lying-bars", "pie")
_EPOCH = datetime.datetime(1970, 1, 1)


def axes_of(value: Any) -> list[Any] | None:
    """None unless it is an `Axes`, an array of them, a `Figure` or a grid of seaborn's."""
    if "matplotlib.axes" not in sys.modules:
        return None
    if is_a(value, "matplotlib.axes", "Axes"):
        twins = value._twinned_axes.get_siblings(value)
        return [axes for axes in value.figure.axes if axes in twins] or [value]
    if is_a(value, "seaborn.axisgrid", "_BaseGrid"):
        value = value.figure
    if is_a(value, "matplotlib.figure", "FigureBase"):
        return [axes for axes in value.axes if not hasattr(axes, "_colorbar")]
    is_objects = is_array(value) and value.dtype.kind == "O" and value.size
    if is_objects and all(is_a(item, "matplotlib.axes", "Axes") for item in value.flat):
        return list(value.flat)
    return None


def read_plot(all_axes: list[Any], is_returned: bool = True) -> Plot:
    panels = list(map(_panel, all_axes))
    return Plot([panel for panel in panels if panel.marks] or panels[:1], is_returned)


def _panel(axes: Any) -> Panel:
    if axes.name == "3d":
        drawn = list(_solids(axes))
    else:
        drawn = _boxes(axes) or [
            *_lines(axes),
            *_collections(axes),
            *_patches(axes),
            *_images(axes),
        ]
    marks = [(kind, rows) for kind, rows in drawn if rows and kind not in _POOLED]
    for pooled in _POOLED:  # one call in several colours shows what several calls do
        rows = [row for kind, rows in drawn if kind == pooled for row in rows]
        marks += [(pooled, rows)] * bool(rows)
    marks = [mark for mark in marks if not _is_ornament(mark, marks)]
    figure, names = axes.figure, [_names(axes.xaxis), _names(axes.yaxis)]

    def is_named(side: str) -> bool:
        sharing = getattr(axes, f"get_shared_{side}_axes")().get_siblings(axes)
        own = any(getattr(each, f"get_{side}label")().strip() for each in sharing)
        return own or bool(getattr(figure, f"_sup{side}label", None))

    has = {
        "title": any(axes.get_title(side).strip() for side in ("left", "center", "right"))
        or getattr(figure, "_suptitle", None),
        "x-label": is_named("x"),
        "y-label": is_named("y"),
        "legend": any(each and each.get_texts() for each in (axes.get_legend(), *figure.legends)),
        "ticks": any(isinstance(name, str) for each in names for name in each.values()),
    }
    starts, ends = _periods(axes, marks)
    scales = [axes.get_xscale() if axes.name == "rectilinear" else axes.name, axes.get_yscale()]
    labels = [label for label, is_there in has.items() if is_there]
    return Panel(marks, scales, labels, [starts or names[0], names[1]], ends)


def _is_ornament(mark: Mark, marks: list[Mark]) -> bool:
    """Points that only mark the corners of lines, or a whisker on a bar, as seaborn adds."""
    kind, rows = mark
    if kind == "points":
        corners = (tuple(row) for other, line in marks if other == "line" for row in line)
        return {*map(tuple, rows)} == {*corners}
    for across, bars in enumerate(dict(marks).get(way) for way in ("bars", "lying-bars")):
        if bars and kind == "line" and len(rows) == 2 and rows[0][across] == rows[1][across]:
            low, high = sorted(row[1 - across] for row in rows)
            near = (bar for bar in bars if math.isclose(bar[across], rows[0][across], abs_tol=1e-9))
            return any(low <= bar[1 - across] <= high for bar in near)
    return False


def _finite(points: Any) -> Rows:
    np = sys.modules["numpy"]
    points = np.ma.filled(np.ma.asarray(points, float), np.nan).reshape(-1, 2)
    return points[np.isfinite(points).all(axis=1)].tolist()  # type: ignore[no-any-return]


def _lines(axes: Any) -> Iterator[Mark]:
    for line in axes.lines:
        if not (line.get_visible() and (rows := _finite(line.get_xydata()))):
            continue
        if line.get_transform() is axes.get_yaxis_transform():
            yield "level", [[0.0, rows[0][1]]]
        elif line.get_transform() is axes.get_xaxis_transform():
            yield "upright", [[rows[0][0], 0.0]]
        elif line.get_linestyle() == "None" or not line.get_linewidth():
            yield "points", rows * (line.get_marker() not in ("None", "none", "", " ", None))
        else:
            yield "steps" if line.get_drawstyle().startswith("steps") else "line", rows


def _collections(axes: Any) -> Iterator[Mark]:
    for drawn in (each for each in axes.collections if each.get_visible()):
        if is_a(drawn, "matplotlib.collections", "PathCollection"):
            yield "points", _finite(drawn.get_offsets())
        elif is_a(drawn, "matplotlib.collections", "LineCollection"):
            yield from (("line", _finite(segment)) for segment in drawn.get_segments())
        elif is_a(drawn, "matplotlib.collections", "QuadMesh", "PolyQuadMesh"):
            yield _image(drawn.get_array().reshape(len(drawn.get_coordinates()) - 1, -1))
        elif len(places := _finite(drawn.get_offsets())) > 1:  # as arrows, or the cells of a hexbin
            is_arrows = is_a(drawn, "matplotlib.quiver", "Quiver")
            held = (drawn.U, drawn.V) if is_arrows else (drawn.get_array(),)
            values = [each.tolist() for each in held if each is not None]
            yield (
                "area",
                [[*at, *(x for v in values for x in v[n : n + 1])] for n, at in enumerate(places)],
            )
        else:
            yield _area([row for path in drawn.get_paths() for row in _finite(path.vertices)])


def _solids(axes: Any) -> Iterator[Mark]:
    """The marks of a plot in three dimensions. matplotlib has no public way to read most."""
    np = sys.modules["numpy"]
    for line in axes.lines:
        kind = "points" if line.get_linestyle() == "None" else "line"
        yield kind, np.array(line.get_data_3d(), float).T.tolist()
    for drawn in axes.collections:
        held = vars(drawn)
        if "_offsets3d" in held:
            yield "points", np.array(held["_offsets3d"], float).T.tolist()
        elif "_vec" in held:
            yield _area(held["_vec"][:3].T.tolist())
        else:
            parts = next(
                held[name] for name in ("_faces", "_segments3d", "_3dverts_codes") if name in held
            )
            corners = (part[0] if isinstance(part, tuple) else part for part in parts)
            yield _area([row for part in corners for row in np.asarray(part, float).tolist()])


def _area(corners: Rows) -> Mark:
    return "area", list(map(list, sorted(set(map(tuple, corners)))))


def _patches(axes: Any) -> Iterator[Mark]:
    bars = [each for each in axes.containers if is_a(each, "matplotlib.container", "BarContainer")]
    ways = {id(bar): each.orientation for each in bars for bar in each}
    for patch in (each for each in axes.patches if each.get_visible()):
        if id(patch) in ways:
            (x, y), width, height = patch.get_xy(), patch.get_width(), patch.get_height()
            if ways[id(patch)] == "horizontal":
                yield "lying-bars", _finite([width, y + height / 2]) * bool(width)
            else:
                yield "bars", _finite([x + width / 2, height]) * bool(height)
        elif is_a(patch, "matplotlib.patches", "Wedge"):
            share = float(patch.theta2 - patch.theta1) / 360
            yield "pie", [[_meaning(patch.get_label()), round(share, 5)]]
        elif is_a(patch, "matplotlib.patches", "StepPatch"):
            yield _histogram(*patch.get_data()[:2])
        elif is_a(patch, "matplotlib.patches", "Polygon") and (steps := _outline(patch.get_xy())):
            yield steps
        elif not is_a(patch, "matplotlib.patches", "Rectangle") or patch.get_width():
            corners = patch.get_patch_transform().transform(patch.get_path().vertices)
            yield _area(_finite(corners))


def _outline(corners: Any) -> Mark | None:
    """The bars of a histogram that is drawn as one outline."""
    top = corners[: int(corners[:, 0].argmax()) + 2]
    if len(top) < 6 or len(top) % 2 or top[0, 1] or top[-1, 1]:
        return None
    is_stepped = (top[::2, 0] == top[1::2, 0]).all() and (top[1:-1:2, 1] == top[2::2, 1]).all()
    return _histogram(top[1:-1:2, 1], top[::2, 0]) if is_stepped else None


def _histogram(heights: Any, edges: Any) -> Mark:
    bars = _finite(list(zip((edges[1:] + edges[:-1]) / 2, heights, strict=True)))
    return "bars", [bar for bar in bars if bar[1]]


def _images(axes: Any) -> Iterator[Mark]:
    return (_image(image.get_array()) for image in axes.images if image.get_visible())


def _image(cells: Any) -> Mark:
    np = sys.modules["numpy"]
    rows = np.ma.filled(np.ma.asarray(cells, float), np.nan).reshape(len(cells), -1).tolist()
    return "image", [[float(n), *row] for n, row in enumerate(rows)]


def _boxes(axes: Any) -> list[Mark]:
    """A box plot, as the values that each box marks: its place and its width are only style."""
    shapes = [_finite(line.get_xydata()) for line in axes.lines]
    outlines = [p for p in axes.patches if is_a(p, "matplotlib.patches", "PathPatch")]
    count = len(outlines) or sum(len(rows) == 5 and rows[0] == rows[-1] for rows in shapes)
    strokes = [rows for rows in shapes if len(rows) == 2]
    if not count or len(strokes) < 5 * count:
        return []
    across = int(strokes[0][0][0] != strokes[0][1][0])  # the first stroke is a whisker
    values: dict[float, set[float]] = {}
    for start, end in strokes:
        place = round((start[across] + end[across]) / 2, 6)
        values.setdefault(place, set()).update([start[1 - across], end[1 - across]])
    return [("boxes", [[n, x] for n, at in enumerate(sorted(values)) for x in sorted(values[at])])]


def _names(axis: Any) -> Names:
    formatter, locator = axis.get_major_formatter(), axis.get_major_locator()
    is_fixed = is_a(locator, "matplotlib.ticker", "FixedLocator")
    is_written = is_fixed and is_a(
        formatter, "matplotlib.ticker", "FixedFormatter", "FuncFormatter"
    )
    if not (is_written or is_a(formatter, "matplotlib.category", "StrCategoryFormatter")):
        return {}
    places = list(locator())
    texts = zip(places, formatter.format_ticks(places), strict=True)
    return {float(place): _meaning(str(text)) for place, text in texts if str(text)}


def _meaning(text: str) -> Any:
    """pandas and seaborn write numbers and dates as categories, where matplotlib places them."""
    with suppress(ValueError):
        if math.isfinite(number := float(text.replace("\N{MINUS SIGN}", "-"))):
            return number
    with suppress(ValueError, TypeError):
        return _days(datetime.datetime.fromisoformat(text))
    return text


def _days(moment: datetime.datetime) -> float:
    return (moment - _EPOCH) / datetime.timedelta(days=1)


def _periods(axes: Any, marks: list[Mark]) -> tuple[Names, Names]:
    """pandas counts regular dates in periods. These are the first and the last day of each."""
    starts: Names = {}
    ends: Names = {}
    if frequency := getattr(axes, "freq", None):
        with suppress(ValueError, TypeError, OverflowError):
            for x in {row[0] for _, rows in marks for row in rows}:
                period = sys.modules["pandas"].Period(ordinal=int(x), freq=frequency)
                starts[x], ends[x] = _days(period.start_time), _days(period.end_time.normalize())
    return starts, ends
