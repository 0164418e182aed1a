"""What the practice run found in each submission. All of it may be shown to its student."""

from pathlib import Path

import msgspec
from msgspec import Struct

from graders.course.folder import Course
from graders.files import write_atomically
from graders.judge.verdict import Verdict
from graders.kit.messages import Message
from graders.notebook.notices import Notice


class Failure(Struct, frozen=True):
    said: Message
    line: str = ""
    """The code at which it happened."""


class VisibleTest(Struct, frozen=True):
    """The visible part of an ordinary test."""

    score: float
    max_score: float
    failures: list[Failure] = []


class Practice(Struct, frozen=True, kw_only=True):
    checks: str
    """The digest of the plan, which is not shown."""
    cause: Notice | None = None
    """Why it has no score."""
    exercises: dict[str, Verdict] = {}
    tests: dict[str, dict[str, VisibleTest]] = {}
    """By notebook and grade id."""
    bad_forms: dict[str, Message] = {}
    """By name, what is wrong with an answer of which only the form is checked."""
    blank: dict[str, list[str]] = {}
    """By notebook, the answers to mark by hand that are left blank."""
    repairs: list[Notice] = []
    is_withheld: bool = False
    """Whether it was not run, as the model answer fails its own practice run."""


class PracticeResults:
    """Those under one state of the checks, given by its digest. All can be recomputed."""

    def __init__(self, course: Course, assignment: str, checks: str) -> None:
        self._root, self._checks = course.private / "practice" / assignment, checks

    def _path(self, student: str, id: str) -> Path:
        return self._root / student / f"{id}.json"

    def read(self, student: str, id: str) -> Practice | None:
        try:
            found = msgspec.json.decode(self._path(student, id).read_bytes(), type=Practice)
        except (FileNotFoundError, ValueError, RecursionError, msgspec.DecodeError):
            return None
        return found if found.checks == self._checks else None

    def write(self, student: str, id: str, practice: Practice) -> None:
        write_atomically(self._path(student, id), msgspec.json.encode(practice))
