"""A notebook at some point of its run, as the judge may probe it."""

import inspect
import pickle
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from graders.kit.messages import Words
from graders.kit.plain import SCALARS, packed
from graders.kit.trial import CRASH, PRINTED_CHARACTERS, TIMEOUT, Args, Case, Outcome, Task
from graders.sandbox.host.our_imports import modules_for
from graders.sandbox.host.process import MEMORY, Death, Fork
from graders.sandbox.host.session import Session
from graders.sandbox.host.wire import Asked, Called

StandIns = Mapping[str, Callable[..., Any]]

_BRIEF = 0.05  # the share of an exercise's time that a single small call gets
_RESULT_BYTES = 4 * 2**20  # for all the values that one request returns
_TABLE_BYTES = 64 * 2**20  # the same, where a slip of broadcasting makes a result square
_BATCH_BYTES = 16 * 2**20
_PER_BYTE = 2e-8  # seconds: moving tables is not the student's work


@dataclass(frozen=True)
class State:
    """The names that are defined after the first `cells` cells."""

    session: Session
    cells: int

    def reset(self) -> None:
        """Forget all earlier calls."""
        self.session.discard()

    def read(self, name: str) -> Outcome:
        """The answer to a short question."""
        return self._request([(("read", name), 1)], {}, brief=False, table_bytes=0)[0]

    def call(
        self, task: Task, cases: Sequence[Case], stand_ins: StandIns, brief: bool = False
    ) -> list[Outcome]:
        """The outcome of each case, up to the first fatal one. All share one time limit."""
        stated = {needed: _parameters(function) for needed, function in stand_ins.items()}
        table_bytes = sum(case.table_bytes for case in cases)
        batches = [cases] if table_bytes < _BATCH_BYTES else [[case] for case in cases]
        requests = (
            (("call", task, [(case.packed(), case.seed) for case in batch], stated), len(batch))
            for batch in batches
        )
        return self._request(requests, stand_ins, brief, table_bytes, modules_for(task, cases))

    def _request(
        self,
        requests: Iterable[tuple[object, int]],
        stand_ins: StandIns,
        brief: bool,
        table_bytes: int,
        modules: Sequence[str] = (),
    ) -> list[Outcome]:
        """Each request comes with the number of its replies."""
        limits = self.session.sandbox.policy.limits
        seconds = limits.exercise_seconds * (_BRIEF if brief else 1) + table_bytes * _PER_BYTE
        room = _TABLE_BYTES + 4 * table_bytes if table_bytes else _RESULT_BYTES
        fork = self.session.fork_after(self.cells)
        outcomes: list[Outcome] = []
        try:
            self.session.import_for_judge(fork, modules)
            with self.session.charged(fork, seconds, room):
                for request, count in requests:
                    fork.send(request)
                    for outcome in self._outcomes(fork, count, stand_ins):
                        outcomes.append(outcome)
        except Death as death:
            self.session.discard()
            return [*outcomes, Outcome(error=death.cause)]
        fork.written()  # or the next cell would be blamed for it
        return outcomes

    def _outcomes(self, fork: Fork, count: int, stand_ins: StandIns) -> Iterator[Outcome]:
        asked, deadline = 0, time.thread_time() + 4 * fork.meter.seconds  # the judge's own work
        while count:
            match fork.receive():
                case Called(value, error, message, printed, mutated, drive_line, unwatched):
                    if error:
                        self.session.note(error, message)
                    if error == MEMORY:
                        raise Death(MEMORY)
                    error = None if error is None else error[:80] or CRASH
                    count -= 1
                    texts = message[:200], printed[:PRINTED_CHARACTERS]
                    yield Outcome(value, error, *texts, mutated, drive_line, unwatched[:80])
                case Asked(name, (tuple(args), dict(kwargs))) if name in stand_ins:
                    asked += 1
                    most = self.session.sandbox.policy.limits.stand_in_calls
                    if asked > most or time.thread_time() > deadline:
                        raise Death(TIMEOUT)
                    fork.send(self._answer(name, stand_ins[name], args, kwargs))
                case _:
                    raise Death(CRASH)

    def _answer(
        self, name: str, stand_in: Callable[..., Any], args: Args, kwargs: dict[Any, Any]
    ) -> bytes:
        try:
            result = stand_in(*args, **kwargs)
            return (pickle.dumps if type(result) in SCALARS else packed)((result, None))
        except Exception:  # the arguments are the student's, and the reference's words stay here
            words = Words(self.session.sandbox.policy.language)
            return pickle.dumps((None, words("run.outside-statement", name=name)))


def _parameters(function: Callable[..., Any]) -> dict[str, bool]:
    """Whether each is required, by name."""
    parameters = inspect.signature(function).parameters
    return {name: parameter.default is parameter.empty for name, parameter in parameters.items()}
