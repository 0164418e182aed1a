"""An exercise's cases with their right results, drawn once for a whole class."""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from itertools import count as counting
from types import FrameType
from typing import Any

from graders.judge.cases import declared, drawn, made_up, seed_of, size
from graders.judge.exercise import Exercise, Mistake, Oversight, blamed
from graders.judge.properties import PropertyError
from graders.judge.wrong_axis import along_other_axes
from graders.kit.diagnosis import Diagnosis, Lookalike, Zone, alike
from graders.kit.own_figures import drawing
from graders.kit.plain import count, decode, encode, identity
from graders.kit.trial import Args, Case, Outcome, Trial, outcome_of

_REMEMBERED = 20_000
_LONGEST_KEY = _LARGEST_KEPT = 1000
_STEPS = 2_000_000


def _zones(exercise: Exercise, cases: Sequence[Case]) -> list[Zone]:
    zones = []
    for known in exercise.mistakes:
        if isinstance(known, Oversight):
            with blamed(f"the Oversight {known.id!r} of {exercise.name}", "Mend its function."):
                zones.append(Zone(known.id, known.hint, [known.applies(c.args) for c in cases]))
    return zones


class Patterns:
    """How an exercise's declared mistakes behave on some cases."""

    def __init__(
        self, exercise: Exercise, cases: Sequence[Case], zones: list[Zone] | None = None
    ) -> None:
        self.lookalikes: list[Lookalike] = []
        self.zones = zones or _zones(exercise, cases)
        for known in exercise.mistakes:
            if isinstance(known, Mistake):
                outcomes = _wrong_outcomes(exercise.task.driven(known.wrong), cases)
                self.lookalikes.append(Lookalike(known.id, known.hint, outcomes))
        for wrong in along_other_axes(exercise, cases):
            outcomes = [None if o and o.error else o for o in _wrong_outcomes(wrong, cases)]
            self.lookalikes += [Lookalike("axis", "", outcomes)] * any(outcomes)


def _wrong_outcomes(function: Callable[..., Any], cases: Sequence[Case]) -> list[Outcome | None]:
    def wrong(case: Case) -> Outcome | None:
        trial = Trial(case, outcome_of(function, case.args, case.seed))
        with suppress(PropertyError):
            if trial.right:
                return None
        return trial.outcome

    return list(map(wrong, cases))


@contextmanager
def _few_steps() -> Iterator[None]:
    """A declared mistake may never end on an input that shrinking made up."""
    steps, before = counting(), sys.gettrace()

    def step(frame: FrameType, event: str, value: Any) -> Any:
        if next(steps) == _STEPS:
            raise KeyboardInterrupt
        return step

    sys.settrace(step)
    try:
        yield
    finally:
        sys.settrace(before)


