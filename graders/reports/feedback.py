"""A student's feedback pages, and the folder from which nbgrader releases them."""

import hmac
from dataclasses import dataclass
from pathlib import Path

from graders.course.folder import Course
from graders.files import write_atomically
from graders.judge.verdict import Verdict
from graders.records.deadlines import course_zone
from graders.records.released_cells import load_skeletons
from graders.records.results import CellResult
from graders.records.standing import Standing
from graders.records.submitted_files import TIMESTAMP
from graders.reports.environment import templates
from graders.reports.outline import Section, outline

_SECRET = "submission_secret.txt"


@dataclass(frozen=True)
class Work:
    """What one student did in one section."""

    section: Section
    cells: dict[str, CellResult]
    marks: dict[str, float | None]
    verdict: Verdict | None
    comment: str | None

    @property
    def answer(self) -> CellResult:
        return self.cells.get(self.section.cell, CellResult())

    @property
    def max_score(self) -> float:
        return sum(self.section.points.values())

    @property
    def score(self) -> float | None:
        return _total(list(self.marks.values()))

    @property
    def adjusted_from(self) -> float | None:
        """The automatic points, if the instructor has changed them."""
        automatic = _total([self.cells.get(name, CellResult()).score for name in self.marks])
        return None if self.score in (None, automatic) else automatic

    @property
    def tone(self) -> str:
        if self.score is None or not self.max_score:
            return "neutral"
        return "good" if self.score >= self.max_score else "partial" if self.score > 0 else "bad"


def _total(scores: list[float | None]) -> float | None:
    return None if None in scores else round(sum(score or 0 for score in scores), 6)


class Feedback:
    """Prepares an assignment's statements once, then makes any student's pages."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self._zone = course_zone(course)
        self._outlines = {
            skeleton.name: outline(skeleton, course.config)
            for skeleton in load_skeletons(course, assignment)
        }

    def pages(self, standing: Standing) -> dict[str, bytes]:
        """By file name, one for each notebook; none for a student who handed nothing in."""
        notebooks = self._outlines if standing.handed_in else ()
        return {f"{notebook}.html": self.page(standing, notebook) for notebook in notebooks}

    def page(self, standing: Standing, notebook: str) -> bytes:
        sections = self._outlines[notebook] if standing.result else []
        html = (
            templates(self._course.words)
            .get_template("feedback.html")
            .render(
                assignment=self._assignment,
                notebook=notebook if len(self._outlines) > 1 else None,
                standing=standing,
                handed_in=standing.submitted_at and standing.submitted_at.astimezone(self._zone),
                works=[_work(standing, notebook, section) for section in sections],
            )
        )
        return html.encode(errors="replace")

    def write(self, standing: Standing) -> list[Path]:
        """Make the student's feedback folder hold today's pages, and no other."""
        folder = self._course.folder("feedback", self._assignment, standing.student)
        pages = self.pages(standing)
        for old in folder.glob("*.html"):
            if old.name not in pages:
                old.unlink()
        for name, content in (self._receipt(standing) | pages if pages else {}).items():
            write_atomically(folder / name, content)
        return [folder / name for name in pages]

    def _receipt(self, standing: Standing) -> dict[str, bytes]:
        """The files that `release_feedback` needs. Only the exchange's submissions bring them."""
        sent = self._course.folder("autograded", self._assignment, standing.student) / _SECRET
        # A page that says "not graded" must not replace the one of an earlier hand-in.
        secret = sent.read_bytes() if standing.result and sent.is_file() else b""
        if not secret.isalnum():
            owner = ascii((self._assignment, standing.student)).encode()
            secret = hmac.new(self._course.secret.encode(), owner, "sha256").hexdigest().encode()
        when = standing.submitted_at
        stamp = f"{when:%Y-%m-%d %H:%M:%S.%f} UTC" if when else ""
        return {_SECRET: secret, TIMESTAMP: stamp.encode()}


def _work(standing: Standing, notebook: str, section: Section) -> Work:
    assert standing.result
    return Work(
        section,
        standing.result.notebooks.get(notebook, {}),
        {name: standing.marks.get((notebook, name)) for name in section.points},
        standing.result.exercises.get(section.exercise or ""),
        standing.comments.get((notebook, section.cell)),
    )
