"""Grading a class: redo what changed, in parallel, then bring the gradebook up to date."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from graders.course.folder import Course
from graders.files import write_atomically
from graders.grading.assignment_plan import Plan
from graders.grading.executors import in_parallel
from graders.grading.one_submission import for_review, grade_submission
from graders.notebook.notices import NeedsReview
from graders.records.gradebook import store
from graders.records.results import RESULTS, Result, is_current, read_result
from graders.records.submitted_files import submitted_files
from graders.sandbox.host.process import Sandbox

Track = Callable[[Iterable[Result], int], Iterable[Result]]
"""Passes results through while showing progress out of a total."""


@dataclass(frozen=True)
class Change:
    result: Result
    before: Result | None
    redone: bool
    outdated: bool
    """Whether a manual mark was given to an earlier version."""


@dataclass
class Grader:
    """Grades students one after another, on a sandbox of its own."""

    course: Course
    plan: Plan

    @cached_property
    def sandbox(self) -> Sandbox:
        return Sandbox(self.plan.policy)

    def close(self) -> None:
        if "sandbox" in vars(self):
            vars(self).pop("sandbox").close()

    def folder(self, student: str) -> Path:
        return self.course.folder("autograded", self.plan.assignment, student)

    def is_fresh(self, student: str, result: Result | None) -> bool:
        return (
            result is not None
            and (result.student, result.checks_digest) == (student, self.plan.digest)
            and not (result.cause and result.cause.kind == "unforeseen")
            and is_current(self.course, result)
            and all(
                (self.folder(student) / f"{name}.ipynb").exists()
                for name, cells in result.notebooks.items()
                if any(cell.answer is not None for cell in cells.values())
            )
        )

    def grade(self, student: str) -> Result:
        try:
            files = submitted_files(self.course, self.plan.assignment, student)
        except NeedsReview as review:
            graded = for_review(self.plan, student, {}, review.cause)
        else:
            graded = grade_submission(self.plan, self.sandbox, student, files)
        folder = self.folder(student)
        # results.json comes last: until it is replaced, the submission still counts as to do.
        written = graded.files | {RESULTS: graded.result.to_json()}
        if not (before := read_result(folder)) or before.to_json() != written[RESULTS]:
            stale = self.course.folder("feedback", self.plan.assignment, student)
            shutil.rmtree(stale, ignore_errors=True)
        for old in sorted(folder.rglob("*"), reverse=True):
            if old.is_dir() and not old.is_symlink():
                if not any(old.iterdir()):
                    old.rmdir()
            elif old.relative_to(folder).as_posix() not in written:
                old.unlink()
        for name, content in written.items():
            write_atomically(folder / name, content)
        return graded.result


def grade_class(
    course: Course, plan: Plan, students: Sequence[str], jobs: int | None, force: bool, track: Track
) -> list[Change]:
    """Whatever interrupts this, results already written are kept, and the next run stores them."""
    grader = Grader(course, plan)
    with course.locked():
        before = {student: read_result(grader.folder(student)) for student in students}
        stale = [s for s in students if force or not grader.is_fresh(s, before[s])]
        redone = set(stale)
        results = {s: result for s, result in before.items() if result and s not in redone}
        try:
            with closing(grader), in_parallel(grader.grade, stale, jobs) as finished:
                for result in track(finished, len(stale)):
                    results[result.student] = result
        finally:
            outdated = store(course, plan.assignment, list(results.values()))
    return [Change(results[s], before[s], s in redone, s in outdated) for s in students]
