"""Naming a mistake from behaviour alone. The self-check and the grader share this code."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import comb

from . import symptoms
from .arranging import arranged
from .compare import same
from .messages import Message, message, verbatim
from .near_misses import near_misses
from .observations import AWKWARD, Kind, bias, kinds_of_input, observed
from .plain import Opaque, identity
from .plots import Plot
from .table_facts import TABLE_FACTS
from .trial import CRASH, TIMEOUT, Outcome, Task, Trial

# A function resembles a known mistake if they fail alike on this share of the cases that either
# fails. It is below 1 because floating-point ties fall differently, and students combine faults.
# Neither excuses a right result where the mistake gives a wrong one: the answer does not make it.
RESEMBLANCE = 0.8
COINCIDENCE = 0.05
# Many built-in kinds of input are tried, so each must be far less likely to fit by chance.
RARE_COINCIDENCE = 0.001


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
    shows: Callable[[Trial], object] = lambda trial: True
    """Whether a hint that is built in is true of another failure."""
    is_declared: bool = False
    is_zone: bool = False
    """Whether it says that failures need a kind of input."""


def diagnoses(
    trials: Sequence[Trial],
    lookalikes: Sequence[Lookalike],
    zones: Sequence[Zone],
    parameters: Sequence[str] = (),
) -> Iterator[Diagnosis]:
    """The explanations that fit the failures, the most telling first."""
    wrong = [t for t in trials if not t.right]
    if not wrong:
        if changed := [t for t in trials if t.outcome.mutated]:
            yield _mutation(changed)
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
    for name, hint, shows in near_misses(wrong):
        yield Diagnosis(name, hint, list(filter(shows, wrong)) or wrong, shows)
    if wrong[0].case.form is not None:  # under a property, the reference's result tells nothing
        usual = widespread = []
    if symptoms.transposed(usual):
        yield generic("transposed", usual)
    if symptoms.lost_index(usual):
        yield generic("lost-index", usual)
    for known in (known for known in lookalikes if not known.hint):
        yield from (generic(found.id, found.trials) for found in _resembling(trials, [known]))
    if symptoms.order(usual):
        yield generic("order", usual, symptoms.is_shuffled)
    if symptoms.single_precision(usual):
        yield generic("single-precision", usual)
    if symptoms.rounding(usual):
        yield generic("rounding", usual)
    if symptoms.integer_division(usual):
        yield generic("integer-division", usual)
    if usual and _constant(trials):
        yield generic("constant", usual)
    yield from _by_zone(wrong, trials, zones, parameters)
    if symptoms.shape(widespread):
        yield generic("shape", usual, symptoms.is_misshapen)
    if symptoms.factor(widespread):
        yield generic("factor", usual)
    if symptoms.imprecise(usual):
        yield generic("imprecise", usual, symptoms.is_close)
    if symptoms.offset(widespread):
        yield generic("offset", usual)
    changed = [t for t in trials if t.outcome.mutated]
    results_first = wrong[0].case.names_arrangement  # as in every exercise that a notebook declares
    if changed and not results_first:
        yield _mutation(changed)
    yield from _by_input(wrong, trials, parameters)
    yield from _by_observation(wrong)
    if len(usual) > 7 and (side := bias(usual)):
        yield generic(side, usual, lambda trial: bias([trial]) == side)
    if changed and results_first:
        yield _mutation(changed)


def advice(diagnosis: Diagnosis, task: Task) -> Message:
    """Its hint, unless that is for a function and the answer is a variable."""
    if task.is_variable and diagnosis.id in ("missing", "stub"):
        return Message("hint.blank-variable")
    return diagnosis.hint


def generic(
    symptom: str, trials: Sequence[Trial], shows: Callable[[Trial], object] = lambda trial: True
) -> Diagnosis:
    return Diagnosis(symptom, Message(f"hint.{symptom}"), list(filter(shows, trials)), shows)


def _mutation(changed: Sequence[Trial]) -> Diagnosis:
    hint = Message("text.table-changed" if changed[0].case.table_bytes else "hint.mutation")
    return Diagnosis("mutation", hint, changed, lambda trial: trial.outcome.mutated)


def _by_error(wrong: Sequence[Trial], trials: Sequence[Trial]) -> Iterator[Diagnosis]:
    for error, symptom in symptoms.BY_ERROR.items():
        raising = [t for t in wrong if t.outcome.error == error]
        if raising and (2 * len(raising) >= len(wrong) or error in (TIMEOUT, CRASH)):
            yield generic(symptom, raising)
    for pattern, symptom in symptoms.BY_MESSAGE.items():
        raising = [t for t in wrong if re.search(pattern, t.outcome.message)]
        if len(raising) >= 0.8 * len(trials):
            yield generic(symptom, raising)


def _by_zone(
    wrong: Sequence[Trial],
    trials: Sequence[Trial],
    zones: Sequence[Zone],
    parameters: Sequence[str],
) -> Iterator[Diagnosis]:
    """The declared and the awkward kinds of input that hold every failure, the narrowest first:
    a wider one may hold them only because it holds the narrower."""
    fitting = []
    for zone in zones:
        if _confined(trials, zone.inside):
            hint = _with_error(verbatim(zone.hint), wrong)
            found = Diagnosis(zone.id, hint, wrong, is_declared=True, is_zone=True)
            fitting.append((sum(zone.inside), found))
    for kind in _kinds(wrong, parameters) if 2 * len(wrong) < len(trials) else ():
        if kind.id in AWKWARD:
            inside = [kind.holds(t.case.args) for t in trials]
            if _confined(trials, inside):
                fitting.append((sum(inside), _only(kind, wrong)))
    return (found for _, found in sorted(fitting, key=lambda item: item[0]))


def _kinds(wrong: Sequence[Trial], parameters: Sequence[str]) -> Iterator[Kind]:
    return kinds_of_input(parameters, [t.case.args for t in wrong])


def _by_input(
    wrong: Sequence[Trial], trials: Sequence[Trial], parameters: Sequence[str]
) -> Iterator[Diagnosis]:
    if len(wrong) > 0.7 * len(trials):
        return
    for kind in (kind for kind in _kinds(wrong, parameters) if kind.id not in AWKWARD):
        inside = [kind.holds(t.case.args) for t in trials]
        is_edge = kind.id in ("only-empty", "only-single") and _confined(trials, inside)
        if is_edge or _chance(inside, len(wrong)) <= RARE_COINCIDENCE:
            yield _only(kind, wrong)


def _only(kind: Kind, wrong: Sequence[Trial]) -> Diagnosis:
    hint = _with_error(kind.hint, wrong)
    return Diagnosis(kind.id, hint, wrong, lambda trial: kind.holds(trial.case.args), is_zone=True)


def _with_error(where: Message, wrong: Sequence[Trial]) -> Message:
    """A kind of input says nothing of the cause, but an error that every failure raises does."""
    seen = [observed(t) if t.outcome.error else [] for t in wrong]
    if seen[0] and seen.count(seen[0]) == len(seen):
        return message("text.then", first=where, last=seen[0][0])
    return where


def _by_observation(wrong: Sequence[Trial]) -> Iterator[Diagnosis]:
    """The most telling that nearly all failures show, or else the commonest, if half of them do.
    Its hint speaks of the one example."""
    seen = list(map(observed, wrong))
    every = [hint for hints in seen for hint in hints]

    def rank(hint: Message) -> tuple[float, int]:
        name = hint.id.removeprefix("hint.")
        place = TABLE_FACTS.index(name) if name in TABLE_FACTS else 0
        return min(every.count(hint), 0.9 * len(wrong)), -place

    hint = max(every, key=rank, default=None)
    if hint and 2 * every.count(hint) >= len(wrong):
        showing = [t for t, hints in zip(wrong, seen, strict=True) if hint in hints]
        name = hint.id.removeprefix("hint.")
        yield Diagnosis(name, hint, showing, lambda trial: hint in observed(trial))


def _confined(trials: Sequence[Trial], inside: Sequence[bool]) -> bool:
    """Whether every failure lies in a zone, and not by chance."""
    inside = inside[: len(trials)]
    failed = [within for t, within in zip(trials, inside, strict=True) if not t.right]
    if not all(failed) or all(inside):
        return False
    return len(failed) == sum(inside) or _chance(inside, len(failed)) <= COINCIDENCE


def _chance(inside: Sequence[bool], failures: int) -> float:
    return comb(sum(inside), failures) / comb(len(inside), failures)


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
        if any(t.right and o and not o.error for t, o in pairs):
            continue
        if any(o and not o.error for _, o in pairs):
            # Where the known mistake has no result at all, any wrong one is in keeping with it.
            pairs = [(t, o) for t, o in pairs if t.right or not (o and o.error)]
        shared = [t for t, o in pairs if o and not t.right and alike(t, o)]
        share = len(shared) / len(pairs)
        if share == 1 or (varies and share >= RESEMBLANCE and len(shared) >= 4):
            hint = verbatim(known.hint) if share == 1 else message("text.mostly", hint=known.hint)
            found = Diagnosis(known.id, hint, shared, is_declared=True)
            ranked.append((share, found))
    ranked.sort(key=lambda item: -item[0])
    if len(ranked) == 1 or (ranked and ranked[0][0] > ranked[1][0]):
        yield ranked[0][1]


def alike(trial: Trial, known: Outcome) -> bool:
    """Whether it had that outcome."""
    got = trial.outcome
    if got.error or known.error:
        return got.error == known.error
    case = trial.case
    if case.ignore:
        return same(
            arranged(trial.returned, known.value, case.ignore, case.scale), known.value, case.scale
        )
    if isinstance(known.value, Plot):  # either may lack a label that the other has
        return same(got.value, known.value, case.scale) and same(known.value, got.value, case.scale)
    return same(got.value, known.value, case.scale)
