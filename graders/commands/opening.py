"""`arbres open`, `arbres close`, `arbres publish` and `arbres links`."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from graders.actions import exams
from graders.actions.enrolling import enrol, links_csv
from graders.actions.moving_grades import following_sections
from graders.actions.opening import (
    clashing_dates,
    close,
    earliest_start,
    moved_bells,
    moved_readers,
    open_with,
    publish_when_safe,
)
from graders.actions.schedule import Schedule, changes_for, in_words
from graders.actions.wording import counted
from graders.authoring.giveaways import extended_past, refuse_giveaways
from graders.authoring.side_markers import refuse_marked_side_files
from graders.commands.output import say
from graders.commands.private_files import refuse_public_place, write_privately
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.lms.sheets import read_sheet
from graders.records.windows import window_of
from graders.store.events import COMMAND
from graders.store.links import Role, issue_links, read_links
from graders.store.lms_accounts import appoint, is_lms_staff, unbind
from graders.store.registered import students_of
from graders.store.windows import window_settings

_LOOPBACK = "http://127.0.0.1:8000"


def open_window(
    course: Course, assignment: str, asked: Schedule, shown: str | None, per_day: int | None
) -> None:
    course.sources(assignment)
    refuse_marked_side_files(course, assignment, "release")
    before, changes = window_settings(course, assignment), changes_for(course, assignment, asked)
    refuse_giveaways(course, assignment, start := earliest_start(changes, before))
    for line in extended_past(course, assignment, start):
        say(line)
    changes |= {"per_day": per_day, "shown": shown or changes.get("shown")}
    earlier = window_of(course, assignment)
    window = open_with(course, assignment, COMMAND, changes, asked.section)
    say(
        f"{assignment} takes submissions: {window.per_day} a day from each, showing {window.shown}."
    )
    for section, span in window.spans.items():
        if said := in_words(course, section, span):
            say(f"  It {'was' if span.end and span.end < earlier.now else 'is'} open {said}.")
    for line in *moved_bells(earlier, now := window_of(course, assignment)), *clashing_dates(now):
        say(f"  {line}")
    if "" not in window.spans and not {*earlier.deadlines.dates.in_use} <= {*window.spans}:
        say("  The other students have no window: give them one with --from or --until.")
    if closed := [name for name, span in window.sections.items() if span.is_closed]:
        say(f"  It stays closed for section {', '.join(closed)}.")
    dates = now.deadlines.dates
    dues = {"its due date": dates.due} if dates.due else {}
    dues |= {f"the due date of section {name}": own for name, own in dates.section_dues.items()}
    if window.is_exam:
        code = "with the room's code" if window.code or asked.code else "with no code"
        own = [span.minutes for span in window.spans.values()]
        length = "" if all(own) else f" of {window.minutes:g} min"
        length += ", where no other length is given" * (any(own) and not all(own))
        say(f"  It is an exam{length}. Each student starts {code}.")
        for whose, due in dues.items():
            say(f"  A student's time ends at the latest on {whose}, {course.local_time(due)}.")
            if due < now.now:
                say("  That has passed, so only an extension lets a student start: move it.")
        if not window.is_unseen:
            say("  Students could already read it, as it was open or published before.")
    else:
        for whose, due in dues.items():
            say(f"Work is late after {whose}, {course.local_time(due)}, and taken until it closes.")
    if before.published:
        read = ", but students may have read it" * (
            not earlier.holds_feedback or bool(earlier.readers)
        )
        say(f"Its feedback is no longer published{read}.")
    for line in moved_readers(earlier, now):
        say(line)


def close_window(course: Course, assignment: str, section: str | None) -> None:
    course.sources(assignment)
    before = window_of(course, assignment)
    close(course, assignment, COMMAND, section)
    whose, after = f" from section {section}" if section else "", window_of(course, assignment)
    extended = filter(after.has_make_up, after.deadlines.dates.extended)
    if make_ups := sorted(extended):
        say(
            f"{assignment} takes no more submissions{whose}, but an extension lets "
            f"{', '.join(make_ups)} start it, once its start has come."
        )
    else:
        say(
            f"{assignment} takes no more submissions{whose}, even from those who have an extension."
        )
    for line in moved_bells(before, after):
        say(line)
    for name, span in before.settings.spans.items() if before.settings.is_open else ():
        is_closed = not after.settings.is_open or name not in after.settings.spans
        if is_closed and not span.has_begun(before.now):
            say(f"That also cancels its opening {in_words(course, name, span)}.")


def publish_feedback(course: Course, assignment: str, with_models: bool, is_early: bool) -> None:
    course.sources(assignment)
    refuse_marked_side_files(course, assignment, "release")
    refuse_giveaways(course, assignment)
    publish_when_safe(course, assignment, COMMAND, with_models, is_early)
    included = "with" if with_models else "without"
    say(f"The feedback of {assignment} is published, {included} the model answers.")
    if (window := window_of(course, assignment)).holds_feedback:
        say(f"Nobody sees it yet, as {window.why_held()}. With --now, it does not wait.")
    elif working := window.still_working(students_of(course)):
        able = sum(map(window.awaits, working))
        say(f"{counted(able, 'student')} can still hand in, and will see it afterwards.")
        if waiting := len(working) - able:
            say(f"{counted(waiting, 'student')} will wait for a partner who can.")


def accommodate(course: Course, student: str, time: str) -> None:
    for line in exams.accommodate(course, student, time, COMMAND):
        say(line)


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
        listed = read_sheet(sheet, encoding)
        with following_sections(course, say):
            _, moves = enrol(course, listed)
        for note in (*moves, *listed.notes):
            say(note)
    if unbound:
        unbind(course, unbound)
        say(f"Unbound from the LMS: {', '.join(unbound)}. The next launch that matches is theirs.")
    staff: list[tuple[str, Role]] = [(name, "assistant") for name in assistants]
    staff += [(name, "instructor") for name in instructors]
    for name, role in staff:
        if name not in revoked and is_lms_staff(course, name):
            appoint(course, name, role)
    issued = issue_links(course, staff, revoked, url)
    write_privately(course, output, links_csv(course, issued, url), is_secret=True)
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
