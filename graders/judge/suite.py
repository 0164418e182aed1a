"""An exercise's cases with their right results, drawn once for a whole class."""

import hashlib
import inspect
import pickle
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from random import Random
from typing import Any

from graders.judge.exercise import (
    DeclarationError,
    Exercise,
    Group,
    Mistake,
    Oversight,
    blamed,
    require_tuples,
)
from graders.kit.diagnosis import Lookalike, Zone
from graders.kit.plain import Opaque, decode, encode, identity, leaves
from graders.kit.trial import Args, Case, Trial, call_text, outcome_of

_ATTEMPTS_PER_CASE = 50
_REMEMBERED = 20_000
_LONGEST_KEY = 1000


def size(args: Args) -> tuple[int, int]:
    """Orders inputs from the easiest to read."""
    return len(leaves(args)), len(repr(args))


def solved(exercise: Exercise, args: Args) -> Case | None:
    """The case for `args`, or None if they are outside the contract."""
    try:
        if not exercise.valid(*args):
            return None
        accepted = exercise.accepted(*args) if exercise.accepted else [exercise.reference(*args)]
    except ValueError:
        return None
    if not isinstance(accepted, Iterable):
        raise DeclarationError(f"{exercise.name}: accepted= returns the list of the right results.")
    return Case(args, decode(encode(list(accepted))), exercise.scale(*args))


def declared(exercise: Exercise, cases: Sequence[Args]) -> list[Case]:
    """Fixed cases, which must be inside the contract."""
    found = []
    for args in cases:
        if (case := _checked(exercise, args)) is None:
            raise DeclarationError(
                f"{call_text(exercise.name, args):.120} is outside the contract: "
                "remove the case, or mend valid= or the reference."
            )
        found.append(case)
    return found


def drawn(exercise: Exercise, group: Group, seed: str, count: int) -> list[Case]:
    """`count` random cases inside the contract, the smallest first."""
    if group.draw is None:
        return []
    random = Random(f"{seed}/{exercise.name}/{group.id}")
    cases: list[Case] = []
    for _ in range(_ATTEMPTS_PER_CASE * count):
        with blamed(f"the draw= of {exercise.name}", "Mend it."):
            args = group.draw(random)
        require_tuples([args], f"The draw= of {exercise.name}")
        if case := _checked(exercise, args):
            cases.append(case)
        if len(cases) == count:
            return sorted(cases, key=lambda case: size(case.args))
    raise DeclarationError(
        f"{exercise.name}: nearly all that {group.label!r} draws is outside the contract. "
        "Mend draw=, valid= or the reference."
    )


def _checked(exercise: Exercise, args: Args) -> Case | None:
    call, before = call_text(exercise.name, args), identity(args)
    with blamed(call, "Mend that code, or exclude it with valid=."):
        case = solved(exercise, args)
    if identity(args) != before:
        raise DeclarationError(
            f"The reference of {exercise.name} changes its arguments: copy them."
        )
    if case and any(isinstance(leaf, Opaque) for leaf in leaves(case.accepted)):
        raise DeclarationError(
            f"{call:.120} is not plain data: return numbers, text, lists, tuples and dicts."
        )
    return case


def _zones(exercise: Exercise, cases: Sequence[Case]) -> list[Zone]:
    zones = []
    for known in exercise.mistakes:
        if isinstance(known, Oversight):
            with blamed(f"the Oversight {known.id!r} of {exercise.name}", "Mend its function."):
                zones.append(Zone(known.id, known.hint, [bool(known.when(*c.args)) for c in cases]))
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
                trials = [Trial(case, outcome_of(known.wrong, case.args)) for case in cases]
                outcomes = [None if trial.right else trial.outcome for trial in trials]
                self.lookalikes.append(Lookalike(known.id, known.hint, outcomes))


class Suite:
    """The hidden cases of an exercise under one secret."""

    def __init__(self, exercise: Exercise, secret: str) -> None:
        self.exercise = exercise
        self.cases: list[Case] = []
        self.spans: dict[int, range] = {}
        """Where each group, by position, lies in `cases`."""
        self.random: list[int] = []
        self._solved: dict[str, Case | None] = {}
        self._answered: dict[bytes, Any] = {}
        # Edge cases run last, so that a hang on one of them leaves the other groups their points.
        ordered = sorted(enumerate(exercise.groups), key=lambda g: (not g[1].public, not g[1].draw))
        for position, group in ordered:
            start = len(self.cases)
            self.cases += declared(exercise, group.cases)
            fixed = len(self.cases)
            self.cases += drawn(exercise, group, secret, group.count)
            self.random += range(fixed, len(self.cases))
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
    def digest(self) -> str:
        """Changes when the cases, their results, the weights or the hints do."""
        exercise = self.exercise
        facts = (
            [(case.args, case.accepted, case.scale) for case in self.cases],
            [(group.label, group.weight) for group in exercise.groups],
            [(known.id, known.hint) for known in exercise.mistakes],
            [zone.inside for zone in self._own_zones],
            [needed.name for needed in exercise.dependencies],
        )
        return hashlib.sha256(identity(facts).encode()).hexdigest()

    @cached_property
    def extent(self) -> tuple[int, int]:
        """The most scalars in a case, and the largest whole-number argument."""
        wholes = [abs(arg) for case in self.cases for arg in case.args if isinstance(arg, int)]
        return max(size(case.args)[0] for case in self.cases), max(wholes, default=0)

    def case(self, args: Args) -> Case | None:
        """The case for arguments that the shrinker made up, if they are inside the contract."""
        key = identity(args)
        if key not in self._solved:
            if len(self._solved) >= _REMEMBERED:
                self._solved.clear()
            try:
                self._solved[key] = solved(self.exercise, args)
            except Exception:  # a contract need not foresee every malformed input
                self._solved[key] = None
        return self._solved[key]

    def overlooks(self, mistake: str, args: Args) -> bool:
        """False if `mistake` is an Oversight whose kind of input does not include `args`."""
        return all(
            known.when(*args)
            for known in self.exercise.mistakes
            if known.id == mistake and isinstance(known, Oversight)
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
            if len(leaves(given)) > scalars or max(wholes, default=0) > whole:
                raise ValueError("too large")
            return decode(encode(self.exercise.reference(*args, **kwargs)))

        return answer


def _key(case: Case) -> str:
    return identity(case.accepted[0])
