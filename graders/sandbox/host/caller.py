"""A system call that waits for the warden. Its caller can change its memory at any time, so what
is read there may serve to refuse or to act in its place, but never to let the call go on."""

import contextlib
import ctypes
import errno
import fcntl
import os
import struct
from dataclasses import dataclass
from pathlib import Path

# Where a call has the folder that its path starts from, and the path, among its arguments.
PATHS: dict[str, tuple[int | None, int | None]] = {
    **dict.fromkeys(("openat", "mkdirat", "mknodat", "unlinkat", "fchmodat", "utimensat"), (0, 1)),
    **dict.fromkeys(("mkdir", "mknod", "unlink", "rmdir", "chmod", "truncate"), (None, 0)),
    **dict.fromkeys(("symlink", "link", "rename"), (None, 1)),
    **dict.fromkeys(("linkat", "renameat", "renameat2"), (2, 3)),
    "execve": (None, 0),
    "symlinkat": (1, 2),
    "fchmod": (0, None),
}

_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_IS_WAITING = 0x80082102  # its first number, which every kernel accepts
_CONTINUE = _AT_THAT_NUMBER = 1
_SA_RESTART = 0x10000000
_NOTICE = struct.Struct("QIIiIQ6Q")
_CURRENT_FOLDER, _LONGEST_PATH = -100, 4096


def can_reach(pid: int) -> bool:
    """Whether the system lets us read and write the memory of that process."""
    try:
        os.close(os.open(f"/proc/{pid}/mem", os.O_RDWR))
    except PermissionError:
        return False
    return True


@dataclass(frozen=True)
class Call:
    listener: int
    id: int
    pid: int
    number: int
    name: str
    """Empty for a call that is never allowed."""
    arguments: list[int]

    @classmethod
    def receive(cls, listener: int, syscalls: dict[int, str]) -> "Call":
        notice = bytearray(_NOTICE.size)
        fcntl.ioctl(listener, _RECEIVE, notice)
        identifier, pid, _, number, _, _, *arguments = _NOTICE.unpack(notice)
        name = syscalls.get(number, "")
        if name == "creat":
            arguments.insert(1, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        if name in ("creat", "open"):  # the older forms of one call
            name, arguments = "openat", [_CURRENT_FOLDER, *arguments]
        return cls(listener, identifier, pid, number, name, arguments)

    def reply(self, value: int | None = None, error: int = 0) -> None:
        """With neither a value nor an error, the kernel carries the call out."""
        flags = _CONTINUE if value is None and not error else 0
        with contextlib.suppress(FileNotFoundError):  # the caller died or was interrupted
            fcntl.ioctl(
                self.listener, _SEND, struct.pack("QqiI", self.id, value or 0, -error, flags)
            )

    def give(self, descriptor: int, number: int | None = None) -> int:
        """Hand the caller a descriptor, which is closed here. Returns its number there."""
        flags = 0 if number is None else _AT_THAT_NUMBER
        request = struct.pack("QIIII", self.id, flags, descriptor, number or 0, os.O_CLOEXEC)
        try:
            return int(fcntl.ioctl(self.listener, _ADD_DESCRIPTOR, bytearray(request)))
        finally:
            os.close(descriptor)

    def integer(self, index: int) -> int:
        return ctypes.c_int(self.arguments[index]).value

    def memory(self, index: int, size: int) -> bytes:
        """What an argument points to; nothing where the system keeps that from us."""
        try:
            memory = os.open(f"/proc/{self.pid}/mem", os.O_RDONLY)
        except OSError:
            return b""
        try:
            return os.pread(memory, size, self.arguments[index])
        except (OSError, OverflowError):
            return b""
        finally:
            os.close(memory)

    def write(self, index: int, data: bytes) -> int:
        """Fill what an argument points to. Returns the size of `data`."""
        memory = os.open(f"/proc/{self.pid}/mem", os.O_WRONLY)
        try:
            # Else the memory may have another use by now, or be another process's.
            fcntl.ioctl(self.listener, _IS_WAITING, struct.pack("Q", self.id))
            with contextlib.suppress(OSError, OverflowError):
                if os.pwrite(memory, data, self.arguments[index]) == len(data):
                    return len(data)
            raise OSError(errno.EFAULT, "")
        finally:
            os.close(memory)

    def restart_after_handler(self) -> None:
        """dash gives up on a pipeline if a child's exit interrupts its wait for the warden."""
        if len(action := self.memory(1, 16)) == 16:
            flags = struct.pack("Q", struct.unpack("QQ", action)[1] | _SA_RESTART)
            with contextlib.suppress(OSError):
                if Path(f"/proc/{self.pid}/exe").readlink().name == "dash":
                    with Path(f"/proc/{self.pid}/mem").open("r+b", buffering=0) as memory:
                        os.pwrite(memory.fileno(), flags, self.arguments[1] + 8)

    def text(self, index: int) -> str:
        return os.fsdecode(self.memory(index, _LONGEST_PATH).partition(b"\0")[0])

    def start(self, index: int | None) -> str:
        """A link to the descriptor that an argument names, or to the current folder."""
        folder = _CURRENT_FOLDER if index is None else self.integer(index)
        return f"/proc/{self.pid}/{'cwd' if folder == _CURRENT_FOLDER else f'fd/{folder}'}"

    def path(self) -> str:
        """The absolute path that it acts on; empty if that cannot be told."""
        start, named = PATHS[self.name]
        by_descriptor = named is None or not self.arguments[named]
        name = "" if named is None or by_descriptor else self.text(named)
        if name.startswith("/") or not (name or by_descriptor):
            return name
        try:
            return f"{Path(self.start(start)).readlink()}/{name}".removesuffix("/")
        except OSError:
            return ""
