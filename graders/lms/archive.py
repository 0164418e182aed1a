"""The files of a zip or a folder, read on demand and within limits."""

import io
import os
import re
import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from pathlib import Path

from bs4.dammit import UnicodeDammit

from graders.errors import ArbresError
from graders.files import as_typed

MAX_TOTAL_BYTES = 8 * 2**30
MAX_ENTRIES = 200_000
MAX_LEVELS = 16
MAX_NAME_BYTES = 200
CHECKPOINTS = ".ipynb_checkpoints"
_CLUTTER = re.compile(r"__MACOSX|\.DS_Store|\._.*|Thumbs\.db|__pycache__|\.git|\.?venv")


@dataclass(frozen=True)
class Entry:
    parts: tuple[str, ...]
    size: int
    read: Callable[[], bytes]
    origin: str
    """Its file name in the archive, which it keeps as its path is shortened."""

    @property
    def is_checkpoint(self) -> bool:
        """A copy that Jupyter saved by itself. It says nothing of whose work this is, or where."""
        return CHECKPOINTS in self.parts[:-1]

    def below(self, folder: tuple[str, ...]) -> tuple[str, ...]:
        """Its path from `folder`, or its whole path if it lies elsewhere."""
        return self.parts[len(folder) :] if self.parts[:-1][: len(folder)] == folder else self.parts


def is_notebook(name: str) -> bool:
    """Browsers and mail programs add suffixes, as in `tp1.ipynb.json`."""
    return name.lower().endswith((".ipynb", ".ipynb.json", ".ipynb.txt"))


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def holds_work(entry: Entry) -> bool:
    return is_notebook(entry.parts[-1]) or is_zip(entry.parts[-1])


def common_folder(paths: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    levels = zip(*(parts[:-1] for parts in paths), strict=False)
    return tuple(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    """Each is a path and the reason."""

    def add(self, path: str, size: int, regular: bool, read: Callable[[], bytes]) -> None:
        text = unicodedata.normalize("NFC", path).replace("\\", "/")
        parts = tuple(part for part in text.split("/") if part not in ("", "."))
        if ".." in parts or re.match(r"/|[A-Za-z]:/", text):
            self.refused.append(f"{path}: its path leaves the archive")
        elif not parts or _is_clutter(parts, regular):
            pass
        elif not regular:
            self.refused.append(f"{path}: it is a link or a special file")
        elif len(parts) > MAX_LEVELS or any(len(p.encode()) > MAX_NAME_BYTES for p in parts):
            self.refused.append(
                f"{path:.200}: over {MAX_LEVELS} levels, or {MAX_NAME_BYTES} bytes in a name"
            )
        else:
            self.entries.append(Entry(parts, size, read, parts[-1]))
        if len(self.entries) + len(self.refused) > MAX_ENTRIES:
            raise ArbresError(f"The archive is over the limit of {MAX_ENTRIES} files.")


def _is_clutter(parts: tuple[str, ...], regular: bool) -> bool:
    useless = CHECKPOINTS in parts and not (regular and is_notebook(parts[-1]))
    return useless or any(map(_CLUTTER.fullmatch, parts))


@contextmanager
def opened(path: Path) -> Iterator[Listing]:
    if path.is_dir():
        try:
            listing = _folder(path)
        except OSError as error:
            raise ArbresError(
                f"{error.filename} cannot be read ({error.strerror}), so nothing was collected. "
                "Make it readable, or move it away, and run this again."
            ) from error
        yield listing
        return
    if is_notebook(path.name):
        listing = Listing()
        listing.add(as_typed(path.name), path.stat().st_size, path.is_file(), path.read_bytes)
        yield listing
        return
    with path.open("rb") as file:
        listing = zip_listing(file, str(path))
        if sum(entry.size for entry in listing.entries) > MAX_TOTAL_BYTES:
            raise ArbresError(
                f"{path} unpacks to more than the limit of {MAX_TOTAL_BYTES // 2**30} GB."
            )
        yield listing


def zip_listing(file: io.BufferedIOBase, name: str) -> Listing:
    def read(info: zipfile.ZipInfo) -> bytes:
        try:
            with archive.open(info) as member:
                return member.read(info.file_size)
        except Exception as error:  # each compression method, and encryption, has its own
            raise ArbresError(f"{info.filename} is damaged or encrypted") from error

    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError) as error:
        raise ArbresError(f"{name} is not a zip, or is cut short.") from error
    listing = Listing()
    for info in archive.infolist():
        path = info.filename
        # macOS writes UTF-8 without saying so.
        if not info.flag_bits & 0x800 and path == info.orig_filename:
            path = UnicodeDammit(path.encode("cp437"), ["utf-8", "cp437"]).unicode_markup or ""
        if not path.endswith(("/", "\\")):
            # Only these two methods are unpacked in bounded steps.
            usual = info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            regular = usual and stat.S_IFMT(info.external_attr >> 16) in (0, stat.S_IFREG)
            listing.add(path, info.file_size, regular, partial(read, info))
    return listing


def _folder(root: Path) -> Listing:
    def stop(error: OSError) -> None:
        raise error

    listing = Listing()
    for parent, folders, files in os.walk(root, onerror=stop):
        folders[:] = sorted(name for name in folders if not _CLUTTER.fullmatch(name))
        for path in (Path(parent, name) for name in (*folders, *sorted(files))):
            found = path.lstat()
            if stat.S_ISREG(found.st_mode) and not _CLUTTER.fullmatch(path.name):
                path.open("rb").close()  # so as to fail before anything is written
            if not stat.S_ISDIR(found.st_mode):
                name = "/".join(map(as_typed, path.relative_to(root).parts))
                listing.add(name, found.st_size, stat.S_ISREG(found.st_mode), path.read_bytes)
    return listing
