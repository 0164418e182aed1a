"""Arguments that are made anew for each call: random generators, functions and data files."""

from __future__ import annotations

import base64
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_MARK, _FILE = "<made>", "<argument>"


@dataclass(frozen=True, repr=False)
class Made:
    """The value of `code`, once `setup` has run."""

    code: str
    setup: str = ""

    def __repr__(self) -> str:
        return self.code

    def made(self, stack: ExitStack) -> Any:
        scope: dict[str, Any] = {"__name__": "argument"}
        exec(compile(self.setup, _FILE, "exec", dont_inherit=True), scope)
        return eval(compile(self.code, _FILE, "eval", dont_inherit=True), scope)


@dataclass(frozen=True, repr=False)
class DataFile:
    """Each call gets the path of a copy of its own."""

    name: str
    content: bytes
    is_path: bool = False
    """Whether the argument is a Path, and not text."""
    is_drawn: bool = False

    @classmethod
    def named(cls, value: Any) -> DataFile | None:
        """The file that an argument names, if there is one."""
        with suppress(OSError, ValueError):
            if isinstance(value, (str, Path)) and Path(value).is_file():
                return cls(str(value), Path(value).read_bytes(), isinstance(value, Path))
        return None

    def __repr__(self) -> str:
        return f"Path({self._pasted!r})" if self.is_path else repr(self._pasted)

    @property
    def _pasted(self) -> str:
        """Pasting a drawn case must not overwrite the student's own file."""
        return f"case_{Path(self.name).name}" if self.is_drawn else self.name

    @property
    def setup(self) -> str:
        written = f"\nPath({self._pasted!r}).write_bytes({self.content!r})" * self.is_drawn
        return f"from pathlib import Path{written}" if written or self.is_path else ""

    def made(self, stack: ExitStack) -> Any:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory()), Path(self.name).name)
        path.write_bytes(self.content)
        return path if self.is_path else str(path)

    def absent(self) -> Any:
        """An argument of the same kind, which names no file."""
        path = Path(self.name, Path(self.name).name)
        return path if self.is_path else str(path)


MADE = (Made, DataFile)


@contextmanager
def opened(args: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    """The arguments as a function receives them. Those that are not made stay the same objects."""
    with ExitStack() as stack:
        yield tuple(arg.made(stack) if isinstance(arg, MADE) else arg for arg in args)


def called(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    with opened(args) as given:
        return function(*given)


def setups(calls: tuple[tuple[Any, ...], ...]) -> list[str]:
    """What must run before these calls can be pasted."""
    made = (arg for args in calls for arg in args if isinstance(arg, MADE))
    return list(dict.fromkeys(arg.setup for arg in made if arg.setup))


def as_plain(arg: Any) -> Any:
    """For the self-check's JSON."""
    if isinstance(arg, DataFile):
        content = base64.b64encode(arg.content).decode()
        return {_MARK: [arg.name, content, arg.is_path, arg.is_drawn]}
    return {_MARK: [arg.code, arg.setup]} if isinstance(arg, Made) else arg


def from_plain(arg: Any) -> Any:
    if type(arg) is not dict or _MARK not in arg:
        return arg
    first, second, *flags = arg[_MARK]
    return DataFile(first, base64.b64decode(second), *flags) if flags else Made(first, second)
