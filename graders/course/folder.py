"""A course folder, with the settings that nbgrader would read there."""

import os
import secrets
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import filelock
import msgspec
from jupyter_core.paths import jupyter_config_path
from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.exc import DatabaseError
from traitlets.config.loader import Config, PyFileConfigLoader

from graders.course.gradebook_summary import assignment_ids, reading
from graders.course.layout import STATE, Layout
from graders.course.literal_paths import take_paths_literally
from graders.course.losses import SECRET_LENGTH, losses, read_secret, refusal
from graders.course.moved_paths import refuse_moved_paths
from graders.course.settings import language_named, refuse_typos
from graders.course.stock_settings import stock_limits
from graders.errors import ArbresError
from graders.files import write_atomically
from graders.kit.messages import Words
from graders.limits import Limits

CONFIG = "nbgrader_config.py"
_LOCK_WAIT_SECONDS = 5


class Busy(ArbresError):
    """Another command holds the course's lock."""


def _merge_settings(config: Config, place: Path, importable: bool) -> None:
    if importable and str(place) not in sys.path:
        sys.path.append(str(place))  # for the course's own plugins and hooks
    if (place / CONFIG).is_file():
        try:
            refuse_moved_paths(place / CONFIG)
            config.merge(PyFileConfigLoader(CONFIG, str(place)).load_config())
        except ArbresError:
            raise
        except Exception as error:
            raise ArbresError(f"{place / CONFIG} cannot be run: {error!r}") from error


@dataclass(frozen=True)
class Course(Layout):
    @classmethod
    def open(cls, folder: Path) -> "Course":
        """Settings are read as nbgrader reads them: Jupyter's, the folder's, then the root's."""
        folder = folder.resolve()
        config = Config({"CourseDirectory": {"root": str(folder)}})
        for place in (*map(Path, reversed(jupyter_config_path())), folder):
            _merge_settings(config, place, importable=place == folder)
        root = (folder / config.CourseDirectory.root).resolve()
        if root != folder:
            _merge_settings(config, root, importable=True)
        config.CourseDirectory.root = str(root)
        if not any(path.exists() for path in (folder / CONFIG, root / CONFIG, root / "source")):
            raise ArbresError(
                f"No course in {root}: it has no {CONFIG} and no source/. "
                "Go to a course's folder, or make one with `arbres init DIR`."
            )
        refuse_typos(config)
        take_paths_literally()
        return cls(config, CourseDirectory(config=config))

    @classmethod
    def of(cls, converter: Any) -> "Course":
        """The course that one of nbgrader's converters works on."""
        return cls(converter.config, converter.coursedir)

    @property
    def confined(self) -> bool:
        return bool(self.config.Arbres.get("sandbox", True))

    @property
    def ignores_model(self) -> bool:
        return bool(self.config.Arbres.get("ignore_model", False))

    @property
    def partial_credit(self) -> bool:
        if not isinstance(given := self.config.Arbres.get("partial_credit", False), bool):
            raise ArbresError(f"c.Arbres.partial_credit is {given!r}: write True or False.")
        return given

    @cached_property
    def limits(self) -> Limits:
        try:
            return msgspec.convert(stock_limits(self.config) | dict(self.config.Limits), Limits)
        except msgspec.ValidationError as error:
            raise ArbresError(f"c.Limits in {CONFIG}: {error}") from error

    def share(self, folder: Path) -> None:
        """With `groupshared`, let the group into a folder that was written, and its parents."""
        if self.directory.groupshared:
            above = (p for p in folder.parents if self.root in p.parents)
            for path in (folder, *above, *folder.rglob("*")):
                with suppress(PermissionError):  # a colleague's, and so already shared
                    path.chmod(path.stat().st_mode | (0o2770 if path.is_dir() else 0o660))

    @property
    def words(self) -> Words:
        """The language in which students are spoken to."""
        return Words(language_named(self.config.Arbres.get("language", "fr"), "c.Arbres.language"))

    @property
    def private_mode(self) -> int:
        return 0o2770 if self.directory.groupshared else 0o700

    @property
    def private(self) -> Path:
        """A folder that only its owner can open and that git ignores."""
        folder = self.root / STATE
        if not folder.is_dir():
            if folder.exists():
                raise ArbresError(f"{folder} must be a folder: move that file away.")
            folder.mkdir(mode=self.private_mode, exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
        return folder

    @property
    def known_secret(self) -> str | None:
        """What the hidden cases derive from; None if there is none yet. Nothing is written."""
        return read_secret(self)

    @cached_property
    def secret(self) -> str:
        """It is drawn on first use."""
        with self.lock("secret"):
            return self.known_secret or self.draw_secret()

    def draw_secret(self) -> str:
        secret = secrets.token_hex(SECRET_LENGTH // 2)
        write_atomically(self.private / "secret", f"{secret}\n".encode())
        return secret

    def lock(self, name: str) -> filelock.BaseFileLock:
        # Without kernel locks, a file's mere presence locks; a kernel lock leaves its file behind.
        kind = "soft.lock" if filelock.FileLock is filelock.SoftFileLock else "lock"
        return filelock.FileLock(self.private / f"{name}.{kind}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep out every other command that writes to the course."""
        lock = self.lock("course")
        try:
            lock.acquire(timeout=_LOCK_WAIT_SECONDS)
        except filelock.Timeout as error:
            raise Busy(
                "Another arbres command is at work on this course. Run this when it has ended."
            ) from error
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def gradebook(self) -> Iterator[Gradebook]:
        # To create a gradebook nbgrader runs `alembic`, which lies beside this Python.
        scripts = str(Path(sys.executable).parent)
        if scripts not in (path := os.environ.get("PATH", "")).split(os.pathsep):
            os.environ["PATH"] = os.pathsep.join([scripts, path])
        self.refuse_losses()
        name = self.directory.course_id or "default_course"
        with self.explaining_gradebook(), Gradebook(self.directory.db_url, name) as gradebook:
            yield gradebook

    def refuse_losses(self) -> None:
        with self.explaining_gradebook():
            for loss in losses(self):
                raise refusal(self, loss)

    @contextmanager
    def explaining_gradebook(self) -> Iterator[None]:
        try:
            yield
        except (DatabaseError, sqlite3.DatabaseError) as error:
            raise ArbresError(
                f"The gradebook cannot be used: {getattr(error, 'orig', error)}. It was left as it "
                "was: mend the cause and run this again, or choose a backup with `arbres restore`."
            ) from error

    def is_registered(self, assignment: str) -> bool:
        self.refuse_losses()
        with self.explaining_gradebook(), reading(self) as query:
            return assignment in assignment_ids(query)

    @contextmanager
    def registered(self, assignment: str) -> Iterator[tuple[Gradebook, Any]]:
        """The gradebook and its entry for a released assignment. Neither is made here."""
        if not self.is_registered(assignment):
            raise ArbresError(
                f"{assignment} is not in the gradebook: run `arbres release {assignment}` first."
            )
        with self.gradebook() as gradebook:
            yield gradebook, gradebook.find_assignment(assignment)
