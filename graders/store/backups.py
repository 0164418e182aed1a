"""The numbered folders of `.arbres-backups/`. The latest also says what the course should hold."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from graders.course.folder import Course
from graders.course.layout import BACKUPS, STATE
from graders.errors import ArbresError
from graders.files import Files, fill
from graders.store.copies import copy_out
from graders.store.summary import Summary

GRADEBOOK = "gradebook.db"
_MANIFEST = "backup.json"
_KEPT = ("secret", "*.json", "*/*.json", "mended/*")
"""A course has the other files only until it is migrated."""
_LATEST, _DAYS, _ERAS, _FAULTY = 5, 3, 3, 2


class Backup(Struct, frozen=True, kw_only=True):
    number: int
    taken: datetime
    occasion: str
    era: int = 0
    """Goes up with each restore, accepted loss and change of secret."""
    faulty: bool = False
    """A copy of a course that had lost something. It serves only to undo a restore."""
    gradebook: Summary = Summary()
    is_noted: bool = False
    """Whether the gradebook was given its number, which an earlier copy therefore lacks."""
    given_up: list[str] = []
    """The assignments that were graded, and whose absence from the gradebook was accepted."""
    judged: bool = False
    """Whether work was graded by its secret."""
    files: dict[str, str] = {}
    """The digest of each file of `.arbres/`, by its path in the course."""

    def folder(self, root: Path) -> Path:
        return root / BACKUPS / str(self.number)

    def read(self, root: Path, name: str) -> bytes:
        path = self.folder(root) / name
        if not path.is_file() or digest_of(content := path.read_bytes()) != self.files[name]:
            raise ArbresError(f"{path} is damaged: choose another backup from `arbres restore`.")
        return content


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _numbers(root: Path) -> list[int]:
    folders = (root / BACKUPS).iterdir() if (root / BACKUPS).is_dir() else ()
    return sorted((int(f.name) for f in folders if f.name.isdecimal()), reverse=True)


def next_number(root: Path) -> int:
    return max(_numbers(root), default=0) + 1


def backups(root: Path) -> Iterator[Backup]:
    """The latest first."""
    for number in _numbers(root):
        with suppress(FileNotFoundError, NotADirectoryError, ValueError, msgspec.DecodeError):
            manifest = (root / BACKUPS / str(number) / _MANIFEST).read_bytes()
            yield msgspec.structs.replace(msgspec.json.decode(manifest, type=Backup), number=number)


def latest(root: Path) -> Backup | None:
    return next((backup for backup in backups(root) if not backup.faulty), None)


def state_files(root: Path) -> dict[str, Path]:
    """The files of `.arbres/` that are kept, by their path in the course."""
    found = (path for pattern in _KEPT for path in (root / STATE).glob(pattern))
    kept = (path for path in found if path.is_file() and path.parent.name != "model")
    return {path.relative_to(root).as_posix(): path for path in kept}


def shelve(course: Course, backup: Backup, files: Files) -> None:
    """The backup appears whole or not at all."""
    shelf, mode = course.root / BACKUPS, course.private_mode
    shelf.mkdir(mode=mode, exist_ok=True)
    (shelf / ".gitignore").write_text("*\n")
    shutil.rmtree(draft := shelf / "draft", ignore_errors=True)
    try:
        fill(draft, {**files, _MANIFEST: msgspec.json.encode(backup)})
        copy_out(course, draft / GRADEBOOK, even_damaged=backup.faulty)
        for path in (draft, *draft.rglob("*")):
            path.chmod(mode if path.is_dir() else mode & 0o666)
        draft.rename(backup.folder(course.root))
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def rotate(root: Path) -> None:
    """A busy hour, or going on after a loss, does not push out all that came before."""
    found = list(backups(root))
    good = [backup for backup in found if not backup.faulty]
    kept = good[:_LATEST] + [backup for backup in found if backup.faulty][:_FAULTY]
    kept += list({backup.taken.date(): backup for backup in reversed(good)}.values())[-_DAYS:]
    kept += list({backup.era: backup for backup in reversed(good)}.values())[-_ERAS:]
    for backup in found:
        if backup not in kept:
            shutil.rmtree(backup.folder(root), ignore_errors=True)
