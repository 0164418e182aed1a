"""Grading here and now: the model first, then what the recorder asks for, in parallel."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.grading.assignment_plan import Plan
from graders.grading.cluster import ClusterDown, on_cluster
from graders.grading.examiner import Examiner
from graders.grading.executors import Executor, on_cores
from graders.grading.model_check import ModelCache, on_all
from graders.grading.one_submission import Graded
from graders.grading.recorder import Recorded, Recorder, Work

Track = Callable[[Iterable[Graded], int], Iterable[Graded]]
"""Passes results through while showing progress out of a total."""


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
) -> list[Recorded]:
    cache = ModelCache(course, plan)

    def run(work: Iterator[Work], count: int) -> Iterator[Graded]:
        known = None if options.force or options.scheduler else cache.read()
        examiner = Examiner(plan, options.ignore_model, known)
        with executor_for(examiner, count, options.jobs, options.scheduler) as executor:
            if plan.variants and not (known or options.scheduler):  # the workers share them out
                examiner.outcome = on_all(executor.each(("model_on", n) for n in plan.numbers))
            if examiner.outcome:
                outcome = examiner.model()
            else:  # each worker's own run of the model also warms its sandbox
                outcome, *_ = list(executor.each([("model",)] * executor.size))
            if not known and not options.scheduler:
                cache.write(outcome)
            for remark in filter(None, (outcome.problem, outcome.note)):
                warn(remark)
            jobs = (("grade", w.submission.student, w.files, w.variant, outcome) for w in work)
            yield from track(executor.each(jobs), count)

    try:
        return Recorder(course, plan, retries=True).record(students, run, options.force)
    except ClusterDown as error:
        raise ArbresError(f"{error} Run this again to finish.") from error


def executor_for(
    examiner: Examiner, count: int, jobs: int | None, scheduler: str | None, team: str = ""
) -> AbstractContextManager[Executor]:
    """A job is the name of a method of `examiner`, and its arguments."""
    if scheduler:
        return on_cluster(examiner, scheduler, team)

    def work(method: str, *arguments: object) -> object:
        return getattr(examiner, method)(*arguments)

    return on_cores(work, count, jobs, examiner.close)
