"""`arbres export`."""

from codecs import BOM_UTF8
from collections.abc import Container, Sequence
from pathlib import Path

from graders.actions.moving_grades import standings_to_send
from graders.actions.wording import counted
from graders.actions.worksheet import UPLOAD, WITHDRAWN, fill_in, sheet_digest
from graders.commands.deadlines import say_if_untimed
from graders.commands.output import columns, say
from graders.commands.private_files import write_privately
from graders.commands.standings import say_who
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import as_typed
from graders.intake.sent_grades import SENT
from graders.lms.sheets import Sheet, is_lms_sheet, read_sheet
from graders.records.export import Scale, graded_cells, plain_csv
from graders.records.standing import Standing

_WITHOUT_GRADE = {
    "not_graded": "No grade for those who are not graded yet (run `arbres grade`)",
    "needs_review": "No grade for those who need review",
    "awaiting_mark": "No grade for those who await a mark in Formgrader",
    "absent": "No grade for those who did not hand in",
}


def refuse_output(output: Path, worksheet: Path | None = None, ours: Container[str] = ()) -> None:
    """`ours` are the digests of the filled sheets that may be written over."""
    if output.suffix.lower() not in (".csv", ".txt"):
        raise ArbresError(f"export writes a CSV file: give -o a name ending in .csv, not {output}.")
    if worksheet and output.exists() and output.samefile(worksheet):
        raise ArbresError(f"-o would overwrite {worksheet}. Name another file.")
    if not output.is_file() or not (held := output.read_bytes()) or sheet_digest(held) in ours:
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
    everyone = standings_to_send(course, assignment, say)
    write_privately(course, output, plain_csv(everyone, graded_cells(course, assignment), scale))
    _say_written(output, sum(standing.score is not None for standing in everyone), everyone)
    return everyone


def _fill_in(
    course: Course, assignment: str, output: Path, sheet: Sheet, column: str
) -> list[Standing]:
    def write(content: bytes, ours: Container[str]) -> None:
        refuse_output(output, sheet.table.path, ours)
        write_privately(course, output, content)

    done = fill_in(course, assignment, sheet, column, write, say)
    _say_written(output, done.grades, done.everyone)
    for note in done.notes:
        say(f"  {note}")
    if done.withdrawn:
        say(f"Withdrawn, as no longer final: {WITHDRAWN[sheet.kind]}.")
        columns([(f"  {id}", f"was {grade}", name) for id, grade, name in done.withdrawn])
    say(UPLOAD[sheet.kind])
    return done.everyone


def _say_written(output: Path, grades: int, everyone: Sequence[Standing]) -> None:
    say(f"Wrote {output}: {counted(grades, 'final grade')}.")
    say_who(everyone, _WITHOUT_GRADE)
