"""Grading a class: redo what changed, in parallel, then bring the gradebook up to date."""

import gc
import multiprocessing
import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from graders.course.course import Course, write_atomically
from graders.course.gradebook import store
from graders.course.grading import for_review, grade_submission
from graders.course.notices import NeedsReview
from graders.course.plan import Plan
from graders.course.results import RESULTS, Result, read_result
from graders.course.submission import digest, read_files
from graders.errors import ArbresError
from graders.sandbox.process import Sandbox

Track = Callable[[Iterable[Result], int], Iterable[Result]]
"""Passes results through while showing progress out of a total."""


@dataclass(frozen=True)
class Change:
    result: Result
    before: Result | None
    redone: bool


def submitted_files(course: Course, assignment: str, student: str) -> dict[str, bytes]:
    try:
        return read_files(course.folder("submitted", assignment, student), course.directory.ignore)
    except OSError as error:
        raise NeedsReview("unreadable", f"{error.filename} ({error.strerror})") from error


def is_current(course: Course, result: Result) -> bool:
    """Whether `result` is of the files that are in `submitted/` now."""
    try:
        files = submitted_files(course, result.assignment, result.student)
    except NeedsReview as review:
        return result.cause == review.cause
    return result.submission_digest == digest(files)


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
    course: Course, plan: Plan, students: Sequence[str], jobs: int, force: bool, track: Track
) -> list[Change]:
    """Whatever interrupts this, results already written are kept, and the next run stores them."""
    grader = Grader(course, plan)
    with course.locked():
        before = {student: read_result(grader.folder(student)) for student in students}
        stale = [s for s in students if force or not grader.is_fresh(s, before[s])]
        redone = set(stale)
        results = {s: result for s, result in before.items() if result and s not in redone}
        try:
            with _grading(grader, stale, jobs) as finished:
                for result in track(finished, len(stale)):
                    results[result.student] = result
        finally:
            store(course, plan.assignment, list(results.values()))
    return [Change(results[s], before[s], s in redone) for s in students]


@contextmanager
def _grading(grader: Grader, students: Sequence[str], jobs: int) -> Iterator[Iterable[Result]]:
    if min(jobs, len(students)) <= 1:
        try:
            yield map(grader.grade, students)
        finally:
            grader.close()
        return
    # Forked workers inherit the plan, so nothing is imported or drawn again.
    gc.freeze()
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(min(jobs, len(students)), context, _start_worker, (grader,))
    try:
        futures = [pool.submit(_grade_in_worker, student) for student in students]
        yield (future.result() for future in as_completed(futures))
    except BrokenProcessPool as error:
        raise ArbresError("A grading process was killed. Run this again to finish.") from error
    finally:
        pool.shutdown(cancel_futures=True)


_worker: list[Grader] = []


def _start_worker(grader: Grader) -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    _worker.append(grader)


def _grade_in_worker(student: str) -> Result:
    return _worker[0].grade(student)
