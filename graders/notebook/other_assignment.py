"""Telling another assignment's notebook by its texts, since ids such as `q1` are in many."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from graders.notebook.expected_cells import Skeleton
from graders.notebook.submitted_cells import Cell

_FAMILIAR = 0.3
"""The share of the statement's pairs of words that an earlier release of it still has."""


def is_anothers(skeleton: Skeleton, cells: Sequence[Cell]) -> bool:
    ours = {slot.visible for slot in skeleton.slots}
    texts = {cell.source.strip() for cell in cells} - {""}
    if len((texts & skeleton.others) - ours) > len((texts & ours) - skeleton.others):
        return True
    # From outside the course: it has a statement, but not ours, and nothing that we ask for.
    stated = _pairs(slot.visible for slot in skeleton.slots if not slot.is_answer)
    given = [
        cell.source
        for cell in cells
        if not cell.nbgrader.get("solution") and (cell.grade_id or cell.kind == "markdown")
    ]
    asked = {name for slot in skeleton.slots for name in slot.names or slot.binds}
    return (
        any(text.strip() not in ours for text in given)
        and len(stated & _pairs(texts)) < _FAMILIAR * len(stated)
        and asked.isdisjoint(word for c in cells if c.kind == "code" for word in _words(c.source))
    )


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _pairs(texts: Iterable[str]) -> set[tuple[str, str]]:
    return {pair for text in texts for pair in pairwise(_words(text))}
