"""The host's handle on one process of a sandbox."""

import contextlib
import os
import pickle
import select
import signal
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from graders.errors import ArbresError
from graders.kit.trial import CRASH, TIMEOUT
from graders.limits import Limits
from graders.sandbox.framing import HEADER
from graders.sandbox.host import groups
from graders.sandbox.host.meter import TICK, Meter, hold_more_than
from graders.sandbox.host.refusals import Refusal
from graders.sandbox.host.wire import (
    Asked,
    Called,
    Message,
    Stream,
    TooLong,
    WireError,
    take_message,
)
from graders.sandbox.host.workspace import Workspace

if TYPE_CHECKING:
    from graders.sandbox.host.warden import Warden

MEMORY = "MemoryError"
_KILLING = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)

Reopened = list[tuple[int, str, int]]
"""Files open for reading: the descriptor, the path and the position."""


class Death(Exception):
    """A fork has ended or must be ended; `cause` is TIMEOUT, CRASH or MEMORY."""

    def __init__(self, cause: str, detail: str = "") -> None:
        self.cause, self.detail = cause, detail


class Stopped(Exception):
    """Whoever asked for a run no longer wants it."""


class Killed(ArbresError):
    """The machine or a person has killed or held up a process. The sandbox must be restarted."""

    def __init__(self) -> None:
        super().__init__(
            "A process of the sandbox was killed or held up from outside, perhaps for lack of "
            "memory. Run this again."
        )


@dataclass(frozen=True)
class Grounds:
    """What the processes of a sandbox share."""

    limits: Limits
    workspace: Workspace
    ipc: Path
    groups: groups.Groups
    refusals: list[Refusal]


