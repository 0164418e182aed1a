"""Work that every copy would otherwise repeat. It uses no cell and no data of the course."""

from __future__ import annotations

import contextlib
import sys
import warnings
from importlib import import_module

from IPython.core import pylabtools


def use_once() -> None:
    """A library's first picture, or first fit, loads much that later ones reuse."""
    for module, use in (("matplotlib.pyplot", _draw), ("sklearn", _fit), ("pandas", _tabulate)):
        if module in sys.modules:
            with contextlib.suppress(Exception), warnings.catch_warnings(record=True):
                use()


def _draw() -> None:
    figure = import_module("matplotlib.figure").Figure()
    axes = figure.subplots()
    axes.set_title("$a$")
    axes.scatter([0, 1], [0, 1], label="a")
    axes.legend(loc="upper left")
    if pandas := sys.modules.get("pandas"):
        pandas.Series([0, 1]).plot(ax=axes)
    pylabtools.print_figure(figure)


def _fit() -> None:
    scaler = import_module("sklearn.preprocessing").StandardScaler()
    scaler.fit([[0.0], [1.0]])
    if pandas := sys.modules.get("pandas"):
        scaler.fit(pandas.DataFrame([[0.0], [1.0]]))
    if selection := sys.modules.get("sklearn.model_selection"):
        model = import_module("sklearn.dummy").DummyClassifier()
        selection.cross_val_score(model, [[0.0]] * 4, [0, 1, 0, 1], cv=2)


def _tabulate() -> None:
    pandas = sys.modules["pandas"]
    frame = pandas.DataFrame({"a": [1.0, None], "b": ["x", None]})
    filled = frame.fillna(frame[["a"]].median()).assign(b=pandas.Categorical(frame["b"]))
    pandas.concat([pandas.get_dummies(filled), frame.groupby("b").mean()], axis=1)
    repr(frame.describe()), repr(frame["a"]), frame._repr_html_()
