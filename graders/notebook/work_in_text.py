"""Code in a Markdown cell that the repair could not take for an answer, and that may be one."""

from collections.abc import Iterable

from graders.notebook import syntax
from graders.notebook.expected_cells import Skeleton
from graders.notebook.mangled_code import fenced_code
from graders.notebook.repair import Rebuilt
from graders.notebook.submitted_cells import Cell


def answers_left_in_text(skeleton: Skeleton, cells: list[Cell], rebuilt: Rebuilt) -> list[str]:
    """The ids of the blank answers for which a fenced block sets a name that is needed."""
    blocks = {block for cell in cells if cell.kind != "code" for block in fenced_code(cell.source)}
    if not blocks:
        return []
    blocks -= {block for slot in skeleton.slots for block in fenced_code(slot.source)}
    written = (p.source for p in rebuilt.pieces if p.kind == "code" and not p.is_masters)
    missing = _names(blocks) - _names(written)
    left = []
    for place, slot in enumerate(skeleton.slots):
        answer = rebuilt.answers.get(slot)
        if slot.kind == "code" and answer and (answer.is_masters or not answer.source.strip()):
            test = next((later for later in skeleton.slots[place:] if later.is_test), slot)
            tested = {name for s in syntax.statements(test.source) for name in syntax.mentioned(s)}
            if missing & (slot.names or tested - skeleton.supplied):
                left.append(slot.grade_id)
    return left


def _names(sources: Iterable[str]) -> set[str]:
    return {name for code in sources for s in syntax.statements(code) for name in syntax.bound(s)}
