"""A submitted notebook as cells, however damaged it is."""

import json
from dataclasses import dataclass, field
from typing import Any

from graders.notebook.handout_cells import RELEASED, without_handout
from graders.notebook.master import SKIP
from graders.notebook.notices import NeedsReview, Notice

MAX_CELLS = 2000


@dataclass(frozen=True)
class Cell:
    """What is kept of a submitted cell. Its labels are only clues to which cell it once was."""

    kind: str
    source: str
    id: str = ""
    nbgrader: dict[str, Any] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)
    is_skipped: bool = False
    """Whether it bears the tag by which nbgrader passes over a cell."""

    @property
    def grade_id(self) -> str:
        return _text(self.nbgrader.get("grade_id"))


def read_cells(name: str, content: bytes, kernel: str) -> tuple[list[Cell], list[Notice]]:
    """The cells of a notebook, however little of the format it respects, and what was mended."""
    try:
        notebook = _dict(json.loads(content))
    except (ValueError, RecursionError) as error:
        raise NeedsReview("unreadable", name) from error
    if not isinstance(listed := notebook.get("cells"), list):
        raise NeedsReview("unreadable", name)
    if len(listed) > MAX_CELLS:
        raise NeedsReview("too-large", f"{MAX_CELLS} cells")
    notices = [Notice("bom")] if content.startswith(b"\xef\xbb\xbf") else []
    used = _text(_dict(_dict(notebook.get("metadata")).get("kernelspec")).get("name"))
    if used and kernel and used != kernel:
        notices.append(Notice("kernel", used[:60]))
    cells = []
    for cell in map(_dict, listed):
        source = _text(cell.get("source"))
        if "\r" in source:
            source = source.replace("\r\n", "\n").replace("\r", "\n")
            notices.append(Notice("line-endings"))
        if (own := without_handout(source)) is None:
            continue
        metadata = _dict(cell.get("metadata"))
        labels = _dict(metadata.get("nbgrader")) | _dict(metadata.get(RELEASED))
        kind = _text(cell.get("cell_type")) or "code"
        is_skipped = isinstance(tags := metadata.get("tags"), list) and SKIP in tags
        attachments = _dict(cell.get("attachments"))
        cells.append(Cell(kind, own, _text(cell.get("id")), labels, attachments, is_skipped))
    return cells, notices


def _dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    lines = value if isinstance(value, list) else [value]
    return (
        "".join(line for line in lines if isinstance(line, str)).encode(errors="replace").decode()
    )
