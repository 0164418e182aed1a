"""A sandbox: a workspace and, for each kernel, a warm process from which all the others fork."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

import psutil

import graders
from graders.errors import ArbresError
from graders.files import Files, fill
from graders.kit.messages import Words
from graders.sandbox.host.groups import Groups, Lifeline
from graders.sandbox.host.kernels import NATIVE, Kernel, find_kernel
from graders.sandbox.host.policy import Policy
from graders.sandbox.host.process import Death, Fork, Grounds, Killed
from graders.sandbox.host.readable import checkout, import_folders, opened_paths, readable_paths
from graders.sandbox.host.refusals import Foresight
from graders.sandbox.host.snapshot import Snapshot
from graders.sandbox.host.support import UnavailableError, refused_entry, require_support
from graders.sandbox.host.veil import Veil
from graders.sandbox.host.workspace import FOLDER, Workspace, link_to
from graders.sandbox.scratch import empty

_OPEN_FILES = 1024
_START_SECONDS = 600
# This package is loaded by its path: the kernel's Python need not have it, nor see what we have.
_START = """
import gc, importlib.util, sys
gc.disable()
sys.path = [folder for folder in sys.path if folder]
spec = importlib.util.spec_from_file_location("graders", sys.argv[2])
sys.modules["graders"] = importlib.util.module_from_spec(spec)
from graders.sandbox.guest import zygote
zygote.main()
"""


class Sandbox:
    """It runs one fork at a time."""

    def __init__(self, policy: Policy, kernels: Mapping[str, Kernel] | None = None) -> None:
        """`kernels` are those that have already been found on this machine."""
        for path in policy.readable:
            if Path(tempfile.gettempdir()).resolve().is_relative_to(Path(path).resolve()):
                raise ArbresError(
                    f"c.Arbres.readable names {path}, where students' work is run. "
                    "Give the data a folder of its own, and name that."
                )
        self.policy, self._kernels = policy, kernels or {}
        self._open()

    def restart(self) -> None:
        """Keep none of its processes, as any of them may be dead."""
        self.close()
        self._open()

    def _open(self) -> None:
        policy = self.policy
        self.home = Path(tempfile.mkdtemp(prefix="arbres-")).resolve()
        for folder in ("library", "ipc"):
            (self.home / folder).mkdir()
        fill(self.home / "library", policy.library)
        workspace = Workspace(self.home / "w")
        self.grounds = Grounds(policy.limits, workspace, self.home / "ipc", Groups(self.home), [])
        self.scratch = workspace.root / policy.folder
        self.furniture: Files = {
            **dict.fromkeys(("home", "tmp", policy.folder), FOLDER),
            **{name: link_to(target) for name, target in policy.links.items()},
            **_font_lists(),
        }
        """What the workspace holds before any notebook's files."""
        self.zygotes: dict[str, tuple[subprocess.Popen[bytes], Fork, Kernel]] = {}
        self._blank: dict[str, Snapshot] = {}
        self.openings: dict[tuple[str, ...], Any] = {}
        """Kept here for `openings.opened`."""
        self.to_close: list[Callable[[], None]] = [self.grounds.groups.close]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self.to_close:
            self.to_close.pop(0)()
        while self.zygotes:
            started, zygote, _ = self.zygotes.popitem()[1]
            zygote.close()
            started.send_signal(signal.SIGCONT)  # a fork of this process may hold its lifeline
            started.wait()
        if self.home.exists():
            empty(self.home)
            self.home.rmdir()

    def blank(self, kernel: str = NATIVE) -> Snapshot:
        """A confined process in which no cell has run."""
        if kernel not in self._blank:
            self._blank[kernel] = Snapshot(self._confined(kernel), self.grounds, {}, [])
        return self._blank[kernel]

    def _confined(self, name: str) -> Fork:
        limits = self.policy.limits
        if self.policy.confined:
            require_support()
        try:
            zygote, kernel = self._zygote(name)
            self.grounds.workspace.hold(self.furniture)
            process = zygote.branch([], _START_SECONDS)
        except Death as death:
            said = death.detail or "its process died"
            raise ArbresError(f"The kernel {name!r} cannot start: {said}") from death
        self.to_close.append(process.close)
        memory = psutil.Process(zygote.pid).memory_info()
        if zygote.was_killed():
            raise Killed
        process.given_memory = memory.rss
        bounds = {"RLIMIT_FSIZE": limits.file_mb * 2**20, "RLIMIT_NOFILE": _OPEN_FILES}
        bounds["RLIMIT_CORE"] = 0
        if sys.platform == "linux":
            bounds["RLIMIT_AS"] = memory.vms + limits.memory_mb * 2**20
        if self.policy.confined:
            self._confine(process, kernel, bounds)
        else:
            process.send(("limit", bounds, None))
            process.descriptors()
        return process

    def _confine(self, process: Fork, kernel: Kernel, bounds: dict[str, int]) -> None:
        from graders.sandbox.host.caller import can_reach
        from graders.sandbox.host.lookups import Lookups
        from graders.sandbox.host.private_ipc import PrivateIpc
        from graders.sandbox.host.rules import Rules
        from graders.sandbox.host.warden import Warden

        policy, grounds, root = self.policy, self.grounds, self.grounds.workspace.root
        readable = [*readable_paths(kernel, policy), self.home / "library"]
        listable = import_folders(kernel, policy.hidden)
        # Decided before any student's code runs, as a program can put itself out of reach.
        reaches = can_reach(process.pid)
        veils = bool(policy.veiled) and reaches
        try:
            rules = Rules(readable, listable, root, veils)
        except Exception as error:  # libseccomp and Landlock have errors of their own
            raise ArbresError(
                "This system has all that the sandbox needs, but its rules could not be made "
                f"({type(error).__name__}: {error})."
            ) from error
        process.send(("limit", bounds, (*rules.entry, reaches)), [rules.ruleset])
        os.close(rules.ruleset)
        # No student code has run yet, so this can be believed.
        if not (given := process.descriptors()):
            raise refused_entry("".join(stream.text for stream in process.written()))
        self.to_close.append(lambda: os.close(given[0]))
        # A child Python lists its whole path, which in a checkout includes the checkout.
        # A traceback tries the guest's own files, and does without.
        guest = Path(graders.__file__).resolve().with_name("sandbox")
        foresight = Foresight([*readable, guest], [*listable, *checkout()], root)
        ipc = PrivateIpc(grounds.ipc)
        shared = policy.limits, grounds.workspace, ipc, foresight, grounds.refusals, grounds.groups
        lookups = None
        if veils:
            opened = [*opened_paths(kernel, policy), *listable, self.home]
            ways = [*policy.readable, *kernel.prefixes, *kernel.path]
            veil = Veil(policy.veiled, opened, ways)
            numbers = {name: number for number, name in rules.syscalls.items()}
            lookups = Lookups(veil, numbers, root, self.home / "library")
        process.watch(Warden(given[0], rules.syscalls, *shared, process.pid, lookups))

    def _zygote(self, name: str) -> tuple[Fork, Kernel]:
        policy, root = self.policy, self.grounds.workspace.root
        kernel = self._kernels.get(name) or find_kernel(name)
        self.grounds.workspace.hold(self.furniture)
        self.grounds.workspace.disturb()
        temporary = dict.fromkeys(("TMPDIR", "JOBLIB_TEMP_FOLDER"), str(root / "tmp"))
        ours, theirs = socket.socketpair()
        with theirs:
            started = subprocess.Popen(
                [*kernel.command, "-c", _START, str(theirs.fileno()), graders.__file__, self.home],
                cwd=self.scratch,
                env=kernel.environment | temporary | {"HOME": str(root / "home")},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        # A stopped zygote would not see that the host has gone.
        self.to_close.append(Lifeline(started.pid, signal.SIGCONT).close)
        zygote = Fork(self.grounds, ours, [])
        zygote.pid = started.pid
        self.zygotes[name] = started, zygote, kernel
        path = [str(folder) for folder in import_folders(kernel, policy.hidden)]
        # As in a kernel, the notebook's folder comes between Python's own library and the rest.
        path.insert(next((i for i, p in enumerate(path) if p.endswith("-packages")), 0), "")
        cut_mark = Words(policy.language)("run.output-cut")
        path.insert(0, str(self.home / "library"))
        zygote.send((path, policy.barred, policy.preload, cut_mark, policy.judged))
        zygote.send(("settle",))
        zygote.reply(_START_SECONDS)
        # What its imports have cached is kept for every fork.
        self.furniture = self.grounds.workspace.capture(2**30) or self.furniture
        return zygote, kernel


def _font_lists() -> Files:
    """matplotlib takes seconds to list the fonts, unless it has done so before."""
    found = Path.home().glob(".cache/matplotlib/fontlist-*.json")
    return {f"home/.cache/matplotlib/{path.name}": path.read_bytes() for path in found}


def why_unconfined() -> str:
    """What keeps this machine from running a confined fork, with the remedy; empty if nothing."""
    with Sandbox(Policy()) as sandbox:
        try:
            sandbox.blank()
        except UnavailableError as error:
            return error.cause
    return ""


def can_confine() -> bool:
    return not why_unconfined()
