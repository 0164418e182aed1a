"""Ids that were made for a group or an anonymous number, for want of a sheet that names them."""

from collections.abc import Sequence

from graders.course.folder import Course
from graders.intake.addresses import ADDRESSES
from graders.intake.roster import PARTICIPANTS
from graders.records.standing import Standing


def unnamed_senders(course: Course, assignment: str, everyone: Sequence[Standing]) -> list[str]:
    """Moodle's zip does not tell a group's name from a person's. So a sender who has no email,
    while absent students have one, is taken to stand for some of them."""
    numbers = PARTICIPANTS.read(course, assignment).values()
    numbered = {person.student_id for person in numbers}
    sent = ADDRESSES.read(course, assignment).items()
    nameless = {student for student, address in sent if address.sender.layout == "anonymous"}
    nameless |= {person.student_id for person in numbers if not person.name}
    someone_is_missing = any(s.email and not s.handed_in for s in everyone)
    return [
        s.student
        for s in everyone
        if s.handed_in and not s.email
        if (s.student in numbered and someone_is_missing)
        or (s.student in nameless and s.name == s.student)
    ]
