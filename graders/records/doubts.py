"""Signs in the gradebook that a grade cannot be vouched for."""

import math

from graders.records.gradebook import Entry


def doubt_about(entry: Entry) -> str:
    """The cause and the remedy, or nothing."""
    for key, grade in entry.grades.items():
        if fault := mark_fault(grade["manual_score"], grade["extra_credit"], entry.points[key]):
            return f"in {key[1]}, {fault}: mark it again in Formgrader"
    return ""


def mark_fault(mark: float | None, extra_credit: float | None, points: float) -> str:
    """What is wrong with a cell's manual mark, or nothing."""
    if mark is not None and not 0 <= mark <= points:
        return f"the mark {mark:g} is not between 0 and {points:g}"
    if extra_credit is not None and not 0 <= extra_credit < math.inf:
        return f"the extra credit {extra_credit:g} is not a number from 0 up"
    return ""
