"""Files as bytes, and writing them."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path

Files = Mapping[str, bytes]
"""By relative path, with forward slashes."""

_USUAL = stat.S_IFREG | 0o644


class _Special(bytes):
    mode: int


def with_mode(content: bytes, mode: int) -> bytes:
    """`content`, which remembers the type and the permissions of its file."""
    if mode == _USUAL:
        return content
    special = _Special(content)
    special.mode = mode
    return special


def mode_of(content: bytes) -> int:
    return getattr(content, "mode", _USUAL)


def write_atomically(path: Path, content: bytes) -> None:
    """After a kill or a full disk, `path` holds either all of the old or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.draft")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error


def fill(folder: Path, files: Files) -> None:
    """Write `files`, given by relative path, under `folder`."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
