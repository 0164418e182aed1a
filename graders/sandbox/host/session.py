"""One notebook in the sandbox. A death is local: the next request starts from a replay."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Self

from graders.files import Files
from graders.kit.trial import CRASH, TIMEOUT
from graders.sandbox.host import snapshot
from graders.sandbox.host.kernels import NATIVE
from graders.sandbox.host.load import Load
from graders.sandbox.host.process import MEMORY, Death, Fork, Killed
from graders.sandbox.host.refusals import Refusal, asks_to_install, refusal_in
from graders.sandbox.host.sandbox import Sandbox
from graders.sandbox.host.snapshot import Snapshot
from graders.sandbox.host.wire import Error, Output, Ran, Rich, Trick
from graders.sandbox.watch import Watch

_WORTH_A_CHECKPOINT = 0.1  # seconds of replay
_CHECKPOINT_BYTES = 256 * 2**20
_LOADING = 120  # seconds
_GRACE = 1  # seconds, at most, for an interrupted cell or a finished notebook to end


class OverBudget(Exception):
    """The notebook has used all of `notebook_seconds`."""


@dataclass(frozen=True)
class CellRun:
    """A cell's outputs, or why it never ended."""

    outputs: Sequence[Output] = ()
    death: str | None = None
    tricks: Sequence[Trick] = ()

    @property
    def error(self) -> Error | None:
        return next((output for output in self.outputs if isinstance(output, Error)), None)


@dataclass(frozen=True)
class Start:
    """A notebook after its first cells."""

    snapshot: Snapshot
    cells: int
    files: Files = field(default_factory=dict)
    """Those to add to the snapshot's."""
    folder: str = ""
    """Where to run, in the workspace, if not where the snapshot is."""


