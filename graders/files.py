"""Files as bytes, and writing them."""

import locale
import os
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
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
        with draft.open("wb") as file:
            if path.is_file():
                _copy_rights(path.stat(), draft)
            file.write(content)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error


def _copy_rights(old: os.stat_result, draft: Path) -> None:
    with suppress(PermissionError):  # some disks keep neither, and a group may not be ours
        draft.chmod(stat.S_IMODE(old.st_mode))
        if sys.platform != "win32":
            os.chown(draft, -1, old.st_gid)


def as_typed(name: str) -> str:
    """The text of a file name or an argument that is in the locale's encoding, not in UTF-8."""
    raw = name.encode(errors="surrogateescape")
    return (
        name if raw.decode(errors="ignore") == name else raw.decode(locale.getencoding(), "replace")
    )


def fill(folder: Path, files: Files) -> None:
    """Write `files`, given by relative path, under `folder`."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
