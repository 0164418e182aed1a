"""Calling a student's functions for the judge. Like the kit, this needs Python 3.10."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from pickle import dumps, loads  # only what the host sent is loaded
from types import FunctionType
from typing import Any

from graders.kit.chance import reseed, take_over
from graders.kit.plain import encode
from graders.kit.tables import is_labelled
from graders.kit.trial import BROKEN_DRIVE, MISSING, Task, observe
from graders.sandbox.guest.channel import Channel
from graders.sandbox.guest.signatures import Stated, Translator, translator


class Calls:
    seed_unseeded_generators = staticmethod(take_over)

    def __init__(self, channel: Channel, names: dict[str, Any]) -> None:
        self._send, self._receive, self._names = channel.send, channel.receive, names

    def read(self, name: str) -> None:
        value = self._names.get(name)
        seen = observe(lambda: sorted(value) if isinstance(value, set) else value, (), ())
        self._send({"type": "called", **seen})

    def call(
        self, task: Task, calls: list[tuple[bytes, int]], stand_ins: dict[str, Stated]
    ) -> None:
        homes: list[dict[str, Any]] = []
        imported = observe(lambda: homes.append(task.home(self._names)), (), ())
        if not homes:
            for _ in calls:
                self._send({"type": "called", **imported})
            return
        try:
            answer, function = homes[0].get(task.name), task.caller(homes[0])
        except Exception as error:
            if not task.drive:
                raise
            for _ in calls:
                self._send({"type": "called", "error": BROKEN_DRIVE, "message": repr(error)})
            return
        with ExitStack() as stack:
            for dependency, stated in stand_ins.items():
                stack.enter_context(self._standing_in(homes[0], dependency, stated, answer))
            for args, seed in calls:
                if function:
                    self._send({"type": "called", **_seen(task, function, args, seed)})
                else:
                    self._send({"type": "called", "error": MISSING})

    @contextmanager
    def _standing_in(
        self, names: dict[str, Any], name: str, stated: Stated, caller: object
    ) -> Iterator[None]:
        """Answer calls of `name` with the judge's values, even through an alias or a default."""
        original = names.get(name)
        ask = self._asker(name, translator(original, stated))
        with ExitStack() as undo:
            undo.callback(names.__setitem__, name, original)
            names[name] = ask
            separate = original is not caller
            if separate and isinstance(original, FunctionType) and not original.__closure__:
                undo.callback(setattr, original, "__code__", original.__code__)
                undo.callback(setattr, original, "__kwdefaults__", original.__kwdefaults__)
                original.__code__, original.__kwdefaults__ = _relay.__code__, {"_ask": ask}
            yield

    def _asker(self, name: str, translate: Translator) -> Callable[..., Any]:
        known: dict[bytes, bytes] = {}

        def ask(*args: Any, **kwargs: Any) -> Any:
            value = encode(translate(args, kwargs))
            key = dumps(value)
            if key not in known:
                self._send({"type": "asked", "name": name, "value": value})
                known[key] = self._receive()
            result, error = loads(known[key])
            if error:
                raise ValueError(error)
            return result

        return ask


def _seen(task: Task, function: Callable[..., Any], packed: bytes, seed: int) -> dict[str, Any]:
    reseed(seed)
    args, pristine = _twice(packed)
    seen = observe(function, args, pristine)
    if line := seen.get("drive_line"):
        reseed(seed)
        if task.breaks_by_itself(pristine, seen["error"], line):
            return {"error": BROKEN_DRIVE, "message": f"{seen['error']}: {seen['message']}"}
    return seen


def _twice(packed: bytes) -> tuple[Any, Any]:
    """A frame is quicker to copy than to build, and anything else to unpickle."""
    args = loads(packed)
    return args, deepcopy(args) if args and is_labelled(args[0]) else loads(packed)


def _relay(*args: Any, _ask: Any = None, **kwargs: Any) -> Any:
    return _ask(*args, **kwargs)
