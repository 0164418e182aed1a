"""Serves the trusted side's requests from inside a fork. Nothing that it says is believed."""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from json import JSONEncoder
from pickle import dumps, loads  # requests come from the trusted side; replies are JSON
from types import FunctionType
from typing import Any

from graders.kit.plain import encode
from graders.kit.trial import MISSING, observe
from graders.sandbox.guest.shell import Shell
from graders.sandbox.guest.signatures import Stated, Translator, translator
from graders.sandbox.policy import HEADER

_to_json = JSONEncoder(separators=(",", ":")).encode


class Worker:
    """Each request is the name of a method and its arguments."""

    def __init__(self, channel: socket.socket, shell: Shell, output_room: int) -> None:
        self._channel = channel
        self._reader = channel.makefile("rb")
        self._run_cell = shell.run
        self._undisplayed = shell.undisplayed
        self._names = shell.user_ns
        self._room = output_room
        self._pid = os.getpid()

    def serve(self) -> None:
        while True:
            method, *arguments = self._receive()
            getattr(self, method)(*arguments)

    def run(self, source: str) -> None:
        self._send({"type": "ran", "outputs": self._run_cell(source, self._room)})

    def read(self, name: str) -> None:
        value = self._names.get(name)
        seen = observe(lambda: sorted(value) if isinstance(value, set) else value, (), ())
        self._send({"type": "called", **seen})

    def call(self, name: str, calls: list[bytes], stand_ins: dict[str, Stated]) -> None:
        function = self._names.get(name)
        with ExitStack() as stack:
            stack.enter_context(self._undisplayed())
            for dependency, stated in stand_ins.items():
                stack.enter_context(self._standing_in(dependency, stated, function))
            for args in calls:
                if callable(function):
                    self._send({"type": "called", **observe(function, loads(args), loads(args))})
                else:
                    self._send({"type": "called", "error": MISSING})

    @contextmanager
    def _standing_in(self, name: str, stated: Stated, caller: object) -> Iterator[None]:
        """Answer calls of `name` with the judge's values, even through an alias or a default."""
        original = self._names.get(name)
        ask = self._asker(name, translator(original, stated))
        with ExitStack() as undo:
            undo.callback(self._names.__setitem__, name, original)
            self._names[name] = ask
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

    def _receive(self) -> Any:
        (size,) = HEADER.unpack(self._reader.read(HEADER.size))
        return loads(self._reader.read(size))

    def _send(self, message: dict[str, Any]) -> None:
        if os.getpid() != self._pid:  # a child of student code has fallen out of its cell
            os._exit(0)
        body = _to_json(message).encode()
        self._channel.sendall(HEADER.pack(len(body)) + body)


def _relay(*args: Any, _ask: Any = None, **kwargs: Any) -> Any:
    return _ask(*args, **kwargs)
