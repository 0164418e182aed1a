"""The small JSON files of `.arbres/`."""

from pathlib import Path
from typing import TypeVar

import msgspec

from graders.errors import ArbresError
from graders.files import write_atomically

T = TypeVar("T")


def read_state(path: Path, kind: type[T], remedy: str) -> T:
    """A missing file reads as `{}`. `remedy` is what to do about a damaged one."""
    try:
        return msgspec.json.decode(path.read_bytes() if path.exists() else b"{}", type=kind)
    except (msgspec.DecodeError, ValueError, RecursionError, IsADirectoryError) as error:
        raise ArbresError(f"{path} is damaged: {remedy}.") from error


def write_state(path: Path, state: object) -> None:
    """Only if it has changed."""
    content = msgspec.json.encode(state)
    if content != (path.read_bytes() if path.is_file() else b"{}"):
        write_atomically(path, content)
