"""`arbres restore`, and the backups that other commands take."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from graders.commands.output import columns, say
from graders.course.backing_up import FAILURES, back_up
from graders.course.backups import GRADEBOOK, Backup, backups, latest
from graders.course.folder import Course
from graders.course.layout import BACKUPS, SECRET
from graders.course.losses import losses
from graders.errors import ArbresError
from graders.records import restoring


@contextmanager
def backed_up(course: Course, command: str) -> Iterator[Course]:
    """Around a command that writes or sends grades: Formgrader's changes, then its own."""
    course.refuse_losses()
    with suppress(*FAILURES):  # said once, below
        back_up(course, f"before {command}")
    yield course
    try:
        back_up(course, command)
    except FAILURES as error:
        cause = getattr(error, "orig", error)
        say(f"No backup could be taken in {course.root / BACKUPS}: {cause}.")


def list_backups(course: Course) -> None:
    if found := list(backups(course.root)):
        header = ("Backup", "Taken", "Marks", "Comments", "Deadlines", "Occasion")
        columns([header, *(_row(course, backup) for backup in reversed(found))])
        say("`arbres restore N` puts one back, in place of all that was changed after its time.")
    else:
        say("There is no backup yet. Commands that write or send grades take them.")
    with course.explaining_gradebook():
        for loss in losses(course):
            say(f"{loss.cause}.")


def _row(course: Course, backup: Backup) -> list[str]:
    held = backup.gradebook
    counts = (str(sum(kind.values())) for kind in (held.marks, held.comments, held.deadlines))
    occasion = f"{backup.occasion}{', with its damage' if backup.faulty else ''}"
    return [str(backup.number), course.local_time(backup.taken), *counts, occasion]


def restore(course: Course, number: int, paths: Sequence[str]) -> None:
    if not (backup := next((b for b in backups(course.root) if b.number == number), None)):
        raise ArbresError(f"There is no backup {number}: `arbres restore` lists them.")
    last = latest(course.root)
    before = restoring.restore(course, backup, paths)
    when = course.local_time(backup.taken)
    say(f"Restored {', '.join(paths) or 'the records'} as of {when}.")
    if not paths and course.gradebook_file:
        say("Marks, comments and deadlines set since then, in Formgrader too, are not in it.")
        if before.faulty:
            say("If JupyterLab is running, restart it: Formgrader still has the old file open.")
        cells = (last.gradebook.cells if last else {}) | before.gradebook.cells
        for name in course.assignments():
            if name in cells and cells[name] != backup.gradebook.cells.get(name):
                say(f"{name} has been released since: run `arbres release {name}` again.")
    elif not paths:
        say("The gradebook, which is on a server, was left as it is.")
    if not before.files:
        say("No backup holds earlier hand-ins: collect again those that may count.")
    say(f"To undo this: `arbres restore {before.number}`. Next: `arbres status`.")


def accept_loss(course: Course) -> None:
    given_up, before = restoring.accept_losses(course)
    for loss in given_up:
        say(f"{loss.cause}: gave up {loss.cost}.")
        if loss.path == GRADEBOOK:
            say("  For each TP, do again: release, due, extend, collect --worksheet, grade, marks.")
            say("  Until then, its grades lack the manual marks and the late penalties.")
        elif loss.path == SECRET:
            say("  Drew a new secret. Run `arbres grade` for each TP, so that all have its cases.")
    say(f"What was left is in backup {before.number}. Next: `arbres status`.")
