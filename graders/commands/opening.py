"""`arbres open`, `arbres close` and `arbres links`."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from graders.authoring.giveaways import refuse_giveaways
from graders.authoring.side_markers import refuse_marked_side_files
from graders.commands.output import counted, say
from graders.commands.private_files import refuse_public_place, write_privately
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.intake.roster import Roster, Unplaced
from graders.lms.sheets import read_sheet
from graders.lms.table import as_text, csv_bytes
from graders.store.events import COMMAND
from graders.store.links import Link, Role, issue_links, read_links
from graders.store.lms_accounts import appoint, confirm_students, is_lms_staff, unbind
from graders.store.registered import registered, roster
from graders.store.windows import change_window, window_settings

_LOOPBACK = "http://127.0.0.1:8000"


def open_window(course: Course, assignment: str, shown: str | None, per_day: int | None) -> None:
    course.sources(assignment)
    refuse_marked_side_files(course, assignment, "release")
    refuse_giveaways(course, assignment)
    was_published = window_settings(course, assignment).published
    window = change_window(
        course,
        assignment,
        COMMAND,
        "opened",
        is_open=True,
        published=False,
        shown=shown,
        per_day=per_day,
    )
    say(
        f"{assignment} takes submissions: {window.per_day} a day from each, showing {window.shown}."
    )
    if was_published:
        say("Its feedback is no longer published, but students may have read it.")
    if due := registered(course, assignment).due:
        say(f"After {course.local_time(due)} they are late, and still taken until you close it.")


def close_window(course: Course, assignment: str) -> None:
    change_window(course, assignment, COMMAND, "closed", is_open=False)
    say(f"{assignment} takes no more submissions, even from those who have an extension.")


def address_of(link: Link, url: str) -> str:
    return f"{url.rstrip('/')}/link/{link.token}"


def links(
    course: Course,
    output: Path,
    url: str | None,
    sheet: Path | None,
    assistants: Sequence[str],
    instructors: Sequence[str],
    revoked: Sequence[str],
    unbound: Sequence[str],
    encoding: str | None = None,
) -> None:
    if output.suffix.lower() not in (".csv", ".txt"):
        raise ArbresError(f"links writes a CSV file: give -o a name ending in .csv, not {output}.")
    if output.is_file() and (held := output.read_bytes()) and b"id,role,url" not in held[:20]:
        raise ArbresError(f"-o would overwrite {output}, which holds no links. Name another file.")
    refuse_public_place(course, output, is_secret=True)
    if url is None:
        url = read_links(course).url or _url_in(output) or _LOOPBACK
    _require_origin(url)
    if sheet:
        _enrol(course, sheet, encoding)
    if unbound:
        unbind(course, unbound)
        say(f"Unbound from the LMS: {', '.join(unbound)}. The next launch that matches is theirs.")
    staff: list[tuple[str, Role]] = [(name, "assistant") for name in assistants]
    staff += [(name, "instructor") for name in instructors]
    for name, role in staff:
        if name not in revoked and is_lms_staff(course, name):
            appoint(course, name, role)
    issued = issue_links(course, staff, revoked, url)
    emails = {student: email for student, (_, email) in roster(course).items()}
    rows = [["id", "role", "url", "email"]]
    for link in issued:
        email = emails.get(link.id) if link.role == "student" else None
        rows.append([as_text(link.id), link.role, address_of(link, url), as_text(email or "")])
    content = csv_bytes(rows).removeprefix(BOM_UTF8)  # programs read it
    write_privately(course, output, content, is_secret=True)
    students = sum(link.role == "student" for link in issued)
    say(f"Wrote {output}: {counted(students, 'student')}, {len(issued) - students} staff.")
    say(f"They lead to {url}, until you give another --url.")
    say("A link is as good as a password: send each to its owner alone.")
    if ended := [*revoked, *unbound]:
        say(f"The earlier links of {', '.join(ended)} no longer work.")
    if not students:
        say("The roster is empty: give it with --roster FILE.")


def _url_in(output: Path) -> str:
    """The address in a file of links that was written before the course kept its own."""
    held = output.read_text("utf-8", "replace") if output.is_file() else ""
    return found[1] if (found := re.search(r",(https?://[^/,]+)/link/", held)) else ""


def _require_origin(url: str) -> None:
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    is_origin = parts.hostname and not (parts.path.strip("/") or parts.query or parts.fragment)
    if parts.scheme not in ("http", "https") or not is_origin:
        raise ArbresError(
            f"--url is the service's address with no path, as https://tp.example.org, not {url!r}."
        )


def _enrol(course: Course, path: Path, encoding: str | None) -> None:
    sheet = read_sheet(path, encoding)
    if not course.assignments():
        raise ArbresError("This course has no assignment yet: start one with `arbres new NAME`.")
    with course.locked():
        students = Roster(course, course.assignments()[0])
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
        students.save_students()
        confirm_students(course, [str(id) for id in identified.values()])
    for note in sheet.notes:
        say(note)
