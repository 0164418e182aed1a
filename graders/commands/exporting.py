"""`arbres export`."""

from pathlib import Path

from graders.commands.deadlines import say_if_untimed
from graders.commands.output import counted, say
from graders.commands.standings import say_who, standings_to_send
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import write_atomically
from graders.intake.sheet_shares import sheet_shares
from graders.lms.sheets import filled, read_sheet
from graders.records.export import Scale, plain_csv
from graders.records.released_cells import load_skeletons

_WITHOUT_GRADE = {
    "not_graded": "No grade for those who are not graded yet (run `arbres grade`)",
    "needs_review": "No grade for those who need review",
    "awaiting_mark": "No grade for those who await a mark in Formgrader",
    "absent": "No grade for those who did not hand in",
}


def refuse_output(output: Path, worksheet: Path | None = None) -> None:
    if output.suffix.lower() not in (".csv", ".txt"):
        raise ArbresError(f"export writes a CSV file: give -o a name ending in .csv, not {output}.")
    if worksheet and output.exists() and output.samefile(worksheet):
        raise ArbresError(f"-o would overwrite {worksheet}. Name another file.")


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
    refuse_output(output, worksheet)
    sheet = read_sheet(worksheet) if worksheet else None
    target = Scale.parse(scale) if scale else None
    with course.locked():
        everyone = standings_to_send(course, assignment)
    if sheet:
        shares = sheet_shares(course, assignment, everyone, sheet)
        content = filled(sheet, shares, column or assignment)
        grades = list(shares.values())
    else:
        cells = [
            (skeleton.name, slot.grade_id)
            for skeleton in load_skeletons(course, assignment)
            for slot in skeleton.slots
            if slot.points is not None
        ]
        content = plain_csv(everyone, cells, target)
        grades = [standing.score for standing in everyone]
    write_atomically(output, content)
    say(f"Wrote {output}: {counted(len(grades) - grades.count(None), 'final grade')}.")
    say_who(everyone, _WITHOUT_GRADE)
    for note in sheet.notes if sheet else ():
        say(f"  {note}")
    say_if_untimed(course, assignment, [s.result for s in everyone if s.result])
