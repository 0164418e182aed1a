"""One offline page that says what to teach again, and which copies need a human."""

import os
import statistics
from pathlib import Path
from urllib.parse import quote

from graders.course.folder import Course
from graders.files import write_atomically
from graders.records.released_cells import load_skeletons
from graders.records.standing import Standing, standings
from graders.reports.environment import templates
from graders.reports.insights import distribution, insights

_SHOWN = 5
_TO_DO = ("needs_review", "not_graded", "awaiting_mark")


def write_report(course: Course, assignment: str) -> Path:
    path = course.root / "reports" / f"{assignment}.html"
    everyone = standings(course, assignment)
    # While written answers await their marks, the automatic points already tell much.
    graded = [s for s in everyone if s.status in ("graded", "awaiting_mark")]
    scores = [standing.points_so_far for standing in graded]
    skeletons = load_skeletons(course, assignment)
    max_score = sum(slot.points or 0 for skeleton in skeletons for slot in skeleton.slots)
    exercises = insights(skeletons, graded)
    mistakes = [
        (e, c)
        for e in exercises
        for c in e.named
        if c.verdict.mistake not in ("stub", "unanswered")
    ]

    def link(step: str, standing: Standing, name: str = "") -> str:
        target = course.folder(step, assignment, standing.student) / name
        return quote(os.fsencode(os.path.relpath(target, path.parent)))

    page = (
        templates(course.words)
        .get_template("report.html")
        .render(
            assignment=assignment,
            everyone=everyone,
            graded=graded,
            max_score=max_score,
            mean=statistics.fmean(scores) if scores else None,
            median=statistics.median(scores) if scores else None,
            bins=distribution(scores, max_score),
            exercises=exercises,
            commonest=sorted(mistakes, key=lambda pair: -len(pair[1].students))[:_SHOWN],
            by_status={
                status: [s for s in everyone if s.status == status]
                for status in (*_TO_DO, "absent")
            },
            repaired=[s for s in graded if s.result and s.result.repairs],
            notebooks=[f"{skeleton.name}.ipynb" for skeleton in skeletons],
            link=link,
        )
    )
    write_atomically(path, page.encode(errors="replace"))
    return path
