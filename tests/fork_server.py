"""Starts installed commands in forks of a Python that has already imported their libraries.

Each fork has its own folder, environment, arguments and output, runs the real script, and exits as
Python does. Nothing of `graders` is imported beforehand, so a missing or circular import shows.
The forks of one server do share a hash seed.
"""

import contextlib
import gc
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

_LIBRARIES = (
    "bs4",
    "filelock",
    "jupytext",
    "markdown_it",
    "math_core",
    "msgspec",
    "nbgrader.apps.nbgraderapp",
    "nh3",
    "numpy",
    "psutil",
    "pydantic.type_adapter",
    "pygments.lexers.python",
    "rich.progress",
    "sqlalchemy.dialects.sqlite",
    "typer",
)


class ForkServer:
    """Starts on first use, and runs one command at a time."""

    def __init__(self):
        self._process = None
        self._turn = threading.Lock()

    def run(self, command, cwd):
        """As `subprocess.run(command, cwd=cwd, capture_output=True, text=True)`, with no input."""
        with self._turn, tempfile.TemporaryDirectory() as folder:
            outputs = [Path(folder, name) for name in ("stdout", "stderr")]
            request = [command, Path(cwd).absolute(), dict(os.environ), outputs]
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
            try:
                print(json.dumps(request, default=str), file=self._process.stdin, flush=True)
                code = int(self._process.stdout.readline())
            except BaseException:  # or the next command would get this one's exit code
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(self._process.pid, signal.SIGKILL)
                self.close()
                raise
            return subprocess.CompletedProcess(command, code, *(o.read_text() for o in outputs))

    def close(self):
        process, self._process = self._process, None
        if process:
            process.communicate()


def _fork_on_request():
    """Returns only in a fork, with the request that it is for."""
    for line in sys.stdin:
        if (pid := os.fork()) == 0:
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
    os._exit(0)


def _serve():
    gc.disable()
    for name in _LIBRARIES:
        with contextlib.suppress(ImportError):  # a command that needs it will say so
            importlib.import_module(name)
    gc.freeze()
    gc.enable()
    sys.argv, cwd, environment, outputs = _fork_on_request()
    for number, path in enumerate([os.devnull, *outputs]):
        with Path(path).open("wb" if number else "rb") as file:
            os.dup2(file.fileno(), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    _serve()
