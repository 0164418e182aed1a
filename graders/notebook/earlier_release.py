"""Work on an earlier release, in which an exercise may have had another name."""

import re

from graders.notebook.expected_cells import Skeleton
from graders.notebook.repair import Rebuilt
from graders.notebook.submitted_cells import Cell


def renamed_exercises(skeleton: Skeleton, cells: list[Cell], rebuilt: Rebuilt) -> list[str]:
    """Those that the student's notebook never names, though it has an answer that may be theirs."""
    text = "\n".join(cell.source for cell in cells)
    known = {slot.grade_id for slot in skeleton.slots}
    has_other = any(c.nbgrader.get("solution") and c.grade_id not in known for c in cells)
    labelled = {cell.grade_id for cell in cells}
    return [
        item.name
        for slot, piece in rebuilt.answers.items()
        for item in slot.items
        if not re.search(rf"\b{item.name}\b", text)
        if (not piece.is_as_released if slot.grade_id in labelled else has_other)
        and any(test.grade_id in labelled or has_other for test in skeleton.tests)
    ]
