"""What the service's workers do: practise or grade one hand-in, and record those that count.

A worker keeps its plans and sandboxes. It is replaced when the course changes.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from graders.course.folder import Course
from graders.course.hooks import PostHooks
from graders.errors import ArbresError
from graders.grading.assignment_plan import load_plan, load_practice_plan
from graders.grading.autograded import Autograded
from graders.grading.counted_copy import Contest
from graders.grading.examiner import Examiner
from graders.grading.one_submission import Graded, for_review
from graders.grading.practice import model_problem, practise
from graders.records.attempt_results import AttemptResults
from graders.records.desks import why_not_served
from graders.records.gradebook import store
from graders.records.hand_in import id_of
from graders.records.hand_ins import HandIns
from graders.records.libraries import remember_libraries
from graders.records.practice_results import Practice, PracticeResults
from graders.records.results import read_result
from graders.records.submitted_files import digest

KEPT_WARM = 3

Wanted = list[tuple[str, str]]
"""Students, each with the id of a hand-in that has no result yet."""


@dataclass(frozen=True)
class Done:
    checks: str
    """The digest of the plan."""
    wanted: Wanted = field(default_factory=list)
    warning: str = ""
    """For the instructor."""


class _Examiners:
    """An examiner for each assignment, of which only the latest few keep their sandboxes."""

    def __init__(self, folder: Path, confined: bool) -> None:
        self._folder, self._confined = folder, confined
        self._ready: dict[str, tuple[Course, Examiner]] = {}

    def close(self) -> None:
        for _, examiner in self._ready.values():
            examiner.close()

    def _examiner(self, course: Course, assignment: str) -> Examiner:
        raise NotImplementedError

    def _for(self, assignment: str) -> tuple[Course, Examiner]:
        if not (ready := self._ready.pop(assignment, None)):
            course = Course.open(self._folder)
            if reason := why_not_served(course, assignment):
                raise ArbresError(reason)
            ready = course, self._examiner(course, assignment)
        self._ready[assignment] = ready
        for _, idle in list(self._ready.values())[:-KEPT_WARM]:
            idle.close()
        return ready

    def warm(self, assignment: str) -> Done:
        _, examiner = self._for(assignment)
        examiner.model()
        for suite in examiner.plan.suites.values():
            _ = suite.patterns
        return Done(examiner.plan.digest)


class PracticeRuns(_Examiners):
    def _examiner(self, course: Course, assignment: str) -> Examiner:
        return Examiner(load_practice_plan(course, assignment, self._confined), ignore_model=True)

    def warm(self, assignment: str) -> Done:
        return replace(super().warm(assignment), warning=model_problem(self._for(assignment)[1]))

    def grade(self, assignment: str, student: str, id: str) -> Done:
        course, examiner = self._for(assignment)
        checks, problem = examiner.plan.digest, model_problem(examiner)
        results = PracticeResults(course, assignment, checks)
        hand_ins = HandIns(course, assignment)
        if not results.read(student, id) and (hand_in := hand_ins.find(student, id)):
            if hand_in.cause:
                practice = Practice(checks=checks, cause=hand_in.cause)
            elif problem and not course.ignores_model:
                practice = Practice(checks=checks, is_withheld=True)
            else:
                practice = practise(examiner, student, hand_in.files)
            results.write(student, id, practice)
        return Done(checks, warning=problem)


class FinalRuns(_Examiners):
    def _examiner(self, course: Course, assignment: str) -> Examiner:
        return Examiner(load_plan(course, assignment, self._confined), course.ignores_model)

    def grade(self, assignment: str, student: str, id: str) -> Done:
        course, examiner = self._for(assignment)
        results = AttemptResults(course, assignment, examiner.plan.digest)
        hand_in = (
            None if results.result(student, id) else HandIns(course, assignment).find(student, id)
        )
        if hand_in and hand_in.cause:
            graded = for_review(examiner.plan, student, hand_in.files, hand_in.cause)
            results.write(graded.result, graded.files)
        elif hand_in:
            graded = examiner.grade(student, hand_in.files)
            results.write(graded.result, graded.files)
        return Done(examiner.plan.digest)

    def record(self, assignment: str, students: Collection[str] | None) -> Done:
        """As `grade` would, from the results that are there. With None, for the whole class."""
        course, examiner = self._for(assignment)
        folders, hooks = Autograded(course, examiner.plan), PostHooks(course, assignment)
        excluded = course.directory.student_id_exclude.split(",")
        handed_in = course.students("submitted", assignment) if students is None else students
        results, wanted = [], []
        with course.locked():
            remember_libraries(course, examiner.plan.libraries)
            try:
                for student in (s for s in handed_in if s not in excluded):
                    if not course.folder("submitted", assignment, student).is_dir():
                        continue
                    before = read_result(folders.folder(student))
                    if before and folders.is_fresh(student, before):
                        results.append(before)
                        continue
                    if before:
                        folders.hand_ins.refuse_lost(before)
                    contest = Contest(folders, student)
                    wanted += _enter_known(contest, folders)
                    if contest.is_over:
                        results.append(contest.write())
                        hooks.owe(student)
            finally:
                store(course, assignment, results)
        hooks.call(result.student for result in results)
        return Done(examiner.plan.digest, wanted)


def _enter_known(contest: Contest, folders: Autograded) -> Wanted:
    known = AttemptResults(folders.course, folders.plan.assignment, folders.plan.digest)
    wanted = []
    for _, student, files in contest.jobs():
        if result := known.result(student, id := id_of(digest(files))):
            contest.enter(Graded(result, known.copies(student, id)))
        else:
            wanted.append((student, id))
    return wanted
