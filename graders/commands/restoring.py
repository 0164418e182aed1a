"""`arbres restore`, and the backups that other commands take."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from graders.commands.output import columns, say
from graders.course.folder import Course
from graders.course.layout import BACKUPS, SECRET
from graders.errors import ArbresError
from graders.intake.refresh import follow_autograded
from graders.records.windows import window_of
from graders.store import restoring
from graders.store.backing_up import back_up
from graders.store.backups import GRADEBOOK, Backup, backups, latest
from graders.store.connection import Unavailable
from graders.store.events import COMMAND
from graders.store.fingerprint import UNDONE_RELEASE, Today
from graders.store.ledger import reading
from graders.store.losses import losses
from graders.store.registered import students_of
from graders.store.windows import change_window

_LISTED = ("rubric items", "second looks")


@contextmanager
def backed_up(course: Course, command: str) -> Iterator[Course]:
    """Around a command that writes or sends grades: Formgrader's changes, then its own."""
    with reading(course), suppress(OSError, Unavailable):  # said once, below
        back_up(course, f"before {command}")
    yield course
    try:
        back_up(course, command)
    except (OSError, Unavailable) as error:
        cause = getattr(error, "cause", error)
        say(f"No backup could be taken in {course.root / BACKUPS}: {cause}.")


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
    with course.locked():
        still_working = {name: _kept_from_feedback(course, name) for name in course.assignments()}
        done = restoring.restore(course, backup, paths)
        for name, students in still_working.items():
            if exposed := students - _kept_from_feedback(course, name):
                _withdraw_feedback(course, name, exposed)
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


def _kept_from_feedback(course: Course, assignment: str) -> set[str]:
    """The students from whom a published feedback is withheld, as they can still hand in."""
    with suppress(ArbresError):
        if (window := window_of(course, assignment)).settings.published:
            return set(filter(window.takes_from, students_of(course)))
    return set()


def _withdraw_feedback(course: Course, assignment: str, exposed: set[str]) -> None:
    said = "withdrew the feedback, for a restore"
    with suppress(ArbresError):  # the backup is from before the release, so nothing is shown
        change_window(course, assignment, COMMAND, said, published=False, is_withdrawn=True)
        say(
            f"Withdrew the feedback of {assignment}, as {', '.join(sorted(exposed))} could still "
            "hand in before this restore. Check the deadlines, then publish it again."
        )


def accept_loss(course: Course) -> None:
    given_up, before = restoring.accept_losses(course)
    for loss in given_up:
        say(f"{loss.cause}: gave up {loss.cost}.")
        if loss.path == GRADEBOOK:
            say("  Where they are missing, do again: release, due, extend, collect, grade, marks.")
            say("  Until then, grades lack the manual marks and late penalties that were lost.")
        elif loss.path == SECRET:
            say("  Drew a new secret. Run `arbres grade` on each assignment, for its cases.")
    say(f"What was left is in backup {before.number}. Next: `arbres status`.")
