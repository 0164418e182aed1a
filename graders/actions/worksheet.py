"""Filling in an LMS's sheet, and remembering which grades the LMS was thus sent."""

import hashlib
from collections.abc import Callable, Container
from dataclasses import dataclass

from graders.actions.moving_grades import follow_moodle, standings_to_send
from graders.actions.wording import Say
from graders.course.folder import Course
from graders.intake.sent_grades import SENT
from graders.intake.sheet_shares import (
    disagreements,
    sheet_shares,
    sheet_students,
    untimed_and_late,
)
from graders.lms.filled_sheet import filled
from graders.lms.moodle_status import deadlines
from graders.lms.sheets import Sheet
from graders.records.standing import Standing

UPLOAD = {
    "moodle": (
        'In Moodle, first upload this file with "Upload grading worksheet", and tick "Allow '
        "updating records that have been modified more recently in Moodle than in the "
        'spreadsheet", or it may say "Updated 0 grades". Only then upload the feedback zip.'
    ),
    "canvas": 'In Canvas, upload this file with the gradebook\'s "Import".',
}
WITHDRAWN = {
    "moodle": "Moodle keeps a grade that was uploaded, so remove these there by hand",
    "canvas": "check that the import clears these in Canvas",
}


@dataclass(frozen=True)
class FilledIn:
    everyone: list[Standing]
    grades: int
    notes: list[str]
    withdrawn: list[tuple[str, str, str]]
    """The id, the grade that was sent and the name of each student who has no final grade now."""


def sheet_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def fill_in(
    course: Course,
    assignment: str,
    sheet: Sheet,
    column: str,
    deliver: Callable[[bytes, Container[str]], None],
    say: Say,
) -> FilledIn:
    """`deliver` gets the filled sheet, and the digests of all that were filled. If it refuses,
    no grade is noted as sent. The caller holds the course's lock."""
    sent = SENT.read(course, assignment)
    students = sheet_students(course, assignment, sheet)
    dates = deadlines(sheet, course.zone)
    follow_moodle(course, assignment, say, {s: dates[n] for n, s in students.items() if dates})
    everyone = standings_to_send(course, assignment, say)
    untimed = {*untimed_and_late(course, assignment, sheet, students)}
    for standing in (s for s in everyone if s.result and s.student in untimed):
        standing.problem = "late by this sheet, and collected without it: collect with --worksheet"
    shares = sheet_shares(students, everyone)
    done = filled(sheet, shares, column, {n: sent.grades.get(s, "") for n, s in students.items()})
    sent.grades |= {students[line]: grade for line, grade in done.written.items()}
    sent.sheets = list(dict.fromkeys([*sent.sheets, sheet_digest(done.content)]))
    deliver(done.content, sent.sheets)
    SENT.write(course, assignment, sent)
    notes = [*sheet.notes, *disagreements(course, assignment, sheet, students, everyone)]
    withdrawn = [(students[n], was, sheet.people[n].name) for n, was in done.withdrawn.items()]
    return FilledIn(everyone, len(done.written), notes, withdrawn)
