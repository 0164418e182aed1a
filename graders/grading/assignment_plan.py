"""All that grading an assignment needs, prepared once for the whole class."""

import ast
import hashlib
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from graders.course.folder import CONFIG, Course
from graders.errors import ArbresError
from graders.judge.exercise import Exercise, Question
from graders.judge.suite import Suite
from graders.notebook import syntax
from graders.notebook.expected_cells import Skeleton
from graders.notebook.notices import NeedsReview
from graders.notebook.self_checks import KIT
from graders.notebook.shipped_kit import grading_kit
from graders.records.deadlines import course_zone
from graders.records.released_cells import load_skeletons
from graders.records.submitted_files import digest, read_files
from graders.sandbox.policy import Limits, Policy

# Slow to import and safe to fork: the template loads those that the master's own cells use.
_WORTH_PRELOADING = ("matplotlib", "pandas", "scipy", "sklearn", "sympy")
_STEPS = ("source", "submitted", "autograded", "feedback", "solution")


@dataclass(frozen=True)
class Plan:
    assignment: str
    skeletons: list[Skeleton]
    suites: dict[Exercise, Suite]
    support: dict[str, bytes]
    """The master's other files. They replace the student's copies."""
    policy: Policy
    zone: ZoneInfo
    secret: str

    @cached_property
    def max_score(self) -> float:
        return sum(slot.points or 0 for skeleton in self.skeletons for slot in skeleton.slots)

    @cached_property
    def digest(self) -> str:
        """Changes with whatever could move a grade. Prose is left out."""
        slots = [s for skeleton in self.skeletons for s in skeleton.slots if s.grade_id]
        facts = (
            version("arbres"),
            self.secret,
            self.policy.limits,
            self.policy.barred,
            self.policy.confined,
            self.policy.language,
            digest(self.support),
            [(slot.grade_id, slot.points, slot.source) for slot in slots],
            [slot.item for slot in slots if isinstance(slot.item, Question)],
            [suite.digest for suite in self.suites.values()],
        )
        return hashlib.sha256(repr(facts).encode()).hexdigest()


def load_plan(course: Course, assignment: str, confined: bool, secret: str | None = None) -> Plan:
    skeletons = load_skeletons(course, assignment)
    for skeleton in skeletons:
        language = skeleton.metadata.get("kernelspec", {}).get("language", "python")
        if language.lower() != "python":
            raise ArbresError(f"{skeleton.name} is in {language}; arbres grades Python only.")
    items = [slot.item for skeleton in skeletons for slot in skeleton.tests]
    exercises = [item for item in items if isinstance(item, Exercise)]
    library = grading_kit(course, assignment)
    barred = sorted({package for exercise in exercises for package in exercise.bars})
    preload = _heavy_imports(skeletons) + [
        name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        for name in library
        if name.endswith(".py")
    ]
    policy = Policy(
        _limits(course),
        confined,
        _hidden(course),
        tuple(barred),
        tuple(preload),
        library,
        course.words.language,
    )
    secret = secret or course.secret
    suites = {exercise: Suite(exercise, secret) for exercise in exercises}
    support = _support(course, assignment)
    return Plan(assignment, skeletons, suites, support, policy, course_zone(course), secret)


def _limits(course: Course) -> Limits:
    given: dict[str, Any] = dict(course.config.Limits)
    if (timeout := course.config.Execute.get("timeout")) and timeout > 0:
        given.setdefault("cell_seconds", timeout)
    try:
        return msgspec.convert(given, Limits)
    except msgspec.ValidationError as error:
        raise ArbresError(f"c.Limits in {CONFIG}: {error}") from error


def _support(course: Course, assignment: str) -> dict[str, bytes]:
    editable = course.config.Autograde.get("exclude_overwriting", {}).get(assignment, [])
    try:
        files = read_files(
            course.folder("source", assignment), [*course.directory.ignore, "*.ipynb", KIT]
        )
    except NeedsReview as error:
        raise ArbresError(
            f"source/{assignment} is over the limit of {error.cause.subject}."
        ) from error
    return {name: content for name, content in files.items() if name not in editable}


def _hidden(course: Course) -> tuple[str, ...]:
    """The course, and whatever of it the settings put elsewhere."""
    directory = course.directory
    paths = [course.root, *(course.root / getattr(directory, f"{s}_directory") for s in _STEPS)]
    paths.append(Path(course.config.Exchange.get("root", "/usr/local/share/nbgrader/exchange")))
    paths += filter(None, [course.gradebook_file])
    return tuple(map(str, paths))


def _heavy_imports(skeletons: list[Skeleton]) -> list[str]:
    slots = [s for k in skeletons for s in k.slots if s.kind == "code" and not s.display_only]
    modules = []
    for statement in (s for slot in slots for s in syntax.statements(slot.source)):
        if isinstance(statement, ast.Import):
            modules += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            modules += [
                statement.module,
                *(f"{statement.module}.{a.name}" for a in statement.names),
            ]
    return [module for module in modules if module.partition(".")[0] in _WORTH_PRELOADING]
