"""Which line of an LMS's sheet gets whose grade, and where the sheet and the course differ."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.intake.addresses import ADDRESSES
from graders.intake.match_senders import unknown_groups
from graders.intake.roster import Roster
from graders.intake.write_submitted import collected_time
from graders.lms.moodle_status import drafts, hand_in_times, on_time, without_work
from graders.lms.sheets import Sheet
from graders.records.standing import Standing
from graders.store.deadlines import Deadlines
from graders.store.groups import groups_of
from graders.store.ledger import reading
from graders.store.registered import registered


def sheet_students(course: Course, assignment: str, sheet: Sheet) -> dict[int, str]:
    """By line. Remarks go to `sheet.notes`."""
    if sheet.kind == "roster":
        raise ArbresError(
            f"{sheet.table.path} is neither a Moodle worksheet nor a Canvas gradebook."
        )
    roster = Roster(course, assignment)
    numbers = {person.participant for person in sheet.people.values()}
    if sheet.kind == "moodle" and roster.participants and numbers.isdisjoint(roster.participants):
        raise ArbresError(
            f"{sheet.table.path} has none of the participants collected for {assignment}. "
            "Download the worksheet of that assignment."
        )
    students = {}
    for line, named in roster.identify(sheet.people).items():
        student = roster.blind.get(sheet.people[line].participant, named)
        if isinstance(student, str):
            students[line] = student
        else:
            sheet.notes.append(f"{sheet.people[line]} was left as it is: {student}.")
    return students


def sheet_shares(
    students: Mapping[int, str], everyone: Sequence[Standing]
) -> dict[int, float | None]:
    """The share of the points by line, for those who handed in."""
    shares = {standing.student: standing.share for standing in everyone if standing.handed_in}
    return {line: shares[student] for line, student in students.items() if student in shares}


def draft_remarks(sheet: Sheet, students: Mapping[int, str]) -> list[str]:
    """`students` are those who handed in, by line."""
    theirs = sorted(students[line] for line in drafts(sheet) if line in students)
    what = "Drafts that were never submitted, and are graded all the same"
    return [f"{what}: {', '.join(theirs)}."] if theirs else []


def gone_remarks(
    course: Course, assignment: str, sheet: Sheet, students: Mapping[int, str]
) -> list[str]:
    """Work that came from Moodle, and that Moodle no longer has for that student."""
    sent = ADDRESSES.read(course, assignment).keys() & course.students("submitted", assignment)
    gone = sorted(students[line] for line in without_work(sheet) if students.get(line) in sent)
    what = (
        "No submission for Moodle, but graded on work collected earlier (if it was withdrawn or "
        "is a former group's, delete it from submitted/ and autograded/)"
    )
    return [f"{what}: {', '.join(gone)}."] if gone else []


def untimed_and_late(
    course: Course, assignment: str, sheet: Sheet, students: Mapping[int, str]
) -> list[str]:
    """Those whose time only the sheet gives, when that time would cost points."""
    deadlines = Deadlines.of(course, registered(course, assignment))
    handed_in = {*course.students("submitted", assignment)}
    with suppress(ArbresError):  # filling in the sheet does not need its times
        return [
            student
            for line, time in hand_in_times(sheet, course.zone).items()
            if (student := students.get(line, "")) in handed_in
            if not collected_time(course, assignment, student)
            if deadlines.penalty(student, time, 100)
        ]
    return []


def disagreements(
    course: Course,
    assignment: str,
    sheet: Sheet,
    students: Mapping[int, str],
    everyone: Sequence[Standing],
) -> list[str]:
    """Where the sheet and the course differ in a way that bears on a grade."""
    handed_in = {standing.student: standing for standing in everyone if standing.handed_in}
    present = {line: student for line, student in students.items() if student in handed_in}
    sent = ADDRESSES.read(course, assignment)
    remarks = draft_remarks(sheet, present) + gone_remarks(course, assignment, sheet, students)
    with reading(course) as db:
        groups = groups_of(db, assignment)
    remarks += unknown_groups(sent, {s: sheet.people[line] for line, s in present.items()}, groups)
    for student in sorted(handed_in.keys() - present.values()):
        remarks.append(f"{student} handed in, but matches no line of the sheet.")
    anonymous = [s for s, a in sent.items() if a.sender.layout == "anonymous" and s in handed_in]
    busy = {sheet.people[line].group for line, s in present.items() if s in sent} - {""}
    for what, who in {
        "Anonymous, until you collect again once Canvas shows the names": [
            student for student in anonymous if student not in present.values()
        ],
        "No work, unlike the rest of their group (collect again with this sheet)": [
            s for n, s in students.items() if n not in present and sheet.people[n].group in busy
        ],
        "Handed in since you collected (download the zip, and collect again)": _since(
            course, assignment, sheet, students, handed_in
        ),
        "Penalised, but not late for Moodle (check `arbres due` and c.Arbres.timezone)": [
            present[n] for n in on_time(sheet) if n in present and handed_in[present[n]].penalty
        ],
    }.items():
        remarks += [f"{what}: {', '.join(sorted(who))}."] if who else []
    return remarks


def _since(
    course: Course,
    assignment: str,
    sheet: Sheet,
    students: Mapping[int, str],
    handed_in: Mapping[str, Standing],
) -> list[str]:
    with suppress(ArbresError):  # filling in the sheet does not need its times
        times = hand_in_times(sheet, course.zone)
        return [
            student
            for line, student in students.items()
            if line in times
            if student not in handed_in
            or times[line] > (collected_time(course, assignment, student) or times[line])
        ]
    return []
