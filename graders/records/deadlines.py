"""The late penalty that `use_arbres` gives a course."""

import math
from pathlib import Path
from typing import Any

from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import LateSubmissionPlugin
from traitlets import Float

from graders.course.browser_rules import with_rules

_DAY = 24 * 3600


class LatePenalty(LateSubmissionPlugin):  # type: ignore[misc]
    """A share of the points earned, for each day begun after the deadline."""

    percent_per_day = Float(0, min=0, max=100).tag(config=True)
    grace_minutes = Float(0, min=0).tag(config=True)

    def __init__(self, **options: Any) -> None:
        if parent := options.get("parent"):  # nbgrader's own step, which has not opened the course
            root = Path(CourseDirectory(config=parent.config).root)
            options["config"] = with_rules(parent.config, root)
        super().__init__(**options)

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float | None:
        if total_seconds_late <= 60 * self.grace_minutes:
            return None
        if self.penalty_method == "zero":
            return score
        days = math.ceil(total_seconds_late / _DAY)
        return round(score * days * self.percent_per_day / 100, 2) or None
