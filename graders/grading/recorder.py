"""The one loop that records results, for `grade`, `nbgrader autograde`, Formgrader and the service.

It imports the inbox, asks for the results that are lacking, and then makes `autograded/` and
nbgrader's tables show those that count. Its callers differ only in how a submission is run.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from msgspec import structs

from graders.course.folder import Course
from graders.course.hooks import call_hook, hook_of
from graders.grading.assignment_plan import Plan
from graders.grading.autograded import Autograded
from graders.grading.one_submission import Graded, for_review
from graders.grading.slips import SLIPS, slip_in
from graders.notebook.notices import Notice
from graders.records.history import Counted, History, Rule, history_of
from graders.store import journal
from graders.store.archive import Lost
from graders.store.deadlines import Deadlines
from graders.store.facts import StoredResult, Submission, facts_of, new_key
from graders.store.folders import short_digest
from graders.store.inbox import Inbox
from graders.store.ledger import reading, writing
from graders.store.libraries import remember_libraries
from graders.store.recorded import (
    graded_notebook,
    record,
    recorded_rows,
    result_of,
    stored_result,
    update_recorded,
)
from graders.store.registered import registered
from graders.store.results import Attempt, Result

Work = tuple[Submission, dict[str, bytes]]
Run = Callable[[Iterator[Work], int], Iterable[Graded]]
"""Grades the submissions of so many students, in any order. It may leave some for later."""

_WORTH_ANOTHER_TRY = ("unforeseen", "killed", "busy", "lost")
_AT_ONCE = 200  # students in a transaction, which keeps the other writers waiting


@dataclass(frozen=True)
class Recorded:
    result: Result
    redone: bool
    outdated: bool
    """Whether a manual mark was given to an earlier version."""


class Recorder:
    """For one plan. With `retries`, a result that may be the machine's fault is made again."""

    def __init__(self, course: Course, plan: Plan, retries: bool, hooks: bool = True) -> None:
        self._course, self._plan, self._name = course, plan, plan.assignment
        self._inbox, self._folders = Inbox(course, plan.assignment), Autograded(course, plan)
        self._retries = retries
        self._pre, self._post = (hooks and hook_of(course, "Autograde", w) for w in ("pre", "post"))
        self._hooked: set[tuple[str, str]] = set()

    def record(self, students: Sequence[str], run: Run, force: bool = False) -> list[Recorded]:
        """Whatever interrupts this, the results that have come are kept for the next call."""
        with self._course.locked():
            remember_libraries(self._course, self._plan.libraries)
            self._inbox.take(students)
            rule, histories = self._read(students)
            stale = [s for s, own in histories.items() if force or not self._is_done(rule, own)]
            running: dict[tuple[str, str], tuple[Submission, str]] = {}

            def to_run() -> Iterator[Work]:
                for student in stale:
                    for submission, compared, files in self._lacking(
                        rule, histories[student], force
                    ):
                        running[student, submission.digest] = submission, compared
                        yield submission, files

            try:
                for graded in run(to_run(), len(stale)) if stale else ():
                    result = graded.result
                    self.keep(graded, *running[result.student, result.submission_digest])
            finally:
                batches = (students[at : at + _AT_ONCE] for at in range(0, len(students), _AT_ONCE))
                done = [each for batch in batches for each in self._show(batch, {*stale})]
        self._call_post_hooks(students)
        return done

    def waiting(self) -> list[str]:
        """The students for whom `record` may have something to do. It reads no submission."""
        with reading(self._course) as db:
            rows = {row.student: row for row in recorded_rows(db, self._name, None)}
            rule = self._rule(None)
        return [
            student
            for student in sorted({*rows, *self._course.in_sight("submitted", self._name)})
            if not (row := rows.get(student))
            or row.has_news
            or row.owes_hook
            or (row.rule, row.folder_time) != self._circumstances(rule, student)
        ]

    def _circumstances(self, rule: Rule, student: str) -> tuple[str, int | None]:
        """All but the ledger's facts that decides what is recorded for a student."""
        config, deadline = self._course.config, rule.deadlines[student]
        settings = rule.policy, dict(config.LatePenalty), type(self._course.late_plugin).__name__
        digest = short_digest(self._plan.digest, settings, deadline and deadline.timestamp())
        with suppress(FileNotFoundError):
            return digest, self._inbox.folder(student).stat().st_mtime_ns
        return digest, None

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
        return bool(counted and all(self._stands(result) for _, result in counted.rivals))

    def _stands(self, result: StoredResult) -> bool:
        if result.checks != self._plan.digest or (
            self._retries and result.cause in _WORTH_ANOTHER_TRY
        ):
            return False
        is_whole = all(graded_notebook(self._course, result, name) for name in result.files)
        return is_whole and result_of(self._course, result) is not None

    def is_run(self, result: StoredResult | None) -> bool:
        """Whether this is what running its submission today would give."""
        return bool(result and result.cause not in SLIPS and self._stands(result))

    def _lacking(
        self, rule: Rule, history: History, force: bool
    ) -> Iterator[tuple[Submission, str, dict[str, bytes]]]:
        """The rivals that must be run. Those that need no run get their result here."""
        latest = history.rows[-1]
        is_just_hooked = latest.route == "hook" and latest.key not in history.results
        if self._pre and not is_just_hooked and (latest.student, latest.id) not in self._hooked:
            hook = partial(call_hook, self._course, "Autograde", "pre", self._name, latest.student)
            self._inbox.edit(latest.student, hook)
            history = history_of(self._course, self._name, latest.student)
            self._hooked.add((latest.student, history.rows[-1].id))
        compared = rule.compared(history, rivals := rule.rivals(history))
        for submission in rivals:
            known = None if force else history.results.get(submission.key)
            if known and known.compared == compared and self._stands(known):
                continue
            files, cause = self.files_of(submission)
            if compared and not cause:
                cause = slip_in(submission, history, rule, self._plan, self._inbox)
            if known and self.is_run(known) and (not cause or cause.kind == "lost"):
                journal.append(
                    self._course, [structs.replace(known, key=new_key(), compared=compared)]
                )
            elif cause:
                self.keep(self.reviewed(submission, files, cause), submission, compared)
            else:
                yield submission, compared, files

    def files_of(self, submission: Submission) -> tuple[dict[str, bytes], Notice | None]:
        """Its files, and why it cannot be run, if it cannot."""
        try:
            return self._inbox.files(submission), submission.cause
        except Lost:
            return {}, Notice("lost", submission.id)

    def reviewed(self, submission: Submission, files: dict[str, bytes], cause: Notice) -> Graded:
        graded = for_review(self._plan, submission.student, files, cause)
        known = {"submission_digest": submission.digest, "submitted_at": submission.time}
        return Graded(structs.replace(graded.result, **known), graded.files)

    def keep(self, graded: Graded, submission: Submission, compared: str = "") -> None:
        result = stored_result(self._course, submission, graded.result, graded.files, compared)
        journal.append(self._course, [result])

    def _as_shown(self, counted: Counted, history: History) -> Result | None:
        """As results.json has it, with how it came to count."""
        attempts = [Attempt(each.digest, result.points) for each, result in counted.rivals]
        is_chosen, result = (
            counted.submission.id == history.chosen,
            result_of(self._course, counted.result),
        )
        return result and structs.replace(
            result, is_chosen=is_chosen, attempts=attempts if attempts[1:] else []
        )

    def _show(self, students: Sequence[str], stale: set[str]) -> list[Recorded]:
        """Make `autograded/`, and then nbgrader's tables, show the results that count."""
        rule, histories = self._read(students)
        states = {student: self._circumstances(rule, student) for student in students}
        shown, written = {}, set()
        for student, history in histories.items():
            counted = rule.counted(history)
            result = counted and self._as_shown(counted, history)
            if counted and result and counted.result.checks == self._plan.digest:
                shown[student] = counted.result, result
                if student in stale or not self._folders.shows(result, counted.result.files):
                    self._write(counted, result)
                    written.add(student)
        with writing(self._course) as db:
            outdated = record(self._course, self._name, shown.values())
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
        self._folders.write(result, notebooks, self.files_of(counted.submission)[0])

    def _call_post_hooks(self, students: Sequence[str]) -> None:
        """Those that an interrupted call still owes are called too."""
        with reading(self._course) as db:
            rows = recorded_rows(db, self._name, students).all() if self._post else []
        for student in sorted({row.student for row in rows if row.owes_hook} & {*students}):
            call_hook(self._course, "Autograde", "post", self._name, student)
            with writing(self._course) as db:
                update_recorded(db, self._name, {student: {"owes_hook": False}})
