"""The small JSON files of `.arbres/`. Unlike msgspec's, Python's JSON can hold any path."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from graders.course.backups import backups
from graders.course.layout import STATE
from graders.errors import ArbresError
from graders.files import write_atomically

T = TypeVar("T")
_DAMAGE = (msgspec.ValidationError, ValueError, RecursionError, IsADirectoryError)


def read_state(path: Path, kind: type[T], remedy: str) -> T:
    """A missing file reads as `{}`. `remedy` is what to do about a damaged one."""
    try:
        return msgspec.convert(json.loads(path.read_bytes() if path.exists() else b"{}"), kind)
    except _DAMAGE as error:
        raise ArbresError(f"{path} is damaged: {remedy}.{_or_restore(path, kind)}") from error


def _or_restore(path: Path, kind: type) -> str:
    for root in (folder.parent for folder in path.parents if folder.name == STATE):
        name = path.relative_to(root).as_posix()
        for backup in (backup for backup in backups(root) if name in backup.files):
            with suppress(ArbresError, *_DAMAGE):
                msgspec.convert(json.loads(backup.read(root, name)), kind)
                return f" Or bring it back with `arbres restore {backup.number} {name}`."
    return ""


def write_state(path: Path, state: object) -> None:
    """Only if it has changed."""
    text = json.dumps(msgspec.to_builtins(state), ensure_ascii=False, separators=(",", ":"))
    content = text.encode(errors="backslashreplace")
    if content != (path.read_bytes() if path.is_file() else b"{}"):
        write_atomically(path, content)
