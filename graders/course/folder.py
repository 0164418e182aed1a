"""A course folder, with the settings that nbgrader would read there."""

import os
import secrets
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
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.exc import DatabaseError
from traitlets.config.loader import Config, PyFileConfigLoader

from graders.course.settings import language_named, refuse_typos
from graders.course.stock_settings import stock_limits
from graders.errors import ArbresError
from graders.files import write_atomically
from graders.kit.messages import Words
from graders.limits import Limits

CONFIG = "nbgrader_config.py"
_LOCK_WAIT_SECONDS = 5


def _merge_settings(config: Config, place: Path, importable: bool) -> None:
    if importable and str(place) not in sys.path:
        sys.path.append(str(place))  # for the course's own plugins and hooks
    if (place / CONFIG).is_file():
        try:
            config.merge(PyFileConfigLoader(CONFIG, str(place)).load_config())
        except Exception as error:
            raise ArbresError(f"{place / CONFIG} cannot be run: {error!r}") from error


@dataclass(frozen=True)
class Course:
    config: Config
    directory: CourseDirectory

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
        return cls(config, CourseDirectory(config=config))

    @classmethod
    def of(cls, converter: Any) -> "Course":
        """The course that one of nbgrader's converters works on."""
        return cls(converter.config, converter.coursedir)

    @cached_property
    def root(self) -> Path:
        return Path(self.directory.root)

    def folder(self, step: str, assignment: str, student: str = ".") -> Path:
        """Where nbgrader keeps an assignment at a step: source, release, submitted and so on."""
        named = getattr(self.directory, f"{step}_directory")
        return Path(self.directory.format_path(named, student, assignment))

    def _fill_in(self, pattern: Path) -> list[str]:
        """The folder names that can take the place of the `*` in `pattern`."""
        at = next(i for i, part in reversed(list(enumerate(pattern.parts))) if part == "*")
        parent, rest = Path(*pattern.parts[:at]), pattern.parts[at + 1 :]
        children = parent.iterdir() if parent.is_dir() else ()
        return sorted(
            c.name for c in children if not c.name.startswith(".") and c.joinpath(*rest).is_dir()
        )

    def assignments(self) -> list[str]:
        names = self._fill_in(self.folder("source", "*"))
        return [name for name in names if any(self.folder("source", name).glob("*.ipynb"))]

    def students(self, step: str, assignment: str) -> list[str]:
        """Those who have a folder for the assignment at a step."""
        return self._fill_in(self.folder(step, assignment, "*"))

    def sources(self, assignment: str) -> list[Path]:
        """The master notebooks of an assignment, which must exist."""
        if assignment not in (known := self.assignments()):
            raise ArbresError(
                f"Unknown assignment {assignment!r}. This course has: {', '.join(known) or 'none'}."
            )
        return sorted(self.folder("source", assignment).glob("[!.]*.ipynb"))

    @property
    def confined(self) -> bool:
        return bool(self.config.Arbres.get("sandbox", True))

    @property
    def ignores_model(self) -> bool:
        return bool(self.config.Arbres.get("ignore_model", False))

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
    def private(self) -> Path:
        """A folder that only its owner can open and that git ignores."""
        folder = self.root / ".arbres"
        if not folder.is_dir():
            folder.mkdir(mode=0o770 if self.directory.groupshared else 0o700, exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
        return folder

    @property
    def known_secret(self) -> str | None:
        """What the hidden cases derive from; None if there is none yet. Nothing is written."""
        path = self.root / ".arbres" / "secret"
        text = path.read_text("utf-8-sig", "replace").strip() if path.is_file() else ""
        if not text and self._has_judged():
            raise ArbresError(f"{path} is lost, and work was graded by it. Restore it.")
        return text or None

    def _has_judged(self) -> bool:
        return any(
            b'"groups"' in path.read_bytes()
            for assignment in self.assignments()
            for student in self.students("autograded", assignment)
            if (path := self.folder("autograded", assignment, student) / "results.json").is_file()
        )

    @cached_property
    def secret(self) -> str:
        """It is drawn on first use."""
        with self._lock("secret"):
            if (secret := self.known_secret) is None:
                secret = secrets.token_hex(32)
                write_atomically(self.private / "secret", f"{secret}\n".encode())
        return secret

    def _lock(self, name: str) -> filelock.BaseFileLock:
        # Without kernel locks, a file's mere presence locks; a kernel lock leaves its file behind.
        kind = "soft.lock" if filelock.FileLock is filelock.SoftFileLock else "lock"
        return filelock.FileLock(self.private / f"{name}.{kind}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep out every other command that writes to the course."""
        lock = self._lock("course")
        try:
            lock.acquire(timeout=_LOCK_WAIT_SECONDS)
        except filelock.Timeout as error:
            raise ArbresError(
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
        try:
            with Gradebook(
                self.directory.db_url, self.directory.course_id or "default_course"
            ) as gb:
                yield gb
        except DatabaseError as error:
            raise ArbresError(
                f"The gradebook cannot be used: {error.orig}. It was left as it was: "
                "mend the cause, then run this again."
            ) from error

    @contextmanager
    def registered(self, assignment: str) -> Iterator[tuple[Gradebook, Any]]:
        """The gradebook and its entry for a released assignment. Neither is made here."""
        unknown = f"{assignment} is not in the gradebook: run `arbres release {assignment}` first."
        if self.gradebook_file and not self.gradebook_file.exists():
            raise ArbresError(unknown)
        with self.gradebook() as gradebook:
            try:
                entry = gradebook.find_assignment(assignment)
            except MissingEntry as error:
                raise ArbresError(unknown) from error
            yield gradebook, entry

    @property
    def gradebook_file(self) -> Path | None:
        """None if the gradebook is on a database server."""
        url = self.directory.db_url
        return self.root / url.removeprefix("sqlite:///") if url.startswith("sqlite:///") else None
