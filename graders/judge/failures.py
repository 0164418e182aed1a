"""From a failed trial to the smallest one that fails alike in a fresh process."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from graders.judge.attempt import Attempt
from graders.judge.cases import size
from graders.judge.properties import PropertyError
from graders.judge.shrink import shrink
from graders.kit.plain import scalars
from graders.kit.telling import wrong_tables
from graders.kit.trial import BARRED, BROKEN_DRIVE, CRASH, MISSING, TIMEOUT, Args, Case, Trial

# Budgets count probes, not seconds, so that the result does not depend on the machine.
PROBES = 300
FRESH_PROBES = 60
FATAL_PROBES = 3

FATAL = (TIMEOUT, CRASH, "MemoryError")

Keeps = Callable[[Trial], bool]


@dataclass(frozen=True)
class Failure:
    """A trial that fails in a fresh process, after the `earlier` calls."""

    trial: Trial
    earlier: Sequence[Args] = ()


def smallest_failure(
    attempt: Attempt, failed: Sequence[Trial], keeps: Keeps = lambda trial: True
) -> Failure:
    """Shrunk from the smallest of `failed`, through failures that it `keeps`."""
    start = min(failed, key=lambda trial: size(trial.case.args))
    if start.case.hidden or not start.case.args:  # a bound on a score means nothing on fewer rows
        return Failure(start)
    if start.fault in FATAL:
        return Failure(_smallest_fatal(attempt, start))
    shrunk = _shrunk(attempt, [start.case.args], start, keeps, fresh=False)
    if start.fault in (MISSING, BARRED, "NotImplementedError"):
        return shrunk
    attempt.subject.reset()
    (again,) = attempt.run([shrunk.trial.case], brief=True)
    if again.fault == TIMEOUT:  # a first call may import a library, which takes more than a probe
        (again,) = attempt.run([shrunk.trial.case])
    if again.fault == BROKEN_DRIVE:
        return Failure(start)
    if again.fault:
        return Failure(again)
    # It needed the calls before it. Shrink the whole history, in a fresh process each time.
    index, first = next((i, t) for i, t in enumerate(attempt.trials) if t.fault)
    return _shrunk(attempt, _needed_history(attempt, index), first, keeps, fresh=True)


def _smallest_fatal(attempt: Attempt, start: Trial) -> Trial:
    """Each probe costs a restart, so only the smallest cases of the suite are tried."""
    smaller = [case for case in attempt.suite.cases if size(case.args) < size(start.case.args)]
    smaller.sort(key=lambda case: size(case.args))
    trials = attempt.run(smaller[:12], brief=True)
    return trials[-1] if trials and trials[-1].fault == start.fault else start


def _needed_history(attempt: Attempt, index: int) -> list[Args]:
    """The failing call, after a single earlier one if that is enough, else after them all."""
    *earlier, last = attempt.suite.cases[: index + 1]
    alike_first = sorted(earlier, key=lambda case: abs(size(case.args)[0] - size(last.args)[0]))
    for before in ([], *([case] for case in alike_first[:4])):
        attempt.subject.reset()
        if attempt.run([*before, last], brief=True)[-1].fault:
            return [case.args for case in (*before, last)]
    return [case.args for case in (*earlier, last)]


def _shrunk(
    attempt: Attempt, calls: list[Args], start: Trial, keeps: Keeps, fresh: bool
) -> Failure:
    best = Failure(start, calls[:-1])
    fatal, kinds = 0, _kinds(start)

    def fails(candidate: list[Args]) -> bool:
        nonlocal best, fatal
        cases = [case for args in candidate if (case := attempt.suite.case(args))]
        if not cases or len(cases) < len(candidate) or fatal >= FATAL_PROBES:
            return False
        if start.case.table_bytes and _is_degenerate(cases[-1]) > _is_degenerate(start.case):
            return False
        if fresh:
            attempt.subject.reset()
        trials = attempt.run(cases, brief=True)
        try:
            fatal += trials[-1].fault in FATAL
        except PropertyError:  # it need not foresee the inputs that shrinking makes up
            return False
        if len(trials) < len(cases) or _kinds(trials[-1]) != kinds or not keeps(trials[-1]):
            return False
        best = Failure(trials[-1], candidate[:-1])
        return True

    shrink(calls, fails, FRESH_PROBES if fresh else PROBES)
    return best


def _kinds(trial: Trial) -> object:
    """What shrinking must keep: the sort of failure, its place, and how its tables are wrong."""
    # Not to blame an answer for reading a column that shrinking itself has dropped.
    is_lookup = trial.case.table_bytes and trial.fault in ("KeyError", "AttributeError")
    lacking = trial.outcome.message if is_lookup else ""
    tables = [found.kind for *_, found in wrong_tables(trial)][:1]
    return trial.fault, trial.outcome.drive_line, lacking, _unmet(trial), tables


def _unmet(trial: Trial) -> object:
    """The first requirement of `holds` that it fails. A bare bool has only its place to tell it."""
    if not isinstance(trial.findings, Sequence):
        return trial.findings.kind
    failed = ((place, m) for place, m in enumerate(trial.findings) if not m)
    return next(((place, m.told.id, m.what or m.told) for place, m in failed), None)


def _is_degenerate(case: Case) -> bool:
    """As when a single row leaves no variance to divide by: no statement asks for that."""
    return any(isinstance(x, float) and not math.isfinite(x) for x in scalars(case.accepted[0]))
