"""Answers the system calls that a filter cannot decide alone, and notes what is refused."""

import contextlib
import errno
import os
import re
import signal
import socket
import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from graders.limits import Limits
from graders.sandbox.host.caller import PATHS, Call
from graders.sandbox.host.groups import Groups, is_in, members
from graders.sandbox.host.lookups import ENTERING, LOOKS, Lookups
from graders.sandbox.host.private_ipc import PrivateIpc
from graders.sandbox.host.refusals import Foresight, Refusal
from graders.sandbox.host.rules import name_of
from graders.sandbox.host.veil import Veiled
from graders.sandbox.host.workspace import Workspace

_NEW_NAMESPACES = 0x7E020000  # in a user namespace, a child would have capabilities again
_OWN_FIGURES = re.compile(r"/proc/(self|\d+)/(cmdline|maps|smaps|smaps_rollup|stat|statm|status)")
_CREATING = ("mkdir", "mknod", "symlink", "link")
_NOW, _OMIT, _NO_FOLLOW = 2**30 - 1, 2**30 - 2, 0x100
_MOST_REFUSALS = 200
_TERMINAL_IOCTLS, _CLONING_IOCTLS = 0x54, 0x94
_RESTARTED = frozenset(
    ("read", "readv", "write", "writev", "recvfrom", "recvmsg", "sendto", "sendmsg")
) | {"accept", "accept4", "fcntl", "flock", "futex", "wait4", "waitid"}
"""The waits that a signal handler with SA_RESTART does not end."""
# Importing urllib3 tries the first, and looking any name up tries the others.
_PROBED_FAMILIES = (socket.AF_INET6, socket.AF_NETLINK)
_PROBED_SOCKETS = ("/var/run/nscd/", "/run/systemd/", "/var/lib/sss/")


