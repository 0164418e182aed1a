"""Naming a mistake from behaviour alone. The self-check and the grader share this code."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb

from . import symptoms
from .compare import same
from .messages import Message, verbatim
from .plain import Opaque, identity
from .trial import CRASH, TIMEOUT, Outcome, Task, Trial

# A function resembles a known mistake if they fail alike on this share of the cases that either
# fails. It is below 1 because floating-point ties fall differently, and students combine faults.
RESEMBLANCE = 0.8
COINCIDENCE = 0.05


@dataclass(frozen=True)
class Lookalike:
    """A known mistake, as its outcome on each case: None where it is right."""

    id: str
    hint: str
    """Empty for one that is built in."""
    outcomes: Sequence[Outcome | None]


@dataclass(frozen=True)
class Zone:
    """A kind of input that students overlook, as whether each case is of that kind."""

    id: str
    hint: str
    inside: Sequence[bool]


@dataclass(frozen=True)
class Diagnosis:
    """A named mistake, and the failed trials that show it."""

    id: str
    hint: Message
    trials: Sequence[Trial]


def diagnoses(
    trials: Sequence[Trial],
    lookalikes: Sequence[Lookalike],
    zones: Sequence[Zone],
) -> Iterator[Diagnosis]:
    """The explanations that fit the failures, the most telling first."""
    wrong = [t for t in trials if not t.right]
    if not wrong:
        if changed := [t for t in trials if t.outcome.mutated]:
            yield generic("mutation", changed)
        return
    yield from _by_error(wrong, trials)
    returned = [t for t in wrong if t.outcome.error is None]
    # A stray crash on an edge case must not hide a fault that shows everywhere else.
    usual = returned if len(returned) >= 0.8 * len(wrong) else []
    widespread = usual if len(wrong) >= 0.7 * len(trials) else []
    if symptoms.in_place(widespread):
        yield generic("in-place", usual)
    if symptoms.no_return(widespread):
        yield generic("prints" if symptoms.prints(usual) else "no-return", usual)
    yield from _resembling(trials, [known for known in lookalikes if known.hint])
    if wrong[0].case.form is not None:  # under a property, the reference's result tells nothing
        usual = widespread = []
    if symptoms.transposed(usual):
        yield generic("transposed", usual)
    if symptoms.lost_index(usual):
        yield generic("lost-index", usual)
    for known in (known for known in lookalikes if not known.hint):
        yield from (generic(found.id, found.trials) for found in _resembling(trials, [known]))
    if symptoms.order(usual):
        yield generic("order", usual)
    if symptoms.single_precision(usual):
        yield generic("single-precision", usual)
    if symptoms.rounding(usual):
        yield generic("rounding", usual)
    if symptoms.integer_division(usual):
        yield generic("integer-division", usual)
    if usual and _constant(trials):
        yield generic("constant", usual)
    for zone in sorted(zones, key=lambda zone: sum(zone.inside)):
        if _confined(trials, zone):
            yield Diagnosis(zone.id, verbatim(zone.hint), wrong)
    if symptoms.shape(widespread):
        yield generic("shape", usual)
    if symptoms.factor(widespread):
        yield generic("factor", usual)
    if symptoms.imprecise(usual):
        yield generic("imprecise", usual)
    if changed := [t for t in trials if t.outcome.mutated]:
        yield generic("mutation", changed)


def advice(diagnosis: Diagnosis, task: Task) -> Message:
    """Its hint, unless that is for a function and the answer is a variable."""
    if task.is_variable and diagnosis.id in ("missing", "stub"):
        return Message("hint.blank-variable")
    return diagnosis.hint


def generic(symptom: str, trials: Sequence[Trial]) -> Diagnosis:
    return Diagnosis(symptom, Message(f"hint.{symptom}"), trials)


def _by_error(wrong: Sequence[Trial], trials: Sequence[Trial]) -> Iterator[Diagnosis]:
    for error, symptom in symptoms.BY_ERROR.items():
        raising = [t for t in wrong if t.outcome.error == error]
        if raising and (2 * len(raising) >= len(wrong) or error in (TIMEOUT, CRASH)):
            yield generic(symptom, raising)
    for pattern, symptom in symptoms.BY_MESSAGE.items():
        raising = [t for t in wrong if re.search(pattern, t.outcome.message)]
        if len(raising) >= 0.8 * len(trials):
            yield generic(symptom, raising)


def _confined(trials: Sequence[Trial], zone: Zone) -> bool:
    """Whether every failure lies in the zone, and not by chance."""
    inside = zone.inside[: len(trials)]
    failed = [within for t, within in zip(trials, inside, strict=True) if not t.right]
    if not all(failed) or all(inside):
        return False
    chance = comb(sum(inside), len(failed)) / comb(len(trials), len(failed))
    return len(failed) == sum(inside) or chance <= COINCIDENCE


def _constant(trials: Sequence[Trial]) -> bool:
    """Whether the results take a few values where the right ones take many."""
    if any(isinstance(t.outcome.value, Opaque) for t in trials):  # only its type is known
        return False
    got = {identity(t.outcome.value) for t in trials if t.outcome.error is None}
    expected = {identity(t.case.accepted[0]) for t in trials if t.outcome.error is None}
    return len(got) == 1 < len(expected) or (len(got) <= 3 and len(expected) >= 12)


def _resembling(trials: Sequence[Trial], lookalikes: Sequence[Lookalike]) -> Iterator[Diagnosis]:
    """The known mistake that fails most like these trials, unless another does just as well."""
    ranked = []
    # Many mistakes give nearly the same result everywhere: a true constant must match exactly.
    varies = len({identity(t.outcome.value) for t in trials}) > 1 or trials[0].outcome.error
    for known in lookalikes:
        pairs = [(t, o) for t, o in zip(trials, known.outcomes, strict=False) if o or not t.right]
        if any(o and not o.error for _, o in pairs):
            # Where the known mistake has no result at all, any wrong one is in keeping with it.
            pairs = [(t, o) for t, o in pairs if t.right or not (o and o.error)]
        alike = [t for t, o in pairs if o and not t.right and _alike(t, o)]
        share = len(alike) / len(pairs)
        if share == 1 or (varies and share >= RESEMBLANCE and len(alike) >= 4):
            ranked.append((share, Diagnosis(known.id, verbatim(known.hint), alike)))
    ranked.sort(key=lambda item: -item[0])
    if len(ranked) == 1 or (ranked and ranked[0][0] > ranked[1][0]):
        yield ranked[0][1]


def _alike(trial: Trial, known: Outcome) -> bool:
    got = trial.outcome
    if got.error or known.error:
        return bool(got.error and known.error)
    return same(got.value, known.value, trial.case.scale)
