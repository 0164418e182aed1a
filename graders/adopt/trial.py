"""Releasing and grading a changed source in a scratch course, before the real one is touched."""

import copy
import shutil
import signal
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbgrader.coursedir import CourseDirectory

from graders.authoring.proof import with_trial_gradebook
from graders.authoring.release import render
from graders.course.access import public_paths, readable_paths
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import Files, fill
from graders.grading.assignment_plan import Plan, load_plan
from graders.grading.one_submission import grade_submission
from graders.judge.exercise import Exercise
from graders.notebook.master import read_master
from graders.notebook.model_answers import filled, model_answers
from graders.sandbox.host.sandbox import Sandbox
from graders.store.results import Result
from graders.store.secret import known_secret

_SECRET_BEFORE_ANY = "the secret of a course that has none yet"


@dataclass(frozen=True)
class Trial:
    plan: Plan
    solved: dict[str, bytes]
    """The release, with the model answers typed in."""
    model: Result

    @property
    def exercises(self) -> dict[str, Exercise]:
        return {exercise.name: exercise for exercise in self.plan.suites}


@contextmanager
def _scratch(course: Course, assignment: str, settings: str) -> Iterator[Course]:
    """A course with a copy of the assignment's source, which reads all else where it lies."""
    config = copy.deepcopy(course.config)
    exec(settings, {"get_config": lambda: config})
    with tempfile.TemporaryDirectory(prefix="arbres-adopt-") as folder:
        root = Path(folder).resolve()
        config.CourseDirectory.update(
            root=str(root), source_directory="source", release_directory="release"
        )
        config.Arbres.update(
            readable=[_moved(path, course, root) for path in readable_paths(course)],
            public=[_moved(path, course, root) for path in public_paths(course)],
        )
        for path in course.root.iterdir():
            if path.name not in ("source", "release") and not path.name.startswith("."):
                (root / path.name).symlink_to(path)
        scratch = Course(config, CourseDirectory(config=config))
        shutil.copytree(course.folder("source", assignment), scratch.folder("source", assignment))
        (scratch.private / "secret").write_text(known_secret(course) or _SECRET_BEFORE_ANY)
        try:
            yield scratch
        except ArbresError as error:  # the author knows only the real folder
            copied, real = (own.folder("source", assignment) for own in (scratch, course))
            said = str(error).replace(str(copied), str(real)).replace(str(root), str(course.root))
            raise ArbresError(said) from error


def _moved(path: Path, course: Course, root: Path) -> Path:
    return root / path.relative_to(course.root) if path.is_relative_to(course.root) else path


class _TooLong(BaseException):
    """It is no Exception, or drawing would take it for the model's failure on one case."""


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Bound this process's own time, in which the model is run on the drawn cases."""

    def stop(*_: object) -> None:
        raise _TooLong

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    except _TooLong:
        raise ArbresError("the model answer takes too long on cases like its examples") from None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def try_out(
    course: Course, assignment: str, settings: str, notebooks: Files, confined: bool
) -> Trial:
    """Grade the model answers, with `settings` added and `notebooks` in the place of the source's.

    It raises ArbresError where `release` or `grade` would.
    """
    with _scratch(course, assignment, settings) as scratch:
        fill(scratch.folder("source", assignment), notebooks)
        release = render(scratch, assignment)
        with with_trial_gradebook(scratch) as registered:
            render(registered, assignment, register=True)
            plan = load_plan(
                registered, assignment, confined, known_secret(course) or _SECRET_BEFORE_ANY
            )
        solved = dict(plan.model)
        for path in scratch.sources(assignment):
            blank = nbformat.reads(release[path.name].decode(), 4)
            answered = filled(blank, model_answers(read_master(path)))
            solved[path.name] = nbformat.writes(answered).encode()
        with Sandbox(plan.policy) as sandbox:
            result = grade_submission(plan, sandbox, "model", solved).result
    if result.cause:
        raise ArbresError(f"The model answer cannot be graded: {result.cause.english}.")
    return Trial(plan, solved, result)


def lost_cells(result: Result) -> Mapping[tuple[str, str], str]:
    """The tests that do not earn all their points, by notebook and id, each with its error."""
    return {
        (notebook, name): cell.error or ""
        for notebook, cells in result.notebooks.items()
        for name, cell in cells.items()
        if cell.score is not None and cell.max_score and cell.score < cell.max_score - 1e-9
    }
