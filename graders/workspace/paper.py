"""A released notebook as cells with keys, and a draft laid out on it.

Only `release/` and one variant are read, so nothing here can hold what its student was not given.

| Key | Text |
| A grade id | An answer |
| `cell:DIGEST` | A code cell that nbgrader leaves free, known by its released text |
| `added:KIND:ORDER:PLACE` | A student's own cell, below the released cell at that place |
| `picture:NAME` | A data URL, to which a text cell refers as `attachment:NAME` |
| `left:NAME` | What was typed in a cell that a new release had just removed |
| `file:PATH` | A module, or another file that students edit |
"""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path
from typing import Any, Literal

from graders.course.folder import Course
from graders.judge.variants import Variant
from graders.notebook.attachments import DATA_URL
from graders.notebook.master import DISPLAY_ONLY, SKIP, read_source
from graders.notebook.variant_cells import with_variant
from graders.store.drafts import FILE, Draft, Texts
from graders.store.folders import Folders
from graders.store.variants import numbered, variant_of, variants_of

PICTURE = "picture:"
MOST_CHARACTERS, MOST_PICTURE_MB = 100_000, 2
_ADDED = re.compile(r"added:(code|markdown):(\d{1,9}(?:\.\d{1,30})?):(.{0,200})\+(\d{1,4})")
_UNPLACED = re.compile(rf"({PICTURE}|left:)[\w.-]{{1,80}}", re.ASCII)

Role = Literal["statement", "given", "display", "test", "answer", "free", "added"]
_EDITABLE = ("answer", "free", "added")


@dataclass(frozen=True)
class PaperCell:
    key: str
    role: Role
    kind: str
    text: str
    place: tuple[str, int]
    """The grade id that is its own or the nearest above, and how far below that it is. A new
    release seldom changes it."""
    released: Mapping[str, Any]

    @property
    def is_editable(self) -> bool:
        return self.role in _EDITABLE

    @property
    def id(self) -> str:
        return str(self.released.get("id") or _digest(self.key))


@dataclass(frozen=True)
class Paper:
    name: str
    cells: list[PaperCell]
    metadata: Mapping[str, Any]
    files: dict[str, str]
    """The text of each file that students edit, by its path."""
    unedited: dict[str, Path]
    """The others among those: they are too large for the page, or not text."""

    @classmethod
    def read(cls, path: Path, editable: Sequence[str], variant: Variant | None = None) -> "Paper":
        notebook, beside = read_source(path), (path.parent / name for name in editable)
        notebook = with_variant(notebook, variant) if variant else notebook
        texts = dict(zip(editable, map(_editable_text, beside), strict=True))
        files = {name: text for name, text in texts.items() if text is not None}
        others = {name: path.parent / name for name in editable if name not in files}
        return cls(path.stem, list(_cells(notebook.cells)), notebook.metadata, files, others)

    @cached_property
    def originals(self) -> dict[str, str]:
        """The released text of all that can be edited, by key."""
        files = {FILE + name: text for name, text in self.files.items()}
        return {cell.key: cell.text for cell in self.cells if cell.is_editable} | files

    @cached_property
    def digest(self) -> str:
        return _digest(
            ascii([(c.key, c.text) for c in self.cells if c.is_editable or c.kind == "code"])
        )

    @cached_property
    def origins(self) -> dict[str, str]:
        """The kind of each cell that can be edited, and the place of the cell above it."""
        pairs = zip([("", 0), *(cell.place for cell in self.cells)], self.cells, strict=False)
        return {c.key: json.dumps([c.kind, *above]) for above, c in pairs if c.is_editable}

    def texts_of(self, draft: Draft) -> Texts:
        """A text whose cell a release has renamed or changed becomes a cell of the student's own,
        below the cell that is now there. So it still counts, as it would in their own file."""
        texts = dict(draft.texts)
        for key in sorted(draft.origins.keys() - self.originals.keys()):
            kind, *above = json.loads(draft.origins[key])
            text, order = texts.pop(key), f"0.{int(_digest(key), 16)}"
            index = 0 if above == ["", 0] else self._index_of((above[0], above[1])) + 1
            place = self.cells[min(index, len(self.cells) - 1)].place
            if not any(f":{order}:" in own for own in (*draft.texts, *draft.removed)):
                texts[added_key("code" if kind == "code" else "markdown", order, place)] = text
        return texts

    def accepts(self, key: str) -> bool:
        return bool(key in self.originals or _ADDED.fullmatch(key) or _UNPLACED.fullmatch(key))

    def shown(self, texts: Mapping[str, str]) -> dict[str, str]:
        """The draft, with the answers that are still as they were released."""
        return {cell.key: cell.text for cell in self.cells if cell.role == "answer"} | {**texts}

    def laid_out(self, texts: Mapping[str, str]) -> list[PaperCell]:
        """Its cells with the draft's texts, and the student's own cells among them."""
        below: dict[int, list[PaperCell]] = {}
        added = (found for key in texts if (found := _ADDED.fullmatch(key)))
        for found in sorted(added, key=lambda found: (int(found[4]), float(found[2]), found[0])):
            place = found[3], int(found[4])
            cell = PaperCell(found[0], "added", found[1], texts[found[0]], place, {})
            below.setdefault(self._index_of(place), []).append(cell)
        cells = []
        for index, cell in enumerate(self.cells):
            is_edited = cell.is_editable and cell.key in texts
            cells += [replace(cell, text=texts[cell.key]) if is_edited else cell]
            cells += below.get(index, [])
        return cells

    def _index_of(self, place: tuple[str, int]) -> int:
        """The last cell, if this release no longer has that grade id."""
        places = enumerate(cell.place for cell in self.cells)
        found = (index for index, own in places if own[0] == place[0] and own[1] <= place[1])
        return max(found, default=len(self.cells) - 1)

    def notebook(self, texts: Mapping[str, str]) -> bytes:
        """The same draft always gives the same bytes."""
        cells = [_in_notebook_format(cell, texts) for cell in self.laid_out(texts)]
        whole = {"cells": cells, "metadata": self.metadata, "nbformat": 4, "nbformat_minor": 5}
        return json.dumps(whole, ensure_ascii=False, indent=1, sort_keys=True).encode() + b"\n"

    def files_of(self, texts: Mapping[str, str]) -> dict[str, bytes]:
        """The notebook, and the files that students edit, as the draft has them."""
        edited = {name: texts.get(FILE + name, text).encode() for name, text in self.files.items()}
        return {f"{self.name}.ipynb": self.notebook(texts)} | edited


