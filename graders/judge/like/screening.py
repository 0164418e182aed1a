"""Whether a case is fair: the model must behave on it as it does on the examples.

A case is dropped where the model fails, warns, takes far longer, or gives another kind of result.
It is also dropped where the result is fragile in a way that the examples' results are not: it
jumps when the numbers are nudged, or depends on the order of the rows or of the labels. That is
how a tie, a boundary or an ill-conditioned problem shows. Work is counted in steps and never in
seconds, so the cases are the same on every machine.
"""

import dis
import gc
import math
import sys
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from random import Random
from types import CodeType, FrameType
from typing import Any

from graders.judge.like.likeness import Likeness
from graders.judge.like.nodes import (
    EACH,
    INDEX,
    Node,
    Place,
    built,
    by_place,
    edited,
    is_number,
    is_record,
    is_sequence,
    parsed,
)
from graders.judge.like.shares import Share, possible_shares
from graders.judge.like.tolerance import is_single_precision, tolerance_for
from graders.kit.compare import same
from graders.kit.own_figures import no_windows, with_blank_plots
from graders.kit.plain import identity, scalars
from graders.kit.plots import Plot
from graders.kit.tables import is_missing, is_table
from graders.kit.trial import Args, outcome_of

_SPARE_STEPS, _MOST_STEPS = 3000, 3_000_000
_AFFORDABLE = ((2_000, 20), (100_000, 10), (1_000_000, 3))
"""Beyond that much work a call, that many cases."""
_EXAMPLES_TRIED = 6
_LIBRARIES = ("-packages", f"python3.{sys.version_info.minor}", "<frozen")

Probe = Callable[[Node, Any], bool]
"""Whether the result for some arguments survives one kind of change to them."""


@dataclass(frozen=True)
class _Run:
    value: Any
    has_failed: bool
    has_warned: bool
    steps: int
    """The lines of the author's own code that ran."""
    calls: int


