"""The archive: every file that was handed in or graded, kept once under its digest."""

import hashlib
import shutil
import uuid
from pathlib import Path

from graders.course.folder import Course
from graders.course.layout import STATE
from graders.errors import ArbresError
from graders.files import flush
from graders.store.folders import file_digest


class Lost(ArbresError):
    """A file is missing from the archive, or damaged there."""


class Archive:
    def __init__(self, course: Course) -> None:
        self._course, self._folder = course, course.root / STATE / "archive"

    def _place(self, digest: str) -> Path:
        return self._folder / digest[:2] / digest[2:]

    def __contains__(self, digest: str) -> bool:
        return _holds(self._place(digest), digest)

    def path(self, digest: str, spare: Path | None = None) -> Path:
        """A file with this very content. `spare` is where another copy of it may lie."""
        for place in (self._place(digest), spare):
            if place and _holds(place, digest):
                return place
        raise Lost(f"{self._place(digest)} is missing or damaged: put back a copy of your own.")

    def add(self, content: bytes | Path, durably: bool = False) -> str:
        """Returns its digest. With `durably`, it would outlast a power cut."""
        digest = (
            hashlib.sha256(content).hexdigest()
            if isinstance(content, bytes)
            else file_digest(content)
        )
        if digest not in self:
            draft = self._course.private / f"{uuid.uuid4().hex}.draft"
            try:
                if isinstance(content, bytes):
                    draft.write_bytes(content)
                else:
                    digest = file_digest(Path(shutil.copyfile(content, draft)))  # it may change
                self._place(digest).parent.mkdir(parents=True, exist_ok=True)
                draft.replace(self._place(digest))
            finally:
                draft.unlink(missing_ok=True)
        if durably:
            flush(self._place(digest), self._place(digest).parent, self._folder)
        return digest


def _holds(path: Path, digest: str) -> bool:
    try:
        return file_digest(path) == digest
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return False
