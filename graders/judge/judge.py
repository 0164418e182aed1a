"""The verdict on one answer."""

import hashlib
from collections.abc import Iterator, Sequence

from graders.judge.attempt import MUTATION_COST, Attempt, Subject
from graders.judge.credit import TRIFLE, Credit, for_cases, for_form, for_mistake
from graders.judge.exercise import Question
from graders.judge.explain import explain
from graders.judge.forgotten_returns import Returning, forgotten_return
from graders.judge.suite import Suite
from graders.judge.verdict import Verdict
from graders.kit.compare import same
from graders.kit.diagnosis import advice, generic
from graders.kit.forms import Answer, read_answer
from graders.kit.messages import Message, message, verbatim
from graders.kit.plain import identity, leaves, scalars
from graders.kit.plots import Plot
from graders.kit.showing import show
from graders.kit.trial import TIMEOUT, Trial


class Unwatched(Exception):
    """An answer has right results, which may come from a barred function that was not seen."""


def judge_exercise(
    suite: Suite,
    points: float,
    subjects: Sequence[Subject],
    failed: Sequence[Suite] = (),
    partial_credit: bool = False,
) -> Verdict:
    """The best score among `subjects`, with and without stand-ins for the `failed` dependencies."""
    attempts: list[Attempt] = []
    for attempt in _attempts(suite, subjects, failed):
        if attempts and _hangs_too(attempt, attempts[-1].trials[-1]):
            continue
        attempts.append(attempt)
        if attempt.perfect:
            break

    def worth(attempt: Attempt) -> tuple[float, int]:
        """Of equals, the one that gives results, in which a mistake can be recognised."""
        shared = points * for_cases(attempt).share if partial_credit and not attempt.perfect else 0
        return max(attempt.score(points), shared), sum(not t.outcome.error for t in attempt.trials)

    best = max(attempts, key=worth)
    score, groups, stand_ins = best.score(points), best.groups(points), sorted(best.asked)
    is_in_notebook = suite.exercise.model is not None and not best.perfect
    credits = [for_form(best)] if is_in_notebook and partial_credit else []
    is_rewarded = (bool(best.right) and best.computes) or any(c.share for c in credits)
    for way in (t.outcome.unwatched for t in best.trials if is_rewarded and t.outcome.unwatched):
        raise Unwatched(f"{suite.exercise.name}: {way}")
    if best.perfect:
        return Verdict(score, points, groups=groups, remarks=_remarks(best), stand_ins=stand_ins)
    remarks, told, added = _remarks(best), explain(best), 0.0
    found = told.diagnosis
    if partial_credit:
        credits = [
            for_cases(best),
            *(for_mistake(best, d) for d in (found, told.seen) if d),
            *credits,
        ]
    if is_in_notebook and (forgotten := forgotten_return(best)):
        found = generic(forgotten, [])
        credits += [_with_return(best)] if partial_credit else []
    if partial_credit:
        credit = max(credits, key=lambda credit: credit.share)
        if (added := max(0.0, round(credit.share * points - score, 2))) > 0:
            remarks = [*(r for r in remarks if r.id != "note.not-computed"), credit.reason]
    return Verdict(
        round(score + added, 2),
        points,
        found.id if found else None,
        advice(found, suite.exercise.task) if found else None,
        told.counterexample,
        groups,
        [*remarks, told.caveat] if told.caveat else remarks,
        stand_ins,
        _behaviour(best),
        credit=added,
    )


def _with_return(attempt: Attempt) -> Credit:
    """The answer is judged as if it had the `return`, and keeps nearly all of that."""
    mended = judge_exercise(attempt.suite, 1, [Returning(attempt.subject)], attempt.failed, True)
    share = round(TRIFLE * mended.score, 2)
    said = "note.credit-mistake" if mended.score == 1 else "note.credit-return"
    return Credit(share, message(said, percent=share * 100))


def _attempts(
    suite: Suite, subjects: Sequence[Subject], failed: Sequence[Suite]
) -> Iterator[Attempt]:
    # Stand-ins come first: a dependency that hangs would cost a second time limit.
    for subject in subjects:
        yield (helped := Attempt(suite, subject, failed))
        if helped.asked:
            yield Attempt(suite, subject)


def _hangs_too(attempt: Attempt, last: Trial) -> bool:
    """A brief try tells, so that an endless loop costs one time limit however many the attempts."""
    return last.fault == TIMEOUT == attempt.run([last.case], brief=True)[0].fault


def _remarks(attempt: Attempt) -> list[Message]:
    remarks = [message("note.stand-in", name=name) for name in sorted(attempt.asked)]
    if len(attempt.trials) < len(attempt.suite.cases):
        remarks.append(message("note.interrupted", name=attempt.suite.exercise.name))
    if attempt.mutates:
        remarks.append(message("note.mutation", percent=MUTATION_COST * 100))
    if not attempt.computes and any(g.passed == g.total for g in attempt.groups(1)):
        remarks.append(message("note.not-computed"))
    return remarks


def _behaviour(attempt: Attempt) -> str:
    def shown(trial: Trial) -> str:
        value = trial.outcome.value
        if Plot in map(type, leaves(value)):
            return identity(value)
        return show([value, scalars(value, 30)] if trial.case.table_bytes else value, 6)

    seen = [t.fault and (t.fault, shown(t)) for t in attempt.trials]
    return hashlib.sha256(repr(seen).encode()).hexdigest()[:12]


def judge_question(question: Question, points: float, subjects: Sequence[Subject]) -> Verdict:
    """All or nothing. A clear answer in the wrong form, such as `0,81`, counts as meant."""
    answer, remark = read_answer(subjects[-1].read(question.name).value, question.choices)
    if answer is None:
        return Verdict(0.0, points, "unanswered", remark)
    remarks = [remark] if remark else []
    if _means(answer, question.answer, question.within):
        return Verdict(points, points, remarks=remarks)
    for known in question.mistakes:
        if _means(answer, known.answer, question.within):
            return Verdict(0.0, points, known.id, verbatim(known.hint), remarks=remarks)
    behaviour = "".join(sorted(answer)) if isinstance(answer, frozenset) else show(answer)
    return Verdict(0.0, points, None, verbatim(question.hint), remarks=remarks, behaviour=behaviour)


def is_right_answer(question: Question, value: object) -> bool:
    answer, _ = read_answer(value, question.choices)
    return answer is not None and _means(answer, question.answer, question.within)


def _means(answer: Answer, target: float | str, within: float) -> bool:
    if isinstance(answer, frozenset) or isinstance(target, str):
        return answer == frozenset(str(target))
    return abs(answer - target) <= within * (1 + 1e-9) or same(answer, target)
