"""The class's work, one part of the assignment at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from traitlets.config import Config

from graders.judge.verdict import Verdict
from graders.notebook.expected_cells import Skeleton
from graders.records.standing import Standing
from graders.reports.environment import LONGEST_CELL
from graders.reports.markup import without_blobs
from graders.reports.outline import Section, outline
from graders.store.results import CellResult

_NOTHING = CellResult()


@dataclass(frozen=True, eq=False)
class ReportedSection:
    """An answer with the cells that grade it, a task, or tests that follow no answer."""

    number: int
    name: str
    notebook: str
    section: Section
    asks_answer: bool

    @property
    def max_score(self) -> float:
        return sum(self.section.points.values())


@dataclass(frozen=True, eq=False)
class Answer:
    """What one student did in one part."""

    standing: Standing
    cells: dict[str, CellResult]
    """Those of the whole notebook; none for a submission that could not be run."""
    cell: CellResult
    verdict: Verdict | None
    marks: dict[str, float | None]
    comment: str

    @cached_property
    def text(self) -> str:
        """Empty if the cell is as it was released."""
        return "" if self.cell.untouched else without_blobs(self.cell.answer or "")[:LONGEST_CELL]

    @property
    def score(self) -> float | None:
        marks = self.marks.values()
        return None if None in marks else sum(mark or 0 for mark in marks)


def parts(skeletons: Sequence[Skeleton], config: Config) -> list[ReportedSection]:
    found: list[ReportedSection] = []
    for skeleton in skeletons:
        answers = {slot.grade_id for slot in skeleton.slots if slot.is_answer}
        prefix = f"{skeleton.name}: " if len(skeletons) > 1 else ""
        for section in outline(skeleton, config):
            name = prefix + (", ".join(section.exercises) or section.title)
            found.append(
                ReportedSection(
                    len(found) + 1, name, skeleton.name, section, section.cell in answers
                )
            )
    return found


def answers_to(part: ReportedSection, graded: Sequence[Standing]) -> list[Answer]:
    section = part.section
    return [
        Answer(
            standing,
            cells := standing.result.notebooks.get(part.notebook, {}),
            cells.get(section.cell, _NOTHING),
            _costliest(standing.result.exercises, section.exercises),
            {name: standing.marks.get((part.notebook, name)) for name in section.points},
            standing.comments.get((part.notebook, section.cell), ""),
        )
        for standing in graded
        if standing.result
    ]


def _costliest(verdicts: dict[str, Verdict], names: list[str]) -> Verdict | None:
    own = (verdicts[name] for name in names if name in verdicts)
    return max(own, key=lambda verdict: verdict.max_score - verdict.score, default=None)
