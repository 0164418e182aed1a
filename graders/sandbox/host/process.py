"""The trusted side's handles on a template and on one of its forks."""

import contextlib
import os
import pickle
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self

import psutil

from graders.errors import ArbresError
from graders.files import fill
from graders.kit.trial import CRASH, TIMEOUT
from graders.sandbox.host.warden import Warden
from graders.sandbox.host.wire import Asked, Message, TooLong, WireError, take_message
from graders.sandbox.policy import HEADER, Policy
from graders.sandbox.scratch import empty

MEMORY = "MemoryError"

_TICK = 0.02
_IDLE_FACTOR = 2  # time spent asleep, as a multiple of the CPU limit
_WALL_FACTOR = 60  # the backstop, which only an extremely loaded machine could reach

# The whole environment of a sandbox. One thread and a fixed hash seed: same code, same grade.
_ENVIRONMENT = {
    "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
    # dash gives up on a pipeline when a child's exit interrupts its wait for the warden.
    "SHELL": shutil.which("bash", path=os.defpath) or "/bin/sh",
    "LANG": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",  # or each thread would reserve 64 MB of the memory limit
    "JOBLIB_MULTIPROCESSING": "0",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "NBGRADER_EXECUTION": "autograde",
}


class UnavailableError(ArbresError):
    """This machine cannot confine a process."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The sandbox cannot start ({cause}). It needs Linux 5.13 or later with Landlock, "
            "and libseccomp. To run students' code unconfined, pass --no-sandbox."
        )


class Death(Exception):
    """A fork has ended or must be ended; `cause` is TIMEOUT, CRASH or MEMORY."""

    def __init__(self, cause: str) -> None:
        self.cause = cause


class Sandbox:
    """A warm template, which runs one fork at a time. It starts warming up at once."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        home = Path(tempfile.mkdtemp(prefix="arbres-")).resolve()
        self.scratch = home / "scratch"
        self._carrier, theirs = socket.socketpair()
        self._control = Connection(os.dup(self._carrier.fileno()))
        start = (
            "import gc; gc.disable(); from graders.sandbox.guest import template; template.main()"
        )
        with theirs:
            self._template = subprocess.Popen(
                [sys.executable, "-P", "-c", start, str(theirs.fileno())],
                cwd=home,
                env=_ENVIRONMENT | {"HOME": str(home)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._control.send(policy)
        self._syscalls: dict[int, str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._carrier.shutdown(socket.SHUT_RDWR)
        self._control.close()
        self._carrier.close()
        self._template.wait()

    def fork(self, files: Mapping[str, bytes]) -> "Fork":
        """A new confined process, in a folder that holds only `files`."""
        if self._syscalls is None:
            if isinstance(ready := self._reply(), str):
                raise UnavailableError(ready)
            self._syscalls = ready
        assert self._syscalls is not None
        empty(self.scratch)
        fill(self.scratch, files)
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._carrier, [b"."], [theirs.fileno()])
        pid = self._reply()
        # No student code has run yet, so this first message can be believed.
        confirmed, listeners, *_ = socket.recv_fds(ours, 1, 1)
        warden = None
        if listeners:
            given = sum(1 for _ in self.scratch.rglob("*")) if files else 0
            limits = self.policy.limits
            warden = Warden(listeners[0], pid, self._syscalls, limits, self.scratch, given)
        fork = Fork(self, pid, ours, warden)
        if not confirmed:
            fork.kill()
            raise UnavailableError("the kernel refused to confine a process")
        return fork

    def end_fork(self) -> None:
        with contextlib.suppress(ConnectionError):  # waiting for the reply says what happened
            self._control.send(None)
        self._reply()

    def _reply(self) -> Any:
        try:
            return self._control.recv()
        except (EOFError, ConnectionError) as error:
            raise ArbresError("The sandbox's template process died. Run this again.") from error


class Fork:
    """One confined process. Every wait on it is bounded by the current allowance."""

    def __init__(
        self, sandbox: Sandbox, pid: int, channel: socket.socket, warden: Warden | None
    ) -> None:
        self._sandbox, self._pid, self._channel, self._warden = sandbox, pid, channel, warden
        self._received = bytearray()
        self._unsent = b""
        channel.setblocking(False)
        self._poll = select.poll()
        self._poll.register(channel, select.POLLIN)
        if warden:
            self._poll.register(warden.listener, select.POLLIN)
        self.allow(0, 0)

    def allow(self, seconds: float, room: int) -> None:
        """Start a new allowance: CPU time, and the bytes of all the results together."""
        self._seconds, self._room = seconds, room
        self._warden_cpu = 0.0
        self._started = self._ticked = time.monotonic()
        self._cpu_at_start: float | None = None
        self._idle = 0.0

    def send(self, request: object) -> None:
        body = pickle.dumps(request)
        self._unsent += HEADER.pack(len(body)) + body

    def receive(self) -> Message:
        """The next message. Raises Death if there will be none in time."""
        try:
            while True:
                waiting = len(self._received)
                if (message := take_message(self._received, self._room)) is not None:
                    break
                self._exchange()
        except TooLong as error:
            raise Death(MEMORY) from error
        except (WireError, ConnectionError) as error:
            raise Death(CRASH) from error
        if not isinstance(message, Asked):  # results are kept, so they add up
            self._room -= waiting - len(self._received)
        return message

    def kill(self) -> None:
        try:
            self._sandbox.end_fork()
        finally:
            self._channel.close()
            if self._warden:
                os.close(self._warden.listener)

    def _exchange(self) -> None:
        if self._unsent:
            with contextlib.suppress(BlockingIOError):
                self._unsent = self._unsent[self._channel.send(self._unsent) :]
            wanted = select.POLLIN | (select.POLLOUT if self._unsent else 0)
            self._poll.modify(self._channel, wanted)
        for descriptor, events in self._poll.poll(_TICK * 1000):
            if self._warden and descriptor == self._warden.listener:
                if events & select.POLLIN:
                    before = time.thread_time()
                    self._warden.answer()
                    self._warden_cpu += time.thread_time() - before
            elif events != select.POLLOUT:
                if not (data := self._channel.recv(2**16)):
                    raise Death(CRASH)
                # In the middle of a message, the fork cannot be waiting for the judge.
                self._check_time(asleep_counts=bool(self._received))
                self._received += data
                return
        self._check_time(asleep_counts=True)

    def _check_time(self, asleep_counts: bool) -> None:
        """Charge CPU time and sleep, but not the wait for a busy processor or for the judge."""
        now = time.monotonic()
        if now - self._ticked < _TICK:
            return
        process = psutil.Process(self._pid)
        cpu = sum(process.cpu_times()[:4])
        if self._cpu_at_start is None:  # measured late, so that quick requests cost no look-up
            self._cpu_at_start = cpu
        status = process.status()
        if status == psutil.STATUS_ZOMBIE and asleep_counts and not self._poll_channel():
            raise Death(CRASH)  # its children keep the channel open
        if asleep_counts and status not in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP):
            self._idle += min(now - self._ticked, 2 * _TICK)
        self._ticked = now
        if (
            cpu - self._cpu_at_start + self._warden_cpu > self._seconds
            or self._idle > _IDLE_FACTOR * self._seconds
            or now - self._started > _WALL_FACTOR * self._seconds
        ):
            raise Death(TIMEOUT)

    def _poll_channel(self) -> bool:
        return any(descriptor == self._channel.fileno() for descriptor, _ in self._poll.poll(0))


def can_confine() -> bool:
    """Whether this machine can run a confined fork."""
    with Sandbox(Policy()) as sandbox:
        try:
            sandbox.fork({}).kill()
        except UnavailableError:
            return False
    return True