class Suite:
    """The hidden cases of an exercise under one secret."""

    def __init__(self, exercise: Exercise, secret: str) -> None:
        self.exercise = exercise
        self.cases: list[Case] = []
        self.spans: dict[int, range] = {}
        """Where each group, by position, lies in `cases`."""
        self.random: list[int] = []
        self.unmet: list[str] = []
        """How the reference failed the property, on cases that were then drawn again."""
        self._seed = seed_of(secret, exercise.name)
        self._solved: dict[str, Case | None] = {}
        self._answered: dict[bytes, Any] = {}
        # Edge cases run last, so that a hang on one of them leaves the other groups their points.
        ordered = sorted(enumerate(exercise.groups), key=lambda g: (not g[1].public, not g[1].draw))
        for position, group in ordered:
            start = len(self.cases)
            self.cases += declared(exercise, group.cases, secret)
            fixed = len(self.cases)
            self.cases += drawn(exercise, group, secret, group.count, self.unmet)
            self.random += range(fixed, len(self.cases))
            if len(self.cases) == start:  # nothing like the examples could be drawn
                self.cases += declared(exercise, [*exercise.like, *exercise.hidden_like], secret)
            self.spans[position] = range(start, len(self.cases))

    @cached_property
    def patterns(self) -> Patterns:
        return Patterns(self.exercise, self.cases, self._own_zones)

    @cached_property
    def _own_zones(self) -> list[Zone]:
        return _zones(self.exercise, self.cases)

    @cached_property
    def novel(self) -> dict[int, str]:
        """The results of the random cases, by index, where no declared case has that result."""
        fixed = [case for i, case in enumerate(self.cases) if i not in set(self.random)]
        known = {_key(case) for case in (*fixed, *declared(self.exercise, self.exercise.examples))}
        keys = {i: _key(self.cases[i]) for i in self.random}
        return {i: key for i, key in keys.items() if key not in known}

    @cached_property
    def drawn_identities(self) -> list[tuple[str, set[str]]]:
        """For each random case, the `identity` of its result, and those of its arguments."""
        cases = (self.cases[i] for i in self.random)
        return [(_key(case), {*map(identity, case.args)}) for case in cases]

    @cached_property
    def digest(self) -> str:
        """Changes when the cases, their results, the weights or the hints do."""
        exercise = self.exercise
        facts = (
            [(case.args, case.accepted, repr(case.scale), case.hidden) for case in self.cases],
            [(group.label, group.weight) for group in exercise.groups],
            [(known.id, known.hint) for known in exercise.mistakes],
            [zone.inside for zone in self._own_zones],
            [needed.name for needed in exercise.dependencies],
            *exercise.comparison.items(),
        )
        return hashlib.sha256(identity(facts).encode()).hexdigest()

    @cached_property
    def extent(self) -> tuple[int, int]:
        """The most scalars in a case, and the largest whole-number argument."""
        wholes = [abs(arg) for case in self.cases for arg in case.args if isinstance(arg, int)]
        return max(size(case.args)[0] for case in self.cases), max(wholes, default=0)

    def case(self, args: Args) -> Case | None:
        """The case for arguments that the shrinker made up, if they are inside the contract."""
        if count(args) > _LARGEST_KEPT:
            return self._solve(args)
        if (key := identity(args)) not in self._solved:
            if len(self._solved) >= _REMEMBERED:
                self._solved.clear()
            self._solved[key] = self._solve(args)
        return self._solved[key]

    def _solve(self, args: Args) -> Case | None:
        try:
            return made_up(self.exercise, args, self._seed)
        except Exception:  # a contract need not foresee every malformed input
            return None

    def shows(self, diagnosis: Diagnosis, trial: Trial) -> bool:
        """Whether its hint is true of a failure."""
        if not diagnosis.is_declared:
            return bool(diagnosis.shows(trial))
        known, case = self.exercise.declared(diagnosis.id), trial.case
        if isinstance(known, Oversight):
            return known.applies(case.args)
        with _few_steps():
            return alike(
                trial, outcome_of(self.exercise.task.driven(known.wrong), case.args, case.seed)
            )

    def stand_in(self, caller: "Suite") -> Callable[..., Any]:
        """The reference, for arguments no larger than `caller` could honestly need."""
        scalars, whole = (
            4 * max(*pair, 25) for pair in zip(self.extent, caller.extent, strict=True)
        )
        signature = inspect.signature(self.exercise.reference)

        def answer(*args: Any, **kwargs: Any) -> Any:
            # A class's answers mostly ask the same things, as they work on the same cases.
            key = pickle.dumps((scalars, whole, args, kwargs))
            if key not in self._answered:
                if len(self._answered) >= _REMEMBERED or len(key) > _LONGEST_KEY:
                    return compute(*args, **kwargs)
                self._answered[key] = compute(*args, **kwargs)
            return self._answered[key]

        def compute(*args: Any, **kwargs: Any) -> Any:
            given = signature.bind(*args, **kwargs).args if kwargs else args
            wholes = [abs(arg) for arg in given if isinstance(arg, int)]
            if count(given) > scalars or max(wholes, default=0) > whole:
                raise ValueError("too large")
            return decode(drawing(partial(self.exercise.reference, **kwargs), args, encode))

        return answer


def _key(case: Case) -> str:
    return identity(case.accepted[0])
