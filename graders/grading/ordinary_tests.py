"""The score of an ordinary test cell, from its outputs, by nbgrader's own code."""

import re
from dataclasses import dataclass
from typing import Any, Self

import nbformat
from nbgrader.preprocessors import IgnorePattern, LimitOutput
from nbgrader.utils import determine_grade
from traitlets.config import Config

from graders.course.stock_settings import ignored_stderr
from graders.errors import ArbresError
from graders.notebook.expected_cells import Slot
from graders.notebook.notices import NeedsReview


@dataclass(frozen=True)
class Scoring:
    ignored_stderr: str
    max_lines: int

    @classmethod
    def of(cls, config: Config) -> Self:
        try:
            pattern = re.compile(ignored_stderr(config)).pattern
        except re.error as error:
            raise ArbresError(f"c.IgnorePattern.pattern is not a pattern: {error}") from error
        limit = LimitOutput(config=config)
        return cls(pattern, limit.max_lines if limit.enabled else -1)

    def score(self, slot: Slot, outputs: list[dict[str, Any]]) -> float:
        labelled = {"cell_type": "code", "metadata": {"nbgrader": slot.labels}, "outputs": outputs}
        cell = nbformat.from_dict(labelled)
        if any(output.get("name") == "stderr" for output in outputs):
            for step in (
                IgnorePattern(pattern=self.ignored_stderr),
                LimitOutput(max_lines=self.max_lines),
            ):
                cell, _ = step.preprocess_cell(cell, {}, 0)
        try:
            return float(determine_grade(cell)[0])
        except ValueError as error:
            raise NeedsReview("bad-partial-credit", slot.grade_id) from error
