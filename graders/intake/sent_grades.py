"""The sheets that were filled in for the LMS, which keeps a grade that we have since withdrawn."""

from dataclasses import dataclass, field
from pathlib import Path

from graders.course.folder import Course
from graders.course.state import read_state


@dataclass
class Sent:
    grades: dict[str, str] = field(default_factory=dict)
    """The last that each student was given in a sheet."""
    sheets: list[str] = field(default_factory=list)
    """A digest of each file, which may be written over."""


def sent_file(course: Course, assignment: str) -> Path:
    return course.private / "sent" / f"{assignment}.json"


def read_sent(course: Course, assignment: str) -> Sent:
    remedy = "delete it, and export with a fresh worksheet, which shows the grades already uploaded"
    return read_state(sent_file(course, assignment), Sent, remedy)
