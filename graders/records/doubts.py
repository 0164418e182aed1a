"""Signs in the gradebook that a grade cannot be vouched for."""

from graders.records.gradebook import Entry
from graders.records.marks import mark_fault


def doubt_about(entry: Entry) -> str:
    """The cause and the remedy, or nothing."""
    for key, grade in entry.grades.items():
        if fault := mark_fault(grade["manual_score"], grade["extra_credit"], entry.points[key]):
            return f"in {key[1]}, {fault}: mark it again"
    return ""
