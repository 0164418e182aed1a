"""From a failed attempt to a named mistake and a small counterexample that reproduces."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from graders.judge.attempt import Attempt
from graders.judge.cases import size
from graders.judge.failures import FATAL, Failure, smallest_failure
from graders.judge.shrink_tables import first_rows
from graders.judge.slip_hints import slip_of
from graders.judge.suite import Patterns
from graders.judge.verdict import Counterexample
from graders.kit.diagnosis import Diagnosis, alike, diagnoses, generic
from graders.kit.exhibits import grids, sketches
from graders.kit.made import MADE
from graders.kit.messages import Message, message, verbatim
from graders.kit.observations import OBSERVATIONS
from graders.kit.plain import SCALARS, scalars, with_tables
from graders.kit.plots import Plot
from graders.kit.showing import brief, literal, show
from graders.kit.telling import call_text, describe, imports_for
from graders.kit.trial import TIMEOUT, Args, Case, Outcome, Trial, misplaces_error

_STORED_CELLS = 500
_LARGE = 16_000  # bytes
_UNAIDED_TRIES = 20
_TELLING = {"other-type", "other-names", "reshaped", "complement", "column-order", "lost-decimals"}
_VAGUE = {*OBSERVATIONS, "imprecise", "factor", "offset", "mutation", "only-part"} - _TELLING
"""The hints that say what is wrong with a result, and little of why."""


@dataclass(frozen=True)
class Explanation:
    diagnosis: Diagnosis | None
    counterexample: Counterexample
    caveat: Message | None = None
    seen: Diagnosis | None = None
    """What was seen of the results, where a slip of the model's gives the better hint."""


def explain(attempt: Attempt) -> Explanation:
    trials = attempt.trials
    if _merely_slow(attempt):
        *trials, last = trials
        if not any(trial.fault for trial in trials):
            return Explanation(generic("slow", [last]), _too_slow(attempt))
    diagnosis, failure = _named(attempt, trials)
    seen = None
    is_vague = not diagnosis or (not diagnosis.is_declared and diagnosis.id in _VAGUE)
    if is_vague and (slip := slip_of(attempt.suite, trials)):
        if not slip.shows(failure.trial):
            failure = smallest_failure(attempt, slip.trials, partial(attempt.suite.shows, slip))
        diagnosis, seen = slip, diagnosis
    failure, caveat = _as_pasted(attempt, diagnosis, failure)
    return Explanation(diagnosis, _counterexample(attempt, failure), caveat, seen)


def _named(attempt: Attempt, trials: Sequence[Trial]) -> tuple[Diagnosis | None, Failure]:
    """The first diagnosis that is true of a small failure, and that failure."""
    suite, patterns = attempt.suite, attempt.suite.patterns
    found = diagnoses(trials, patterns.lookalikes, patterns.zones, suite.exercise.task.parameters)
    found = (d for d in found if not misplaces_error(d.id, d.trials))
    if suite.cases[-1].table_bytes > _LARGE:
        found = iter(_with_first_rows(attempt, list(found)))
    first = next(found, None)
    failure = smallest_failure(attempt, first.trials if first else [t for t in trials if t.fault])
    if failure.earlier:
        return generic("state", [failure.trial]), failure
    for diagnosis in chain(filter(None, [first]), found):
        if suite.shows(diagnosis, failure.trial):
            return diagnosis, failure
        # Shrinking removes what the fault does not need: a kind of input that is gone was chance.
        if not diagnosis.is_zone:
            return diagnosis, smallest_failure(
                attempt, diagnosis.trials, partial(suite.shows, diagnosis)
            )
    return None, failure


def _as_pasted(
    attempt: Attempt, diagnosis: Diagnosis | None, failure: Failure
) -> tuple[Failure, Message | None]:
    """The pasted line calls the student's own helpers, for which the judge stood in. Prefer a
    failure to which that makes no difference; else say what the line gives."""
    if not attempt.asked or failure.trial.fault in FATAL:
        return failure, None
    unaided = Attempt(attempt.suite, attempt.subject)
    fatal = 0

    def pasted(trial: Trial, earlier: Sequence[Args] = ()) -> Outcome:
        nonlocal fatal
        before = [case for args in earlier if (case := attempt.suite.case(args))]
        last = unaided.run([*before, trial.case], brief=True)[-1]
        fatal += last.fault in FATAL
        return last.outcome

    def is_kept(trial: Trial) -> bool:
        is_shown = not diagnosis or attempt.suite.shows(diagnosis, trial)
        return is_shown and not fatal and alike(trial, pasted(trial))

    attempt.subject.reset()
    outcome = pasted(failure.trial, failure.earlier)
    if alike(failure.trial, outcome):
        return failure, None
    failed = diagnosis.trials if diagnosis else [t for t in attempt.trials if t.fault]
    smallest = sorted(failed, key=lambda t: size(t.case.args))[:_UNAIDED_TRIES]
    if not failure.earlier and (kept := next(filter(is_kept, smallest), None)):
        return smallest_failure(attempt, [kept], is_kept), None
    names = [f"`{name}`" for name in sorted(attempt.asked)]
    if outcome.error in FATAL:
        return failure, message("note.line-hangs", names=names)
    shown = (outcome.error or brief(outcome.value, 120)).replace("`", "'")
    return failure, message("note.line-differs", names=names, got=shown)


def _with_first_rows(attempt: Attempt, found: list[Diagnosis]) -> list[Diagnosis]:
    """Large tables are too costly to try along their other axis."""
    suite = attempt.suite
    if any(diagnosis.id not in OBSERVATIONS for diagnosis in found) or suite.exercise.holds:
        return found
    cases = [case for whole in suite.cases[-8:] if (case := suite.case(first_rows(whole.args)))]
    trials = attempt.run(cases, brief=True) if cases else []
    on_few = diagnoses(trials, Patterns(suite.exercise, cases).lookalikes, [])
    return [*(diagnosis for diagnosis in on_few if diagnosis.id == "axis"), *found]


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


def _counterexample(attempt: Attempt, failure: Failure) -> Counterexample:
    task, trial = attempt.suite.exercise.task, failure.trial
    text = call_text(task, *failure.earlier, trial.case.args)
    told, line = describe(trial, task, bool(failure.earlier)), verbatim(text) if text else None
    if trial.right and not failure.earlier and text and not task.drive:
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
        trees=sketches(trial, task),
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

    return [repr(x) if isinstance(x, (Plot, *MADE)) else x for x in with_tables(args, cells)]