def papers_of(
    course: Course, assignment: str, editable: Sequence[str], variant: Variant | None = None
) -> dict[str, Paper]:
    paths = sorted(course.folder("release", assignment).glob("*.ipynb"))
    return {path.stem: Paper.read(path, editable, variant) for path in paths}


class Papers:
    """Each student's papers, with the variant that they have seen. None is dealt here. What is read
    is kept, so this serves for one release."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._asked = course, assignment
        self._read: dict[int, dict[str, Paper]] = {}

    @cached_property
    def _variants(self) -> list[Variant]:
        return variants_of(*self._asked)

    def variant_of(self, student: str) -> Variant | None:
        dealt = variant_of(*self._asked, student) if self._variants else None
        return numbered(self._variants, dealt)

    def of(self, student: str) -> dict[str, Paper]:
        variant = self.variant_of(student)
        if not self._read.get(number := variant.number if variant else 0):
            self._read[number] = papers_of(*self._asked, Folders(*self._asked).editable, variant)
        return self._read[number]


def added_key(kind: str, order: int | str, place: tuple[str, int]) -> str:
    return f"added:{kind}:{order}:{place[0]}+{place[1]}"


def is_too_large(key: str, text: str) -> bool:
    return len(text) > (MOST_PICTURE_MB * 2**20 if key.startswith(PICTURE) else MOST_CHARACTERS)


def pictures_in(text: str, texts: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Those of the draft to which a text refers, as a cell's attachments."""
    names = re.findall(r"attachment:([\w.-]+)", text, re.ASCII)
    urls = {name: DATA_URL.fullmatch(texts.get(PICTURE + name, "")) for name in names}
    return {name: {url[1]: url[2]} for name, url in urls.items() if url}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _editable_text(path: Path) -> str | None:
    """None for a file that the page cannot edit."""
    try:
        is_short = path.stat().st_size <= MOST_CHARACTERS
        return decode_source(path.read_bytes()) if is_short else None
    except (OSError, SyntaxError, ValueError):
        return None


def _cells(cells: Sequence[Any]) -> Iterator[PaperCell]:
    place, seen = ("", 0), Counter[str]()
    for cell in cells:
        labels = cell.metadata.get("nbgrader", {})
        is_labelled = any(labels.get(role) for role in ("solution", "grade", "task", "locked"))
        if key := labels.get("grade_id") if is_labelled else "":
            place = key, 0
        else:
            place = place[0], place[1] + 1
            seen[cell.source] += 1
            key = f"cell:{_digest(f'{seen[cell.source]} {cell.source}')}"
        yield PaperCell(key, _role(cell, labels), cell.cell_type, cell.source, place, cell)


def _role(cell: Any, labels: Mapping[str, Any]) -> Role:
    if labels.get("solution"):
        return "answer"
    if cell.cell_type != "code":
        return "statement"
    if labels.get("grade"):
        return "test"
    if {DISPLAY_ONLY, SKIP} & {*cell.metadata.get("tags", ())}:
        return "display"
    return "given" if labels.get("locked") or labels.get("task") else "free"


def _in_notebook_format(cell: PaperCell, texts: Mapping[str, str]) -> dict[str, Any]:
    lines = cell.text.splitlines(keepends=True)
    own: dict[str, Any] = {"id": cell.id, "cell_type": cell.kind, "source": lines}
    if cell.kind == "code":
        own |= {"execution_count": None, "outputs": []}
    elif cell.is_editable and (pictures := pictures_in(cell.text, texts)):
        own["attachments"] = {**cell.released.get("attachments", {}), **pictures}
    return {"metadata": {}, **cell.released, **own}
