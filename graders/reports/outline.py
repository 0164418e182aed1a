"""A master notebook as the sections of a feedback page. It is the same for the whole class."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from markupsafe import Markup
from nbformat.v4 import new_markdown_cell
from nbgrader.preprocessors import ClearMarkScheme
from traitlets.config import Config

from graders.judge.exercise import is_question
from graders.kit.messages import Words
from graders.notebook.expected_cells import Skeleton, Slot
from graders.reports.markup import master_markdown, title_markdown
from graders.reports.tex_macros import Macro, definitions

_HEADING = re.compile(r"^ {0,3}(#{1,6}) +(.*?\S)(?: +#+)? *$", re.M)
_FENCED = re.compile(r"^(```|~~~).*?^\1", re.M | re.S)
_TAG_HEADING = re.compile(r"<h([1-6])\b[^>]*>\s*(.+?)\s*</h\1>", re.I)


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
    exercises: list[str] = field(default_factory=list)
    """The names of its verdicts, if it is judged from outside."""
    points: dict[str, float] = field(default_factory=dict)
    """The maximum of each graded cell, by grade id."""
    tests: list[str] = field(default_factory=list)
    """Those of the graded cells that are ordinary nbgrader tests."""


def outline(skeleton: Skeleton, config: Config) -> list[Section]:
    guides, words = ClearMarkScheme(config=config, enforce_metadata=False), skeleton.words
    sections: list[Section] = []
    homes: dict[str, Section] = {}
    headed: list[tuple[Slot, str]] = []
    title, heading, text, attachments = _notebook_heading(skeleton), "", "", {}
    macros: dict[str, Macro] = {}
    for slot in skeleton.slots:
        if slot.kind == "markdown" and not slot.is_answer:
            text, attachments = _without_guide(slot, guides), slot.attachments
            macros |= definitions(text)
            heading = next((h for _, h in reversed(_headings(text)) if h != title), heading)
        names = [item.name for item in slot.items]
        home = next((homes[name] for name in names if name in homes), None)
        if (
            slot.is_answer
            or slot.is_task
            or (slot.is_test and not home and (names or not sections))
        ):
            first = _HEADING.match(text)
            text = text[first.end() :] if first and first[2] in (heading, title) else text
            statement = master_markdown(text, attachments, words, macros)
            sections.append(
                home := Section(Markup(), statement, slot.grade_id, slot.kind == "code")
            )
            homes |= dict.fromkeys(names, home)
            headed.append((slot, heading))
            text = ""
        if slot.points is not None and sections:
            section = home or sections[-1]
            section.points[slot.grade_id] = slot.points
            if slot.is_test and names:
                section.exercises += [
                    n for n in names if not any(n in s.exercises for s in sections)
                ]
            elif slot.is_test and not slot.is_task:
                section.tests.append(slot.grade_id)
    for section, said in zip(sections, _titles(headed, words), strict=True):
        section.title = title_markdown(said, words)
    return sections


def notebook_title(skeleton: Skeleton) -> Markup:
    return title_markdown(_notebook_heading(skeleton), skeleton.words)


def cell_names(skeleton: Skeleton, sections: list[Section]) -> dict[str, str]:
    """By grade id, which students never see, what they can recognise each cell by."""
    titles = {section.cell: section.title.striptags() for section in sections}
    titles = {name: titles[s.cell] for s in sections for name in s.points} | titles
    names = {}
    for slot in (slot for slot in skeleton.slots if slot.grade_id):
        line = slot.telling_line if slot.kind == "code" or not slot.is_task else ""
        own = ", ".join(_asked(slot)) if slot.is_answer else line
        names[slot.grade_id] = own or titles.get(slot.grade_id, slot.grade_id)
    return names


def _asked(slot: Slot) -> list[str]:
    """What an answer must define, but for the names that only the model answer has."""
    judged = sorted(item.name for item in slot.items)
    return judged or sorted(name for name in slot.names if name in slot.visible)


def _without_guide(slot: Slot, guides: ClearMarkScheme) -> str:
    cell = new_markdown_cell()
    cell.source = slot.visible
    return str(guides.preprocess_cell(cell, {}, 0)[0].source)  # the course may have its own markers


def _headings(text: str) -> list[tuple[str, str]]:
    text = _TAG_HEADING.sub(lambda h: f"\n{'#' * int(h[1])} {h[2]}\n", _FENCED.sub("", text))
    return _HEADING.findall(text)


def _notebook_heading(skeleton: Skeleton) -> str:
    return top_heading(
        s.visible for s in skeleton.slots if s.kind == "markdown" and not s.is_answer
    )


def top_heading(prose: Iterable[str]) -> str:
    """The first heading of these Markdown texts, if it is the only one of the first level."""
    headings = [heading for text in prose for heading in _headings(text)]
    tops = [heading for heading in headings if heading[0] == "#"]
    return tops[0][1] if len(tops) == 1 and tops[0] == headings[0] else ""


def _titles(headed: list[tuple[Slot, str]], words: Words) -> list[str]:
    """The heading above each answer. Where that is not enough, its function or its rank."""
    sharing = Counter(heading for _, heading in headed)
    ranks: Counter[tuple[str, bool]] = Counter()
    titles = []
    for slot, heading in headed:
        asks = any(map(is_question, slot.items)) or slot.kind != "code"
        ranks[heading, asks] += 1
        rank = ranks[heading, asks]
        own = words("page.question" if asks else "page.exercise", number=rank)
        if not asks and (names := ", ".join(f"`{name}`" for name in _asked(slot))):
            own = names if heading else f"{own} – {names}"
        titles.append(
            own if not heading else f"{heading} – {own}" if sharing[heading] > 1 else heading
        )
    return titles
