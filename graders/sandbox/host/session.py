"""One notebook in the sandbox. A death is local: the next request starts from a replay."""

import inspect
import pickle
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from graders.kit.messages import Words
from graders.kit.trial import CRASH, TIMEOUT, Args, Outcome
from graders.sandbox.host.process import MEMORY, Death, Fork, Sandbox
from graders.sandbox.host.wire import Asked, Called, Error, Output, Ran

StandIns = Mapping[str, Callable[..., Any]]

_BRIEF = 0.05  # the share of an exercise's time that a single small call gets
_RESULT_BYTES = 4 * 2**20  # for all the values that one request returns


@dataclass(frozen=True)
class CellRun:
    """A cell's outputs, or why it never ended."""

    outputs: Sequence[Output] = ()
    death: str | None = None

    @property
    def error(self) -> Error | None:
        return next((output for output in self.outputs if isinstance(output, Error)), None)


@dataclass
class Session:
    """The cells run so far, and a fork that has run some of them."""

    sandbox: Sandbox
    files: Mapping[str, bytes]
    cells: list[str] = field(default_factory=list)
    _fork: Fork | None = None
    _replayed: int = 0
    _fatal: set[int] = field(default_factory=set)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.discard()

    def discard(self) -> None:
        """Kill the fork, if there is one."""
        if self._fork:
            self._fork.kill()
        self._fork, self._replayed = None, 0

    def run(self, source: str) -> CellRun:
        """Run one more cell. If it is fatal, the session goes on as if it had never run."""
        result = self._run(self.fork_after(len(self.cells)), source)
        if result.death is None:
            self.cells.append(source)
            self._replayed += 1
        return result

    def state(self, cells: int | None = None) -> "State":
        """The notebook as it stands after its first `cells` cells; by default, after all."""
        return State(self, len(self.cells) if cells is None else cells)

    def fork_after(self, count: int) -> Fork:
        """A live fork that has run exactly the first `count` cells."""
        if self._replayed > count:
            self.discard()
        while self._fork is None or self._replayed < count:
            self._fork = self._fork or self.sandbox.fork(self.files)
            if (index := self._replayed) < count:
                self._replayed += 1
                if index not in self._fatal and self._run(self._fork, self.cells[index]).death:
                    self._fatal.add(index)
        return self._fork

    def _run(self, fork: Fork, source: str) -> CellRun:
        limits = self.sandbox.policy.limits
        # Escaped as JSON, a character can take twelve bytes.
        fork.allow(limits.cell_seconds, 2**20 + 12 * 1024 * limits.output_kb)
        fork.send(("run", source))
        try:
            if not isinstance(message := fork.receive(), Ran):
                raise Death(CRASH)
            result = CellRun(message.outputs)
            if result.error and result.error.name == MEMORY:
                raise Death(MEMORY)  # what it allocated would starve later cells
        except Death as death:
            self.discard()
            return CellRun(death=death.cause)
        return result


@dataclass(frozen=True)
class State:
    """The names that a notebook has defined at some point, as the judge may probe them."""

    session: Session
    cells: int

    def reset(self) -> None:
        """Forget all earlier calls."""
        self.session.discard()

    def read(self, name: str) -> Outcome:
        """The value of a variable."""
        return self._request(("read", name), 1, {}, brief=False)[0]

    def call(
        self, name: str, calls: Sequence[Args], stand_ins: StandIns, brief: bool = False
    ) -> list[Outcome]:
        """The outcome of each call, up to the first fatal one. All share one time limit."""
        stated = {needed: _parameters(function) for needed, function in stand_ins.items()}
        request = ("call", name, [pickle.dumps(args) for args in calls], stated)
        return self._request(request, len(calls), stand_ins, brief)

    def _request(
        self, request: object, count: int, stand_ins: StandIns, brief: bool
    ) -> list[Outcome]:
        limits = self.session.sandbox.policy.limits
        seconds = limits.exercise_seconds * (_BRIEF if brief else 1)
        fork = self.session.fork_after(self.cells)
        fork.allow(seconds, _RESULT_BYTES)
        fork.send(request)
        outcomes: list[Outcome] = []
        asked, deadline = 0, time.thread_time() + 4 * seconds  # bounds the judge's own work
        try:
            while len(outcomes) < count:
                match fork.receive():
                    case Called(error=error) if error == MEMORY:
                        raise Death(MEMORY)
                    case Called(value, error, message, printed, mutated):
                        error = None if error is None else error[:80] or CRASH
                        outcomes.append(Outcome(value, error, message[:200], printed, mutated))
                    case Asked(name, (tuple(args), dict(kwargs))) if name in stand_ins:
                        asked += 1
                        if asked > limits.stand_in_calls or time.thread_time() > deadline:
                            raise Death(TIMEOUT)
                        fork.send(self._answer(name, stand_ins[name], args, kwargs))
                    case _:
                        raise Death(CRASH)
        except Death as death:
            self.session.discard()
            outcomes.append(Outcome(error=death.cause))
        return outcomes

    def _answer(
        self, name: str, stand_in: Callable[..., Any], args: Args, kwargs: dict[Any, Any]
    ) -> bytes:
        try:
            return pickle.dumps((stand_in(*args, **kwargs), None))
        except Exception:  # the arguments are the student's, and the reference's words stay here
            words = Words(self.session.sandbox.policy.language)
            return pickle.dumps((None, words("run.outside-statement", name=name)))


def _parameters(function: Callable[..., Any]) -> dict[str, bool]:
    """Whether each is required, by name."""
    parameters = inspect.signature(function).parameters
    return {name: parameter.default is parameter.empty for name, parameter in parameters.items()}