@dataclass
class Warden:
    """One for a confined process and all its forks, of which one group runs at a time."""

    listener: int
    syscalls: dict[int, str]
    limits: Limits
    workspace: Workspace
    ipc: PrivateIpc
    foresight: Foresight
    refusals: list[Refusal]
    groups: Groups
    group: int
    lookups: Lookups | None
    """None unless some paths are veiled."""
    spawned: bool = False
    """Whether the group has started a process or a thread."""
    signalled: set[tuple[int, int]] = field(default_factory=set)
    """The signals that the group has sent to its own leader, each with that leader."""
    _waits: dict[int, str] = field(default_factory=dict)
    """The call in which each process was at the last look, with its arguments."""
    _due: tuple[str, ...] = ()
    _files: int = 0
    """No fewer than the new files. They are counted only when this reaches the limit."""

    def expect_branch(self, parent: int) -> None:
        """Let `parent` fork once. Whatever then starts a session is the group to watch."""
        self.group, self.spawned, self._files, self._due = parent, False, 0, ("clone", "setsid")
        self.signalled.clear()
        self.ipc.clear()

    def answer(self) -> None:
        """Let one waiting call go on, make it fail, or carry it out."""
        try:
            call = Call.receive(self.listener, self.syscalls)
        except FileNotFoundError:  # the caller died or was interrupted
            return
        try:
            call.reply(self._decide(call))
        except Veiled as veiled:
            writes = call.name != "openat" or bool(call.arguments[2] & os.O_ACCMODE)
            if call.name not in ENTERING and (
                refusal := self.foresight.veiled(veiled.path, writes)
            ):
                self._note(refusal)
            call.reply(error=errno.EACCES)
        except OSError as error:
            call.reply(error=error.errno or errno.EINVAL)
        except (ValueError, OverflowError):  # of a path or a date that the system cannot hold
            call.reply(error=errno.EINVAL)

    def wake(self, processes: list[psutil.Process]) -> None:
        """Let those that are in a long wait run their signal handlers: see the guest's `timers`."""
        before, self._waits = self._waits, {}
        for process in processes:
            with contextlib.suppress(OSError):
                wait = self._waits[process.pid] = Path(f"/proc/{process.pid}/syscall").read_text()
                number = wait.partition(" ")[0]
                is_long = wait == before.get(process.pid) and number.isdecimal()
                if is_long and name_of(int(number)) in _RESTARTED:
                    os.kill(process.pid, signal.SIGURG)  # others than Python ignore it

    def _decide(self, call: Call) -> int | None:
        if call.name not in PATHS and call.name not in LOOKS and call.name not in ENTERING:
            return self._on_other(call)
        if not self.lookups:
            return self._on_path(call, call.path())
        if call.name in LOOKS:
            return self.lookups.tell(call, self.group)
        path = self.lookups.checked(call, self.group)
        if call.name == "openat" and call.arguments[2] & os.O_PATH:
            try:
                return self.lookups.open_path(call, path)
            except PermissionError:
                raise self._refused(errno.EACCES, "call", "openat with O_PATH") from None
        return None if call.name == "chdir" else self._on_path(call, path)

    def _note(self, refusal: Refusal) -> None:
        if len(self.refusals) < _MOST_REFUSALS and refusal not in self.refusals:
            self.refusals.append(refusal)

    def _refused(self, error: int, kind: str, subject: str = "") -> OSError:
        self._note(Refusal(kind, subject))
        return OSError(error, "")

    def _on_other(self, call: Call) -> int | None:
        if call.name == "clone" and call.arguments[0] & _NEW_NAMESPACES:
            raise self._refused(errno.EPERM, "call", "clone into a namespace")
        if self._due[:1] == (call.name,):
            self._due = self._due[1:]
            if call.name == "setsid":
                self.group = call.pid
                self.groups.add(call.pid)  # before it leaves its parent's group
        elif call.name in ("clone", "fork", "vfork"):
            self.spawned = True
            if self._tasks() >= self.limits.processes:
                raise self._refused(errno.EAGAIN, "processes")
        elif call.name in ("kill", "tkill", "tgkill"):
            self._on_signal(call)
        elif call.name == "rt_sigaction":
            call.restart_after_handler()
        elif call.name in ("bind", "connect"):
            return self._join(call)
        elif call.name not in ("prlimit64", "sched_setaffinity") or not is_in(
            self.group, call.integer(0)
        ):
            raise self._denial(call)
        return None

    def _denial(self, call: Call) -> OSError:
        """`setsid` and `setpgid` end here too, since the group is how everything gets killed."""
        if call.name == "socket" and call.arguments[0] in _PROBED_FAMILIES:
            return OSError(errno.EPERM, "")
        if call.name == "socket" and call.arguments[0] != socket.AF_UNIX:
            return self._refused(errno.EPERM, "network")
        if call.name == "ioctl" and call.arguments[1] >> 8 & 0xFF == _TERMINAL_IOCTLS:
            return OSError(errno.ENOTTY, "")  # which is true of all that it can open
        if call.name == "ioctl" and call.arguments[1] >> 8 & 0xFF == _CLONING_IOCTLS:
            return OSError(errno.ENOTSUP, "")  # as on most file systems; `cp` then copies
        return self._refused(errno.ENOSYS, "call", name_of(call.number))

    def _on_signal(self, call: Call) -> None:
        target, number = call.integer(0), call.integer(2 if call.name == "tgkill" else 1)
        if target not in (0, -self.group) and not is_in(self.group, target):
            if not psutil.pid_exists(abs(target)):
                raise OSError(errno.ESRCH, "")
            if not number:  # it only asks whether the process exists, and this says so
                raise OSError(errno.EPERM, "")
            raise self._refused(errno.EPERM, "call", call.name)
        if target in (0, self.group, -self.group) and 0 < number < signal.NSIG:
            self.signalled.add((self.group, number))

    def _tasks(self) -> int:
        count = 0
        for process in members(self.group):
            with contextlib.suppress(psutil.Error):
                count += process.num_threads()
        return count

    def _join(self, call: Call) -> int:
        if call.name == "bind":
            self._make_room()
        address = self.ipc.address(call)
        try:
            self.ipc.join(call, address)
        except PermissionError:
            if not address.startswith(_PROBED_SOCKETS):
                self._note(Refusal("call", f"{call.name} to a socket outside"))
            raise
        if call.name == "bind" and address.startswith("/"):  # its owner expects to find a file
            self.workspace.disturb()
            parent = str(Path(address).parent)
            if self.lookups:
                parent = self.lookups.veil.resolve(parent, True, call.pid, self.group)
            with self._inside(parent) as folder:
                os.mknod(folder / Path(address).name)
        return 0

    def _on_path(self, call: Call, path: str) -> int | None:
        if call.name == "execve":
            return self._foresee(path, writes=False)
        flags = call.arguments[2] if call.name == "openat" else os.O_WRONLY
        # Before Linux 6.2, Landlock lets a file opened for reading be truncated.
        if flags & os.O_TRUNC and flags & os.O_ACCMODE not in (os.O_WRONLY, os.O_RDWR):
            raise self._refused(errno.EACCES, "call", "openat with O_TRUNC, for reading")
        if flags & os.O_TMPFILE == os.O_TMPFILE:  # it could not be counted; `tempfile` does without
            raise OSError(errno.ENOTSUP, "")
        place = self.ipc.place_of(path)
        if writes := bool(flags & (os.O_ACCMODE | os.O_CREAT)):
            unseen = flags & os.O_RDWR and not flags & (os.O_TRUNC | os.O_EXCL)
            self.workspace.disturb(unseen=bool(unseen))
        if flags & os.O_CREAT or call.name.startswith(_CREATING):
            if not os.path.lexists(place or path):
                self._make_room()
            elif call.name != "openat":
                return None  # it fails by itself, as a kernel's would
        if place:
            try:
                return self.ipc.act(call, place)
            except PermissionError:
                raise self._refused(errno.EACCES, "write", path) from None
        if call.name in ("chmod", "fchmod", "fchmodat", "utimensat"):
            return self._set_metadata(call, path)
        if not writes and (own := _OWN_FIGURES.fullmatch(path)):
            pid = call.pid if own[1] == "self" else int(own[1])
            if pid < 2**31 and is_in(self.group, pid):
                return call.give(os.open(f"/proc/{pid}/{own[2]}", os.O_RDONLY))
        return None if flags & os.O_PATH else self._foresee(path, writes)

    def _foresee(self, path: str, writes: bool) -> int | None:
        """Leave the call to Landlock, and note it if Landlock will refuse."""
        if refusal := self.foresight.refusal(path, writes):
            self._note(refusal)
        return None

    def _make_room(self) -> None:
        if self._files >= self.limits.files:
            self._files = self.workspace.added(self.ipc.folder)[0]
        if self._files >= self.limits.files:
            raise self._refused(errno.EDQUOT, "files")
        self._files += 1

    @contextlib.contextmanager
    def _inside(self, path: str) -> Iterator[Path]:
        """A name that stays on the very file at `path`, which must be in the workspace."""
        descriptor = os.open(path, os.O_PATH)
        try:
            pinned = Path(f"/proc/self/fd/{descriptor}")
            if not (real := pinned.readlink()).is_relative_to(self.workspace.root):
                raise self._refused(errno.EPERM, "write", str(real))
            yield pinned
        finally:
            os.close(descriptor)

    def _set_metadata(self, call: Call, path: str) -> int:
        """Landlock does not cover modes and dates."""
        if call.name == "utimensat" and call.arguments[3] & _NO_FOLLOW and Path(path).is_symlink():
            return 0
        if not path:
            raise self._refused(errno.ENOSYS, "call", call.name)
        with self._inside(path.replace("/proc/self/", f"/proc/{call.pid}/", 1)) as file:
            if call.name != "utimensat":
                file.chmod(call.arguments[2 if call.name == "fchmodat" else 1] & 0o777)
            elif len(times := call.memory(2, 32)) < 32:
                os.utime(file)
            else:
                before = file.stat()
                read, written = (
                    {_NOW: time.time_ns(), _OMIT: old}.get(part, whole * 10**9 + part)
                    for (whole, part), old in zip(
                        struct.iter_unpack("qq", times),
                        (before.st_atime_ns, before.st_mtime_ns),
                        strict=True,
                    )
                )
                os.utime(file, ns=(read, written))
        return 0
