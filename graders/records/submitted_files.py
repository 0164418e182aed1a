"""A student's folder as bytes. Nothing is ever written here."""

import hashlib
import os
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from graders.course.folder import Course
from graders.notebook.notices import NeedsReview

TIMESTAMP = "timestamp.txt"
# nbgrader believes these files, so a student's own must not bear their names.
RESERVED = (TIMESTAMP, "submission_secret.txt")
MAX_BYTES = 100 * 2**20
MAX_FILES = 2000
MAX_DEPTH = 16
_CLUTTER = ("__MACOSX", "._*", ".DS_Store", ".git", ".venv", "venv")


def submitted_files(course: Course, assignment: str, student: str) -> dict[str, bytes]:
    try:
        return read_files(course.folder("submitted", assignment, student), course.directory.ignore)
    except OSError as error:
        raise NeedsReview("unreadable", f"{error.filename} ({error.strerror})") from error


def read_files(folder: Path, ignore: Iterable[str]) -> dict[str, bytes]:
    """The regular files under `folder`, by relative path. Links are not followed."""
    patterns = (*ignore, *_CLUTTER)
    files: dict[str, bytes] = {}
    size = seen = 0
    pending = [""]
    while pending:
        prefix = pending.pop()
        for entry in sorted(os.scandir(folder / prefix), key=lambda entry: entry.name):
            if any(fnmatch(entry.name, pattern) for pattern in patterns):
                continue
            if (seen := seen + 1) > MAX_FILES or prefix.count("/") > MAX_DEPTH:
                raise NeedsReview("too-large", f"{MAX_FILES} files in {MAX_DEPTH} levels")
            if entry.is_dir(follow_symlinks=False):
                pending.append(f"{prefix}{entry.name}/")
            elif entry.is_file(follow_symlinks=False):
                if (size := size + entry.stat().st_size) > MAX_BYTES:
                    raise NeedsReview("too-large", f"{MAX_BYTES // 2**20} MB")
                files[prefix + entry.name] = Path(entry.path).read_bytes()
    return files


def digest(files: dict[str, bytes]) -> str:
    parts = [(name, hashlib.sha256(content).digest()) for name, content in sorted(files.items())]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
