"""What the workspace's page shows of a notebook. It is the same for all who have one variant."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from markupsafe import Markup

from graders.errors import ArbresError
from graders.judge.exercise import is_question
from graders.notebook.expected_cells import Slot
from graders.notebook.shipped_kit import CHECKS
from graders.notebook.variant_cells import VALUES
from graders.reports.markup import chapter_markdown
from graders.reports.outline import Section, notebook_title
from graders.reports.pictures import Gallery
from graders.reports.tex_macros import Macro, definitions
from graders.web.released import Released
from graders.workspace.paper import PaperCell
from graders.workspace.self_check import SelfCheck

_TITLE = re.compile(r"\A\s*# +.*")


@dataclass(frozen=True)
class Question:
    name: str
    choices: str
    """Empty for a number."""


@dataclass(frozen=True)
class Shown:
    cell: PaperCell
    statement: Markup = field(default_factory=Markup)
    names: list[str] = field(default_factory=list)
    """Those of the exercises that it answers or checks."""
    is_only_a_check: bool = False
    question: Question | None = None

    @property
    def has_values(self) -> bool:
        return self.cell.key == VALUES


@dataclass(frozen=True)
class Chapter:
    title: Markup
    cells: list[Shown]
    sections: list[Section]


_chapters: WeakKeyDictionary[Released, dict[str, Chapter]] = WeakKeyDictionary()


def chapter_of(released: Released, notebook: str) -> Chapter:
    if notebook not in (made := _chapters.setdefault(released, {})):
        made[notebook] = _chapter(released, notebook)
    return made[notebook]


def _chapter(released: Released, notebook: str) -> Chapter:
    """While the source is being edited, it has no outline."""
    paper, words = released.papers[notebook], released.course.words
    folder = released.course.folder("release", released.name)
    title, slots, sections = Markup(), dict[str, Slot](), []
    with suppress(ArbresError):
        for skeleton in (k for k in released.visible if k.name == notebook):
            title, slots = notebook_title(skeleton), {s.grade_id: s for s in skeleton.slots}
        sections = [part.section for part in released.parts if part.notebook == notebook]
    checks, gallery = SelfCheck(folder / CHECKS, words, released.variant).checks, Gallery(folder)
    cells, macros, has_title = [], dict[str, Macro](), False
    for cell in paper.cells:
        if cell.role == "statement":
            text = cell.text if cell.kind == "markdown" else f"````\n{cell.text}\n````"
            if title and not has_title and _TITLE.match(text):
                text, has_title = _TITLE.sub("", text), True
            macros |= definitions(text)
            pictures = cell.released.get("attachments", {})
            cells.append(Shown(cell, chapter_markdown(text, pictures, words, macros, gallery)))
        elif (slot := slots.get(cell.key)) and slot.items:
            names = [item.name for item in slot.items]
            form = checks.get(names[0], {}).get("form")
            is_field = cell.role == "answer" and form is not None and _only_asks(cell, slot)
            question = Question(names[0], form) if is_field else None
            cells.append(Shown(cell, Markup(), names, slot.is_test and not slot.asserts, question))
        else:
            cells.append(Shown(cell))
    return Chapter(title or Markup.escape(notebook), cells, sections)


def _only_asks(cell: PaperCell, slot: Slot) -> bool:
    is_one_line = re.fullmatch(rf"{slot.items[0].name} *= *None *(#.*)?", cell.text.strip())
    return bool(is_one_line and len(slot.items) == 1 and is_question(slot.items[0]))
