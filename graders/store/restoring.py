"""The two ways out of a loss: a backup, or going on without. Either can be undone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import select

from graders.course.folder import Course
from graders.course.layout import SECRET
from graders.errors import ArbresError
from graders.files import write_atomically
from graders.store import backups, journal
from graders.store.backing_up import set_aside, start_afresh
from graders.store.backups import GRADEBOOK, Backup
from graders.store.connection import Unavailable, connected, is_missing, put, transaction
from graders.store.copies import copy_back, is_sound, remove_database
from graders.store.ledger import bring_up_to_date
from graders.store.lms_accounts import follow_restore
from graders.store.losses import Loss, losses
from graders.store.registered import ASSIGNMENT, ENTRY
from graders.store.schema import DOCUMENT, DRAFT, INVITATION, RECORDED
from graders.store.secret import draw_secret
from graders.store.summary import contents, querying
from graders.store.upgrade import is_migrated

_LASTING = ("libraries", "reported")


@dataclass(frozen=True)
class Restored:
    before: Backup
    """The course as it was."""
    undone: dict[str, int]
    """How many marks, rubric items and so on are not as they were, by what they are called."""


def restore(course: Course, backup: Backup, paths: Sequence[str]) -> Restored:
    """Everything, or only the files of `.arbres/` under `paths`."""
    with _undisturbed(course):
        chosen = [name for path in paths for name in _under(backup, path)]
        files = {name: backup.read(course.root, name) for name in chosen or backup.files}
        copy = backup.folder(course.root) / GRADEBOOK
        is_usable = is_sound(copy) if copy.is_file() else not backup.gradebook.digest
        if not (
            paths or is_usable or backup.faulty or not (course.gradebook_file or copy.exists())
        ):
            raise ArbresError(f"{copy} is damaged: choose another backup from `arbres restore`.")
        before = set_aside(course, f"before restore {backup.number}", bool(_faults(course)))
        _mend_journal(course)
        entered, lasting = _entered(course), _lasting(course)
        for name, path in () if paths else backups.state_files(course.root).items():
            # Neither a release nor the drawing of a first secret is undone.
            if name not in (*files, SECRET) and path.parent.name != "mended":
                path.unlink()
        for name, content in files.items():
            write_atomically(_cleared(course.root / name), content)
        if not paths:
            copy_back(course, copy)
        if not (paths or backup.faulty):
            _catch_up(course, lasting)
        # Putting back one file must not pass over the loss of another.
        if not (_faults(course) if paths else backup.faulty):
            start_afresh(course, f"restore {backup.number}")
        now = _entered(course)
    undone = {name: len(rows - now[name]) for name, rows in entered.items() if name in now}
    return Restored(before, {name: count for name, count in undone.items() if count})


def _mend_journal(course: Course) -> None:
    """If it is lost, only the gradebook that is about to be replaced has the later facts."""
    if not is_missing(course):
        with suppress(Unavailable), connected(course) as db:
            if is_migrated(db):
                journal.catch_up(course, db)


def _entered(course: Course) -> dict[str, set[str]]:
    with suppress(Unavailable), querying(course) as query:
        return {name: {*map(ascii, rows)} for name, rows in contents(course, query).items()}
    return {}


@dataclass(frozen=True)
class _Lasting:
    """What no restore undoes."""

    documents: Sequence[Any] = ()
    """The libraries of the later results, and the grades that were last told, since the changes
    that a restore makes to them must be told too."""
    drafts: Sequence[Any] = ()


def _lasting(course: Course) -> _Lasting:
    if not is_missing(course):
        with suppress(Unavailable), connected(course) as db:
            documents = db.execute(select(DOCUMENT).where(DOCUMENT.c.kind.in_(_LASTING))).all()
            return _Lasting(documents, db.execute(select(DRAFT)).mappings().all())
    return _Lasting()


def _catch_up(course: Course, lasting: _Lasting) -> None:
    """The journal brings back the later submissions, results, windows and groups."""
    if not is_missing(course):
        with connected(course) as db:
            bring_up_to_date(course, db, backs_up=False)  # the caller takes them
            with transaction(db):
                follow_restore(course, db)
                db.execute(INVITATION.delete())  # any of them may have been withdrawn since
                for assignment, kind, value in lasting.documents:
                    put(db, DOCUMENT, {"assignment": assignment, "kind": kind}, {"value": value})
                for own in {(row["assignment"], row["student"]) for row in lasting.drafts}:
                    db.execute(DRAFT.delete().filter_by(assignment=own[0], student=own[1]))
                if lasting.drafts:
                    db.execute(DRAFT.insert(), list(map(dict, lasting.drafts)))


def accept_losses(course: Course) -> tuple[list[Loss], Backup]:
    """Returns what was given up, and the course as it was."""
    with _undisturbed(course):
        if not (faults := _faults(course)):
            raise ArbresError("Nothing is lost: there is no loss to accept.")
        before = set_aside(course, "before accepting a loss", faulty=True)
        if any(loss.path == SECRET for loss in faults):
            _cleared(course.root / SECRET)
            draw_secret(course)
        if any(loss.path == GRADEBOOK for loss in faults):
            if (file := course.gradebook_file) and not is_sound(file):
                remove_database(_cleared(file))
            _catch_up(course, _Lasting())
            _forget_what_was_recorded(course)
        start_afresh(course, "a loss accepted")
    return faults, before


def _forget_what_was_recorded(course: Course) -> None:
    """Where nbgrader's entry is gone, the next `grade` makes it again."""
    if not is_missing(course):
        with connected(course) as db:
            entry = select(ENTRY).join(ASSIGNMENT).where(ENTRY.c.student_id == RECORDED.c.student)
            is_gone = ~entry.where(ASSIGNMENT.c.name == RECORDED.c.assignment).exists()
            db.execute(RECORDED.update().where(is_gone).values(result=None, has_news=True))


@contextmanager
def _undisturbed(course: Course) -> Iterator[None]:
    with course.locked(), course.lock("backups"):
        yield


def _faults(course: Course) -> list[Loss]:
    """The losses, and the damage that only a thorough reading finds."""
    found = {loss.path: loss for loss in losses(course)}
    if (file := course.gradebook_file) and file.is_file() and not is_sound(file):
        found = {GRADEBOOK: Loss(GRADEBOOK, f"{file} is damaged", "all that it held")} | found
    return list(found.values())


def _under(backup: Backup, path: str) -> list[str]:
    if not (names := [name for name in backup.files if Path(name).is_relative_to(path)]):
        raise ArbresError(
            f"Backup {backup.number} cannot restore {path} alone. Name no path, for all of it, "
            f"or one of: {', '.join(sorted(backup.files))}."
        )
    return names


def _cleared(path: Path) -> Path:
    """Remove an empty folder that stands where the file should."""
    if path.is_dir():
        path.rmdir()
    return path
