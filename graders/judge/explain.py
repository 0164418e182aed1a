"""From a failed attempt to a named mistake and a small counterexample that reproduces."""

from collections.abc import Sequence
from dataclasses import dataclass

from graders.judge.attempt import Attempt
from graders.judge.shrink import shrink
from graders.judge.suite import size
from graders.judge.verdict import Counterexample
from graders.kit.diagnosis import Diagnosis, diagnoses, generic
from graders.kit.messages import message, verbatim
from graders.kit.trial import CRASH, MISSING, TIMEOUT, Args, Trial, call_text, describe, show

# Budgets count probes, not seconds, so that the result does not depend on the machine.
PROBES = 300
FRESH_PROBES = 60
FATAL_PROBES = 3

_FATAL = (TIMEOUT, CRASH, "MemoryError")


@dataclass(frozen=True)
class Failure:
    """A trial that fails in a fresh process, after the `earlier` calls."""

    trial: Trial
    earlier: Sequence[Args] = ()


def explain(attempt: Attempt) -> tuple[Diagnosis | None, Counterexample]:
    suite, patterns = attempt.suite, attempt.suite.patterns
    trials = attempt.trials
    if _merely_slow(attempt):
        *trials, last = trials
        if not any(trial.fault for trial in trials):
            return generic("slow", [last]), _too_slow(attempt)
    found = list(diagnoses(trials, patterns.lookalikes, patterns.zones))
    failed = found[0].trials if found else [t for t in trials if t.fault]
    failure = _minimal(attempt, min(failed, key=lambda t: size(t.case.args)))
    if failure.earlier:
        found = [generic("state", [failure.trial])]
    # Shrinking removes what the fault does not need: a kind of input that is gone was chance.
    confirmed = (d for d in found if suite.overlooks(d.id, failure.trial.case.args))
    return next(confirmed, None), _counterexample(attempt, failure)


def _merely_slow(attempt: Attempt) -> bool:
    """All cases share one time limit, so the one that met it may be no slower than the others."""
    *earlier, last = attempt.trials
    if not earlier or last.fault != TIMEOUT:
        return False
    return attempt.run([last.case], brief=True)[0].fault != TIMEOUT


def _too_slow(attempt: Attempt) -> Counterexample:
    smallest = min((trial.case for trial in attempt.trials), key=lambda case: size(case.args))
    return Counterexample(
        args=list(smallest.args),
        line=verbatim(f"%timeit {call_text(attempt.suite.exercise.name, smallest.args)}"),
        expected=show(smallest.accepted[0]),
        got=TIMEOUT,
        failure=message("trial.slow", cases=len(attempt.suite.cases)),
    )


def _minimal(attempt: Attempt, start: Trial) -> Failure:
    if start.fault in _FATAL:
        return Failure(_smallest_fatal(attempt, start))
    shrunk = _shrunk(attempt, [start.case.args], start, fresh=False)
    if start.fault in (MISSING, "NotImplementedError"):
        return shrunk
    attempt.subject.reset()
    (again,) = attempt.run([shrunk.trial.case], brief=True)
    if again.fault:
        return Failure(again)
    # It needed the calls before it. Shrink the whole history, in a fresh process each time.
    index, first = next((i, t) for i, t in enumerate(attempt.trials) if t.fault)
    return _shrunk(attempt, _needed_history(attempt, index), first, fresh=True)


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


def _shrunk(attempt: Attempt, calls: list[Args], start: Trial, fresh: bool) -> Failure:
    best = Failure(start, calls[:-1])
    fatal = 0

    def fails(candidate: list[Args]) -> bool:
        nonlocal best, fatal
        cases = [case for args in candidate if (case := attempt.suite.case(args))]
        if not cases or len(cases) < len(candidate) or fatal >= FATAL_PROBES:
            return False
        if fresh:
            attempt.subject.reset()
        trials = attempt.run(cases, brief=True)
        fatal += trials[-1].fault in _FATAL
        if len(trials) < len(cases) or trials[-1].fault != start.fault:
            return False
        best = Failure(trials[-1], candidate[:-1])
        return True

    shrink(calls, fails, FRESH_PROBES if fresh else PROBES)
    return best


def _counterexample(attempt: Attempt, failure: Failure) -> Counterexample:
    exercise, trial = attempt.suite.exercise, failure.trial
    calls = [call_text(exercise.name, args) for args in (*failure.earlier, trial.case.args)]
    told, line = describe(trial, exercise.parameters), verbatim("; ".join(calls))
    if failure.earlier:
        told = message("trial.after-another", failure=told)
    elif trial.right:
        line = message("trial.show-arguments", args=repr(trial.case.args), name=exercise.name)
    return Counterexample(
        args=list(trial.case.args),
        line=line,
        expected=show(trial.case.accepted[0]),
        got=trial.outcome.error or show(trial.outcome.value),
        failure=told,
        earlier=[list(args) for args in failure.earlier],
    )
