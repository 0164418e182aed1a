"""Which line of an LMS's sheet gets whose grade."""

from collections.abc import Sequence

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.intake.roster import Roster
from graders.lms.sheets import Sheet
from graders.records.standing import Standing


def sheet_shares(
    course: Course, assignment: str, everyone: Sequence[Standing], sheet: Sheet
) -> dict[int, float | None]:
    """The share of the points by line, for those who handed in. Remarks go to `sheet.notes`."""
    roster = Roster(course, assignment)
    numbers = {person.participant for person in sheet.people.values()}
    if sheet.kind == "moodle" and roster.participants and numbers.isdisjoint(roster.participants):
        raise ArbresError(
            f"{sheet.table.path} has none of the participants collected for {assignment}. "
            "Download the worksheet of that assignment."
        )
    handed_in = {standing.student: standing for standing in everyone if standing.handed_in}
    shares = {}
    for line, named in roster.identify(sheet.people).items():
        student = roster.blind.get(sheet.people[line].participant, named)
        if not isinstance(student, str):
            sheet.notes.append(f"{sheet.people[line]} was left as it is: {student}.")
        elif student in handed_in:
            shares[line] = handed_in.pop(student).share
    sheet.notes += [
        f"{student} handed in, but matches no line of the sheet." for student in handed_in
    ]
    return shares