class Screen:
    """The numbers at `counts` say how many times to do something, so they are no bounds."""

    def __init__(
        self,
        likeness: Likeness,
        model: Callable[..., Any],
        is_compared: bool,
        counts: Collection[Place] = (),
    ) -> None:
        self._counts = counts
        self.likeness, self._model, self._is_compared = likeness, model, is_compared
        self._most_steps = _MOST_STEPS
        self._trees = likeness.trees
        self._own_code: set[CodeType] = set()
        for _ in range(2):  # a first call also imports, and fills caches
            self._runs = [self._run(built(tree)) for tree in self._trees]
        steps = (step for code in self._own_code for step in dis.get_instructions(code))
        self._loops = any("BACKWARD" in step.opname for step in steps)
        self._most_steps = _SPARE_STEPS + 3 * max(run.steps for run in self._runs)
        self._kinds = {_kind(run.value) for run in self._runs if not run.has_failed}
        self._is_single = is_single_precision(likeness.examples)

    def affordable(self, wanted: int) -> int:
        """Fewer cases for a costly model, so that an answer has time for them all."""
        work = max(run.steps + 5 * run.calls for run in self._runs)
        return min([wanted, *(cases for most, cases in _AFFORDABLE if work > most)])

    def run(self, args: Args) -> _Run | None:
        """None if the model does not treat them as it treats the examples."""
        run = self._run(args)
        if run.has_failed or (run.has_warned and not any(r.has_warned for r in self._runs)):
            return None
        return run if _kind(run.value) in self._kinds else None

    def is_steady(self, args: Args, value: Any) -> bool:
        if not all(share.is_whole(args) for share in self.shares):
            return False
        tree = self.likeness.tree(args)
        return all(probe(tree, value) for probe in self._probes)

    @cached_property
    def shares(self) -> list[Share]:
        """The model rounds a share, so a slightly other one gives the very same result. That
        tells it from a number such as a learning rate."""
        return [share for share in possible_shares(self.likeness) if self._is_rounded(share)]

    def _is_rounded(self, share: Share) -> bool:
        for args, run in zip(map(built, self._trees), self._runs, strict=True):
            if len(args) > share.position and not run.has_failed:
                near = (args[share.position] * factor for factor in (1.0001, 0.9999))
                runs = (self._run(share.replaced(args, other)) for other in near)
                if identity(run.value) not in (identity(other.value) for other in runs):
                    return False
        return True

    def _run(self, args: Args, is_counted: bool = True) -> _Run:
        steps = calls = 0

        def on_line(frame: FrameType, event: str, value: Any) -> Any:
            nonlocal steps
            if (steps := steps + 1) > self._most_steps:
                raise KeyboardInterrupt
            return on_line

        def on_call(frame: FrameType, event: str, value: Any) -> Any:
            nonlocal calls
            calls += 1
            if not _is_own(frame.f_code.co_filename):
                return None
            self._own_code.add(frame.f_code)
            return on_line

        def traced(*given: Any) -> Any:
            before = sys.gettrace()
            sys.settrace(on_call if is_counted else before)
            try:
                result = self._model(*given)
                return list(result) if isinstance(result, Iterator) else result
            finally:
                sys.settrace(before)

        recording = warnings.catch_warnings(record=True, action="always")
        with _no_collection(), recording as warned, no_windows():
            outcome = outcome_of(traced, with_blank_plots(args))
        return _Run(outcome.value, bool(outcome.error), bool(warned), steps, calls)

    @cached_property
    def _probes(self) -> list[Probe]:
        """Those that every example passes."""
        if not self._is_compared or type(self._runs[0].value) is Plot:
            return []
        tried = list(zip(self._trees, self._runs, strict=True))[:_EXAMPLES_TRIED]

        def is_passed(probe: Probe) -> bool:
            return all(run.has_failed or probe(tree, run.value) for tree, run in tried)

        numbers = self._numbers()
        nudged = {place for places in numbers for place in places}
        if not is_passed(partial(self._survives_nudges, nudged)):
            steady = (p for p in numbers if is_passed(partial(self._survives_nudges, p)))
            nudged = {place for places in steady for place in places}
        probes: list[Probe] = [partial(self._survives_nudges, nudged)] * bool(nudged)
        families = [
            [partial(self._survives_reversal, places, way) for way in _REVERSALS]
            for places in self.likeness.in_step
        ]
        families += [
            [partial(self._survives_renaming, places, is_undone) for is_undone in (False, True)]
            for places in self._labels()
        ]
        families += [
            [partial(self._survives_step, place, step)]
            for place in self._bounds()
            for step in (1, -1)
        ]
        return probes + [p for family in families if (p := next(filter(is_passed, family), None))]

    def _numbers(self) -> list[set[Place]]:
        """The places that hold numbers. The columns of a matrix go together."""
        found: dict[Place, set[Place]] = {}
        for place, pool in self.likeness.pools.items():
            if pool.numbers and place[-1] != INDEX:
                holder = self.likeness.parts[place[:-1]][0]
                is_cell = is_record(holder) and holder.is_line
                found.setdefault(place[:-1] if is_cell else place, set()).add(place)
        return list(found.values())

    def _bounds(self) -> list[Place]:
        """The whole-number arguments. If no example tells one from its neighbour, then none says
        whether it is included, as the end of a range may be."""
        pools = [(at, pool) for at, pool in self.likeness.pools.items() if at not in self._counts]
        return [place for place, pool in pools if len(place) == 1 and pool.types == {int}]

    def _labels(self) -> list[set[Place]]:
        pools = [(at, p) for at, p in self.likeness.pools.items() if EACH in at]
        numbers = {at for at, p in pools if p.numbers and p.numbers.is_labels and at[-1] == EACH}
        return list(filter(None, [numbers, {at for at, p in pools if p.texts}]))

    def _after(self, tree: Node, change: Callable[[Place, Any], Any]) -> _Run | None:
        try:
            run = self._run(built(edited(tree, change)), is_counted=self._loops)
        except (ValueError, TypeError):  # as when a category is given another value
            return None
        return None if run.has_failed else run

    def _agree(self, got: Any, value: Any) -> bool:
        return same(got, value, tolerance_for(value, self._is_single, is_nudged=True))

    def _survives_nudges(self, places: set[Place], tree: Node, value: Any) -> bool:
        size = 1e-6 if self._is_single else 1e-10

        def nudged(random: Random, sign: int, place: Place, part: Any) -> Any:
            if place not in places or not is_number(part):
                return part
            return part + sign * size * (abs(part) or 0.01) * random.uniform(-1, 1)

        runs = (self._after(tree, partial(nudged, Random(0), sign)) for sign in (1, -1))
        return all(run and self._agree(run.value, value) for run in runs)

    def _survives_step(self, place: Place, step: int, tree: Node, value: Any) -> bool:
        run = self._after(tree, lambda at, part: part + step if at == place else part)
        return run is not None and self._agree(run.value, value)

    def _survives_reversal(
        self, places: list[Place], way: Callable[[Any, int], Any], tree: Node, value: Any
    ) -> bool:
        lengths = [0]

        def reverse(place: Place, part: Any) -> Any:
            if place not in places or not is_sequence(part):
                return part
            lengths.append(len(part.items))
            return part.holding(part.items[::-1])

        run = self._after(tree, reverse)
        return run is not None and self._agree(way(run.value, lengths[-1]), value)

    def _survives_renaming(
        self, places: set[Place], is_undone: bool, tree: Node, value: Any
    ) -> bool:
        """The labels swap names, so that the first in order becomes the last."""
        parts = by_place(tree)
        held = [x for place in places for x in parts.get(place, ())]
        labels = sorted({x for x in held if type(x) is str} or {*filter(is_number, held)})
        names = dict(zip(labels, reversed(labels), strict=True))

        def renamed(place: Place, part: Any) -> Any:
            return names.get(part, part) if type(part) is str or is_number(part) else part

        run = self._after(tree, lambda at, part: renamed(at, part) if at in places else part)
        if run is None:
            return False
        try:
            got = built(edited(parsed(run.value), renamed)) if is_undone else run.value
        except (ValueError, TypeError):
            return False
        return self._agree(got, value)


@contextmanager
def _no_collection() -> Iterator[None]:
    """Other code's garbage may run code and warn when it is collected, at any moment. That must
    not count as the model's doing, or the cases would differ from one process to the next."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _backwards(value: Any, length: int) -> Any:
    return value[::-1] if isinstance(value, list) or is_table(value) else value


def _counted_from_the_end(value: Any, length: int) -> Any:
    def mirrored(place: Place, part: Any) -> Any:
        return length - 1 - part if type(part) is int and 0 <= part < length else part

    return built(edited(parsed(value), mirrored))


_REVERSALS = (lambda value, length: value, _backwards, _counted_from_the_end)
"""The ways in which a result may follow the order of the rows."""


@lru_cache(maxsize=4096)
def _is_own(file: str) -> bool:
    return not any(mark in file for mark in _LIBRARIES)


def _kind(value: Any) -> object:
    """A statement says what to give for no result only if an example needs it to."""
    cells = scalars(value)
    is_odd = any(is_missing(x) or (type(x) is float and math.isinf(x)) for x in cells)
    is_empty = (is_table(value) or isinstance(value, (list, tuple, dict, str))) and not len(value)
    sort = float if type(value) is int else type(value)
    return sort, is_odd, is_empty, type(value) is int and value == -1, sort is float and value == 0
