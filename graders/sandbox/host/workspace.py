"""The only folder in which a sandbox can write. Between two forks, only what differs is redone."""

import os
import stat
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from graders.files import Files, mode_of, with_mode
from graders.sandbox.scratch import empty

FOLDER = with_mode(b"", stat.S_IFDIR | 0o755)

_LONGEST_NAME = 2000
_COARSEST_CLOCK = 2  # seconds: a change this soon after our own may leave the same dates


def link_to(target: str) -> bytes:
    return with_mode(os.fsencode(target), stat.S_IFLNK | 0o777)


def _signature(found: os.stat_result) -> tuple[int, ...]:
    """No program can set the time of the last change."""
    return found.st_ino, found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns


class Workspace:
    """Nothing may run in it during `hold` and `capture`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir()
        self._held: dict[str, bytes] = {}
        self._signatures: dict[str, tuple[int, ...]] = {}
        self._since = 0.0
        self.writes = 0
        self._unseen = self.disturbed = False

    def disturb(self, unseen: bool = False) -> None:
        """Something may be written. Through a mapping, it may be `unseen` in the file's dates."""
        self.disturbed = True
        self.writes += 1
        self._unseen |= unseen

    def hold(self, files: Files) -> None:
        """Make it hold `files`, and nothing else."""
        if self.disturbed:
            self._forget_changes()
        wanted = with_folders(files)
        unwanted = [n for n, held in self._held.items() if not _same(held, wanted.get(n))]
        for name in sorted(unwanted, reverse=True):
            self._remove(name)
            del self._held[name]
        for name in sorted(wanted.keys() - self._held.keys()):
            self._make(name, wanted[name])
        self._since = time.time()
        self._unseen = self.disturbed = False

    def capture(self, most_bytes: int) -> dict[str, bytes] | None:
        """What it holds; None if more than `most_bytes` of that is new."""
        if not self.disturbed:
            return dict(self._held)
        files = {}
        for name, found in self._walk(lambda name: len(name) < _LONGEST_NAME):
            path = self.root / name
            if self._is_intact(name, found):
                files[name] = self._held[name]
            elif stat.S_ISDIR(found.st_mode):
                files[name] = FOLDER
            elif stat.S_ISLNK(found.st_mode):
                files[name] = link_to(str(path.readlink()))
            elif stat.S_ISREG(found.st_mode):
                if (most_bytes := most_bytes - found.st_size) < 0:
                    return None
                if not found.st_mode & stat.S_IRUSR:
                    path.chmod(0o600)
                files[name] = with_mode(path.read_bytes(), found.st_mode)
                self._signatures[name] = _signature(found)
        self._held = dict(files)
        return files

    def added(self, *elsewhere: Path) -> tuple[int, int]:
        """How many entries and bytes there are beyond those given. A fork may be running."""
        count, size = -len(self._held), -sum(map(len, self._held.values()))
        pending = [str(self.root), *map(str, elsewhere)]
        while pending:
            try:
                for entry in os.scandir(pending.pop()):
                    count += 1
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    else:
                        size += entry.stat(follow_symlinks=False).st_size
            except FileNotFoundError:
                continue
            except OSError:  # what cannot be seen may be anything
                return 2**62, size
        return count, size

    def _walk(self, enters: Callable[[str], bool]) -> Iterator[tuple[str, os.stat_result]]:
        self.root.mkdir(exist_ok=True)  # unconfined code may have removed it
        pending = [""]
        while pending:
            prefix = pending.pop()
            (folder := self.root / prefix).chmod(0o755)
            for entry in list(os.scandir(folder)):
                name, found = prefix + entry.name, entry.stat(follow_symlinks=False)
                yield name, found
                if stat.S_ISDIR(found.st_mode) and enters(name):
                    pending.append(f"{name}/")

    def _is_intact(self, name: str, found: os.stat_result) -> bool:
        if (held := self._held.get(name)) is None or mode_of(held) >> 12 != found.st_mode >> 12:
            return False
        if stat.S_ISDIR(found.st_mode):
            return True
        if stat.S_ISLNK(found.st_mode):
            return os.fsencode((self.root / name).readlink()) == held
        if _signature(found) != self._signatures[name]:
            return False
        doubtful = self._unseen or found.st_ctime > self._since - _COARSEST_CLOCK
        if not doubtful:
            return True
        return bool(found.st_mode & stat.S_IRUSR) and (self.root / name).read_bytes() == held

    def _forget_changes(self) -> None:
        intact: dict[str, bytes] = {}
        for name, found in self._walk(intact.__contains__):
            if self._is_intact(name, found):
                intact[name] = self._held[name]
            else:
                self._remove(name)
        self._held = intact

    def _remove(self, name: str) -> None:
        path = self.root / name
        if path.is_symlink() or not path.is_dir():
            path.unlink()
        else:
            path.chmod(0o700)
            empty(path)
            path.rmdir()
        self._signatures.pop(name, None)

    def _make(self, name: str, content: bytes) -> None:
        path, mode = self.root / name, mode_of(content)
        if stat.S_ISDIR(mode):
            path.mkdir()
        elif stat.S_ISLNK(mode):
            path.symlink_to(os.fsdecode(content))
        else:
            with path.open("xb") as file:
                file.write(content)
            path.chmod(stat.S_IMODE(mode))
            self._signatures[name] = _signature(path.stat())
        self._held[name] = content


def _same(held: bytes, wanted: bytes | None) -> bool:
    return held is wanted or (held == wanted and mode_of(held) == mode_of(wanted))


def with_folders(files: Files) -> dict[str, bytes]:
    """Whatever lies on the way to a file is a real folder, so no link is ever followed."""
    folders = {""}
    for name in files:
        while (name := name.rpartition("/")[0]) not in folders:
            folders.add(name)
    return {**files, **dict.fromkeys(folders - {""}, FOLDER)}
