"""IPython, set up to run cells as a Jupyter kernel does."""

from __future__ import annotations

import ast
import asyncio
import builtins
import contextvars
import getpass
import importlib.util
import os
import re
import selectors
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, NoReturn

from IPython.core.autocall import ZMQExitAutocall
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import InteractiveShell
from traitlets import default
from traitlets.config import Config

from graders.sandbox.guest import open_figures
from graders.sandbox.guest.drawing import Drawing
from graders.sandbox.guest.kernel import Kernel
from graders.sandbox.guest.outputs import Outputs, Stream

_INSTALLER = re.compile(r"\b(pip3?|conda|mamba|uv|apt(-get)?)\b.*\b(install|add)\b")
_MAYBE_IPYTHON = re.compile(r"[%!?]|>>>|\.\.\.|In \[|^[ \t]*[,;/]|\A\s*^[ \t]+\S", re.MULTILINE)


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *args: Any, update: bool = False, **how: Any) -> None:
        name = (how.get("transient") or {}).get("display_id")
        (self.shell.outputs.update if update else self.shell.outputs.display)(data, name)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.outputs.clear(wait)


class _Result(DisplayHook):
    def write_output_prompt(self) -> None:
        """A notebook draws its own."""

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        self.shell.outputs.display(format_dict, None, result=True)  # type: ignore[union-attr]

    def compute_format_data(self, result: Any) -> Any:
        """A figure that ends a cell is shown again when the cell is over: draw it once."""
        formats = super().compute_format_data(result)  # type: ignore[no-untyped-call]
        formatter: Any = vars(self.shell.display_formatter)  # type: ignore[union-attr]
        if "image/png" in formats[0] and "format" not in formatter:
            usual = self.shell.display_formatter.format  # type: ignore[union-attr]
            formatter["format"] = lambda obj, **how: formats if obj is result else usual(obj, **how)
        return formats


def _may_await(source: str) -> bool:
    return "await" in source or "async" in source


def _no_input(*args: Any, **kwargs: Any) -> NoReturn:
    raise StdinNotImplementedError("input() was called, but nobody is there to answer.")


def _announce(name: str) -> None:
    """Put a module in `sys.modules`, where libraries look for it, but run it only if it is used."""
    if (spec := importlib.util.find_spec(name)) and (loader := spec.loader):
        module = sys.modules[name] = importlib.util.module_from_spec(spec)

        def load(attribute: str) -> Any:
            if attribute.startswith("_") and attribute not in ("__version__", "__all__"):
                raise AttributeError(attribute)
            del module.__getattr__
            loader.exec_module(module)
            return getattr(module, attribute)

        module.__getattr__ = load  # type: ignore[method-assign]


