"""What the service's workers do: practise or grade one submission, and record those that count.

A worker keeps its plans and sandboxes. It is replaced when the course changes.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from graders.course.folder import Course
from graders.grading.assignment_plan import load_plan, load_practice_plan
from graders.grading.examiner import Examiner
from graders.grading.executors import Executor
from graders.grading.one_submission import Graded
from graders.grading.practice import model_problem, practice_of
from graders.grading.recorder import Recorder, Work
from graders.grading.whole_class import executor_for
from graders.records.history import history_of, partners_with
from graders.records.refresh import refresh_slip_days
from graders.store.groups import groups_of, with_partners
from graders.store.ledger import reading
from graders.store.practice import Practice, read_practice, save_practice

KEPT_WARM = 3


@dataclass(frozen=True)
class Done:
    checks: str
    """The digest of the plan."""
    wanted: list[tuple[str, str]] = field(default_factory=list)
    """Students, each with the id of a submission that has no result yet."""
    warning: str = ""
    """For the instructor."""


@dataclass(frozen=True)
class Settings:
    folder: Path
    confined: bool
    scheduler: str | None
    team: str = ""
    """The same for all the workers that were started for one state of the course."""


class _Prepared:
    """One assignment's plan, and the executor that runs it: in this process, or on a cluster."""

    def __init__(self, course: Course, examiner: Examiner, settings: Settings) -> None:
        self.course, self.plan = course, examiner.plan
        self.recorder = Recorder(course, examiner.plan, retries=False)
        self.results = self.recorder.results
        self._examiner, self._settings = examiner, settings
        self._executor: Executor | None = None
        self._opened = ExitStack()

    def do(self, *job: object) -> Any:
        if not self._executor:
            scheduler, team = self._settings.scheduler, self._settings.team
            starting = executor_for(self._examiner, 1, 1, scheduler, team)
            self._executor = self._opened.enter_context(starting)
        try:
            (outcome,) = self._executor.each([job])
        except BaseException as error:  # the executor may know what it means
            self._executor = None
            self._opened.__exit__(type(error), error, error.__traceback__)
            raise
        return outcome

    def close(self) -> None:
        self._executor = None
        self._opened.close()


class _Runs:
    """Only the latest few assignments keep their sandboxes."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._confined = settings, settings.confined
        self._ready: dict[str, _Prepared] = {}

    def close(self) -> None:
        for prepared in self._ready.values():
            prepared.close()

    def _examiner(self, course: Course, assignment: str) -> Examiner:
        raise NotImplementedError

    def _for(self, assignment: str) -> _Prepared:
        if not (prepared := self._ready.pop(assignment, None)):
            course = Course.open(self._settings.folder)
            prepared = _Prepared(course, self._examiner(course, assignment), self._settings)
        self._ready[assignment] = prepared
        for idle in list(self._ready.values())[:-KEPT_WARM]:
            idle.close()
        return prepared

    def warm(self, assignment: str) -> Done:
        (prepared := self._for(assignment)).do("warm")
        return Done(prepared.plan.digest)


class PracticeRuns(_Runs):
    def _examiner(self, course: Course, assignment: str) -> Examiner:
        return Examiner(load_practice_plan(course, assignment, self._confined), ignore_model=True)

    def warm(self, assignment: str) -> Done:
        done = super().warm(assignment)
        return replace(done, warning=model_problem(self._for(assignment).do("model")))

    def grade(self, assignment: str, student: str, id: str) -> Done:
        prepared = self._for(assignment)
        course, checks = prepared.course, prepared.plan.digest
        problem = model_problem(prepared.do("model"))
        submission = (history := history_of(course, assignment, student)).as_sent(id)
        if submission and not read_practice(course, submission, checks):
            files, cause = prepared.results.files_of(submission)
            twins = (theirs.as_sent(id) for theirs in partners_with(course, submission, history))
            known = (read_practice(course, twin, checks) for twin in twins if twin)
            if shared := next(filter(None, known), None):
                practice = shared
            elif cause:
                practice = Practice(checks=checks, cause=cause)
            elif problem and not course.ignores_model:
                practice = Practice(checks=checks, is_withheld=True)
            else:
                variant = history.variant_of(submission)
                graded = prepared.do("grade", student, files, variant)
                practice = practice_of(prepared.plan.of(variant), graded, files)
            save_practice(course, submission, practice)
        return Done(checks, warning=problem)


class FinalRuns(_Runs):
    def _examiner(self, course: Course, assignment: str) -> Examiner:
        return Examiner(load_plan(course, assignment, self._confined), course.ignores_model)

    def grade(self, assignment: str, student: str, id: str) -> Done:
        prepared = self._for(assignment)
        results, history = prepared.results, history_of(prepared.course, assignment, student)
        submission = history.find(id)
        if submission and not results.is_run(history.results.get(submission.key)):
            files, cause = results.to_run(submission, history)
            variant = history.variant_of(submission)
            if cause:
                results.add_review(submission, cause, variant)
            elif not results.borrow(submission, history, files):
                results.add(submission, prepared.do("grade", student, files, variant))
        return Done(prepared.plan.digest)


class Recording(FinalRuns):
    """The service's recorder. It runs nothing itself, and says which runs it wants."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._queued: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        """By assignment and by the student whose run it is, those who are recorded again when that
        run has ended. Their group may have changed by then."""

    def record(self, assignment: str, students: Collection[str], looks_around: bool) -> Done:
        """With `looks_around`, also for the other students who may need it."""
        prepared = self._for(assignment)
        wanted: list[tuple[str, str]] = []
        queued = self._queued[assignment]
        with reading(prepared.course) as db:
            asked = {*with_partners(db, assignment, students)}
        asked |= {member for student in asked for member in queued.pop(student, ())}
        if looks_around:
            asked |= prepared.recorder.waiting().difference(*queued.values())
        asked -= {*prepared.course.directory.student_id_exclude.split(",")}

        def later(work: Iterator[Work], _: int) -> list[Graded]:
            wanted.extend((each.submission.student, each.submission.id) for each in work)
            return []

        if asked:
            prepared.recorder.record(sorted(asked), later)
            refresh_slip_days(prepared.course, assignment, sorted(asked))
        with reading(prepared.course) as db:
            groups = groups_of(db, assignment, [student for student, _ in wanted]) if wanted else {}
        queued.update({s: groups[s].members if s in groups else (s,) for s, _ in wanted})
        return Done(prepared.plan.digest, wanted)
