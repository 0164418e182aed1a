"""A real Dask scheduler and its workers, on loopback and away from any course."""

import json
import os
import subprocess
from contextlib import ExitStack, contextmanager

import psutil
from distributed import Client

from tests.support import BIN, need_sandbox
from tests.web.service import until

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def started(command, folder, **environment):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, env=os.environ | environment, **quiet) as process:
        try:
            yield process
        finally:
            process.kill()


def address_in(file):
    until(lambda: file.exists() and file.read_text().endswith("}"))
    return json.loads(file.read_text())["address"]


class Cluster:
    def __init__(self, folder):
        need_sandbox()
        folder.mkdir()
        self._folder, self._running, self.address = folder, ExitStack(), ":0"

    def start(self):
        """At the address that it had before, if any."""
        (file := self._folder / "scheduler.json").unlink(missing_ok=True)
        place = "--port", self.address.rpartition(":")[2], "--scheduler-file", file, *LOOPBACK
        self._running.enter_context(started([BIN / "dask", "scheduler", *place], self._folder))
        self.address = address_in(file)
        self._client = self._running.enter_context(Client(self.address, set_as_default=False))

    def kill(self):
        self._running.close()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def add_worker(self, *prefix, threads=1, **environment):
        """Its process, which is given its `address`."""
        before = set(self._client.nthreads())
        options = "--no-nanny", "--nthreads", str(threads), *LOOPBACK
        command = [*prefix, BIN / "dask", "worker", self.address, *options]
        worker = self._running.enter_context(started(command, self._folder, **environment))
        (worker.address,) = until(lambda: set(self._client.nthreads()) - before)
        return worker

    def is_busy(self, worker):
        return bool(self._client.processing()[worker.address])

    @staticmethod
    def sandboxes(worker):
        """The id of each sandbox's first process."""
        children = psutil.Process(worker.pid).children()
        return {child.pid for child in children if "zygote" in " ".join(child.cmdline())}
