"""`arbres export`."""

import hashlib
from codecs import BOM_UTF8
from collections.abc import Container, Sequence
from pathlib import Path

from graders.commands.deadlines import say_if_untimed
from graders.commands.moodle_dates import follow_moodle
from graders.commands.output import columns, counted, say
from graders.commands.private_files import write_privately
from graders.commands.standings import say_who, standings_to_send
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import as_typed
from graders.intake.sent_grades import SENT
from graders.intake.sheet_shares import (
    disagreements,
    sheet_shares,
    sheet_students,
    untimed_and_late,
)
from graders.lms.filled_sheet import filled
from graders.lms.moodle_status import deadlines
from graders.lms.sheets import Sheet, is_lms_sheet, read_sheet
from graders.records.export import Scale, graded_cells, plain_csv
from graders.records.standing import Standing

_WITHOUT_GRADE = {
    "not_graded": "No grade for those who are not graded yet (run `arbres grade`)",
    "needs_review": "No grade for those who need review",
    "awaiting_mark": "No grade for those who await a mark in Formgrader",
    "absent": "No grade for those who did not hand in",
}
_UPLOAD = {
    "moodle": (
        'In Moodle, first upload this file with "Upload grading worksheet", and tick "Allow '
        "updating records that have been modified more recently in Moodle than in the "
        'spreadsheet", or it may say "Updated 0 grades". Only then upload the feedback zip.'
    ),
    "canvas": 'In Canvas, upload this file with the gradebook\'s "Import".',
}
_WITHDRAWN = {
    "moodle": "Moodle keeps a grade that was uploaded, so remove these there by hand",
    "canvas": "check that the import clears these in Canvas",
}


def refuse_output(output: Path, worksheet: Path | None = None, ours: Container[str] = ()) -> None:
    """`ours` are the digests of the filled sheets that may be written over."""
    if output.suffix.lower() not in (".csv", ".txt"):
        raise ArbresError(f"export writes a CSV file: give -o a name ending in .csv, not {output}.")
    if worksheet and output.exists() and output.samefile(worksheet):
        raise ArbresError(f"-o would overwrite {worksheet}. Name another file.")
    if not output.is_file() or not (held := output.read_bytes()) or _digest(held) in ours:
        return
    if held.removeprefix(BOM_UTF8).startswith(b"student,name,email,status,"):
        return
    if is_lms_sheet(output):
        raise ArbresError(
            f"-o would overwrite {output}, a worksheet of Moodle or Canvas that is not as this "
            "export left it. Name another file, or delete that one. To fill it in, use --worksheet."
        )
    raise ArbresError(
        f"-o would overwrite {output}, which is not an export. Name another file, or delete "
        "that one."
    )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def export(
    course: Course,
    assignment: str,
    output: Path,
    worksheet: Path | None = None,
    scale: str | None = None,
    column: str | None = None,
    encoding: str | None = None,
) -> None:
    if worksheet and scale:
        raise ArbresError("--scale is for the plain CSV: a worksheet has its own maximum.")
    course.sources(assignment)
    with course.locked():
        if worksheet:
            sheet = read_sheet(worksheet, encoding)
            everyone = _fill_in(course, assignment, output, sheet, as_typed(column or assignment))
        else:
            everyone = _list(course, assignment, output, Scale.parse(scale) if scale else None)
    say_if_untimed(course, assignment, [s.result for s in everyone if s.result])


def _list(course: Course, assignment: str, output: Path, scale: Scale | None) -> list[Standing]:
    refuse_output(output, ours=SENT.read(course, assignment).sheets)
    everyone = standings_to_send(course, assignment)
    write_privately(course, output, plain_csv(everyone, graded_cells(course, assignment), scale))
    _say_written(output, sum(standing.score is not None for standing in everyone), everyone)
    return everyone


def _fill_in(
    course: Course, assignment: str, output: Path, sheet: Sheet, column: str
) -> list[Standing]:
    sent = SENT.read(course, assignment)
    students = sheet_students(course, assignment, sheet)
    dates = deadlines(sheet, course.zone)
    follow_moodle(course, assignment, {s: dates[n] for n, s in students.items() if dates})
    everyone = standings_to_send(course, assignment)
    untimed = {*untimed_and_late(course, assignment, sheet, students)}
    for standing in (s for s in everyone if s.result and s.student in untimed):
        standing.problem = "late by this sheet, and collected without it: collect with --worksheet"
    shares = sheet_shares(students, everyone)
    done = filled(sheet, shares, column, {n: sent.grades.get(s, "") for n, s in students.items()})
    refuse_output(output, sheet.table.path, [*sent.sheets, _digest(done.content)])
    sent.grades |= {students[line]: grade for line, grade in done.written.items()}
    sent.sheets = list(dict.fromkeys([*sent.sheets, _digest(done.content)]))
    write_privately(course, output, done.content)
    SENT.write(course, assignment, sent)
    _say_written(output, len(done.written), everyone)
    for note in (*sheet.notes, *disagreements(course, assignment, sheet, students, everyone)):
        say(f"  {note}")
    withdrawn = [
        (f"  {students[line]}", f"was {grade}", sheet.people[line].name)
        for line, grade in done.withdrawn.items()
    ]
    if withdrawn:
        say(f"Withdrawn, as no longer final: {_WITHDRAWN[sheet.kind]}.")
        columns(withdrawn)
    say(_UPLOAD[sheet.kind])
    return everyone


def _say_written(output: Path, grades: int, everyone: Sequence[Standing]) -> None:
    say(f"Wrote {output}: {counted(grades, 'final grade')}.")
    say_who(everyone, _WITHOUT_GRADE)
