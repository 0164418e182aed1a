"""All that grading found about one submission, as the archive and results.json hold it."""

from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from graders.judge.verdict import Verdict
from graders.notebook.notices import Notice

RESULTS = "results.json"


class CellResult(Struct, frozen=True):
    """A cell that carries an answer, points, or both."""

    score: float | None = None
    """None while it awaits a manual mark, and for a cell without points."""
    max_score: float | None = None
    answer: str | None = None
    """The student's text, for an answer cell."""
    untouched: bool = False
    error: str | None = None
    """The name of the exception that ended the cell."""
    extras: str | None = None
    """A digest of the cells added to this answer or task, and of its attached pictures."""


class Fingerprint(Struct, frozen=True):
    """A digest of each thing that a result rests on."""

    engine: str
    libraries: str
    cells: str
    declarations: str
    files: str
    readable: str
    settings: str
    secret: str


class Attempt(Struct, frozen=True):
    """One of the submissions among which the best was chosen."""

    digest: str
    points: float | None


class Result(Struct, frozen=True, kw_only=True):
    version: Literal[1] = 1
    assignment: str
    student: str
    status: Literal["graded", "needs_review"]
    cause: Notice | None = None
    score: float | None = None
    """The automatic points, before manual marks and penalties; None if not graded."""
    max_score: float
    exercises: dict[str, Verdict] = {}
    notebooks: dict[str, dict[str, CellResult]] = {}
    repairs: list[Notice] = []
    submitted_at: datetime | None = None
    submission_digest: str
    checks_digest: str
    basis: Fingerprint | None = None
    """None in the results of the first release of arbres."""
    attempts: list[Attempt] = []
    is_chosen: bool = False
    """Whether the staff chose this submission to count."""
    variant: int | UnsetType = UNSET
    """The number of the variant on which it was graded."""
    values_of: int | UnsetType = UNSET
    """For the staff: the other variant whose values the notebook held."""
    right_for: dict[str, list[int]] | UnsetType = UNSET
    """For the staff: the other variants for which each wrong answer would be right."""

    @property
    def points(self) -> float | None:
        """The automatic points, and all those that await a mark; None if it needs review."""
        cells = (cell for notebook in self.notebooks.values() for cell in notebook.values())
        unmarked = sum(cell.max_score or 0 for cell in cells if cell.score is None)
        return None if self.score is None else self.score + unmarked

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"


def read_result(folder: Path) -> Result | None:
    """The result in an autograded folder; None if there is none of ours."""
    try:
        return msgspec.json.decode((folder / RESULTS).read_bytes(), type=Result)
    except (FileNotFoundError, IsADirectoryError, ValueError, RecursionError, msgspec.DecodeError):
        return None
