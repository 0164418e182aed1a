"""The first process of a sandbox. It imports once, and is forked for everything else.

It runs no cell of the course and is not confined. When the host goes away, however abruptly, it
kills all that is left (on Linux the kernel already has) and removes the sandbox's folder.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from graders.sandbox.guest import warm_up
from graders.sandbox.guest.channel import Channel
from graders.sandbox.guest.shell import ZMQInteractiveShell
from graders.sandbox.guest.worker import Worker
from graders.sandbox.scratch import GROUPS, empty

_COMMON = ("collections", "fractions", "itertools", "math", "statistics")
_SEED = 2_890_314_577  # one that nobody types, so that forgetting to seed still shows


class _Barring:
    """A finder, for the notebook that takes a barred module out of `sys.modules` to import it."""

    def __init__(self, barred: list[str]) -> None:
        self._barred = barred

    def find_spec(self, name: str, *where: Any) -> None:
        if name in self._barred:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def _prepared(
    channel: Channel,
    path: list[str],
    barred: list[str],
    preload: list[str],
    cut_mark: str,
    judged: bool,
) -> Worker:
    calls: Any = None
    if sys.version_info >= (3, 10):
        from graders.sandbox.guest.calls import Calls as calls

    sys.path[:] = [folder for folder in path if folder]
    sys.argv[:] = ["ipykernel_launcher.py", "-f", "kernel.json"]
    sys.modules.update(dict.fromkeys(["arbres_ref", *barred]))  # type: ignore[arg-type]
    sys.meta_path.insert(0, _Barring(barred))
    shell = ZMQInteractiveShell.create(cut_mark)
    for module in (*_COMMON, *preload):
        # Libraries look for `get_ipython` among the builtins. If one fails, its cell will say so.
        with contextlib.suppress(Exception), shell.builtin_trap:
            importlib.import_module(module)
    warm_up.use_once()
    for _ in range(10):  # the first cells load and specialise much that later ones reuse
        shell.run_cell("pass\nassert True")
    shell.display_formatter.format(0)  # type: ignore[union-attr]
    # Same code, same grade.
    random.seed(_SEED)
    if "numpy" in sys.modules:  # else a copy that imports it draws anew, as in a kernel
        importlib.import_module("numpy.random").seed(_SEED)
    if judged:
        calls.seed_unseeded_generators()
    sys.path[:] = path
    sys.dont_write_bytecode = True
    os.umask(0o022)
    tempfile.tempdir = None
    gc.enable()  # it was off, to import faster
    return Worker(channel, shell, calls)


def _clear_away(home: Path) -> None:
    for group in (home / GROUPS).read_text().split():
        with contextlib.suppress(OSError):
            os.killpg(int(group), signal.SIGKILL)
            time.sleep(0.05)  # it may be in the middle of a write
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    empty(home)
    home.rmdir()


def main() -> None:
    pid, channel = os.getpid(), Channel(int(sys.argv[1]))
    home = Path(sys.argv[3])
    try:
        _prepared(channel, *channel.receive()).serve()
    except Exception as error:
        channel.send({"type": "called", "error": f"{type(error).__name__}: {error}"})
        channel.receive()  # the folder stays until the host has done with it
    finally:
        try:
            if os.getpid() == pid:
                _clear_away(home)
        finally:
            os._exit(0)
