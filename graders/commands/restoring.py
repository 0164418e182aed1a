"""`arbres restore`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from graders.commands.output import columns, say
from graders.course.folder import Course
from graders.course.layout import SECRET
from graders.errors import ArbresError
from graders.records.refresh import follow_autograded
from graders.records.windows import window_of
from graders.store import restoring
from graders.store.backups import GRADEBOOK, Backup, backups, latest
from graders.store.events import COMMAND
from graders.store.fingerprint import UNDONE_RELEASE, Today
from graders.store.groups import memberships
from graders.store.ledger import reading
from graders.store.losses import losses
from graders.store.registered import students_of
from graders.store.windows import change_window, window_settings

_LISTED = ("rubric items", "second looks")


def list_backups(course: Course) -> None:
    if found := list(backups(course.root)):
        header = (
            "Backup",
            "Taken",
            "Marks",
            "Comments",
            "Deadlines",
            *map(str.capitalize, _LISTED),
            "Occasion",
        )
        columns([header, *(_row(course, backup) for backup in reversed(found))])
        say("`arbres restore N` puts one back, in place of all that was changed after its time.")
    else:
        say("There is no backup yet. Commands that write or send grades take them.")
    for loss in losses(course):
        say(f"{loss.cause}.")


def _row(course: Course, backup: Backup) -> list[str]:
    held = backup.gradebook
    counts = (str(sum(kind.values())) for kind in (held.marks, held.comments, held.deadlines))
    others = (str(held.others.get(name, "")) for name in _LISTED)
    occasion = f"{backup.occasion}{', with its damage' if backup.faulty else ''}"
    return [str(backup.number), course.local_time(backup.taken), *counts, *others, occasion]


def restore(course: Course, number: int, paths: Sequence[str]) -> None:
    if not (backup := next((b for b in backups(course.root) if b.number == number), None)):
        raise ArbresError(f"There is no backup {number}: `arbres restore` lists them.")
    last = latest(course.root)
    with course.locked(), _exposing_no_feedback(course):
        done = restoring.restore(course, backup, paths)
        for name in () if paths else course.assignments():
            with suppress(ArbresError):  # `arbres status` says what is left to do
                follow_autograded(course, name)
    before = done.before
    say(f"Restored {', '.join(paths) or 'the records'} as of {course.local_time(backup.taken)}.")
    if not (paths or course.gradebook_file or (backup.folder(course.root) / GRADEBOOK).exists()):
        say("The gradebook, of which this backup has no copy, was left as it is.")
    elif not paths:
        say(
            "Marks, comments, rubrics, second looks, deadlines, excuses and chosen submissions "
            "are as they were then, even those from Formgrader. No submission or link is changed."
        )
        with suppress(ArbresError), reading(course) as db:
            if any(memberships(db, name) for name in course.assignments()):
                say("Groups are left as they are: `arbres groups` changes them.")
        if done.undone:
            say(f"Undone: {', '.join(f'{name} ({count})' for name, count in done.undone.items())}.")
        if before.faulty and course.gradebook_file:
            say("If JupyterLab is running, restart it: Formgrader still has the old file open.")
        cells = (last.gradebook.cells if last else {}) | before.gradebook.cells
        for name in course.assignments():
            if name in cells and cells[name] != backup.gradebook.cells.get(name):
                say(f"{name} has been released since: run `arbres release {name}` again.")
                with suppress(ArbresError):  # the backup does not have it at all
                    UNDONE_RELEASE.write(course, name, {"cells": Today(course, name).cells})
    if not before.files:
        say("No backup holds earlier submissions: collect again those that may count.")
    say(f"To undo this: `arbres restore {before.number}`. Next: `arbres status`.")


@contextmanager
def _exposing_no_feedback(course: Course) -> Iterator[None]:
    """Withdraw a feedback that would now reach a student who had an extension."""
    before = {name: _still_working(course, name) for name in course.assignments()}
    yield
    for name, students in before.items():
        with suppress(ArbresError):  # it is not released, so nothing of it is shown
            window, now = window_settings(course, name), _still_working(course, name)
            exposed = ["a student"] if students is None else sorted(students - (now or set()))
            if exposed and window.is_open and window.published:
                said = "withdrew the feedback, for a restore"
                change_window(course, name, COMMAND, said, published=False, is_withdrawn=True)
                say(
                    f"Withdrew the feedback of {name}, as {', '.join(exposed)} may have lost an "
                    "extension. Check the deadlines, then publish it again."
                )


def _still_working(course: Course, assignment: str) -> set[str] | None:
    """The students who can still hand in; None if the gradebook cannot tell."""
    with suppress(ArbresError):
        return set(filter(window_of(course, assignment).awaits, students_of(course)))
    return None


def accept_loss(course: Course) -> None:
    with _exposing_no_feedback(course):
        given_up, before = restoring.accept_losses(course)
    for loss in given_up:
        say(f"{loss.cause}: gave up {loss.cost}.")
        if loss.path == GRADEBOOK:
            say("  Where they are missing, do again: release, due, extend, collect, grade, marks.")
            say("  Until then, grades lack the manual marks and late penalties that were lost.")
        elif loss.path == SECRET:
            say("  Drew a new secret. Run `arbres grade` on each assignment, for its cases.")
    say(f"What was left is in backup {before.number}. Next: `arbres status`.")
