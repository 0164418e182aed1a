"""Naming an answer that fails exactly as the model answer would with one slip.

The changed models run in this process, so each call has a bound on its steps and on what its
variables hold. They run only when a wrong answer needs them, and once a case for a whole class.
"""

import ast
import inspect
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from types import FrameType
from typing import Any
from weakref import WeakKeyDictionary

from graders.judge.exercise import Exercise
from graders.judge.slips import slips
from graders.judge.suite import Suite
from graders.kit.diagnosis import Diagnosis, alike
from graders.kit.messages import Message, message
from graders.kit.plain import count, identity, tables_in
from graders.kit.trial import TIMEOUT, Case, Outcome, Trial, outcome_of

_FILE = "<slip>"
_MAGIC = re.compile(r"^[%!].*", re.MULTILINE)
_STEPS_FOR_ALL = 1_000_000
_GAUGED = 3
_MOST_CELLS, _MOST_ROWS = 20_000, 2000
_MOST_BYTES, _MOST_BITS = 2**25, 2**16


@dataclass
class _Bounded:
    """A trace function that counts calls and lines, and stops code that goes too far."""

    most: int
    steps: int = 0

    def __call__(self, frame: FrameType, event: str, value: Any) -> Any:
        self.steps += 1
        if frame.f_code.co_filename != _FILE:
            if self.steps > 2 * self.most:  # a helper of the model's may be what never ends
                raise KeyboardInterrupt
            return None if "-packages" in frame.f_code.co_filename else self
        if self.steps > self.most or any(map(_is_huge, frame.f_locals.values())):
            raise KeyboardInterrupt
        return self

    def outcome(self, function: Callable[..., Any], case: Case) -> Outcome:
        def traced(*args: Any) -> Any:
            before = sys.gettrace()
            sys.settrace(self)
            try:
                return function(*args)
            finally:
                sys.settrace(before)

        try:
            with warnings.catch_warnings(action="ignore"):
                return outcome_of(traced, case.args, case.seed)
        except Exception as error:  # its result cannot be read back
            return Outcome(error=type(error).__name__)


def _is_huge(value: Any) -> bool:
    if type(value) is int:
        return value.bit_length() > _MOST_BITS
    if type(value) in (list, str, tuple, dict, set):
        return 8 * len(value) > _MOST_BYTES
    return type(value).__name__ == "ndarray" and bool(value.nbytes > _MOST_BYTES)


@dataclass
class _Slip:
    kind: str
    function: Callable[..., Any]
    steps: int
    outcomes: dict[int, Outcome] = field(default_factory=dict)

    def shows(self, trial: Trial, index: int | None = None) -> bool:
        """Whether it has the trial's outcome. That of the suite's case `index` is remembered."""
        outcome = self.outcomes.get(index) if index is not None else None
        outcome = outcome or _Bounded(self.steps).outcome(self.function, trial.case)
        if index is not None:
            self.outcomes[index] = outcome
        return outcome.error != TIMEOUT and alike(trial, outcome)


class _Slips:
    def __init__(self, exercise: Exercise, cases: Sequence[Case]) -> None:
        self._exercise, self._cases = exercise, cases

    @cached_property
    def all(self) -> list[_Slip]:
        """Empty if the model cannot be run from its source alone, or only at great cost."""
        exercise, cases = self._exercise, self._cases
        definition = _definition(exercise)
        if not (definition and exercise.model and all(map(_is_small, cases))):
            return []
        if not (model := self._compiled(definition)):
            return []
        steps = 0
        for case in sorted(cases, key=lambda case: count(case.args))[-_GAUGED:]:
            bound = _Bounded(_STEPS_FOR_ALL // 20)
            if not Trial(case, bound.outcome(model, case)).right:
                return []
            steps = max(steps, bound.steps)
        changed = slips(definition, exercise.model.lines)[: _STEPS_FOR_ALL // (steps + 1)]
        functions = ((kind, self._compiled(each)) for kind, each in changed)
        return [_Slip(kind, made, 4 * steps + 5000) for kind, made in functions if made]

    def _compiled(self, definition: ast.stmt) -> Callable[..., Any] | None:
        scope = _scope_of(self._exercise.reference)
        source = f"from __future__ import annotations\n{ast.unparse(definition)}"
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            exec(compile(source, _FILE, "exec"), scope)
            return self._exercise.task.driven(scope[self._exercise.name])
        return None


def _definition(exercise: Exercise) -> ast.stmt | None:
    try:
        tree = ast.parse(_MAGIC.sub("", exercise.model.source if exercise.model else ""))
    except SyntaxError:
        return None
    for node in reversed(tree.body):
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)) and node.name == exercise.name:
            handlers = (each for each in ast.walk(node) if isinstance(each, ast.ExceptHandler))
            caught = [ast.unparse(each.type) if each.type else "BaseException" for each in handlers]
            # Such a handler would catch what stops an endless loop.
            return None if re.search("BaseException|Interrupt", " ".join(caught)) else node
    return None


def _scope_of(reference: Any) -> dict[str, Any]:
    if not inspect.isclass(reference):
        return dict(getattr(inspect.unwrap(reference), "__globals__", {}))
    scope = {base.__name__: base for base in reference.__bases__}
    for method in filter(inspect.isfunction, vars(reference).values()):
        scope |= inspect.unwrap(method).__globals__
    return scope


def _is_small(case: Case) -> bool:
    """A slip may square the number of rows, as a column minus a row does."""
    is_short = all(max(table.shape) <= _MOST_ROWS for table in tables_in(case.args))
    return is_short and count(case.args) <= _MOST_CELLS


_KNOWN: WeakKeyDictionary[Suite, _Slips] = WeakKeyDictionary()


def slip_of(suite: Suite, trials: Sequence[Trial]) -> Diagnosis | None:
    """The most telling slip that gives the same outcome as these trials on every case."""
    exercise = suite.exercise
    if not exercise.model or exercise.variable or exercise.holds or len(trials) < len(suite.cases):
        return None
    wrong = [n for n, trial in enumerate(trials) if not trial.right]
    returned = [n for n in wrong if not trials[n].outcome.error]
    # Many slips raise the same error, or give the same constant, as an answer with another fault.
    if 2 * len(returned) <= len(wrong) or len({identity(t.returned) for t in trials}) < 2:
        return None
    order = [*returned, *sorted({*range(len(trials))} - {*returned})]
    known = _KNOWN.setdefault(suite, _Slips(exercise, suite.cases)).all

    def fits(slip: _Slip) -> bool:
        return all(slip.shows(trials[n], n) for n in order)

    if not (slip := next(filter(fits, known), None)):
        return None
    if slip.kind in ("boundary", "reversed"):  # the changed comparison may no longer test anything
        slip = next((each for each in known if each.kind == "condition" and fits(each)), slip)
    hint = message("hint.slip", cause=Message(f"hint.slip-{slip.kind}"))
    return Diagnosis(f"slip-{slip.kind}", hint, [trials[n] for n in returned], slip.shows)
