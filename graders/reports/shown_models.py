"""The model answers as students may read them: without checks, hidden tests or marking guides."""

from dataclasses import dataclass, field

from markupsafe import Markup
from traitlets.config import Config

from graders.course.folder import Course
from graders.course.stock_settings import concealed_regions, concealing_delimiters
from graders.judge.variants import Variant
from graders.notebook.blocks import MARKER, without_blocks
from graders.notebook.master import grade_id, read_master
from graders.notebook.model_answers import lacks_answer
from graders.notebook.modules import model_modules
from graders.notebook.solutions import Markers
from graders.notebook.variant_cells import filled_in
from graders.reports.markup import highlighted, master_markdown
from graders.reports.tex_macros import Macro, definitions
from graders.store.registered import CellKey

_CODE = Markup('<pre tabindex="0">{}</pre>')
_PROSE = Markup('<div class="prose" tabindex="0">{}</div>')


@dataclass(frozen=True)
class ShownModels:
    cells: dict[CellKey, Markup] = field(default_factory=dict)
    modules: dict[str, Markup] = field(default_factory=dict)
    """By path."""


def shown_models(course: Course, assignment: str, variant: Variant | None = None) -> ShownModels:
    models, config = ShownModels(), course.config
    for path in course.sources(assignment):
        macros: dict[str, Macro] = {}
        for cell in read_master(path).cells:
            text, is_prose = _shown(cell.source, config), cell.cell_type == "markdown"
            text = filled_in(text, variant.texts) if variant and is_prose else text
            macros |= definitions(text) if is_prose else {}
            if not (text and (name := grade_id(cell)) and cell.metadata.nbgrader.get("solution")):
                continue
            if is_prose:
                pictures = cell.get("attachments", {})
                prose = master_markdown(text, pictures, course.words, macros)
                models.cells[path.stem, name] = _PROSE.format(prose)
            elif not lacks_answer(cell.source):
                models.cells[path.stem, name] = _CODE.format(highlighted(text))
    for name, source in model_modules(course, assignment).items():
        if text := _shown(source, config):
            models.modules[name] = _CODE.format(highlighted(text))
    return models


def _shown(source: str, config: Config) -> str:
    """Nothing, if a delimiter is left without its pair: what it hides is then unknown."""
    text = concealed_regions(config).sub("", without_blocks(source.replace("\r\n", "\n")))
    delimiters = (each for pair in concealing_delimiters(config) for each in pair)
    if MARKER.search(text) or any(each.casefold() in text.casefold() for each in delimiters):
        return ""
    markers = Markers.of(config)
    lines = (n for n in text.split("\n") if markers.begin not in n and markers.end not in n)
    return "\n".join(lines).strip("\n").rstrip()
