"""What a cell shows, gathered as nbgrader would receive it from a kernel."""

from __future__ import annotations

import base64
import io
import json
import os
import traceback
from contextlib import suppress
from typing import Any

_ITEM = 50  # what an output costs beyond its text


class Outputs:
    """The current cell's, cut at a number of characters. Scoring needs each kind seen once.

    What an `Output` widget captures fails no test. It is kept for the markers, with errors as text.
    """

    def __init__(self, cut_mark: str) -> None:
        self._mark = f"\n{cut_mark}\n"
        self.cell = 0
        self.start(0)

    def start(self, room: int) -> None:
        self.cell += 1
        self._whole = room
        self._widgets: list[str] = []
        self._empty()

    def _empty(self) -> None:
        self._items: list[dict[str, Any]] = []
        self._room = self._whole
        self._cut: set[str] = set()
        self._open: dict[str, list[str]] = {}
        self._clear_next = False

    def capture(self, widget: str, starts: bool) -> None:
        self._open.clear()
        self._widgets = [other for other in self._widgets if other != widget] + [widget] * starts

    def end_captures(self) -> None:
        self._widgets.clear()

    def clear(self, wait: bool) -> None:
        self._open.clear()
        if self._widgets:
            cleared = [item for item in self._items if item["widget"] == self._widgets[-1:]]
            self._room += sum(map(_size, cleared))
            self._items = [item for item in self._items if item["widget"] != self._widgets[-1:]]
        elif wait:
            self._clear_next = True
        else:
            self._empty()

    def _clear_if_asked(self) -> None:
        if self._clear_next and not self._widgets:
            self._empty()

    def write(self, name: str, text: str) -> None:
        if text:
            self._clear_if_asked()
        name = "stdout" if self._widgets else name
        if name in self._cut or not text:
            return
        if len(text) > self._room:
            text = text[: max(self._room, 0)] + self._mark
            self._cut.add(name)
        self._room -= len(text)
        if name not in self._open:
            self._room -= _ITEM
            self._open[name] = []
            stream = {"type": "stream", "name": name, "text": self._open[name]}
            self._items.append(stream | {"widget": self._widgets[-1:]})
        self._open[name].append(text)

    def flush(self, name: str) -> None:
        """A kernel sends one message for each flush, and nbgrader filters whole messages."""
        self._open.pop(name, None)

    def display(self, data: dict[str, Any], name: str | None, result: bool = False) -> None:
        """`name` is the one by which it can be updated."""
        if result:
            self.end_captures()
        self._clear_if_asked()
        kept = {kind: _as_text(kind, value) for kind, value in data.items()}
        self._room -= _ITEM + sum(map(len, kept.values()))
        if self._room < 0:
            self.write("stdout", self._mark)
            kept = {"text/plain": kept.get("text/plain", "")[:200]}
        if self._room >= 0 or result:
            self._add({"type": "rich", "data": kept, "result": result, "id": name and str(name)})

    def update(self, data: dict[str, Any], name: str | None) -> None:
        """Those of earlier cells have been sent, and stay as they were."""
        for item in (item for item in self._items if name and item.get("id") == str(name)):
            new = {"data": {kind: _as_text(kind, value) for kind, value in data.items()}}
            if (room := self._room + _size(item) - _size(new)) >= 0:
                self._room = room
                item.update(new)

    def error(self, error: BaseException) -> None:
        self._clear_if_asked()
        frames = traceback.extract_tb(error.__traceback__, limit=-8)
        lines = traceback.format_list([f for f in frames if not _is_machinery(f.filename)])
        lines += traceback.format_exception_only(type(error), error)
        shown = [line.rstrip()[:1000] for line in lines[-40:]]
        if self._widgets:
            self.write("stdout", "\n".join([*shown, ""]))
        elif self._room >= 0 or not self.has_error():
            self._room -= _ITEM + sum(map(len, shown))
            name, message = type(error).__name__, str(error)[:500]
            self._add({"type": "error", "name": name, "message": message, "traceback": shown})

    def has_error(self) -> bool:
        return any(item["type"] == "error" for item in self._items)

    def _add(self, item: dict[str, Any]) -> None:
        self._open.clear()
        self._items.append(item | {"widget": self._widgets[-1:]})

    def finished(self) -> list[dict[str, Any]]:
        return [o | {"text": "".join(o["text"])} if "text" in o else o for o in self._items]


def _as_text(kind: str, value: Any) -> str:
    """Of a chart's or a widget's data only the kind is kept, as nothing here could show it."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if kind == "application/json":
        with suppress(TypeError, ValueError, RecursionError):
            return json.dumps(value, default=repr, ensure_ascii=False)
    return value if isinstance(value, str) else ""


def _size(item: dict[str, Any]) -> int:
    return _ITEM + sum(map(len, item["data"].values() if "data" in item else item["text"]))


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