class Fork:
    """Every wait on it is bounded by the current allowance."""

    def __init__(self, grounds: Grounds, channel: socket.socket, pipes: list[int]) -> None:
        self.pid = 0
        self.warden: Warden | None = None
        self.given_memory = 0
        """What it has from the zygote, in bytes."""
        self._grounds, self._channel = grounds, channel
        self._pipes = dict(zip(pipes, (bytearray(), bytearray()), strict=False))
        self._oom_kills = groups.oom_kills()
        self._received = bytearray()
        self._unsent = bytearray()
        self._weighed, self._writes = time.monotonic(), grounds.workspace.writes
        channel.setblocking(False)
        self._poll = select.poll()
        for descriptor in (channel.fileno(), *pipes):
            self._poll.register(descriptor, select.POLLIN)
        self.allow(0, 0)

    def watch(self, warden: "Warden | None") -> None:
        self.warden = warden
        if warden:
            self._poll.register(warden.listener, select.POLLIN)

    def allow(self, seconds: float, room: int, is_stopped: Callable[[], bool] = bool) -> None:
        """Start a new allowance: CPU time, and the bytes of all the results together."""
        self.meter, self._room, self._is_stopped = Meter(seconds, self.processes), room, is_stopped

    @property
    def is_alone(self) -> bool:
        return self.warden is not None and not self.warden.spawned

    def processes(self) -> list[psutil.Process]:
        return groups.members(self.pid, self.is_alone) if self.pid else []

    def is_single(self) -> bool:
        """Whether it has no other thread, and no child."""
        alive = [process for process in self.processes() if not groups.has_ended(process)]
        return [(process.pid, process.num_threads()) for process in alive] == [(self.pid, 1)]

    def send(self, request: object, descriptors: list[int] | None = None) -> None:
        body = pickle.dumps(request, 5)
        self._unsent += HEADER.pack(len(body)) + body
        if descriptors:
            try:
                sent = socket.send_fds(self._channel, [self._unsent], descriptors)
            except OSError as error:
                raise self._ending() from error
            del self._unsent[:sent]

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
            raise self._ending() from error
        if not isinstance(message, Asked):  # results are kept, so they add up
            self._room -= waiting - len(self._received)
        return message

    def was_killed(self) -> bool:
        """Whether it has died of a signal that no code in the sandbox has sent."""
        number = groups.fatal_signal(self.pid) if self.pid else 0
        is_own = self.warden is not None and (self.pid, number) in self.warden.signalled
        return number is None or (number in _KILLING and not is_own)

    def may_have_lost_a_worker(self) -> bool:
        """Its children are reaped unseen, so any kill for lack of memory may have hit one."""
        return not self.is_alone and groups.oom_kills() > self._oom_kills

    def _ending(self) -> Death | Killed:
        return Killed() if self.was_killed() else Death(CRASH)

    def reply(self, seconds: float) -> Any:
        """The answer to a request that runs no cell."""
        self.allow(seconds, 2**16)
        if not isinstance(message := self.receive(), Called):
            raise Death(CRASH)
        if message.error:
            raise Death(CRASH, message.error)
        return message.value

    def descriptors(self) -> list[int] | None:
        """Those that answer a `limit` request; None if it failed."""
        self._channel.setblocking(True)
        confirmed = b""
        with contextlib.suppress(ConnectionError):
            self._channel.sendall(self._unsent)
            confirmed, given, *_ = socket.recv_fds(self._channel, 1, 1)
        if not confirmed and self.was_killed():
            raise Killed
        self._channel.setblocking(False)
        self._unsent.clear()
        return given if confirmed else None

    def written(self) -> list[Stream]:
        """What has been written straight to descriptors 1 and 2 since this was last asked."""
        for descriptor, _ in self._poll.poll(0):
            if descriptor in self._pipes:
                self._drain(descriptor)
        texts = [data.decode(errors="replace") for data in self._pipes.values()]
        for data in self._pipes.values():
            data.clear()
        return [s for s in (Stream("stdout", texts[0]), Stream("stderr", texts[1])) if s.text]

    def branch(self, reopened: Reopened, seconds: float, folder: str = "") -> "Fork":
        """A copy of this process, which leads a group of its own."""
        place = folder and str(self._grounds.workspace.root / folder)
        ours, theirs = socket.socketpair()
        (out, out_end), (err, err_end) = os.pipe(), os.pipe()
        child = Fork(self._grounds, ours, [out, err])
        child.given_memory = self.given_memory
        child.watch(self.warden)
        if self.warden:
            self.warden.expect_branch(self.pid)
        else:
            self._grounds.workspace.disturb()  # nobody will see what it does
        try:
            try:
                self.send(("branch", reopened, place), [theirs.fileno(), out_end, err_end])
            finally:
                theirs.close()
                os.close(out_end)
                os.close(err_end)
            self.reply(seconds)
            said = child.reply(seconds)
            pid = self.warden.group if self.warden else said
            if pid == self.pid or not isinstance(pid, int) or not groups.is_in(pid, pid):
                raise Death(CRASH)
        except (Death, Killed):
            child.pid = self.warden.group if self.warden and self.warden.group != self.pid else 0
            child.kill()
            raise
        child.pid = pid
        self._grounds.groups.add(pid)
        return child

    def signal(self, number: signal.Signals) -> None:
        groups.send(self.pid, number)

    def kill(self) -> None:
        try:
            if self.pid:
                watched = self.warden is not None and self.warden.group == self.pid
                self._grounds.groups.kill(self.pid, watched and self.is_alone)
        finally:
            self.close()

    def close(self) -> None:
        self._channel.close()
        while self._pipes:
            os.close(self._pipes.popitem()[0])

    def weigh_if_written(self) -> None:
        """At the end of a cell, so that the outcome does not depend on when we looked."""
        if self._writes != self._grounds.workspace.writes:
            self._writes = self._grounds.workspace.writes
            self._weigh()

    def _weigh(self) -> None:
        grounds, now = self._grounds, time.monotonic()
        full = grounds.workspace.added(grounds.ipc)[1] > grounds.limits.disk_mb * 2**20
        self._weighed = now + 0.1 + 20 * (time.monotonic() - now)
        if full:
            grounds.refusals.append(Refusal("disk_mb"))
            raise Death(CRASH)

    def _drain(self, pipe: int) -> None:
        kept = self._pipes[pipe]
        if not (data := os.read(pipe, 2**16)):
            self._poll.unregister(pipe)
        kept += data[: max(1024 * self._grounds.limits.output_kb - len(kept), 0)]

    def _exchange(self) -> None:
        if self._unsent:
            with contextlib.suppress(BlockingIOError):
                del self._unsent[: self._channel.send(self._unsent)]
            wanted = select.POLLIN | (select.POLLOUT if self._unsent else 0)
            self._poll.modify(self._channel, wanted)
        for descriptor, events in self._poll.poll(TICK * 1000):
            if descriptor == self._channel.fileno():
                if events != select.POLLOUT:
                    if not (data := self._channel.recv(2**18)):
                        raise self._ending()
                    # In the middle of a message, the fork cannot be waiting for the judge.
                    self._received += data
                    self._check(asleep_counts=len(self._received) > len(data))
                    return
                continue
            before = time.thread_time()
            if descriptor in self._pipes:
                self._drain(descriptor)
            elif self.warden and events & select.POLLIN:
                self.warden.answer()
            self.meter.cpu += time.thread_time() - before
        self._check(asleep_counts=True)

    def _check(self, asleep_counts: bool) -> None:
        if (processes := self.meter.tick(asleep_counts)) is None:
            return
        if self._is_stopped():
            raise Stopped
        if self.warden:
            self.warden.wake(processes)
        gone = self.pid and all(groups.has_ended(p) for p in processes if p.pid == self.pid)
        if gone and asleep_counts and self._channel.fileno() not in dict(self._poll.poll(0)):
            raise self._ending()  # its children keep the channel open
        grounds = self._grounds
        most = self.given_memory + grounds.limits.memory_mb * 2**20
        if len(processes) > 1 and hold_more_than(processes, most):
            grounds.refusals.append(Refusal("memory_mb"))
            raise Death(MEMORY)
        if grounds.workspace.disturbed and time.monotonic() > self._weighed:
            self._weigh()
        if self.meter.is_stalled:
            raise Killed
        if self.meter.used > self.meter.seconds:
            if len(processes) > 1 and self.meter.elapsed < self.meter.seconds:
                grounds.refusals.append(Refusal("cell_seconds"))  # a kernel's limit is wall time
            raise Death(TIMEOUT)
