"""The cells that the kernel has run since it started, and how far each of them went."""

from __future__ import annotations

import linecache
import os
import sys
import traceback
from collections.abc import Collection, Iterable
from types import CodeType, FrameType
from typing import Any

from .definitions import Definitions
from .origins import Difference, Run
from .saved_notebook import SavedNotebook
from .statements import guessed_names, statements


class History:
    def __init__(self) -> None:
        self._runs: list[Run] = []
        self._shell: Any = None
        self._file = SavedNotebook({})

    def recall(self, shell: Any, definitions: Definitions) -> None:
        """Learn from IPython what was run before the kit was imported."""
        self._shell, self._file = shell, SavedNotebook(shell.user_ns)
        errors = getattr(shell.history_manager, "exceptions", {})  # only since IPython 9
        for count, code in enumerate(getattr(shell.history_manager, "input_hist_raw", ())):
            self.starting(code)
            definitions.starting(code, shell.user_ns)
            if (parsed := statements(code)) is None:
                definitions.failed(guessed_names(code), "SyntaxError", shell.user_ns)
            elif count in errors:
                made = [s.last_line for s in parsed if any(self._made(n, code) for n in s.binds)]
                reached = self._runs[-1].stopped_at = max(made, default=0) + 1
                lost = (name for s in parsed if s.last_line >= reached for name in s.binds)
                if held := [name for name in lost if self._is_function(name)]:
                    definitions.failed(held, errors[count]["ename"], shell.user_ns)
                elif not made:
                    self._runs[-1].stopped_at = self._last_error_line(code)

    def starting(self, code: str) -> None:
        self._runs.append(Run(code, self._file.date()))

    def failed(self, error: BaseException) -> None:
        if self._runs:
            self._runs[-1].stopped_at = self._line(traceback.walk_tb(error.__traceback__))

    def difference(self, name: str, answers: Collection[str]) -> Difference | None:
        """Tell how the saved notebook differs from the kernel, if a student is working in it."""
        if not self._runs or not self._is_in_editor():
            return None
        *past, running = self._runs
        line = self._line(reversed(list(traceback.walk_stack(sys._getframe()))))
        runs = [*past, Run(running.code, running.file_date, line)]
        return self._file.difference(name, answers, runs)

    def _is_in_editor(self) -> bool:
        """A program that runs a notebook may inherit another's name, but sends no cell id."""
        request = getattr(self._shell, "parent_header", None) or {}
        has_id = "cellId" in request.get("metadata", {})
        is_editor = has_id or "__vsc_ipynb_file__" in self._shell.user_ns
        return is_editor and not os.environ.get("NBGRADER_VALIDATING")

    def _line(self, frames: Iterable[tuple[FrameType, int]]) -> int:
        return next((line for f, line in frames if f.f_globals is self._shell.user_ns), 0)

    def _last_error_line(self, code: str) -> int:
        """Python keeps only the last traceback. Another cell is taken to have done nothing."""
        frames = traceback.walk_tb(getattr(sys, "last_traceback", None))
        return self._line((f, line) for f, line in frames if _is_from(f.f_code, code))

    def _is_function(self, name: str) -> bool:
        return hasattr(self._shell.user_ns.get(name), "__code__")

    def _made(self, name: str, code: str) -> bool:
        return self._is_function(name) and _is_from(self._shell.user_ns[name].__code__, code)


def _is_from(compiled: CodeType, cell: str) -> bool:
    return statements("".join(linecache.getlines(compiled.co_filename))) == statements(cell)
