"""`arbres due` and `arbres extend`."""

from collections.abc import Iterable
from contextlib import nullcontext
from datetime import datetime

from graders.actions.exams import extend_sitting
from graders.actions.moving_grades import follow_moodle, following
from graders.actions.opening import clashing_dates, moved_readers
from graders.actions.wording import counted
from graders.commands.output import say
from graders.course.folder import Course
from graders.lms.dates import read_moment
from graders.records.refresh import refresh_penalties
from graders.records.standing import standings
from graders.records.windows import extension_caveat, window_of
from graders.store import due_dates
from graders.store.deadlines import Deadlines
from graders.store.events import COMMAND
from graders.store.ledger import reading
from graders.store.registered import registered
from graders.store.results import Result
from graders.store.sections import section_dues, section_named


def due(course: Course, assignment: str, when: str | None, section: str | None = None) -> None:
    course.sources(assignment)
    entry = registered(course, assignment)
    with reading(course) as db:
        removable = section_dues(db, entry.name) if when == "none" else {}
        section = section if section is None else section_named(db, section, removable)
    before = window_of(course, assignment)
    with nullcontext() if when is None else following(course, assignment, say), course.locked():
        if when is not None and section:
            due_dates.set_section_due(course, entry.name, section, _moment(course, when))
        elif when is not None:
            overtaken = due_dates.set_due_date(course, assignment, _moment(course, when))
            for student, until in overtaken.items():
                say(
                    f"The extension of {student}, until {_local(course, until)}, is kept for "
                    "whenever the due date is earlier than that."
                )
            follow_moodle(course, assignment, say)
        everyone = (standings if when is None else refresh_penalties)(course, assignment)
    dates = Deadlines.of(course, registered(course, assignment)).dates
    date = dates.due
    say(
        f"{assignment} is due on {_local(course, date)}."
        if date
        else f"{assignment} has no due date."
    )
    if (window := window_of(course, assignment)).still_writing and when:
        say(
            "Those who are writing the exam keep their bells: `arbres extend` moves one, and "
            "Follow the exam, in the service, gives the room more time."
        )
    for name, own in sorted(dates.section_dues.items()):
        say(f"For section {name}, it is due on {_local(course, own)}.")
    for line in *clashing_dates(window), *moved_readers(before, window):
        say(line)
    for standing in everyone:
        if standing.seconds_late:
            hours = standing.seconds_late / 3600
            spent = f"{counted(standing.slip_days, 'slip day')}, " * bool(standing.slip_days)
            say(f"  {standing.student}: {hours:.1f} h late, {spent}penalty {standing.penalty:g}")
    say_if_untimed(course, assignment, [s.result for s in everyone if s.result])


def extend(course: Course, assignment: str, student: str, when: str) -> None:
    course.sources(assignment)
    until = _moment(course, when)
    if (window := window_of(course, assignment, [student])).sitting(student):
        extend_sitting(window, assignment, student, until, COMMAND)
        bell = window_of(course, assignment, [student]).deadlines.sittings[student].bell
        say(f"{student} has started {assignment}, and can write until {_local(course, bell)}.")
    else:
        with following(course, assignment, say), course.locked():
            due_dates.extend(course, assignment, student, until)
            (standing,) = refresh_penalties(course, assignment, [student])
        deadline = f"until {_local(course, until)}" if until else "the common deadline"
        say(f"{student} has {deadline} for {assignment}. Late penalty: {standing.penalty:g}.")
    if until and (caveat := extension_caveat(course, assignment, student)):
        say(caveat)


def say_if_untimed(course: Course, assignment: str, results: Iterable[Result]) -> None:
    untimed = sum(result.submitted_at is None for result in results)
    dates = Deadlines.of(course, registered(course, assignment), [""]).dates
    if untimed and (dates.due or dates.section_dues):
        say_untimed(untimed)


def say_untimed(count: int) -> None:
    say(f"No submission time is known for {counted(count, 'submission')}: no late penalty applies.")


def _moment(course: Course, text: str) -> datetime | None:
    return None if text == "none" else read_moment(text, course.zone)


def _local(course: Course, moment: datetime) -> str:
    zone = course.zone
    return f"{moment.astimezone(zone):%A %Y-%m-%d %H:%M} {zone.key}"
