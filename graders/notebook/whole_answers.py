"""All the cells of each answer: its own, and those that the student added around it."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass

from graders.notebook.attachments import Attachments, attached
from graders.notebook.expected_cells import Skeleton, Slot
from graders.notebook.repair import Piece, Rebuilt

_HEADING = re.compile(r"\s*#{1,6} ")


@dataclass(frozen=True)
class AnswerCell:
    """A cell that belongs to an answer: the answer's own, or one that the student added."""

    piece: Piece
    is_added: bool
    text: str
    """This is what the student wrote in the cell."""
    attachments: Attachments


def whole_answers(skeleton: Skeleton, rebuilt: Rebuilt) -> dict[Slot, list[AnswerCell]]:
    """Return the cells of each answer and of each task, in the notebook's order."""
    owners = _owners(skeleton.slots)
    owner = next(iter(owners.values()), None)
    parts: dict[Slot, list[AnswerCell]] = defaultdict(list)
    for piece in rebuilt.pieces:
        owner = owners.get(piece.slot or piece.copy_of, owner)
        if answered := [slot for slot, held in rebuilt.answers.items() if held is piece]:
            for slot in answered if not piece.is_masters else ():
                parts[slot].append(_part(piece, False, piece.source))
        elif owner and (text := _added(piece)).strip():
            parts[owner].append(_part(piece, True, text))
    return dict(parts)


def digest_of_extras(parts: list[AnswerCell]) -> str | None:
    """Return a digest of an answer's added cells and pictures, or None if it has none."""
    extras = [(p.text.strip(), p.attachments) for p in parts if p.is_added or p.attachments]
    return hashlib.sha256(ascii(extras).encode()).hexdigest()[:16] if extras else None


def _owners(slots: list[Slot]) -> dict[Slot | None, Slot]:
    """What is added below a cell goes with the answer above, until the next one's statement."""
    owners: dict[Slot | None, Slot] = {}
    start, previous = 0, None
    for end, slot in enumerate(slots):
        if slot.is_answer or slot.is_task:
            prose = [i for i in range(start, end) if slots[i].kind == "markdown"]
            headed = [i for i in prose if _HEADING.match(slots[i].visible)]
            turn = (headed or ([] if slot.is_task else prose[-1:]) or [end])[0]
            for index in range(start, end + 1):
                owners[slots[index]] = previous if previous and index < turn else slot
            start, previous = end + 1, slot
    return owners


def _added(piece: Piece) -> str:
    """A new cell, an example that was edited, or text typed below a statement."""
    if not (slot := piece.slot):
        return piece.source
    if slot.grade_id or piece.is_masters:
        return ""
    if piece.kind == "code":
        return piece.source
    before, found, after = piece.source.partition(slot.visible) if slot.visible else ("", "", "")
    return f"{before}\n\n{after}".strip() if found else "" if slot.visible else piece.source


def _part(piece: Piece, is_added: bool, text: str) -> AnswerCell:
    if piece.kind == "code":
        return AnswerCell(piece, is_added, text, {})
    return AnswerCell(piece, is_added, *attached(text, piece.attachments))
