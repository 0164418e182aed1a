"""Telling another assignment's notebook by its texts, since ids such as `q1` are in many."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from graders.notebook.expected_cells import Skeleton
from graders.notebook.submitted_cells import Cell

_FAMILIAR = 0.3
"""The share of the statement's pairs of words that an earlier release of it still has."""
_SETS = re.compile(
    r"\b(?:def|class|as|import)\s+(\w+)|^([\w \t,()]{1,200}?)(?::[^=\n]*)?=", re.MULTILINE
)
"""It is read from the text, as an answer may not be valid Python."""


def is_anothers(skeleton: Skeleton, cells: Sequence[Cell]) -> bool:
    ours = {slot.visible for slot in skeleton.slots}
    texts = {cell.source.strip() for cell in cells} - {""}
    if len((texts & skeleton.others) - ours) > len((texts & ours) - skeleton.others):
        return True
    # From outside the course: it has neither our statement nor anything that we ask for.
    statement = {slot.visible for slot in skeleton.slots if not slot.is_answer} - {""}
    if statement <= texts:
        return False
    stated = _pairs(statement)
    if len(stated & _pairs(texts)) >= _FAMILIAR * len(stated):
        return False
    if asked := {name for slot in skeleton.slots for name in slot.names or slot.binds}:
        setting = (" ".join(found) for cell in cells for found in _SETS.findall(cell.source))
        return asked.isdisjoint(word for text in setting for word in _words(text))
    return not all(c.nbgrader.get("solution") or c.source.strip() in ("", *ours) for c in cells)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _pairs(texts: Iterable[str]) -> set[tuple[str, str]]:
    return {pair for text in texts for pair in pairwise(_words(text))}
