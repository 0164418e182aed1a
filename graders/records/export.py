"""Grades as a plain CSV. Only a final grade is written as a number."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.lms.table import as_text, csv_bytes, number
from graders.notebook.master import grade_id, read_master, read_whole
from graders.records.standing import Standing
from graders.store.registered import CellKey, registered

_NUMBER = r"\d+(?:\.\d+)?"


@dataclass(frozen=True)
class Scale:
    """A linear scale, from the grade for no points to the grade for all."""

    low: float
    high: float
    step: float

    @classmethod
    def parse(cls, text: str) -> "Scale":
        dotted = text.replace(",", ".")
        if match := re.fullmatch(rf"({_NUMBER})[:-]({_NUMBER})(?::({_NUMBER}))?", dotted):
            scale = cls(float(match[1]), float(match[2]), float(match[3] or 0.01))
            if scale.low < scale.high and scale.step >= 0.01:
                return scale
        raise ArbresError(
            f"--scale takes LOW:HIGH or LOW:HIGH:STEP, such as 1:6:0.25, not {text!r}."
        )

    def grade(self, share: float) -> float:
        """To the nearest step; a half goes to the student."""
        exact = self.low + share * (self.high - self.low)
        return min(max(math.floor(exact / self.step + 0.5 + 1e-9) * self.step, self.low), self.high)


def graded_cells(course: Course, assignment: str) -> list[CellKey]:
    """The cells that have points, in their masters' order."""
    points, cells = registered(course, assignment).points, []
    for path in course.sources(assignment):
        labels = [cell.metadata.get("nbgrader", {}) for cell in read_master(path).cells]
        own = [(path.stem, k.get("grade_id")) for k in labels if k.get("grade") or k.get("task")]
        if new := [name for notebook, name in own if (notebook, name) not in points]:
            raise ArbresError(
                f"The cell {new[0]} of {path.stem} is not in the gradebook: "
                f"run `arbres release {assignment}` first."
            )
        whole = read_whole(course, assignment, path) if len(own) < len(points) else None
        placed = [(path.stem, grade_id(cell)) for cell in whole.cells] if whole else own
        cells += [key for key in points if key[0] == path.stem and key not in placed]
        cells += [(path.stem, name) for _, name in placed if name and (path.stem, name) in points]
    return cells


def plain_csv(
    everyone: Sequence[Standing], cells: Sequence[tuple[str, str]], scale: Scale | None
) -> bytes:
    """`cells` are the graded cells, as (notebook, grade id), in order."""

    def shown(value: float | None) -> str:
        return "" if value is None else number(value)

    titles = [name.removeprefix("test_") for _, name in cells]
    if len(set(titles)) < len(titles):
        titles = [f"{notebook}/{name}" for notebook, name in cells]
    totals = ["late_penalty", "score", "max_score", *(["grade"] if scale else [])]
    rows = [["student", "name", "email", "status", *map(as_text, titles), *totals]]
    for standing in everyone:
        share = standing.share
        figures = [standing.marks.get(key) for key in cells]
        figures += [None if share is None else standing.penalty, standing.score, standing.max_score]
        if scale:
            figures.append(None if share is None else scale.grade(share))
        who = map(as_text, (standing.student, standing.name, standing.email))
        rows.append([*who, standing.status, *map(shown, figures)])
    return csv_bytes(rows)
