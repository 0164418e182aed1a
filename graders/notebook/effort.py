"""Whether a notebook has any work in it, so that a blank one never replaces real work."""

import re
from collections import Counter
from enum import IntEnum

from graders.notebook import syntax
from graders.notebook.expected_cells import Skeleton, Slot
from graders.notebook.notices import Notice
from graders.notebook.repair import Rebuilt
from graders.notebook.whole_answers import AnswerCell, whole_answers

_PLACEHOLDER = re.compile(r"NotImplementedError|None|\.\.\.")
_RESULT = re.compile(r"\b(return|yield)\b")
_STRAY = 2  # characters


class Effort(IntEnum):
    """A submission is a slip if it has less of it than an earlier one."""

    BLANK = 0
    UNSURE = 1
    """A stub was touched, or cells were added where an answer may lie, perhaps only as a trial."""
    NO_CODE = 2
    """There is a written answer, but all the code that is tested is still to write."""
    ANSWERED = 3


def effort_in(skeleton: Skeleton, rebuilt: Rebuilt) -> Effort:
    """A notebook that asks for nothing cannot be blank."""
    efforts = _efforts(skeleton, rebuilt)
    tested = [
        effort for slot, effort in efforts.items() if slot.points is None and slot.kind == "code"
    ]
    most = max(efforts.values(), default=Effort.ANSWERED)
    return min(most, Effort.NO_CODE) if tested and not any(tested) else most


def answers_in(skeleton: Skeleton, rebuilt: Rebuilt) -> dict[str, str]:
    """The text of each question that it answers, by grade id."""
    whole = whole_answers(skeleton, rebuilt)
    return {
        slot.grade_id: "\n".join(part.text for part in whole[slot])
        for slot, effort in _efforts(skeleton, rebuilt).items()
        if effort == Effort.ANSWERED
    }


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
            if all(part.is_added or _is_barely_touched(slot, part.text) for part in parts):
                return Effort.UNSURE
            if slot.names or Notice("moved", slot.grade_id) not in rebuilt.notices:
                return Effort.ANSWERED
            is_scratch = Notice("retyped", slot.grade_id) in rebuilt.notices and all(
                syntax.statements(part.text) for part in parts
            )
            return Effort.BLANK if is_scratch else Effort.UNSURE
        return Effort.BLANK if slot.names or slot.binds.isdisjoint(bound) else Effort.UNSURE

    return {slot: effort(slot) for slot in skeleton.slots if slot.is_answer or slot.is_task}


def _new_names(skeleton: Skeleton, source: str) -> set[str]:
    """What a cell sets, but for the statements that the notebook came with."""
    own = (s for s in syntax.statements(source) if not any(k.holds(s) for k in skeleton.slots))
    return {name for statement in own for name in syntax.bound(statement)}


def _is_written(slot: Slot, part: AnswerCell) -> bool:
    if part.piece.is_as_released or not (part.text.strip() or part.attachments):
        return False
    if slot.kind != "code" or slot.points is not None:
        return True
    if not (statements := syntax.statements(part.text)):
        return any(line.strip()[:1] not in ("", "#") for line in part.text.splitlines())
    own = [statement for statement in statements if not slot.is_stub(statement)]
    asked, stub = slot.names | slot.binds, syntax.statements(slot.source)
    if asked and 0 < len(stub) <= len(statements) - len(own):
        # The stub is all there, so a line beside it is a trial unless it sets what is asked for.
        return any(syntax.bound(statement) & asked for statement in own)
    return bool(own)


def _is_barely_touched(slot: Slot, text: str) -> bool:
    """Tell whether the placeholders remain, with a stray key or in a function with no result."""
    stub = slot.source
    if slot.kind != "code" or not 0 < len(_PLACEHOLDER.findall(stub)) <= len(
        _PLACEHOLDER.findall(text)
    ):
        return False
    still_raises = 0 < stub.count("NotImplementedError") <= text.count("NotImplementedError")
    if slot.names and still_raises and len(_RESULT.findall(text)) <= len(_RESULT.findall(stub)):
        return not any(isinstance(s, syntax.ASSIGNMENTS) for s in slot.definitions(text))
    before, after = Counter("".join(stub.split())), Counter("".join(text.split()))
    return (after - before).total() + (before - after).total() <= _STRAY
