"""A student's folder, and the source's side files, as bytes. Nothing is ever written here."""

import hashlib
import os
import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from fnmatch import translate
from functools import cache, cached_property, lru_cache
from pathlib import Path
from zoneinfo import ZoneInfo

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import Files, with_mode
from graders.lms.dates import read_moment
from graders.notebook.choose_attempt import CHECKPOINTS
from graders.notebook.modules import modules_among
from graders.notebook.notices import NeedsReview
from graders.notebook.self_checks import KIT

TIMESTAMP = "timestamp.txt"
# nbgrader believes these files, so a student's own must not bear their names.
RESERVED = (TIMESTAMP, "submission_secret.txt")
MAX_DEPTH = 16
_UTC = ZoneInfo("UTC")
_CLUTTER = ("__MACOSX", "._*", ".DS_Store", ".git", ".venv", "venv", ".arbres-unpacked")

Listing = dict[str, os.stat_result]


@dataclass(frozen=True)
class Bounds:
    files: int
    bytes: int


SOURCE_BOUNDS = Bounds(200_000, 4 * 2**30)


@dataclass(frozen=True)
class Folders:
    """The folders of an assignment. The source's side files replace the students' own, which are
    not read."""

    course: Course
    assignment: str

    @cached_property
    def _source(self) -> Listing:
        folder = self.course.folder("source", self.assignment)
        ignored = [*self.course.directory.ignore, "*.ipynb", KIT]
        try:
            return listing(folder, ignored, SOURCE_BOUNDS, (), True) if folder.is_dir() else {}
        except NeedsReview as error:
            raise ArbresError(
                f"{folder} is over the limit of {error.cause.subject}. Keep large data outside "
                "it, and name that folder in c.Arbres.readable."
            ) from error

    @cached_property
    def modules(self) -> dict[str, str]:
        """The model of each module that students complete."""
        folder = self.course.folder("source", self.assignment)
        return modules_among(self.course, folder, self._source)

    @cached_property
    def editable(self) -> list[str]:
        """The side files of which the student's own copy is graded."""
        excluded = self.course.config.Autograde.get("exclude_overwriting", {})
        named = {*excluded.get(self.assignment, []), *self.modules}
        return [name for name in self._source if name in named]

    @cached_property
    def _replacing(self) -> Listing:
        return {name: found for name, found in self._source.items() if name not in self.editable}

    @property
    def given(self) -> list[str]:
        """The side files that replace the students'."""
        return list(self._replacing)

    def side_files(self, step: str = "source") -> tuple[dict[str, bytes], dict[str, bytes]]:
        """As `step` has them: those that replace the students', and those that they may edit.

        A module that they complete is always the model's.
        """
        folder = self.course.folder(step, self.assignment)
        files = read_named(folder, (name for name in self._source if (folder / name).is_file()))
        editable = {name: files.pop(name) for name in list(files) if name not in self._replacing}
        return files, editable | read_named(
            self.course.folder("source", self.assignment), self.modules
        )

    @property
    def _bounds(self) -> Bounds:
        limits = self.course.limits
        return Bounds(limits.submission_files, limits.submission_mb * 2**20)

    @cached_property
    def bounds(self) -> Bounds:
        """Of a submission that brings the side files back."""
        size = sum(found.st_size for found in self._replacing.values())
        return Bounds(self._bounds.files + len(self._replacing), self._bounds.bytes + size)

    def side_digest(self) -> str:
        folder = self.course.folder("source", self.assignment)
        return short_digest(
            [(name, file_digest(folder / name)) for name in sorted(self._replacing)]
        )

    def digests(self, folder: Path, whole: bool = False) -> dict[str, str]:
        """Of each file of a submission, by name. No file is held in memory."""
        bounds, skipped = (self.bounds, {}) if whole else (self._bounds, self._replacing)
        ignored = [pattern for pattern in self.course.directory.ignore if pattern != CHECKPOINTS]
        try:
            found = listing(folder, ignored, bounds, skipped)
            return {name: file_digest(folder / name) for name in found if _may_hold_work(name)}
        except OSError as error:
            raise NeedsReview("unreadable", f"{error.filename} ({error.strerror})") from error


def _may_hold_work(name: str) -> bool:
    return name.endswith(".ipynb") or CHECKPOINTS not in name.split("/")


def read_files(
    folder: Path, ignore: Iterable[str], bounds: Bounds = SOURCE_BOUNDS
) -> dict[str, bytes]:
    return read_named(folder, listing(folder, ignore, bounds))


def read_named(folder: Path, names: Iterable[str]) -> dict[str, bytes]:
    paths = {name: folder / name for name in names}
    return {
        name: with_mode(path.read_bytes(), path.stat().st_mode & ~0o7000 | 0o600)
        for name, path in paths.items()
    }


def listing(
    folder: Path,
    ignore: Iterable[str],
    bounds: Bounds,
    skipped: Container[str] = (),
    follow_links: bool = False,
) -> Listing:
    """The regular files under `folder`, by relative path."""
    ignored = _any_of(*ignore, *_CLUTTER).match
    files: Listing = {}
    size = count = folders = 0
    pending = [""]
    while pending:
        prefix = pending.pop()
        for entry in sorted(os.scandir(folder / prefix), key=lambda entry: entry.name):
            if ignored(entry.name) or (name := prefix + entry.name) in skipped:
                continue
            if entry.is_dir(follow_symlinks=follow_links):
                pending.append(f"{name}/")
                folders += 1
            elif entry.is_file(follow_symlinks=follow_links):
                files[name] = entry.stat()
                if name not in RESERVED or files[name].st_size > 1000:
                    count, size = count + 1, size + files[name].st_size
            if max(count, folders) > bounds.files or prefix.count("/") > MAX_DEPTH:
                raise NeedsReview("too-large", f"{bounds.files} files in {MAX_DEPTH} levels")
            if size > bounds.bytes:
                raise NeedsReview("too-large", f"{bounds.bytes // 2**20} MB")
    return files


@cache
def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))


def digest(files: Files) -> str:
    return digest_of_all({name: hashlib.sha256(data).hexdigest() for name, data in files.items()})


def digest_of_all(digests: Mapping[str, str]) -> str:
    parts = [(name, bytes.fromhex(own)) for name, own in sorted(digests.items())]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def short_digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    found = path.stat()
    return _file_digest(path, found.st_ino, found.st_size, found.st_ctime_ns, found.st_mtime_ns)


@lru_cache(maxsize=SOURCE_BOUNDS.files)
def _file_digest(path: Path, *state: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp_in(files: Files) -> str:
    return files.get(TIMESTAMP, b"").decode("utf-8-sig", "replace").strip()


def time_of(files: Files, zone: ZoneInfo) -> datetime | None:
    """The moment in timestamp.txt. One that names no zone is in UTC, as in nbgrader."""
    stamp = stamp_in(files)
    try:
        names_zone = len(stamp.split()) > 2
        return read_moment(stamp, zone if names_zone else _UTC, strict=False) if stamp else None
    except ArbresError:
        return None


def time_in(folder: Path, zone: ZoneInfo) -> datetime | None:
    try:
        with (folder / TIMESTAMP).open("rb") as file:
            return time_of({TIMESTAMP: file.read(1000)}, zone)
    except OSError:
        return None
