"""Stopping a student's endless loop with no thread and no signal, which a browser's Python lacks.

Their own code is traced, and the clock is read at each of its lines. Libraries run untraced.
"""

from __future__ import annotations

import dis
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from time import monotonic
from types import CodeType, FrameType
from typing import Any

from .bars import is_theirs

_GENERATED = "<string>"  # such as the methods of a library's dataclass


class Overtime(KeyboardInterrupt):
    """`except Exception` does not catch it, and it comes again after a bare `except`."""

    def __init__(self, function: str, when_dropped: Callable[[], None]) -> None:
        super().__init__(function)
        self._when_dropped = when_dropped

    def __del__(self) -> None:
        self._when_dropped()


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise Overtime in the student's code, if it runs after `seconds` from its first line."""
    if sys.gettrace():  # an outer limit, or a debugger, in which a pause is no endless loop
        yield
        return
    deadline, ended, late = float("inf"), False, ""
    theirs: dict[str, bool] = {}

    def on_call(frame: FrameType, event: str, value: Any) -> Any:
        nonlocal deadline
        code = frame.f_code
        if (file := code.co_filename) not in theirs:
            theirs[file] = is_theirs(code)
        if not theirs[file] or (file == _GENERATED and not _loops(code)):
            return None
        deadline = min(deadline, monotonic() + seconds)
        if 0 in _loops(code):  # `while True: pass` jumps to itself, and so starts no line
            frame.f_trace, frame.f_trace_opcodes = on_line, True
        return on_line

    def on_line(frame: FrameType, event: str, value: Any) -> Any:
        if monotonic() > deadline and event in ("line", "opcode"):
            raise overtime(frame)
        return on_line

    def overtime(frame: FrameType) -> Overtime:
        def trace_again() -> None:  # Python drops a trace function that raises
            if not ended:
                frame.f_trace = on_line
                sys.settrace(on_call)

        nonlocal late
        late = getattr(frame.f_code, "co_qualname", frame.f_code.co_name).partition(".<")[
            0
        ]  # 3.11+
        return Overtime(late, trace_again)

    sys.settrace(on_call)
    try:
        yield
    finally:
        ended = True
        sys.settrace(None)
    if late:  # their code caught it, and returned
        raise Overtime(late, lambda: None)


@lru_cache(maxsize=256)
def _loops(code: CodeType) -> set[int]:
    """How far back each loop jumps."""
    jumps = (step for step in dis.get_instructions(code) if step.opcode in dis.hasjrel)
    return {jump.offset - jump.argval for jump in jumps if jump.argval <= jump.offset}
