"""The warm template: imports once, then forks a confined worker on each request.

It never reads a channel, so no student's work and no case ever passes through its memory.
When the trusted side goes away, however abruptly, it kills the fork and removes its folder.
"""

import contextlib
import gc
import importlib
import os
import random
import resource
import signal
import socket
import sys
import tempfile
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import numpy as np
import psutil

from graders.files import fill
from graders.kit.messages import Words
from graders.sandbox.guest.readable import import_folders, readable_paths
from graders.sandbox.guest.shell import Shell
from graders.sandbox.guest.worker import Worker
from graders.sandbox.policy import Policy
from graders.sandbox.scratch import empty

if TYPE_CHECKING:
    from graders.sandbox.guest.confine import Confinement

_WARM_UP = "import collections, fractions, itertools, math, statistics\ndef f(): return 1\nf()"
_OPEN_FILES = 64


class Template:
    """Everything that forks share."""

    def __init__(self, policy: Policy, home: Path) -> None:
        self.limits = policy.limits
        self.scratch = home / "scratch"
        library = home / "library"
        for folder in (self.scratch, library):
            folder.mkdir()
        fill(library, policy.library)
        folders = import_folders(policy.hidden)
        self.confinement: Confinement | None = None
        if policy.confined:
            from graders.sandbox.guest import confine

            readable = readable_paths(policy.hidden, policy.barred)
            self.confinement = confine.Confinement([*readable, library], folders, self.scratch)
        sys.path[:] = [str(library), *map(str, folders)]
        sys.modules.update(dict.fromkeys(("arbres_ref", *policy.barred)))  # type: ignore[arg-type]
        self.shell = Shell.create(Words(policy.language)("run.output-cut"))
        for module in policy.preload:
            with contextlib.suppress(ImportError):  # the cell that needs it will say so
                importlib.import_module(module)
        self.shell.run(_WARM_UP, 0)
        self.shell.run("%reset -f", 0)
        np.random.seed(0)
        sys.path.insert(1, "")
        sys.dont_write_bytecode = True
        self.baseline = psutil.Process().memory_info().vms
        gc.collect()
        gc.freeze()  # or the collector would touch, and so copy, every page in each fork
        gc.enable()  # it was off, to import faster

    def become_worker(self, channel: socket.socket) -> NoReturn:
        try:
            os.setsid()
            os.chdir(self.scratch)
            os.environ.update(dict.fromkeys(("HOME", "TMPDIR"), str(self.scratch)))
            tempfile.tempdir = None  # a preloaded module may have settled on /tmp
            random.seed(0)
            self._set_limits()
            listeners = [self.confinement.enter()] if self.confinement else []
            socket.send_fds(channel, [b"."], listeners)
            os.closerange(3, channel.fileno())
            os.closerange(channel.fileno() + 1, _OPEN_FILES)
            Worker(channel, self.shell, self.limits.output_kb * 1024).serve()
        finally:
            os._exit(1)

    def _set_limits(self) -> None:
        limits = {
            resource.RLIMIT_FSIZE: self.limits.file_mb * 2**20,
            resource.RLIMIT_NOFILE: _OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }
        if sys.platform == "linux":
            limits[resource.RLIMIT_AS] = self.baseline + self.limits.memory_mb * 2**20
        for kind, value in limits.items():
            resource.setrlimit(kind, (value, value))


def _end(pid: int) -> None:
    """Kill a fork with all that it started, and wait until they are gone."""
    os.kill(pid, signal.SIGKILL)
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-pid, 0)


def _serve(control: Connection, home: Path) -> None:
    policy = control.recv()
    try:
        template = Template(policy, home)
    except Exception as error:
        control.send(f"{type(error).__name__}: {error}")
        return
    control.send(template.confinement.syscalls if template.confinement else {})
    with socket.socket(fileno=os.dup(control.fileno())) as carrier:
        while descriptors := socket.recv_fds(carrier, 1, 1)[1]:
            with socket.socket(fileno=descriptors[0]) as channel:
                pid = os.fork()
                if pid == 0:
                    template.become_worker(channel)
            try:
                control.send(pid)
                control.recv()
            finally:
                _end(pid)
            control.send(None)


def main() -> None:
    home = Path(os.environ["HOME"])
    try:
        _serve(Connection(int(sys.argv[1])), home)
    finally:
        empty(home)
        home.rmdir()
        os._exit(0)