class ZMQInteractiveShell(InteractiveShell):
    """It bears the name of a kernel's shell, by which code tells that it is in a notebook."""

    __module__ = "ipykernel.zmqshell"
    outputs: Outputs
    kernel: Kernel
    drawing: Drawing

    @classmethod
    def create(cls, cut_mark: str) -> ZMQInteractiveShell:
        # By these modules and this section, libraries such as tqdm tell that they are in a kernel.
        _announce("ipykernel")
        _announce("ipykernel.zmqshell")
        config = Config({"HistoryManager": {"enabled": False}, "IPKernelApp": {"quiet": True}})
        parts = {"display_pub_class": _Publisher, "displayhook_class": _Result}
        shell = cls.instance(config=config, separate_out="", display_page=True, **parts)
        shell.outputs, shell.kernel = Outputs(cut_mark), Kernel(shell)
        shell.drawing = Drawing(shell)
        shell.streams = Stream(shell.outputs, "stdout"), Stream(shell.outputs, "stderr")
        sys.stdout, sys.stderr = shell.streams
        # Unlike epoll, poll keeps nothing in the kernel that forks would share.
        shell.loop = asyncio.SelectorEventLoop(selectors.PollSelector())
        asyncio.set_event_loop(shell.loop)
        return shell

    streams: tuple[Stream, Stream]
    loop: Any

    def descriptors(self) -> list[int]:
        """Those that it holds open, and renews in a fork."""
        return [self.loop._ssock.fileno(), self.loop._csock.fileno()]

    def forked(self) -> None:
        for stream in self.streams:
            stream.owner = os.getpid()
        self.loop._close_self_pipe()
        self.loop._make_self_pipe()
        asyncio.set_event_loop(self.loop)

    def run(self, source: str, room: int) -> list[dict[str, Any]]:
        """Run a cell inside the event loop, and return its outputs."""
        self.outputs.start(room)
        builtins.input = getpass.getpass = _no_input
        task = self.loop.create_task(self._cell(source))
        try:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            # As in a kernel, what one cell sets, such as `decimal`'s precision, holds in the next.
            for variable, value in self.loop.run_until_complete(task).items():
                variable.set(value)
        except BaseException as error:
            task.cancel()
            self.outputs.end_captures()
            self.outputs.error(error)
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            vars(self.display_formatter).pop("format", None)
        return self.outputs.finished()

    async def _cell(self, source: str) -> contextvars.Context:
        if _may_await(source):
            result = await self._run_awaiting(source)
        else:
            result = super().run_cell(source, store_history=True)  # type: ignore[no-untyped-call]
        failure = result.error_before_exec or result.error_in_exec
        self.outputs.end_captures()
        if failure is not None and not self.outputs.has_error():
            self.outputs.error(failure)
        for _ in range(3 if len(asyncio.all_tasks()) > 1 else 0):
            await asyncio.sleep(0)  # the tasks that it started get their turn between cells
        return contextvars.copy_context()

    async def _run_awaiting(self, source: str) -> Any:
        code = None
        with suppress(Exception):  # `run_cell` reports it
            code = self.transform_cell(source)
        if code is None or not self.should_run_async(source, transformed_cell=code):
            return super().run_cell(source, store_history=True)  # type: ignore[no-untyped-call]
        result = await super().run_cell_async(source, store_history=True, transformed_cell=code)
        self.events.trigger("post_execute")
        self.events.trigger("post_run_cell", result)
        return result

    def should_run_async(self, raw_cell: str, **known: Any) -> bool:
        return _may_await(raw_cell) and super().should_run_async(raw_cell, **known)

    def transform_cell(self, raw_cell: str) -> str:
        """Plain Python is spared the tokenizer. A single line may be a magic without its %."""
        if "\n" in raw_cell.strip() and not self.input_transformers_post:
            with suppress(SyntaxError, ValueError):
                if _MAYBE_IPYTHON.search(raw_cell):
                    compile(raw_cell, "", "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
                return re.sub(r"\A\s*\n", "", raw_cell).removesuffix("\n") + "\n"
        return str(super().transform_cell(raw_cell))  # type: ignore[no-untyped-call]

    @contextmanager
    def undisplayed(self) -> Iterator[None]:
        """Figures are slow to draw, and nobody sees those of a replay or of a judged call."""
        vars(self.display_formatter)["format"] = lambda *args, **kwargs: ({}, {})
        try:
            yield
        finally:
            vars(self.display_formatter).pop("format", None)

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        if open_figures.stands_in_for(gui):
            return gui, open_figures.use(self)
        return super().enable_matplotlib(gui)  # type: ignore[no-untyped-call]

    def get_parent(self) -> dict[str, Any]:
        return self.kernel.get_parent()

    parent_header = property(get_parent)

    def system(self, cmd: str) -> None:
        """A `!` line. Installing is skipped: there is no network to wait for."""
        if cmd.rstrip().endswith("&"):
            raise OSError("Background processes not supported.")
        steps = re.split(r"(;|&&|\|\|)", self.var_expand(cmd, depth=1))
        line = "".join(" true " if _INSTALLER.search(step) else step for step in steps)
        command = [os.environ["SHELL"], "-c", line]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        print(done.stdout.decode(errors="replace"), end="")
        self.user_ns["_exit_code"] = done.returncode

    @default("exiter")
    def _kernels_exit(self) -> ZMQExitAutocall:
        return ZMQExitAutocall(self)

    def ask_exit(self) -> None:
        """In a kernel, `exit()` returns, and the cell goes on."""

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no window to show."""

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """IPython's own tracebacks take longer than most cells."""
        if error := sys.exc_info()[1] or getattr(sys, "last_value", None):
            last = {"last_type": type(error), "last_traceback": error.__traceback__}
            vars(sys).update(last, last_value=error, last_exc=error)
            self.outputs.error(error)

    showsyntaxerror = showindentationerror = showtraceback

    def _format_exception_for_storage(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {}

    def _tee(self, channel: Any) -> Any:
        """IPython would keep a copy of all that is printed, without bound."""
        return nullcontext()
