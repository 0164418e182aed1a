"""The two ways out of a loss: a backup, or going on without. Either can be undone."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from graders.course import backups
from graders.course.backing_up import set_aside, start_afresh
from graders.course.backups import GRADEBOOK, Backup, copy_database, is_sound
from graders.course.folder import Course
from graders.course.layout import CHOSEN, EXCUSES, MARKED, SECRET
from graders.course.losses import Loss, losses, lost_file
from graders.errors import ArbresError
from graders.files import write_atomically
from graders.records.choices import choices
from graders.records.excuses import excuses
from graders.records.marked_versions import MarkedVersions, rebuild


def restore(course: Course, backup: Backup, paths: Sequence[str]) -> Backup:
    """Everything, or only the files of `.arbres/` under `paths`. Returns what it has replaced."""
    with _undisturbed(course):
        chosen = [name for path in paths for name in _under(backup, path)]
        files = {name: backup.read(course.root, name) for name in chosen or backup.files}
        copy = backup.folder(course.root) / GRADEBOOK
        is_usable = is_sound(copy) if copy.is_file() else not backup.gradebook.digest
        if course.gradebook_file and not (paths or is_usable or backup.faulty):
            raise ArbresError(f"{copy} is damaged: choose another backup from `arbres restore`.")
        before = set_aside(course, f"before restore {backup.number}", bool(_faults(course)))
        if not paths:
            for name, path in backups.state_files(course.root).items():
                if name not in files and path.parent.name != "mended":  # a release is not undone
                    path.unlink()
            if course.gradebook_file:
                _put_gradebook(copy, course.gradebook_file)
        for name, content in files.items():
            write_atomically(_cleared(course.root / name), content)
        # Putting back one file must not pass over the loss of another.
        if not (_faults(course) if paths else backup.faulty):
            start_afresh(course, f"restore {backup.number}")
    return before


def accept_losses(course: Course) -> tuple[list[Loss], Backup]:
    """Returns what was given up, and the course as it was."""
    with _undisturbed(course):
        if not (faults := _faults(course)):
            raise ArbresError("Nothing is lost: there is no loss to accept.")
        before = set_aside(course, "before accepting a loss", faulty=True)
        for loss in faults:
            path = _cleared(course.root / loss.path)
            if loss.path == GRADEBOOK:
                if (file := course.gradebook_file) and not _is_database(file):
                    _remove_database(file)
            elif loss.path == SECRET:
                course.draw_secret()
            elif loss.path in (EXCUSES, CHOSEN):
                path.unlink(missing_ok=True)
            else:
                rebuild(course, path.stem)
        start_afresh(course, "a loss accepted")
    return faults, before


@contextmanager
def _undisturbed(course: Course) -> Iterator[None]:
    with course.locked(), course.lock("backups"), course.explaining_gradebook():
        yield


def _faults(course: Course) -> list[Loss]:
    """The losses, and the damage that only a thorough reading finds."""
    found = {loss.path: loss for loss in losses(course)}
    if (file := course.gradebook_file) and file.is_file() and not is_sound(file):
        found = {GRADEBOOK: Loss(GRADEBOOK, f"{file} is damaged", "all that it held")} | found
    readers: dict[str, Callable[[], object]] = {
        EXCUSES: partial(excuses, course),
        CHOSEN: partial(choices, course),
        **{f"{MARKED}/{n}.json": partial(MarkedVersions, course, n) for n in course.assignments()},
    }
    for path, read in readers.items():
        try:
            read()
        except ArbresError:
            found[path] = lost_file(course, path, "is damaged")
    return list(found.values())


def _under(backup: Backup, path: str) -> list[str]:
    if not (names := [name for name in backup.files if Path(name).is_relative_to(path)]):
        raise ArbresError(
            f"Backup {backup.number} cannot restore {path} alone. Name no path, for all of it, "
            f"or one of: {', '.join(sorted(backup.files))}."
        )
    return names


def _cleared(path: Path) -> Path:
    """Of an empty folder that stands where the file should."""
    if path.is_dir():
        path.rmdir()
    return path


def _put_gradebook(copy: Path, file: Path) -> None:
    """Into the same file where that can be done, as Formgrader may have it open."""
    if not (_is_database(copy) and _is_database(file)):
        _remove_database(file)
    if _is_database(copy):
        copy_database(copy, file)
    elif copy.is_file():
        shutil.copyfile(copy, file)


def _is_database(file: Path) -> bool:
    return file.is_file() and is_sound(file)


def _remove_database(file: Path) -> None:
    """A journal left behind would be played into the next file of that name."""
    for suffix in ("-journal", "-wal", "-shm", ""):
        Path(f"{file}{suffix}").unlink(missing_ok=True)
