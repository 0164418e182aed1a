"""The guest's end of the line to the host. Requests are pickles; replies are JSON."""

from __future__ import annotations

import os
import socket
from json import JSONEncoder
from pickle import loads
from typing import Any

from graders.sandbox.framing import HEADER

_attached: list[memoryview] = []


def _attach(raw: memoryview) -> dict[str, int]:
    _attached.append(raw)
    return {"bytes": raw.nbytes}


_to_json = JSONEncoder(separators=(",", ":"), default=_attach).encode


class Channel:
    def __init__(self, descriptor: int) -> None:
        self.socket = socket.socket(fileno=descriptor)
        self.socket.setblocking(True)  # whatever default timeout a cell has set
        self.socket.set_inheritable(False)
        self.given: list[int] = []
        """The descriptors that came with the last request."""
        self._pid = os.getpid()

    def receive(self) -> Any:
        start, self.given, *_ = socket.recv_fds(self.socket, HEADER.size, 3)
        (size,) = HEADER.unpack(self._rest(start, HEADER.size))
        return loads(self._rest(b"", size))

    def _rest(self, data: bytes, size: int) -> bytes:
        while len(data) < size:
            if not (more := self.socket.recv(size - len(data), socket.MSG_WAITALL)):
                raise EOFError
            data += more
        return data

    def send(self, message: dict[str, Any]) -> None:
        if os.getpid() != self._pid:  # a child of student code has fallen out of its cell
            os._exit(0)
        body = _to_json(message).encode()
        attached, _attached[:] = _attached[:], []
        body += b"\0" * bool(attached)
        self.socket.sendall(HEADER.pack(len(body) + sum(map(len, attached))) + body)
        for raw in attached:
            self.socket.sendall(raw)
