"""The small JSON files of `.arbres/`."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from graders.course.backups import backups
from graders.course.layout import STATE
from graders.errors import ArbresError
from graders.files import write_atomically

T = TypeVar("T")
_DAMAGE = (msgspec.DecodeError, ValueError, RecursionError, IsADirectoryError)


def read_state(path: Path, kind: type[T], remedy: str) -> T:
    """A missing file reads as `{}`. `remedy` is what to do about a damaged one."""
    try:
        return msgspec.json.decode(path.read_bytes() if path.exists() else b"{}", type=kind)
    except _DAMAGE as error:
        raise ArbresError(f"{path} is damaged: {remedy}.{_or_restore(path, kind)}") from error


def _or_restore(path: Path, kind: type) -> str:
    for root in (folder.parent for folder in path.parents if folder.name == STATE):
        name = path.relative_to(root).as_posix()
        for backup in (backup for backup in backups(root) if name in backup.files):
            with suppress(ArbresError, *_DAMAGE):
                msgspec.json.decode(backup.read(root, name), type=kind)
                return f" Or bring it back with `arbres restore {backup.number} {name}`."
    return ""


def write_state(path: Path, state: object) -> None:
    """Only if it has changed."""
    content = msgspec.json.encode(state)
    if content != (path.read_bytes() if path.is_file() else b"{}"):
        write_atomically(path, content)
