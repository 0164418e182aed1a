"""Under which name the LMS sent each student's work, and so where the feedback must go."""

from dataclasses import dataclass
from pathlib import Path

from graders.course.folder import Course
from graders.course.state import read_state
from graders.lms.layouts import Sender


@dataclass(frozen=True)
class Address:
    sender: Sender
    file: str
    """The name of one of the files in the LMS's zip."""
    is_group: bool = False


def addresses_file(course: Course, assignment: str) -> Path:
    return course.private / "addresses" / f"{assignment}.json"


def addresses(course: Course, assignment: str) -> dict[str, Address]:
    """By student."""
    remedy = "delete it, then collect again with --worksheet, so that groups get their feedback"
    return read_state(addresses_file(course, assignment), dict[str, Address], remedy)
