"""Serves the host's requests. Once student code has run here, nothing that it says is believed."""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import io
import os
import random
import resource
import socket
import threading
from pathlib import Path
from typing import Any

from graders.sandbox.guest import confine
from graders.sandbox.guest.channel import Channel
from graders.sandbox.guest.shell import ZMQInteractiveShell
from graders.sandbox.guest.sliders import as_in_a_page
from graders.sandbox.guest.watcher import Watcher
from graders.sandbox.watch import Watch


class Worker:
    """Each request is the name of a method and its arguments."""

    def __init__(self, channel: Channel, shell: ZMQInteractiveShell, calls: Any) -> None:
        self._channel, self._shell, self._calls = channel, shell, calls
        self._folder = Path.cwd()
        self._watcher = Watcher(shell)

    def serve(self) -> None:
        while True:
            method, *arguments = self._channel.receive()
            getattr(self, method)(*arguments)

    def run(self, source: str, room: int, watch: Watch | None, draws: bool = True) -> None:
        self._shell.drawing.is_wanted = draws
        outputs, tricks = self._watcher.run(source, room, watch)
        self._channel.send({"type": "ran", "outputs": outputs, "tricks": tricks})

    def show(self, source: str, room: int, positions: list[int]) -> None:
        with as_in_a_page(self._shell.outputs, positions):
            self.run(source, room, None)

    def replay(self, source: str, watch: Watch | None) -> None:
        with self._shell.undisplayed():
            self.run(source, 0, watch and watch._replace(results=False))

    def finish(self) -> None:
        """Leave the files as the end of a kernel would."""
        join_threads = threading._shutdown  # type: ignore[attr-defined]
        for step in (_flush_files, join_threads, atexit._run_exitfuncs, _flush_files):
            with contextlib.suppress(Exception):
                step()
        self._channel.send({"type": "ran", "outputs": []})

    def load(self, modules: list[str]) -> None:
        for module in modules:
            with contextlib.suppress(Exception):  # whatever needs it will say so
                importlib.import_module(module)
        self._channel.send({"type": "ran", "outputs": []})

    def read(self, name: str) -> None:
        self._calls(self._channel, self._shell.user_ns).read(name)

    def call(self, *request: Any) -> None:
        with self._shell.undisplayed():
            self._calls(self._channel, self._shell.user_ns).call(*request)

    def limit(self, limits: dict[str, int], rules: tuple[Any, ...] | None) -> None:
        """Give up all that students' code must not have."""
        for name, value in limits.items():
            kind = getattr(resource, name)
            ceiling = resource.getrlimit(kind)[1]
            value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
            resource.setrlimit(kind, (value, value))
        listeners = [confine.enter(self._channel.given[0], *rules)] if rules else []
        socket.send_fds(self._channel.socket, [b"."], listeners)
        for listener in listeners:
            os.close(listener)

    def settle(self) -> None:
        """Get ready to be forked. Replies with the descriptors that a fork renews by itself."""
        self._folder = Path.cwd()
        gc.collect()
        gc.freeze()  # or the collector would touch, and so copy, every page in each fork
        self._reply([0, 1, 2, self._channel.socket.fileno(), *self._shell.descriptors()])

    def branch(self, reopened: list[tuple[int, str, int]], folder: str) -> None:
        """Fork. The child leads a new process group, and serves the channel that was given."""
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        channel, *streams = given = self._channel.given
        draws = random.getstate()
        if os.fork():
            for descriptor in given:
                os.close(descriptor)
            self._reply(None)
            return
        os.setsid()
        random.setstate(draws)  # Python reseeds a fork
        os.chdir(folder or self._folder)  # it may have been made anew
        self._channel.socket.close()
        self._channel = Channel(channel)
        for number, descriptor in enumerate(streams, 1):
            os.dup2(descriptor, number)
            os.close(descriptor)
        for number, path, position in reopened:  # or forks would share a position in the file
            os.dup2(descriptor := os.open(path, os.O_RDONLY), number, inheritable=False)
            os.close(descriptor)
            os.lseek(number, position, os.SEEK_SET)
        self._shell.forked()
        self._reply(os.getpid())

    def _reply(self, value: Any) -> None:
        self._channel.send({"type": "called", "value": value})


def _flush_files() -> None:
    for file in (found for found in gc.get_objects() if issubclass(type(found), io.IOBase)):
        with contextlib.suppress(Exception):
            file.flush()
