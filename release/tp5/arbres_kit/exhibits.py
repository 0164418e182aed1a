"""What is drawn beside a failed trial: its arguments, then the right result beside the wrong."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from .messages import Words
from .places import is_tree, subscripts
from .showing import Grid, grid, records
from .sketches import Sketch, sketch
from .tables import is_table
from .telling import place_of, wrong_tables
from .trial import BARRED, MISSING, Task, Trial

_TREES = 4
_NOT_TRIED = (MISSING, BARRED, "NotImplementedError")


def caption(shown: Grid | Sketch, words: Words) -> str:
    roles = {"expected": "text.expected", "got": "text.got"}
    role = words(roles[shown.role]) if shown.role else ""
    shape = shown.shape if isinstance(shown, Grid) else ""
    return " ".join(filter(None, [role, shown.title and f"`{shown.title}`", shape]))


def captioned(trial: Trial, task: Task, words: Words) -> list[tuple[str, Grid | Sketch]]:
    shown: list[Grid | Sketch] = [*grids(trial, task), *sketches(trial, task)]
    return [(caption(each, words), each) for each in shown]


def grids(trial: Trial, task: Task) -> list[Grid]:
    if trial.outcome.error in _NOT_TRIED:
        return []
    named = zip(task.parameters, trial.case.args, strict=False)
    shown = [grid(arg, name) if is_table(arg) else records(arg, name) for name, arg in named]
    for place, got, expected, found in wrong_tables(trial):
        shown.append(grid(expected, place, "expected", found.at))
        shown.append(grid(got, place, "got", found.at) if is_table(got) else None)
        break
    return list(filter(None, shown))


def sketches(trial: Trial, task: Task) -> list[Sketch]:
    if trial.outcome.error in _NOT_TRIED:
        return []
    named = zip(task.parameters, trial.case.args, strict=False)
    shown = [each for name, arg in named for each in islice(_within(arg, name), _TREES)]
    if (place := place_of(trial)) and place.branch is not None:
        for role, tree in (("expected", place.expected), ("got", place.got)):
            shown.append(sketch(tree, subscripts(place.path), role, place.branch))
    elif not trial.right and trial.case.form is None and is_tree(trial.case.accepted[0]):
        shown.append(sketch(trial.case.accepted[0], "", "expected"))
    return shown


def _within(value: Any, name: str) -> Iterator[Sketch]:
    if is_tree(value):
        yield sketch(value, name)
    elif isinstance(value, (list, tuple)):
        for n, item in enumerate(value):
            yield from _within(item, f"{name}[{n}]")
