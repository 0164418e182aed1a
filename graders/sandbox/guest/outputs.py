"""What a cell shows, gathered as nbgrader would receive it from a kernel."""

from __future__ import annotations

import base64
import io
import os
import traceback
from typing import Any

_ITEM = 50  # what an output costs beyond its text


class Outputs:
    """The current cell's, cut at a number of characters. Scoring needs each kind seen once."""

    def __init__(self, cut_mark: str) -> None:
        self._mark = f"\n{cut_mark}\n"
        self.start(0)

    def start(self, room: int) -> None:
        self._items: list[dict[str, Any]] = []
        self._room = self._whole = room
        self._cut: set[str] = set()
        self._open: dict[str, list[str]] = {}
        self._clear_next = False

    def clear(self, wait: bool) -> None:
        self._open.clear()
        if wait:
            self._clear_next = True
        else:
            self.start(self._whole)

    def write(self, name: str, text: str) -> None:
        if self._clear_next and text:
            self.clear(wait=False)
        if name in self._cut or not text:
            return
        if len(text) > self._room:
            text = text[: max(self._room, 0)] + self._mark
            self._cut.add(name)
        self._room -= len(text)
        if name not in self._open:
            self._room -= _ITEM
            self._open[name] = []
            self._items.append({"type": "stream", "name": name, "text": self._open[name]})
        self._open[name].append(text)

    def flush(self, name: str) -> None:
        """A kernel sends one message for each flush, and nbgrader filters whole messages."""
        self._open.pop(name, None)

    def display(self, data: dict[str, Any], result: bool = False) -> None:
        if self._clear_next:
            self.clear(wait=False)
        kept = {
            kind: base64.b64encode(value).decode() if isinstance(value, bytes) else value
            for kind, value in data.items()
            if isinstance(value, (str, bytes))
        }
        self._room -= _ITEM + sum(map(len, kept.values()))
        if self._room < 0:
            self.write("stdout", self._mark)
            kept = {"text/plain": kept.get("text/plain", "")[:200]}
        if self._room >= 0 or result:
            self._add({"type": "rich", "data": kept, "result": result})

    def error(self, error: BaseException) -> None:
        if self._clear_next:
            self.clear(wait=False)
        frames = traceback.extract_tb(error.__traceback__, limit=-8)
        lines = traceback.format_list([f for f in frames if not _is_machinery(f.filename)])
        lines += traceback.format_exception_only(type(error), error)
        if self._room >= 0 or not self.has_error():
            shown = [line.rstrip()[:1000] for line in lines[-40:]]
            self._room -= _ITEM + sum(map(len, shown))
            name, message = type(error).__name__, str(error)[:500]
            self._add({"type": "error", "name": name, "message": message, "traceback": shown})

    def has_error(self) -> bool:
        return any(item["type"] == "error" for item in self._items)

    def _add(self, item: dict[str, Any]) -> None:
        self._open.clear()
        self._items.append(item)

    def finished(self) -> list[dict[str, Any]]:
        return [o | {"text": "".join(o["text"])} if "text" in o else o for o in self._items]


def _is_machinery(filename: str) -> bool:
    return filename.endswith(("/core/interactiveshell.py", "/core/compilerop.py", "guest/shell.py"))


class Stream(io.TextIOBase):
    """`sys.stdout` or `sys.stderr`. It lasts from cell to cell, as a kernel's does."""

    encoding = "UTF-8"

    def __init__(self, outputs: Outputs, name: str) -> None:
        self.name = name
        self.owner = os.getpid()
        self._outputs = outputs

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        if os.getpid() == self.owner:
            self._outputs.write(self.name, text)
        else:  # a worker process, whose descriptors the host reads
            os.write(1 if self.name == "stdout" else 2, text.encode(errors="replace"))
        return len(text)

    def flush(self) -> None:
        self._outputs.flush(self.name)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        """The null device. A kernel gives its terminal, which the notebook does not show either."""
        return 0
