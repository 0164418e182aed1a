"""The one loop that records results, for `grade`, `nbgrader autograde`, Formgrader and the service.

It imports the inbox, asks for the results that are lacking, and then makes `autograded/` and
nbgrader's tables show those that count. Its callers differ only in how a submission is run.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from msgspec import structs

from graders.course.folder import Course
from graders.course.hooks import call_hook, hook_of
from graders.grading.assignment_plan import Plan
from graders.grading.autograded import Autograded
from graders.grading.one_submission import Graded
from graders.grading.plan_results import PlanResults
from graders.grading.slips import slip_in
from graders.records.history import Counted, History, Rule, history_of
from graders.records.slip_days import days_available
from graders.store.deadlines import Deadlines
from graders.store.facts import Submission, facts_of
from graders.store.folders import digest, short_digest
from graders.store.ledger import reading, writing
from graders.store.libraries import remember_libraries
from graders.store.recorded import (
    graded_notebook,
    record,
    recorded_rows,
    result_of,
    students_with_news,
    update_recorded,
)
from graders.store.registered import registered
from graders.store.results import Attempt, Result


class Work(NamedTuple):
    submission: Submission
    files: dict[str, bytes]
    variant: int | None


Run = Callable[[Iterator[Work], int], Iterable[Graded]]
"""Grades the submissions of so many students, in any order. It may leave some for later."""

_LOOK_SECONDS = 60
_AT_ONCE = 200  # students in a transaction, which keeps the other writers waiting


@dataclass(frozen=True)
class Recorded:
    result: Result
    redone: bool
    outdated: bool
    """Whether a manual mark was given to an earlier version."""


class _SharedRuns:
    """The runs of one recording. The members of a group, who are asked about in turn, share one."""

    def __init__(self, results: PlanResults) -> None:
        self._results = results
        self._waiting: dict[tuple[str, str], list[tuple[Submission, str]]] = {}
        """By the student and the digest of a run, each submission and its `compared`."""
        self._members: tuple[str, ...] = ()
        self._runners: dict[tuple[str, int | None], str] = {}
        """For the group of those members, by the digest and the variant."""
        self._ended: dict[tuple[str, str], Graded] = {}

    def needs(self, work: Work, members: tuple[str, ...], compared: str) -> bool:
        """Whether it needs a run of its own. Either way it gets its result."""
        if not members or members != self._members:
            self._members, self._runners, self._ended = members, {}, {}
        student, files = work.submission.student, digest(work.files)
        run = self._runners.setdefault((files, work.variant), student), files
        if run in self._ended:
            self._results.add(work.submission, self._ended[run], compared)
            return False
        self._waiting.setdefault(run, []).append((work.submission, compared))
        return len(self._waiting[run]) == 1

    def end(self, graded: Graded) -> None:
        run = graded.result.student, graded.result.submission_digest
        for submission, compared in self._waiting.pop(run):
            self._results.add(submission, graded, compared)
        if run[0] in self._members:
            self._ended[run] = graded


class Recorder:
    def __init__(self, course: Course, plan: Plan, retries: bool, hooks: bool = True) -> None:
        self._course, self._plan, self._name = course, plan, plan.assignment
        self.results = PlanResults(course, plan, retries)
        self._inbox, self._folders = self.results.inbox, Autograded(course, plan)
        self._pre, self._post = (hooks and hook_of(course, "Autograde", w) for w in ("pre", "post"))
        self._hooked: set[tuple[str, str]] = set()
        self._looked: tuple[Deadlines | None, float] = None, 0

    def record(self, students: Sequence[str], run: Run, force: bool = False) -> list[Recorded]:
        """Whatever interrupts this, the results that have come are kept for the next call."""
        with self._course.locked():
            remember_libraries(self._course, self._plan.libraries)
            self._inbox.take(students)
            rule, histories = self._read(students)
            stale = [s for s, own in histories.items() if force or not self._is_done(rule, own)]
            runs = _SharedRuns(self.results)

            def to_run() -> Iterator[Work]:
                in_groups = sorted(stale, key=lambda student: histories[student].members)
                for history in (self._after_hook(histories[student]) for student in in_groups):
                    compared = rule.compared(history, rule.rivals(history))
                    for work in self._lacking(rule, history, compared, force):
                        if runs.needs(work, history.members, compared):
                            yield work

            try:
                count = len({histories[student].members or student for student in stale})
                for graded in run(to_run(), count) if stale else ():
                    runs.end(graded)
            finally:
                batches = (students[at : at + _AT_ONCE] for at in range(0, len(students), _AT_ONCE))
                done = [each for batch in batches for each in self._show(batch, {*stale})]
        self._call_post_hooks(students)
        return done

    def waiting(self) -> set[str]:
        """The students for whom `record` may have something to do. It reads no submission.

        The whole class is looked at only at first, after a change of deadline, and now and then.
        """
        with reading(self._course) as db:
            found, rule = students_with_news(db, self._name), self._rule(None)
            deadlines, last = self._looked
            if deadlines == rule.deadlines and time.monotonic() < last + _LOOK_SECONDS:
                return found
            rows = recorded_rows(db, self._name, None).all()
        self._looked = rule.deadlines, time.monotonic()
        before = {row.student: (row.rule, row.folder_time) for row in rows}
        now = self._circumstances(rule, {*before, *self._course.in_sight("submitted", self._name)})
        return found | {student for student in now if now[student] != before.get(student)}

    def _circumstances(
        self, rule: Rule, students: Iterable[str]
    ) -> dict[str, tuple[str, int | None]]:
        """All but the ledger's facts that decides what is recorded for each student."""
        course = self._course
        settings = rule.policy, dict(course.config.LatePenalty), type(course.late_plugin).__name__
        rule_of = cache(
            lambda due: short_digest(self._plan.digest, settings, due and due.timestamp())
        )
        times = course.folder_times("submitted", self._name, students)
        return {
            student: (rule_of(rule.deadlines.due_of(student)), times[student]) for student in times
        }

    def _rule(self, students: Sequence[str] | None) -> Rule:
        released = registered(self._course, self._name)
        return Rule(Deadlines.of(self._course, released, students), self._plan.max_score)

    def _read(self, students: Sequence[str]) -> tuple[Rule, dict[str, History]]:
        """The histories are those of the students whose work is not withdrawn."""
        with reading(self._course) as db:
            facts, holds = facts_of(db, self._name, students), self._inbox.holds_work
            present = (s for s in students if (own := facts[s].submissions) and holds(s, own))
            return self._rule(students), {student: History(facts[student]) for student in present}

    def _is_done(self, rule: Rule, history: History) -> bool:
        counted = rule.counted(history)
        return bool(counted and all(self.results.stands(result) for _, result in counted.rivals))

    def _after_hook(self, history: History) -> History:
        latest = history.rows[-1]
        is_just_hooked = latest.route == "hook" and latest.key not in history.results
        if not self._pre or is_just_hooked or (latest.student, latest.id) in self._hooked:
            return history
        hook = partial(call_hook, self._course, "Autograde", "pre", self._name, latest.student)
        self._inbox.edit(latest.student, hook)
        history = history_of(self._course, self._name, latest.student)
        self._hooked.add((latest.student, history.rows[-1].id))
        return history

    def _lacking(self, rule: Rule, history: History, compared: str, force: bool) -> Iterator[Work]:
        """The rivals that must be run. Those that need no run get their result here."""
        for submission in rule.rivals(history):
            known = None if force else history.results.get(submission.key)
            if known and known.compared == compared and self.results.stands(known):
                continue
            files, cause = self.results.to_run(submission, history)
            variant = history.variant_of(submission)
            if compared and not cause:
                cause = slip_in(submission, history, rule, self._plan.of(variant), self._inbox)
            if known and self.results.is_run(known) and (not cause or cause.kind == "lost"):
                self.results.add_again(known, compared)
            elif cause:
                self.results.add_review(submission, cause, variant, compared)
            elif force or not self.results.borrow(submission, history, files, compared):
                yield Work(submission, files, variant)

    def _as_shown(self, counted: Counted, history: History) -> Result | None:
        """As results.json has it, with how it came to count."""
        attempts = [Attempt(each.digest, result.points) for each, result in counted.rivals]
        is_chosen = counted.submission.id == history.chosen
        how = {"is_chosen": is_chosen, "attempts": attempts if attempts[1:] else []}
        return (result := result_of(self._course, counted.result)) and structs.replace(
            result, **how
        )

    def _show(self, students: Sequence[str], stale: set[str]) -> list[Recorded]:
        """Make `autograded/`, and then nbgrader's tables, show the results that count."""
        rule, histories = self._read(students)
        states = self._circumstances(rule, students)
        shown, written = {}, set()
        for student, history in histories.items():
            counted = rule.counted(history)
            result = counted and self._as_shown(counted, history)
            if counted and result and counted.result.checks == self._plan.digest:
                shown[student] = counted.result, result
                if student in stale or not self._folders.shows(result, counted.result.files):
                    self._write(counted, result)
                    written.add(student)
        late = [s for s, (_, own) in shown.items() if rule.deadlines.is_late(s, own.submitted_at)]
        slip_days = days_available(self._course, self._name, late)
        with writing(self._course) as db:
            outdated = record(self._course, self._name, shown.values(), slip_days)
            facts, changes = facts_of(db, self._name, students), {}
            for row in (r for r in recorded_rows(db, self._name, students) if r.student in states):
                seen, now = histories.get(row.student), facts[row.student]
                is_settled = not seen or (row.student in shown and seen.facts == now)
                values = {
                    "has_news": not is_settled,
                    "owes_hook": bool(self._post) and (row.owes_hook or row.student in written),
                    **dict(zip(("rule", "folder_time"), states[row.student], strict=True)),
                }
                if any(getattr(row, name) != value for name, value in values.items()):
                    changes[row.student] = values
            update_recorded(db, self._name, changes)
        return [Recorded(result, s in written, s in outdated) for s, (_, result) in shown.items()]

    def _write(self, counted: Counted, result: Result) -> None:
        names = counted.result.files
        notebooks = {name: graded_notebook(self._course, counted.result, name) for name in names}
        self._folders.write(result, notebooks, self.results.files_of(counted.submission)[0])

    def _call_post_hooks(self, students: Sequence[str]) -> None:
        """Those that an interrupted call still owes are called too."""
        with reading(self._course) as db:
            rows = recorded_rows(db, self._name, students).all() if self._post else []
        for student in sorted({row.student for row in rows if row.owes_hook} & {*students}):
            call_hook(self._course, "Autograde", "post", self._name, student)
            with writing(self._course) as db:
                update_recorded(db, self._name, {student: {"owes_hook": False}})
