"""Where a course keeps each thing. Nothing is written here."""
# pathlib is slow over a large class.
# ruff: noqa: PTH110, PTH114, PTH116, PTH118, PTH208

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from os.path import exists, islink
from pathlib import Path
from zoneinfo import ZoneInfo

from nbgrader.coursedir import CourseDirectory
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError
from traitlets.config.loader import Config

from graders.errors import ArbresError
from graders.lms.dates import zone_named

STATE = ".arbres"
BACKUPS = ".arbres-backups"
SECRET = f"{STATE}/secret"


@dataclass(frozen=True)
class Layout:
    config: Config
    directory: CourseDirectory

    @cached_property
    def root(self) -> Path:
        return Path(self.directory.root)

    def folder(self, step: str, assignment: str, student: str = ".") -> Path:
        """Where nbgrader keeps an assignment at a step: source, release, submitted and so on."""
        named = getattr(self.directory, f"{step}_directory")
        return Path(self.directory.format_path(named, student, assignment))

    def assignments(self) -> list[str]:
        found = _candidates(self.folder("source", "*")).items()
        return [name for name, folder in found if any(Path(folder).glob("*.ipynb"))]

    def students(self, step: str, assignment: str) -> list[str]:
        """Those who have a folder for the assignment at a step."""
        found = _candidates(self.folder(step, assignment, "*")).items()
        return [name for name, folder in found if _is_open(folder)]

    def in_sight(self, step: str, assignment: str) -> set[str]:
        """As `students`, less those out of reach. It is quick, and decides no one's status."""
        found = _candidates(self.folder(step, assignment, "*")).items()
        return {name for name, folder in found if os.access(f"{folder}{os.sep}.", os.F_OK)}

    def folder_times(
        self, step: str, assignment: str, students: Iterable[str]
    ) -> dict[str, int | None]:
        """When each student's folder was last changed, if it is there."""
        above, _, below = str(self.folder(step, assignment, "\0")).partition("\0")
        times: dict[str, int | None] = dict.fromkeys(students)
        for student in times:
            with suppress(FileNotFoundError, NotADirectoryError):
                times[student] = os.stat(f"{above}{student}{below}").st_mtime_ns
        return times

    def sources(self, assignment: str) -> list[Path]:
        """The master notebooks of an assignment, which must exist."""
        if assignment not in (known := self.assignments()):
            raise ArbresError(
                f"Unknown assignment {assignment!r}. This course has: {', '.join(known) or 'none'}."
            )
        return sorted(self.folder("source", assignment).glob("[!.]*.ipynb"))

    @cached_property
    def gradebook_file(self) -> Path | None:
        """None if the gradebook is on a database server."""
        try:
            url = make_url(self.directory.db_url)
        except (ArgumentError, ValueError):  # its text may hold the password
            raise ArbresError("c.CourseDirectory.db_url is not a database's URL.") from None
        is_file = url.get_backend_name() == "sqlite" and "uri" not in url.query
        return self.root / url.database if is_file and url.database else None

    @property
    def zone(self) -> ZoneInfo:
        config = self.config
        return zone_named(config.Arbres.get("timezone", config.Exchange.get("timezone", "UTC")))

    def local_time(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%Y-%m-%d %H:%M} {self.zone.key}"


def beside(folder: Path, kind: str) -> Path:
    """A folder on the same disk, which no command takes for a student's."""
    return folder.with_name(f".{folder.name}.{kind}")


def _candidates(pattern: Path) -> dict[str, str]:
    """`pattern`, with its `*` replaced by each name that lies at that place, in order."""
    at = next(i for i, part in reversed(list(enumerate(pattern.parts))) if part == "*")
    parent, rest = str(Path(*pattern.parts[:at])), os.sep.join(["", *pattern.parts[at + 1 :]])
    names = sorted(os.listdir(parent)) if _is_open(parent) else []
    return {name: f"{parent}{os.sep}{name}{rest}" for name in names if not name.startswith(".")}


def _is_open(folder: str) -> bool:
    """False only if there is no such folder: one that cannot be read may well hold work."""
    try:
        with os.scandir(f"{folder}{os.sep}."):
            return True
    except NotADirectoryError:
        return False
    except FileNotFoundError:
        own = (folder, folder.rpartition(os.sep)[0])
        if not (links := [p for p in own if islink(p) and not exists(p)]):
            return False
        fault = f"{links[0]} is a link that leads nowhere. Mend it"
    except OSError as error:
        above = reversed(Path(folder).parents)
        shut = next((path for path in above if not os.access(path, os.X_OK)), folder)
        fault = f"{shut} cannot be read ({error.strerror}). Mend its permissions or its owner"
    raise ArbresError(f"{fault}, or move it out of the course, then run this again.")
