"""The sign-ins that were ended, each an empty file. Backups leave them out, as they do links."""

import time
from contextlib import suppress

from graders.course.folder import Course
from graders.files import flush

LONGEST_SIGN_IN = 120 * 24 * 3600
"""In seconds. After that a cookie has expired, and need not be remembered."""


class SignOuts:
    def __init__(self, course: Course) -> None:
        self._folder = course.private / "signed-out"

    def __contains__(self, sign_in: str) -> bool:
        return (self._folder / sign_in).exists()

    def add(self, sign_in: str) -> None:
        self._folder.mkdir(exist_ok=True)
        (self._folder / sign_in).touch()
        flush(self._folder, self._folder.parent)
        for path in self._folder.iterdir():
            with suppress(FileNotFoundError):  # another request has just removed it
                if path.stat().st_mtime < time.time() - LONGEST_SIGN_IN:
                    path.unlink()
