"""Partial credit: what an answer keeps when that is more than its groups earn.

It is the larger of a share for the cases that it passes, in quarters, and a share for the mistake
that it is named for. An exercise that a notebook declares adds `for_form`. None goes to an answer
that may have computed nothing.
"""

import re
from collections import Counter
from dataclasses import dataclass

from graders.judge.attempt import MUTATION_COST, Attempt
from graders.judge.exercise import Mistake
from graders.judge.parts import shares_of_parts
from graders.kit.compare import same
from graders.kit.diagnosis import Diagnosis
from graders.kit.messages import Message, message
from graders.kit.near_misses import is_right_ignoring, lacks_only_labels, misarranged
from graders.kit.observations import OF_RESULTS
from graders.kit.plain import identity, rounded, scalars, tables_in
from graders.kit.trial import Outcome, Trial

TRIFLE, DETAIL, SLIP, START = 0.9, 0.75, 0.5, 0.25

_SLIPS = (
    *("order", "rounding", "imprecise", "factor", "offset", "complement", "integer-division"),
    *("transposed", "lost-index", "single-precision", "axis", "slow"),
    *("lost-decimals", "other-names", "column-order", "row-order", "reshaped"),
)
_FRESH_CASES = 6
_NUMBER = re.compile(r"(?<![\w.])-?\d+\.?\d*(?:e[-+]?\d+)?")


@dataclass(frozen=True)
class Credit:
    share: float
    reason: Message


def for_cases(attempt: Attempt) -> Credit:
    passed, total = len(attempt.right), len(attempt.suite.cases)
    share = 0.0
    if attempt.suite.random and attempt.computes and not _is_idle(attempt):
        share = min(DETAIL, max(START, 4 * passed // total / 4))
    reason = message("note.credit-cases", passed=passed, total=total, percent=share * 100)
    return Credit(max(0.0, share - MUTATION_COST * attempt.mutates), reason)


def for_mistake(attempt: Attempt, found: Diagnosis) -> Credit:
    share = _declared(attempt, found) if found.is_declared else _built_in(attempt, found)
    return Credit(share, message("note.credit-mistake", percent=share * 100.0))


def for_form(attempt: Attempt) -> Credit:
    """For an exercise that a notebook declares: what a result keeps that is right but for its
    labels or its arrangement, or is right in some of its parts."""
    wrong = [trial for trial in attempt.trials if not trial.right]
    is_whole = bool(wrong) and len(attempt.trials) == len(attempt.suite.cases)
    shares = shares_of_parts(attempt) if wrong else []
    share = min(TRIFLE, round(20 * sum(shares) / len(shares)) / 20) if 1 in shares else 0.0
    said = "note.credit-parts"
    if is_whole and all(map(lacks_only_labels, wrong)):
        share, said = TRIFLE, "note.credit-labels"
    elif is_whole and share < DETAIL and _is_only_misarranged(attempt, wrong):
        share, said = DETAIL, "note.credit-arrangement"
    share = max(0.0, share - MUTATION_COST * attempt.mutates)
    return Credit(share, message(said, percent=share * 100))


def _is_only_misarranged(attempt: Attempt, wrong: list[Trial]) -> bool:
    """Where an argument would do as well, as for a sort, the arrangement is the whole exercise."""
    if not (words := misarranged(wrong)):
        return False
    echoes = sum(
        any(is_right_ignoring(words, Trial(t.case, Outcome(arg))) for arg in tables_in(t.case.args))
        for t in attempt.trials
    )
    return echoes < 0.9 * len(attempt.trials)


def _declared(attempt: Attempt, found: Diagnosis) -> float:
    known = attempt.suite.exercise.declared(found.id)
    if not attempt.suite.random:  # a variable: only the instructor knows what a near miss is worth
        return known.credit or 0.0
    if _is_idle(attempt):
        return 0.0
    if isinstance(known, Mistake):
        return START if known.credit is None else known.credit
    if not attempt.right.intersection(attempt.suite.random):
        return 0.0
    if known.credit is not None:
        return known.credit
    return DETAIL if 3 * len(attempt.right) >= len(attempt.suite.cases) else START


def _built_in(attempt: Attempt, found: Diagnosis) -> float:
    if not attempt.suite.random:
        return 0.0
    if found.id == "prints":
        return SLIP * (sum(map(_prints_it, attempt.trials)) >= 0.9 * len(attempt.trials))
    if _is_idle(attempt):
        return 0.0
    if found.id in _SLIPS or (found.id == "state" and _is_right_when_fresh(attempt)):
        return SLIP
    if found.id.startswith("slip-"):
        return START
    if found.id in ("shape", "other-keys", *OF_RESULTS):
        overlaps = list(map(_overlap, attempt.trials))
        mean = sum(overlaps) / len(attempt.suite.cases)
        return SLIP if found.id == "shape" and mean > 0.95 else START * (mean >= 0.5)
    return 0.0


def _is_idle(attempt: Attempt) -> bool:
    """Whether, on unseen data, it nearly always gives one result or one of its arguments, or
    mostly one wrong value, as a table does where it has no entry."""
    trials = [attempt.trials[i] for i in attempt.suite.random if i < len(attempt.trials)]
    if not trials:
        return True
    got = [t.outcome.error or identity(t.returned) for t in trials]
    known = attempt.suite.drawn_identities[: len(trials)]
    right, args = [result for result, _ in known], [given for _, given in known]

    def idleness(results: list[str]) -> int:
        echoes = sum(result in given for result, given in zip(results, args, strict=True))
        return max(echoes, *Counter(results).values())

    pairs = zip(got, trials, strict=True)
    usual = Counter(value for value, t in pairs if not (t.right or t.outcome.error))
    if max(usual.values(), default=0) > 0.6 * len(trials):
        return True
    return idleness(got) == len(trials) or idleness(got) > max(0.9 * len(trials), idleness(right))


def _prints_it(trial: Trial) -> bool:
    right = scalars(trial.case.accepted[0])
    printed = list(map(float, _NUMBER.findall(trial.outcome.printed)))
    return bool(right) and same(printed[-len(right) :], right)


def _is_right_when_fresh(attempt: Attempt) -> bool:
    for index in attempt.suite.random[-_FRESH_CASES:]:
        attempt.subject.reset()
        if not attempt.run([attempt.suite.cases[index]], brief=True)[0].right:
            return False
    return True


def _overlap(trial: Trial) -> float:
    """The share of its scalars that a result has in common with the right one."""
    got, right = (
        Counter(
            repr(rounded(x + 0.0, 9) if isinstance(x, int) else rounded(x, 9)) for x in scalars(v)
        )
        for v in (trial.outcome.value, trial.case.accepted[0])
    )
    return (got & right).total() / max(got.total(), right.total(), 1)
