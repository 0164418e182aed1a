"""Adding the students of a sheet, and listing everyone's link."""

from codecs import BOM_UTF8
from collections.abc import Sequence

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.intake.roster import Roster, Unplaced
from graders.lms.sheets import Sheet
from graders.lms.table import as_text, csv_bytes
from graders.store.ledger import reading
from graders.store.links import Link
from graders.store.lms_accounts import confirm_students
from graders.store.registered import roster, students_of
from graders.store.sections import as_spelt, sections_of


def place(course: Course, sheet: Sheet, assignment: str = "") -> tuple[Roster, list[str]]:
    """Return the roster as the sheet would leave it, unsaved, and the ids that it lists."""
    if not course.assignments():
        raise ArbresError("This course has no assignment yet: start one with `arbres new NAME`.")
    students, path = Roster(course, assignment or course.assignments()[0]), sheet.table.path
    identified = students.identify(sheet.people)
    for line, found in identified.items():
        if isinstance(found, Unplaced):
            raise ArbresError(f"{path}, line {line}: {found}.")
    for line, found in identified.items():
        person = sheet.people[line]
        unlisted = students.called(person.name) - {*identified.values()}
        if found in students.namesakes and unlisted and not person.student_id:
            raise ArbresError(
                f"{path}, line {line}: {person} may be {min(unlisted)} with a new address. Add "
                f"a column id, with {min(unlisted)} if so, and else with an id of their own."
            )
    return students, [str(id) for id in identified.values()]


def section_moves(course: Course, placed: Roster) -> list[str]:
    """What saving this roster would do to the known students, if there are sections, in words."""
    with reading(course) as db:
        sections = sections_of(db)
    before = dict.fromkeys(students_of(course) if sections else (), "") | sections
    after = before | as_spelt(placed.sections, sections.values())
    moved = (student for student in sorted(before) if before[student] != after[student])
    emptied = sorted({*sections.values()} - {*after.values()})
    return [
        *(f"{s} goes from section {before[s] or 'none'} to {after[s] or 'none'}." for s in moved),
        *(
            f"Section {n} has no student left. Any dates of its own do not follow them."
            for n in emptied
        ),
    ]


def enrol(course: Course, sheet: Sheet) -> tuple[list[str], list[str]]:
    """Return the ids of those whom the sheet lists, and its moves of section, in words."""
    with course.locked():
        students, ids = place(course, sheet)
        moves = section_moves(course, students)
        students.save_students()
        confirm_students(course, ids)
    return ids, moves


def address_of(link: Link, url: str) -> str:
    return f"{url.rstrip('/')}/link/{link.token}"


def links_csv(course: Course, issued: Sequence[Link], url: str) -> bytes:
    emails = {student: email for student, (_, email) in roster(course).items()}
    rows = [["id", "role", "url", "email"]]
    for link in issued:
        email = emails.get(link.id) if link.role == "student" else None
        rows.append([as_text(link.id), link.role, address_of(link, url), as_text(email or "")])
    return csv_bytes(rows).removeprefix(BOM_UTF8)  # programs read it
