"""From a failed attempt to a named mistake and a small counterexample that reproduces."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from graders.judge.attempt import Attempt
from graders.judge.cases import size
from graders.judge.properties import PropertyError
from graders.judge.shrink import shrink
from graders.judge.shrink_tables import first_rows
from graders.judge.suite import Patterns
from graders.judge.verdict import Counterexample
from graders.kit.diagnosis import Diagnosis, diagnoses, generic
from graders.kit.messages import message, verbatim
from graders.kit.plain import SCALARS, scalars, with_tables
from graders.kit.showing import literal, show
from graders.kit.telling import call_text, describe, grids, imports_for, wrong_tables
from graders.kit.trial import BARRED, CRASH, MISSING, TIMEOUT, Args, Case, Trial

# Budgets count probes, not seconds, so that the result does not depend on the machine.
PROBES = 300
FRESH_PROBES = 60
FATAL_PROBES = 3
_STORED_CELLS = 500
_LARGE = 16_000  # bytes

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
    if not found and suite.cases[-1].table_bytes > _LARGE:
        found = _on_first_rows(attempt)
    failed = found[0].trials if found else [t for t in trials if t.fault]
    failure = _minimal(attempt, min(failed, key=lambda t: size(t.case.args)))
    if failure.earlier:
        found = [generic("state", [failure.trial])]
    # Shrinking removes what the fault does not need: a kind of input that is gone was chance.
    confirmed = (d for d in found if suite.overlooks(d.id, failure.trial.case.args))
    return next(confirmed, None), _counterexample(attempt, failure)


def _on_first_rows(attempt: Attempt) -> list[Diagnosis]:
    """Large tables are too costly to try along their other axis."""
    suite = attempt.suite
    cases = [case for whole in suite.cases[-8:] if (case := suite.case(first_rows(whole.args)))]
    if not cases or suite.exercise.holds:
        return []
    trials = attempt.run(cases, brief=True)
    found = diagnoses(trials, Patterns(suite.exercise, cases).lookalikes, [])
    return [diagnosis for diagnosis in found if diagnosis.id == "axis"]


def _merely_slow(attempt: Attempt) -> bool:
    """All cases share one time limit, so the one that met it may be no slower than the others."""
    *earlier, last = attempt.trials
    if not earlier or last.fault != TIMEOUT:
        return False
    return attempt.run([last.case], brief=True)[0].fault != TIMEOUT


def _too_slow(attempt: Attempt) -> Counterexample:
    smallest = min((trial.case for trial in attempt.trials), key=lambda case: size(case.args))
    line = call_text(attempt.suite.exercise.task, smallest.args)
    timed = f"%%timeit\n{line}" if "\n" in line else f"%timeit {line}"
    return Counterexample(
        args=_as_json(smallest.args),
        line=verbatim(timed) if line else None,
        expected=_expected(smallest),
        got=TIMEOUT,
        failure=message("trial.slow", cases=len(attempt.suite.cases)),
    )


def _minimal(attempt: Attempt, start: Trial) -> Failure:
    if start.case.hidden or not start.case.args:  # a bound on a score means nothing on fewer rows
        return Failure(start)
    if start.fault in _FATAL:
        return Failure(_smallest_fatal(attempt, start))
    shrunk = _shrunk(attempt, [start.case.args], start, fresh=False)
    if start.fault in (MISSING, BARRED, "NotImplementedError"):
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
            fatal += trials[-1].fault in _FATAL
        except PropertyError:  # it need not foresee the inputs that shrinking makes up
            return False
        if len(trials) < len(cases) or _kinds(trials[-1]) != kinds:
            return False
        best = Failure(trials[-1], candidate[:-1])
        return True

    shrink(calls, fails, FRESH_PROBES if fresh else PROBES)
    return best


def _kinds(trial: Trial) -> object:
    """What shrinking must keep: the sort of failure, and how its tables are wrong."""
    findings = trial.findings
    unmet = (
        [m.what for m in findings if not m][:1] if isinstance(findings, Sequence) else findings.kind
    )
    # Not to blame an answer for reading a column that shrinking itself has dropped.
    is_lookup = trial.case.table_bytes and trial.fault in ("KeyError", "AttributeError")
    lacking = trial.outcome.message if is_lookup else ""
    return trial.fault, lacking, unmet, [found.kind for *_, found in wrong_tables(trial)][:1]


def _is_degenerate(case: Case) -> bool:
    """As when a single row leaves no variance to divide by: no statement asks for that."""
    return any(isinstance(x, float) and not math.isfinite(x) for x in scalars(case.accepted[0]))


def _counterexample(attempt: Attempt, failure: Failure) -> Counterexample:
    task, trial = attempt.suite.exercise.task, failure.trial
    text = call_text(task, *failure.earlier, trial.case.args)
    told, line = describe(trial, task), verbatim(text) if text else None
    if failure.earlier:
        told = message("trial.after-another", failure=told)
    elif trial.right and text and not task.drive:
        args = literal(trial.case.args)
        line = message("trial.show-arguments", args=args, name=task.name)
        line = (
            message("text.joined", first=imports_for(args), last=line)
            if imports_for(args)
            else line
        )
    return Counterexample(
        args=_as_json(trial.case.args),
        line=line,
        expected=_expected(trial.case),
        got=trial.outcome.error or show(trial.outcome.value),
        failure=told,
        earlier=list(map(_as_json, failure.earlier)),
        tables=grids(trial, task),
    )


def _expected(case: Case) -> str:
    """Under a property, the reference's result would give the hidden labels away."""
    return show(case.accepted[0]) if case.form is None else ""


def _as_json(args: Args) -> list[Any]:
    def cells(table: Any) -> Any:
        if table.size > _STORED_CELLS:
            return show(table)
        flat = [x if type(x) in SCALARS else str(x) for x in scalars(table, _STORED_CELLS)]
        for width in table.shape[:0:-1]:
            flat = [flat[n : n + width] for n in range(0, len(flat), width or 1)]
        return flat

    return list(with_tables(args, cells))
