"""Grading a class: the model first, then what changed, in parallel, then the gradebook."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from graders.course.folder import Course
from graders.course.hooks import PostHooks, call_hook
from graders.grading.assignment_plan import Plan
from graders.grading.autograded import Autograded
from graders.grading.cluster import on_cluster
from graders.grading.counted_copy import Contest
from graders.grading.examiner import Examiner
from graders.grading.executors import Executor, Job, on_cores
from graders.grading.model_check import ModelCache
from graders.records.gradebook import store
from graders.records.libraries import remember_libraries
from graders.records.moves import remember_grades
from graders.records.results import Result, read_result

Track = Callable[[Iterable[Result], int], Iterable[Result]]
"""Passes results through while showing progress out of a total."""


@dataclass(frozen=True)
class Change:
    result: Result
    redone: bool
    outdated: bool
    """Whether a manual mark was given to an earlier version."""


@dataclass(frozen=True)
class Options:
    jobs: int | None = None
    force: bool = False
    ignore_model: bool = False
    scheduler: str | None = None


def grade_class(
    course: Course,
    plan: Plan,
    students: Sequence[str],
    options: Options,
    track: Track,
    warn: Callable[[str], None],
) -> list[Change]:
    """Whatever interrupts this, results already written are kept, and the next run stores them."""
    folders, hooks = Autograded(course, plan), PostHooks(course, plan.assignment)
    with course.locked():
        remember_libraries(course, plan.libraries)
        before = {student: read_result(folders.folder(student)) for student in students}
        stale = [s for s in students if options.force or not folders.is_fresh(s, before[s])]
        redone = set(stale)
        for earlier in filter(None, (before[s] for s in stale if not options.force)):
            folders.hand_ins.refuse_lost(earlier)
        results = {s: result for s, result in before.items() if result and s not in redone}
        try:
            for result in track(_regraded(folders, stale, options, warn), len(stale)):
                hooks.owe(result.student)
                results[result.student] = result
        finally:
            outdated = store(course, plan.assignment, list(results.values()))
    hooks.call(students)
    return [Change(results[s], s in redone, s in outdated) for s in students]


def grade_student(folders: Autograded, examiner: Examiner, student: str) -> Result:
    """Grade and store one student's work, here and now. The caller holds the course's lock."""
    remember_grades(folders.course, folders.plan.assignment)
    remember_libraries(folders.course, folders.plan.libraries)
    contest = Contest(folders, student)
    for _, *job in contest.jobs():
        contest.enter(examiner.grade(*job))
    store(folders.course, folders.plan.assignment, [result := contest.write()])
    return result


def _regraded(
    folders: Autograded, students: Sequence[str], options: Options, warn: Callable[[str], None]
) -> Iterator[Result]:
    if not students:
        return
    course, plan = folders.course, folders.plan
    cache = ModelCache(course, plan)
    known = None if options.force or options.scheduler else cache.read()
    contests: dict[str, Contest] = {}

    def jobs() -> Iterator[Job]:
        for student in students:
            call_hook(course, "Autograde", "pre", plan.assignment, student)
            contests[student] = Contest(folders, student)
            yield from contests[student].jobs()

    with _executor(Examiner(plan, options.ignore_model, known), len(students), options) as executor:
        # Each worker's own run of the model also warms its sandbox.
        outcome, *_ = [known] if known else list(executor.each([("model",)] * executor.size))
        if not known and not options.scheduler:
            cache.write(outcome)
        for remark in filter(None, (outcome.problem, outcome.note)):
            warn(remark)
        for graded in executor.each(jobs()):
            contests[student := graded.result.student].enter(graded)
            if contests[student].is_over:
                yield contests.pop(student).write()
        yield from (unread.write() for unread in contests.values())


def _executor(examiner: Examiner, count: int, options: Options) -> AbstractContextManager[Executor]:
    if options.scheduler:
        return on_cluster(examiner, options.scheduler)

    def work(method: str, *arguments: object) -> object:
        return getattr(examiner, method)(*arguments)

    return on_cores(work, count, options.jobs, examiner.close)
