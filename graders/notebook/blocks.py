"""The `### BEGIN CHECKS` blocks of a source, which only the run that declares exercises sees."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from nbformat import NotebookNode

from graders.notebook.variant_cells import declares_variants, values_cell

MARKER = re.compile(r"^[ \t]*#+[ \t]*(BEGIN|END) CHECKS\b.*", re.MULTILINE)
# One that is left open goes to the end of its cell, so that nothing of it is shown.
_BLOCK = re.compile(
    r"^[ \t]*#+[ \t]*BEGIN CHECKS\b.*?(?:^[ \t]*#+[ \t]*END CHECKS\b[^\n]*\n?|\Z)",
    re.MULTILINE | re.DOTALL,
)
_OPENINGS = ("BEGINCHECKS", "STARTCHECKS", "DEBUTCHECKS", "CHECKSBEGIN")


def has_block(cell: NotebookNode) -> bool:
    return bool(cell.cell_type == "code" and _BLOCK.search(cell.source))


def blocks_in(notebook: NotebookNode) -> str:
    cells = filter(has_block, notebook.cells)
    return "\n".join(block[0] for cell in cells for block in _BLOCK.finditer(cell.source))


def without_blocks(source: str) -> str:
    return _BLOCK.sub("", source).strip("\n") if _BLOCK.search(source) else source


def remove_blocks(notebook: NotebookNode) -> NotebookNode:
    """A cell that held nothing else goes too, unless nbgrader knows it. Above the one that
    declared variants comes the cell for their values."""
    kept: list[NotebookNode] = []
    place = None
    for cell in notebook.cells:
        if has_block(cell):
            if place is None and any(map(declares_variants, _BLOCK.findall(cell.source))):
                place = len(kept)
            cell.source = without_blocks(cell.source)
            if not (cell.source.strip() or cell.metadata.get("nbgrader", {}).get("grade_id")):
                continue
        kept.append(cell)
    notebook.cells = kept
    if place is not None:
        notebook.cells.insert(place, values_cell(notebook))
    return notebook


def parts_of(source: str) -> Iterator[tuple[bool, str]]:
    """A cell's code and its blocks in turn, each after as many blank lines as stand above it."""
    start = 0
    for block in _BLOCK.finditer(source):
        yield False, "\n" * source.count("\n", 0, start) + source[start : block.start()]
        yield True, "\n" * source.count("\n", 0, block.start()) + block[0]
        start = block.end()
    yield False, "\n" * source.count("\n", 0, start) + source[start:]


def is_paired(source: str) -> bool:
    edges = MARKER.findall(source)
    return edges == ["BEGIN", "END"] * (len(edges) // 2)


def mistyped_markers(notebook: NotebookNode) -> Iterator[str]:
    """The lines that were probably meant to open a block. An ordinary comment is not taken for
    one."""
    code = (cell.source for cell in notebook.cells if cell.cell_type == "code")
    for line in (line.strip() for source in code for line in source.splitlines()):
        letters = re.sub("[^A-Z]", "", line.upper())
        is_marked = line.startswith("##") or (line.startswith("#") and line.isupper())
        is_near = is_marked and get_close_matches(letters, _OPENINGS, cutoff=0.85)
        if is_near and not MARKER.match(line):
            yield line
