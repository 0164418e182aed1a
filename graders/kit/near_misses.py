"""Answers that are right but for one small thing, which can be named exactly."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

from .arranging import ARRANGEMENTS, COLUMNS, INDEX, ROWS
from .messages import Message, message
from .plain import leaves, tables_in
from .plots import Plot
from .tables import is_labelled
from .trial import Outcome, Trial

_NAMES = {ROWS: "text.row-order", COLUMNS: "text.column-order", INDEX: "text.index"}

Test = Callable[[Trial], bool]


def near_misses(wrong: Sequence[Trial]) -> Iterator[tuple[str, Message, Test]]:
    """The id and the hint of what explains every wrong trial, and the test that it does."""
    if all(map(is_not_returned, wrong)):
        yield "return-plot", Message("hint.return-plot"), is_not_returned
    if all(map(lacks_only_labels, wrong)):
        yield "plot-labels", Message("hint.plot-labels"), lacks_only_labels
    if wrong[0].case.names_arrangement and (words := misarranged(wrong)):
        hint = message("hint.arrangement", things=[Message(_NAMES[word]) for word in words])
        yield "arrangement", hint, lambda trial: misarranged([trial]) == words


def misarranged(wrong: Sequence[Trial]) -> Sequence[str]:
    """The fewest things to overlook for all these tables to be right. Empty if none will do."""
    if not all(any(map(is_labelled, tables_in(t.case.accepted[0]))) for t in wrong):
        return ()
    if not all(is_right_ignoring(ARRANGEMENTS, trial) for trial in wrong):
        choices: list[Sequence[str]] = [[INDEX], [COLUMNS, INDEX]]  # these move no row
    else:
        choices = [words for n in (1, 2, 3) for words in combinations((INDEX, COLUMNS, ROWS), n)]
    found = next((w for w in choices if all(map(partial(is_right_ignoring, w), wrong))), ())
    return sorted(found, key=ARRANGEMENTS.index)


def is_right_ignoring(words: Sequence[str], trial: Trial) -> bool:
    if trial.outcome.error or trial.case.form is not None:
        return False
    case = replace(trial.case, ignore=[*trial.case.ignore, *words])
    return Trial(case, Outcome(trial.returned)).right


def is_not_returned(trial: Trial) -> bool:
    got, expected = trial.outcome.value, trial.case.accepted[0]
    are_plots = isinstance(got, Plot) and isinstance(expected, Plot)
    return are_plots and expected.is_returned and not got.is_returned


def lacks_only_labels(trial: Trial) -> bool:
    if not any(isinstance(leaf, Plot) for leaf in leaves(trial.case.accepted[0])):
        return False
    bare = replace(trial.case, accepted=_unlabelled(list(trial.case.accepted)))
    return Trial(bare, trial.outcome).right


def _unlabelled(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return type(value)(map(_unlabelled, value))
    if isinstance(value, dict):
        return {key: _unlabelled(item) for key, item in value.items()}
    if isinstance(value, Plot):
        return replace(value, panels=[replace(panel, labels=[]) for panel in value.panels])
    return value
