"""A master notebook as the sections of a feedback page. It is the same for the whole class."""

import re
from dataclasses import dataclass, field

from markupsafe import Markup
from nbformat.v4 import new_markdown_cell
from nbgrader.preprocessors import ClearMarkScheme
from traitlets.config import Config

from graders.judge.exercise import Question
from graders.kit.messages import Words
from graders.notebook.expected_cells import Skeleton, Slot
from graders.reports.markup import master_markdown

_HEADING = re.compile(r"\A#{1,6} +(.+)")


@dataclass
class Section:
    """An answer with the cells that grade it, a task, or tests that follow no answer.

    Of the master's text it holds the statement alone, so a template cannot show a hidden test.
    """

    title: Markup
    statement: Markup
    cell: str
    """The grade id under which the answer and the instructor's comment are kept."""
    is_code: bool
    exercise: str | None
    """The name of its verdict, if it is judged from outside."""
    points: dict[str, float] = field(default_factory=dict)
    """The maximum of each graded cell, by grade id."""
    tests: list[str] = field(default_factory=list)
    """Those of the graded cells that are ordinary nbgrader tests."""


def outline(skeleton: Skeleton, config: Config) -> list[Section]:
    guides = ClearMarkScheme(config=config, enforce_metadata=False)
    sections: list[Section] = []
    prose = None
    for slot in skeleton.slots:
        if slot.is_answer or slot.is_task or (slot.is_test and not sections):
            statement = slot if slot.is_task and slot.kind == "markdown" else prose
            sections.append(_section(slot, statement, guides, skeleton.words))
            prose = None
        elif slot.kind == "markdown":
            prose = slot
        if slot.points is not None and sections:
            bound = (s for s in sections if slot.item and s.exercise == slot.item.name)
            section = next(bound, sections[-1])
            section.points[slot.grade_id] = slot.points
            if slot.is_test and not slot.is_task and not slot.item:
                section.tests.append(slot.grade_id)
    return sections


def _section(slot: Slot, statement: Slot | None, guides: ClearMarkScheme, words: Words) -> Section:
    cell = new_markdown_cell()
    cell.source = statement.visible if statement else ""
    text = guides.preprocess_cell(cell, {}, 0)[0].source  # the course may have its own markers
    heading = _HEADING.match(text)
    is_question = isinstance(slot.item, Question) or slot.kind != "code"
    untitled = words("page.question" if is_question else "page.exercise", name=slot.grade_id)
    title = master_markdown(f"## {heading[1] if heading else untitled}", {}, words)
    return Section(
        Markup(str(title).strip().removeprefix("<h2>").removesuffix("</h2>")),
        master_markdown(_HEADING.sub("", text), statement.attachments if statement else {}, words),
        slot.grade_id,
        slot.kind == "code",
        slot.item.name if slot.item else None,
    )
