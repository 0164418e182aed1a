"""Files as bytes, and writing them."""

import locale
import os
import re
import shutil
import stat
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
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
    draft = path.with_name(f".{os.getpid()}-{threading.get_native_id()}.draft")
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


def as_typed(text: str) -> str:
    """The bytes of a file name or an argument that are not UTF-8, read in the locale's encoding."""

    def read(stray: re.Match[str]) -> str:
        raw = stray[0].encode(errors="surrogateescape")
        return raw.decode(locale.getencoding(), "replace").replace("\ufffd", "?")

    return re.sub("[\udc80-\udcff]+", read, text)


def fill(folder: Path, files: Mapping[str, bytes | Path]) -> None:
    """Write or copy `files`, given by relative path, under `folder`."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copyfile(content, folder / name)
        else:
            (folder / name).write_bytes(content)


def flush(*paths: Path) -> None:
    """Wait until these files, and the names in these folders, would outlast a power cut."""
    for path in () if sys.platform == "win32" else paths:  # where the service does not run
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def copied_files(
    folder: Path, ignored: Sequence[str], follow_links: bool = False
) -> Iterator[Path]:
    """Yield the files that nbgrader's `find_all_files` finds, but list each folder only once."""

    def kept(names: list[str]) -> list[str]:
        return sorted(name for name in names if not any(fnmatch(name, glob) for glob in ignored))

    for parent, folders, files in os.walk(folder, followlinks=follow_links):
        folders[:] = kept(folders)
        yield from (Path(parent, name) for name in kept(files))
