"""Running the instructor's drive, and telling its errors from those of the student's code."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from .bars import DRIVE_FILE, is_theirs

# A drive has names and imports of its own, so no result of the student's makes it raise these.
_OWN_ERRORS = ("NameError", "ImportError", "ModuleNotFoundError")
_USES = "getattribute setattr call bool eq ne lt le gt ge hash len iter getitem contains repr"

BLAMING_HINTS = ("caret", "not-a-function", "not-a-sequence", "unset-variable", "recursion")
"""The hints that speak of what the student's own lines do, and so fit no error in the drive."""


@lru_cache(maxsize=64)
def compiled(drive: str) -> Callable[..., Any]:
    definitions, _, function = drive.rpartition("\n")
    scope: dict[str, Any] = {"__name__": "drive"}
    exec(compile(definitions, DRIVE_FILE, "exec"), scope)
    last_line = compile("\n" * drive.count("\n") + function, DRIVE_FILE, "eval")
    return eval(last_line, scope)  # type: ignore[no-any-return]


def line_raising(error: BaseException) -> int:
    """The drive's line that raised it, itself or through a library; 0 if the student's did."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_code.co_filename == DRIVE_FILE:
            return line
        if is_theirs(frame.f_code) and frame.f_globals.get("__name__") != "drive":
            break
    return 0


def quoted(drive: str, line: int) -> str:
    """The code of that line, without the `return` or the `lambda` before it."""
    text = "".join(drive.split("\n")[line - 1 : line]).strip()
    if text.startswith("(lambda"):
        return text[:-1].partition(": ")[2]
    return text.removeprefix("return ")


def fails_by_itself(drive: str, args: tuple[Any, ...], error: str, line: int) -> bool:
    """Whether it would raise that error at that line whatever the answer."""
    if error in _OWN_ERRORS:
        return True
    uses = []

    def use(*args: Any, **kwargs: Any) -> None:
        uses.append(True)
        raise LookupError

    unusable = type("Answer", (), {f"__{name}__": use for name in _USES.split()})()
    try:
        compiled(drive)(unusable, *args)
    except Exception as again:
        is_used = bool(uses) or "'Answer'" in str(again)  # as by an operator
        return not is_used and (type(again).__name__, line_raising(again)) == (error, line)
    return False
