"""A student's feedback pages, and the folder from which nbgrader releases them."""

import hmac
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from markupsafe import Markup

from graders.course.folder import Course
from graders.files import write_atomically
from graders.judge.verdict import Verdict
from graders.kit.messages import Message
from graders.notebook.notices import Notice
from graders.records.released_cells import load_skeletons
from graders.records.standing import Standing
from graders.records.written_work import Answer, WrittenWork
from graders.reports.environment import templates
from graders.reports.markup import highlighted
from graders.reports.outline import Section, cell_names, notebook_title, outline
from graders.reports.pictures import Gallery
from graders.reports.shown_models import ShownModels
from graders.store.folders import TIMESTAMP
from graders.store.inbox import Inbox
from graders.store.results import CellResult
from graders.store.secret import secret_of
from graders.store.variants import numbered, variants_of

_SECRET = "submission_secret.txt"


@dataclass(frozen=True)
class Work:
    """What one student did in one section."""

    section: Section
    cells: dict[str, CellResult]
    marks: dict[str, float | None]
    verdicts: dict[str, Verdict]
    comment: str | None
    earlier_comment: str | None
    """One that was written before the answer changed."""
    written: Answer
    gallery: Gallery

    @property
    def answer(self) -> CellResult:
        return self.cells.get(self.section.cell, CellResult())

    @property
    def has_more(self) -> bool:
        """Whether there is more to see than the text of one cell."""
        return any(
            cell.is_added or cell.attachments or any(o.kind != "text" for o in cell.outputs)
            for cell in self.written.cells
        )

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


@dataclass(frozen=True)
class _Statement:
    title: Markup
    sections: list[Section]
    names: dict[str, str]
    values: Markup


def _told(statements: list[_Statement], notice: Notice) -> Message:
    """With the cell that it is about named as the student knows it."""
    known = (s.names[notice.subject] for s in statements if notice.subject in s.names)
    return Notice(notice.kind, next(known, notice.subject)).message


class Feedback:
    """Prepares an assignment's statements once, then makes any student's pages."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self._zone = course.zone
        self._skeletons = load_skeletons(course, assignment)
        self._variants = variants_of(course, assignment)
        self._statements_on = cache(self._prepared)

    def _prepared(self, number: int | None) -> dict[str, _Statement]:
        variant, statements = numbered(self._variants, number), {}
        for skeleton in self._skeletons:
            own = skeleton.with_variant(variant) if variant else skeleton
            sections = outline(own, self._course.config)
            values = highlighted(variant.code) if variant and own.values else Markup()
            title, names = notebook_title(own), cell_names(own, sections)
            statements[own.name] = _Statement(title, sections, names, values)
        return statements

    def _statements(self, standing: Standing) -> dict[str, _Statement]:
        """By notebook, with the variant on which the student's work was graded."""
        return self._statements_on((standing.result and standing.result.variant) or None)

    def pages(self, standing: Standing) -> dict[str, bytes]:
        """By file name, one for each notebook; none for a student who handed nothing in."""
        notebooks = self._statements(standing) if standing.handed_in else ()
        return {f"{notebook}.html": self.page(standing, notebook) for notebook in notebooks}

    def page(
        self,
        standing: Standing,
        notebook: str,
        models: ShownModels | None = None,
        way_back: tuple[str, str] | None = None,
    ) -> bytes:
        """The service gives `way_back`, a link's text and address, and any published `models`."""
        models, statements = models or ShownModels(), self._statements(standing)
        html = (
            templates(self._course.words)
            .get_template("feedback.html")
            .render(
                assignment=self._assignment,
                notebook=notebook if len(statements) > 1 else None,
                title=statements[notebook].title,
                values=statements[notebook].values,
                standing=standing,
                told=partial(_told, [statements[notebook], *statements.values()]),
                handed_in=standing.submitted_at and standing.submitted_at.astimezone(self._zone),
                works=self.works(standing, notebook),
                models={cell: m for (own, cell), m in models.cells.items() if own == notebook},
                modules=models.modules,
                way_back=way_back,
            )
        )
        return html.encode(errors="replace")

    def works(self, standing: Standing, notebook: str) -> list[Work]:
        """For the macro `section` of work.html. They share one page's budget of pictures."""
        if not (result := standing.result) or not standing.stored:
            return []
        folder = self._course.folder("autograded", self._assignment, standing.student)
        written, gallery = WrittenWork(self._course, standing.stored, notebook), Gallery(folder)
        cells = result.notebooks.get(notebook, {})
        return [
            Work(
                section,
                cells,
                {name: standing.marks.get((notebook, name)) for name in section.points},
                {
                    name: result.exercises[name]
                    for name in section.exercises
                    if name in result.exercises
                },
                standing.comments.get((notebook, section.cell)),
                standing.earlier_comments.get((notebook, section.cell)),
                written.answer(
                    section.cell, cells.get(section.cell, CellResult()), section.is_code
                ),
                gallery,
            )
            for section in self._statements(standing)[notebook].sections
        ]

    def answer(self, standing: Standing, notebook: str, cell: str) -> Markup:
        """The answer or the task with this grade id, alone: text, formulas, added cells, pictures.

        Empty if nothing was written. See answer.html for what the page around it must have.
        """
        macros = templates(self._course.words).get_template("answer.html").module
        works = (work for work in self.works(standing, notebook) if work.section.cell == cell)
        return Markup().join(vars(macros)["whole_answer"](w.written, w.gallery) for w in works)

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
        secret, sent = b"", standing.submission
        # A page that says "not graded" must not replace the one of an earlier submission.
        if sent and _SECRET in sent.files:
            secret = Inbox(self._course, self._assignment).path(sent, _SECRET).read_bytes()
        if not secret.isalnum():
            owner = ascii((self._assignment, standing.student)).encode()
            secret = (
                hmac.new(secret_of(self._course).encode(), owner, "sha256").hexdigest().encode()
            )
        when = standing.submitted_at
        stamp = f"{when:%Y-%m-%d %H:%M:%S.%f} UTC" if when else ""
        return {_SECRET: secret, TIMESTAMP: stamp.encode()}
