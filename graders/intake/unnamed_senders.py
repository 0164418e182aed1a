"""Ids that were made for a Moodle group or a blind number, for want of a worksheet."""

from collections.abc import Sequence

from graders.course.folder import Course
from graders.intake.roster import participants
from graders.records.standing import Standing


def unnamed_senders(course: Course, assignment: str, everyone: Sequence[Standing]) -> list[str]:
    """A zip does not tell a group's name from a person's. So a sender who has no email, while
    absent students have one, is taken to stand for some of them."""
    numbered = {person.student_id: person for person in participants(course, assignment).values()}
    someone_is_missing = any(s.email and not s.handed_in for s in everyone)
    return [
        s.student
        for s in everyone
        if s.handed_in and s.student in numbered and not s.email
        if someone_is_missing or not numbered[s.student].name
    ]
