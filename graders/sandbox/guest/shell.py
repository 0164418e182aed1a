"""Runs cells as a Jupyter kernel would, and keeps their outputs. Sandbox side."""

import ast
import asyncio
import base64
import inspect
import io
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.process import getoutput  # type: ignore[attr-defined]
from traitlets.config import Config

_INSTALLER = re.compile(r"\b(pip3?|conda|mamba|uv|apt(-get)?)\b.*\b(install|add)\b")


class Outputs:
    """A cell's outputs, cut at a number of characters. Scoring needs each kind to be seen once."""

    def __init__(self, room: int, cut_mark: str = "") -> None:
        self.items: list[dict[str, Any]] = []
        self._room = room
        self._cut: set[str] = set()
        self._mark = f"\n{cut_mark}\n"

    def write(self, name: str, text: str) -> None:
        if name in self._cut or not text:
            return
        if len(text) > self._room:
            text = text[: max(self._room, 0)] + self._mark
            self._cut.add(name)
        self._room -= len(text)
        if not self.items or self.items[-1].get("name") != name:
            self._room -= 50
            self.items.append({"type": "stream", "name": name, "text": []})
        self.items[-1]["text"].append(text)

    def display(self, data: dict[str, Any], result: bool = False) -> None:
        kept = {
            kind: base64.b64encode(value).decode() if isinstance(value, bytes) else value
            for kind, value in data.items()
            if isinstance(value, (str, bytes))
        }
        self._room -= 50 + sum(map(len, kept.values()))
        if self._room < 0:
            self.write("stdout", self._mark)
            kept = {"text/plain": kept.get("text/plain", "")[:200]}
        if self._room >= 0 or result:
            self.items.append({"type": "rich", "data": kept, "result": result})

    def error(self, error: BaseException) -> None:
        frames = traceback.extract_tb(error.__traceback__, limit=-8)
        lines = traceback.format_list([f for f in frames if f.filename != __file__])
        lines += traceback.format_exception_only(error)
        self.items.append(
            {
                "type": "error",
                "name": type(error).__name__,
                "message": str(error)[:500],
                "traceback": [line.rstrip()[:1000] for line in lines],
            }
        )

    def finished(self) -> list[dict[str, Any]]:
        return [o | {"text": "".join(o["text"])} if "text" in o else o for o in self.items]


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, shell: "Shell", name: str) -> None:
        self._shell, self._name = shell, name

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._shell.outputs.write(self._name, text)
        return len(text)


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        self.shell.outputs.display(data)


class Shell(InteractiveShell):
    """IPython supplies magics and display. Cells skip its history and coloured tracebacks."""

    outputs = Outputs(0)
    cut_mark = ""

    @classmethod
    def create(cls, cut_mark: str) -> "Shell":
        config = Config({"HistoryManager": {"enabled": False}})
        shell = cls.instance(config=config, display_pub_class=_Publisher)
        shell.cut_mark = cut_mark
        for name in ("matplotlib", "pip", "conda", "mamba", "uv", "autoreload", "aimport"):
            shell.register_magic_function(lambda line: None, "line", name)
        # Loading it would complain of each module whose source cannot be read.
        assert shell.extension_manager is not None
        shell.extension_manager.loaded.add("autoreload")
        return shell

    def run(self, source: str, room: int) -> list[dict[str, Any]]:
        """Run a cell and return its outputs."""
        self.outputs = outputs = Outputs(room, self.cut_mark)
        sys.stdout, sys.stderr = _Stream(self, "stdout"), _Stream(self, "stderr")
        try:
            self._execute(source)
        except BaseException as error:
            outputs.error(error)
        self.events.trigger("post_execute")  # matplotlib shows its figures here
        return outputs.finished()

    @contextmanager
    def undisplayed(self) -> Iterator[None]:
        """Nobody sees what a function displays while it is judged, and figures are slow to draw."""
        vars(self.display_formatter)["format"] = lambda *args, **kwargs: ({}, {})
        try:
            yield
        finally:
            vars(self.display_formatter).pop("format", None)

    def _execute(self, source: str) -> None:
        self.execution_count += 1
        name = self.compile.cache(source, self.execution_count)
        try:
            tree = ast.parse(source, name)
        except SyntaxError:
            tree = None
        tree = tree or ast.parse(self.transform_cell(source), name)
        last = tree.body[-1] if tree.body and not source.rstrip().endswith(";") else None
        if not isinstance(last, ast.Expr):
            self._evaluate(tree, name, "exec")
            return
        self._evaluate(ast.Module(tree.body[:-1], []), name, "exec")
        value = self._evaluate(ast.Expression(last.value), name, "eval")
        if value is not None:
            self.user_ns["_"] = value
            assert self.display_formatter is not None
            self.outputs.display(self.display_formatter.format(value)[0], result=True)

    def _evaluate(self, tree: ast.Module | ast.Expression, name: str, mode: str) -> Any:
        code = compile(tree, name, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        value = eval(code, self.user_ns)
        return asyncio.run(value) if code.co_flags & inspect.CO_COROUTINE else value

    def system(self, cmd: str) -> None:
        """A `!` line. Installing is skipped: there is no network to wait for."""
        if not _INSTALLER.search(cmd):
            print(getoutput(self.var_expand(cmd, depth=1)), end="")

    def ask_exit(self) -> None:
        raise SystemExit

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no event loop to hook into."""

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """An error inside a magic, such as `%%capture`, is still the cell's error."""
        self.outputs.error(sys.exception() or RuntimeError())
