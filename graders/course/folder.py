"""A course folder, with the settings that nbgrader would read there."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import filelock
import msgspec
from jupyter_core.paths import jupyter_config_path
from nbgrader.coursedir import CourseDirectory
from traitlets import TraitError
from traitlets.config.loader import Config, PyFileConfigLoader
from traitlets.utils.importstring import import_item

from graders.course.browser_rules import with_rules
from graders.course.layout import STATE, Layout
from graders.course.literal_paths import take_paths_literally
from graders.course.mounts import refuse_broken_locks
from graders.course.moved_paths import refuse_moved_paths
from graders.course.settings import language_named, refuse_typos
from graders.course.stock_settings import stock_limits
from graders.errors import ArbresError
from graders.kit.messages import Words
from graders.limits import Limits

CONFIG = "nbgrader_config.py"
_LOCK_WAIT_SECONDS = 5
_STOCK_LATE_PLUGIN = "nbgrader.plugins.LateSubmissionPlugin"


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
        except SyntaxError as error:  # its repr quotes the line, which may hold a password
            raise ArbresError(f"{place / CONFIG} cannot be run: SyntaxError: {error}") from None
        except Exception as error:
            raise ArbresError(f"{place / CONFIG} cannot be run: {error!r}") from error


@dataclass(frozen=True)
class Course(Layout):
    @classmethod
    def open(cls, folder: Path) -> "Course":
        return cls.as_written(folder).under_rules()

    def under_rules(self) -> "Course":
        """The course with the rules that were set in the browser."""
        return replace(self, config=with_rules(self.config, self.root))

    @classmethod
    def as_written(cls, folder: Path) -> "Course":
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
        return cls(converter.config, converter.coursedir).under_rules()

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

    @cached_property
    def late_plugin(self) -> Any:
        """The plugin that `nbgrader autograde` would ask for a late penalty."""
        named = self.config.AssignLatePenalties.get("plugin_class", _STOCK_LATE_PLUGIN)
        try:
            return (import_item(named) if isinstance(named, str) else named)(config=self.config)
        except (TraitError, ImportError, TypeError) as error:
            raise ArbresError(f"The late penalty is set wrongly: {error}") from error

    def lock(self, name: str) -> filelock.BaseFileLock:
        """A thread that holds it may take it again."""
        (folder := self.private / "locks").mkdir(exist_ok=True)
        refuse_broken_locks(folder)
        # Without kernel locks, a file's mere presence locks; a kernel lock leaves its file behind.
        kind = "soft.lock" if filelock.FileLock is filelock.SoftFileLock else "lock"
        return filelock.FileLock(folder / f"{name}.{kind}", is_singleton=True)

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