@dataclass
class Session:
    """The cells run so far, and a fork that has run some of them.

    A slow replay ends in a checkpoint, so that no cell is replayed again and again.
    """

    sandbox: Sandbox
    files: Files
    """By their place in the workspace."""
    cells: list[str] = field(default_factory=list)
    kernel: str = NATIVE
    start: Start | None = None
    spent: float = 0.0
    crowded: set[int] | None = None
    """The cells, by index, that had to wait for a processor; None if that is not measured."""
    is_stopped: Callable[[], bool] = bool
    """It is asked while a cell or a call runs. If it is true, that raises `Stopped`."""
    _watches: dict[int, Watch] = field(default_factory=dict)
    _fork: Fork | None = None
    _checkpoint: Start | None = None
    _replayed: int = 0
    _forks: int = 0
    _can_park: bool = True
    _installs: bool = False
    _fatal: set[int] = field(default_factory=set)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.discard()
        self._drop_checkpoint()

    @property
    def refusals(self) -> list[Refusal]:
        return self.sandbox.grounds.refusals

    def discard(self) -> None:
        """Kill the fork, if there is one."""
        if self._fork:
            self._fork.kill()
        self._fork, self._replayed = None, 0

    def run(self, source: str, watch: Watch | None = None, draws: bool = True) -> CellRun:
        """Run one more cell. One that does not end is left out of any replay."""
        return self._add(source, watch, ("run", source, self._room, watch, draws))

    def show(self, source: str, positions: Sequence[int]) -> CellRun:
        """As `run`, for a student who is looking. `positions` are those of the cell's sliders."""
        return self._add(source, None, ("show", source, self._room, list(positions)))

    @property
    def _room(self) -> int:
        return 1024 * self.sandbox.policy.limits.output_kb

    def _add(self, source: str, watch: Watch | None, request: object) -> CellRun:
        fork = self.fork_after(len(self.cells))
        self._installs |= asks_to_install(source)
        result = self._run(fork, request, len(self.cells))
        if result.death is None:
            if watch:
                self._watches[len(self.cells)] = watch
            self.cells.append(source)
            self._replayed += 1
        return result

    def import_for_judge(self, fork: Fork, modules: Sequence[str]) -> None:
        """What the zygote has not imported, outside the time of any exercise."""
        if missing := [m for m in modules if m not in self.sandbox.policy.preload]:
            fork.send(("load", missing))
            self._ended(fork, _LOADING)

    def park(self, most_bytes: int) -> Snapshot | None:
        """Give up the fork as a snapshot, if it can be one."""
        taken = snapshot.take(self._fork, self.sandbox.grounds, most_bytes) if self._fork else None
        if taken:
            self._fork = None
        return taken

    def left(self) -> Files | None:
        """End the notebook, and return the files that it leaves; None if they are too large."""
        fork = self.fork_after(len(self.cells))
        earlier = list(self.refusals)
        fork.send(("finish",))
        with suppress(Death):  # nbgrader too kills a kernel that lingers
            self._ended(fork, _GRACE)
        self.refusals[:] = earlier
        self.discard()
        return self.sandbox.grounds.workspace.capture(self.sandbox.policy.limits.disk_mb * 2**20)

    def fork_after(self, count: int) -> Fork:
        """A live fork that has run exactly the first `count` cells."""
        if self._replayed > count:
            self.discard()
        before = self.spent
        while self._fork is None or self._replayed < count:
            self._fork = self._fork or self._branch(count)
            if (index := self._replayed) < count:
                self._replayed += 1
                request = ("replay", self.cells[index], self._watches.get(index))
                if index not in self._fatal and self._run(self._fork, request, index).death:
                    self._fatal.add(index)
        if self._forks > 1 and self.spent - before > _WORTH_A_CHECKPOINT:
            self._keep_checkpoint()
        return self._fork or self.fork_after(count)

    def prepare_for_resets(self) -> None:
        """Judging a wrong answer starts afresh at least once: spare it a slow replay."""
        if self.spent > 2 * _WORTH_A_CHECKPOINT:
            self._keep_checkpoint()

    def _keep_checkpoint(self) -> None:
        if self._can_park and (taken := self.park(_CHECKPOINT_BYTES)):
            self._drop_checkpoint()
            self._checkpoint = Start(taken, self._replayed)
            try:
                self._fork = taken.fork({})
            except Death:  # student code has run in it, so it may well fail
                self._drop_checkpoint()
                self._can_park = False

    def _branch(self, count: int) -> Fork:
        self._forks += 1
        if self._checkpoint and self._checkpoint.cells <= count:
            try:
                self._replayed = self._checkpoint.cells
                return self._checkpoint.snapshot.fork({})
            except Death:
                self._drop_checkpoint()
        start = self.start or Start(self.sandbox.blank(self.kernel), 0, self.files)
        self._replayed = start.cells
        try:
            return start.snapshot.fork(start.files, start.folder)
        except Death as death:  # no student's code has run in it
            raise Killed from death

    def _drop_checkpoint(self) -> None:
        if self._checkpoint:
            self._checkpoint.snapshot.process.kill()
        self._checkpoint = None

    @contextmanager
    def charged(self, fork: Fork, seconds: float, room: int) -> Iterator[None]:
        """An allowance for one request, out of the notebook's budget."""
        budget = self.sandbox.policy.limits.notebook_seconds
        fork.allow(min(seconds, budget - self.spent), room, self.is_stopped)
        try:
            yield
        finally:
            self.spent += fork.meter.used
            if self.spent >= budget:
                raise OverBudget
            if fork.may_have_lost_a_worker():
                raise Killed

    def note(self, error: str, message: str) -> None:
        refusal = refusal_in(error, message, self._installs, explained=bool(self.refusals))
        if refusal and refusal not in self.refusals:
            self.refusals.append(refusal)

    def _run(self, fork: Fork, request: object, index: int) -> CellRun:
        seconds = self.sandbox.policy.limits.cell_seconds
        load = None if self.crowded is None else Load.now(fork.pid)
        fork.send(request)
        try:
            result = self._ended(fork, seconds)
            if load and self.crowded is not None and load.has_slowed(fork):
                self.crowded.add(index)
            for error in (output for output in result.outputs if isinstance(output, Error)):
                self.note(error.name, error.message)
            if result.error and result.error.name == MEMORY:
                raise Death(MEMORY)  # what it allocated would starve later cells
        except Death as death:
            if death.cause != TIMEOUT or not self._interrupted(fork, min(seconds, _GRACE)):
                self.discard()
            return CellRun(death=death.cause)
        return result

    def _interrupted(self, fork: Fork, seconds: float) -> bool:
        """Whether it stops when asked, as nbgrader asks a kernel, and leaves nothing running."""
        fork.signal(signal.SIGINT)
        try:
            self._ended(fork, seconds)
        except Death:
            return False
        return fork.is_single()

    def _ended(self, fork: Fork, seconds: float) -> CellRun:
        # Escaped as JSON, a character can take twelve bytes.
        with self.charged(fork, seconds, 2**20 + 12 * 1024 * self.sandbox.policy.limits.output_kb):
            if not isinstance(message := fork.receive(), Ran):
                raise Death(CRASH)
            fork.weigh_if_written()
        outputs = message.outputs
        ends = (
            i
            for i, o in enumerate(outputs)
            if isinstance(o, Error) or (isinstance(o, Rich) and o.result)
        )
        at = next(ends, len(outputs))
        return CellRun([*outputs[:at], *fork.written(), *outputs[at:]], tricks=message.tricks)
