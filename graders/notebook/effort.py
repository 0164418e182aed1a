"""Whether a notebook has any work in it, so that a blank one never replaces real work."""

from enum import IntEnum

from graders.notebook import syntax
from graders.notebook.expected_cells import Skeleton, Slot
from graders.notebook.notices import Notice
from graders.notebook.repair import Rebuilt
from graders.notebook.whole_answers import Part, whole_answers


class Effort(IntEnum):
    BLANK = 0
    UNSURE = 1
    """Cells were added where an answer may lie, but they may as well be notes."""
    ANSWERED = 2


def effort_in(skeleton: Skeleton, rebuilt: Rebuilt) -> Effort:
    """A notebook that asks for nothing cannot be blank."""
    return max(_efforts(skeleton, rebuilt).values(), default=Effort.ANSWERED)


def blank_by_hand(skeleton: Skeleton, rebuilt: Rebuilt) -> list[str]:
    """The grade ids of the answers that a person marks, and that are left blank."""
    efforts = _efforts(skeleton, rebuilt).items()
    return [s.grade_id for s, effort in efforts if s.is_answer and s.points and not effort]


def _efforts(skeleton: Skeleton, rebuilt: Rebuilt) -> dict[Slot, Effort]:
    whole = whole_answers(skeleton, rebuilt)
    added = (p.piece for parts in whole.values() for p in parts if p.is_added)
    bound = {name for p in added if p.kind == "code" for name in _new_names(skeleton, p.source)}

    def effort(slot: Slot) -> Effort:
        parts = whole.get(slot, [])
        if slot.is_task:
            return Effort.UNSURE if parts else Effort.BLANK
        if any(not part.is_added and _is_written(slot, part) for part in parts):
            is_guessed = not slot.names and Notice("moved", slot.grade_id) in rebuilt.notices
            return Effort.UNSURE if is_guessed else Effort.ANSWERED
        return Effort.BLANK if slot.names or slot.binds.isdisjoint(bound) else Effort.UNSURE

    return {slot: effort(slot) for slot in skeleton.slots if slot.is_answer or slot.is_task}


def _new_names(skeleton: Skeleton, source: str) -> set[str]:
    """What a cell sets, but for the statements that the notebook came with."""
    own = (s for s in syntax.statements(source) if not any(k.holds(s) for k in skeleton.slots))
    return {name for statement in own for name in syntax.bound(statement)}


def _is_written(slot: Slot, part: Part) -> bool:
    if part.piece.is_as_released or not (part.text.strip() or part.attachments):
        return False
    if slot.kind != "code" or slot.points is not None:
        return True
    if statements := syntax.statements(part.text):
        return not all(map(slot.is_stub, statements))
    return any(line.strip()[:1] not in ("", "#") for line in part.text.splitlines())
