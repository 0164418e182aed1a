"""One call of a student's function: what was asked, and what happened."""

from __future__ import annotations

import copy
import io
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .messages import Message, message
from .plain import decode, encode, rounded, same

Args = tuple[Any, ...]

# Errors that are not Python exceptions.
MISSING = "<missing>"
TIMEOUT = "<timeout>"
CRASH = "<crash>"

_ENDINGS = {TIMEOUT: "trial.hangs", CRASH: "trial.crashes", "MemoryError": "trial.exhausts-memory"}


@dataclass(frozen=True)
class Case:
    """Arguments and their right results; the first is the one to show."""

    args: Args
    accepted: Sequence[Any]
    scale: Any = 1.0


@dataclass(frozen=True)
class Outcome:
    """What a call did. `error` is the name of an exception, or one of the constants above."""

    value: Any = None
    error: str | None = None
    message: str = ""
    printed: bool = False
    mutated: bool = False


@dataclass(frozen=True)
class Trial:
    """A case and its outcome."""

    case: Case
    outcome: Outcome

    @cached_property
    def right(self) -> bool:
        """Whether the returned value is right."""
        return self.outcome.error is None and any(
            same(self.outcome.value, result, self.case.scale) for result in self.case.accepted
        )

    @property
    def fault(self) -> str | None:
        """The sort of failure, or None if the call did all that was asked."""
        if self.right:
            return "<mutation>" if self.outcome.mutated else None
        return self.outcome.error or "<value>"


class _Sink(io.TextIOBase):
    used = False

    def write(self, text: str) -> int:
        self.used = True
        return len(text)


def observe(function: Callable[..., Any], args: Args, pristine: Args) -> dict[str, Any]:
    """Call `function` on `args`, a copy of `pristine`: an Outcome's fields, `value` encoded."""
    streams = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = printed, _ = _Sink(), _Sink()
    try:
        value = encode(function(*args))
    except KeyboardInterrupt:
        return {"error": TIMEOUT}
    except BaseException as error:
        return {"error": type(error).__name__, "message": str(error)[:200]}
    finally:
        sys.stdout, sys.stderr = streams
    try:
        mutated = args != pristine
    except Exception:  # only something put into the arguments, such as an array, can raise here
        mutated = True
    return {"value": value, "printed": printed.used, "mutated": mutated}


def outcome_of(function: Callable[..., Any], args: Args) -> Outcome:
    """Call a function in this very process."""
    seen = observe(function, copy.deepcopy(args), args)
    return Outcome(**seen | {"value": decode(seen.get("value"))})


def show(value: Any, digits: int = 12, width: int = 600) -> str:
    """A result as Python text, without floating-point dust."""
    text = repr(rounded(value, digits))
    return text if len(text) <= width else text[:width] + "…"


def call_text(name: str, args: Args) -> str:
    """The call as a line of Python."""
    return f"{name}({', '.join(map(repr, args))})"


def describe(trial: Trial, parameters: Sequence[str]) -> Message:
    """A sentence on a failed trial."""
    outcome = trial.outcome
    if outcome.error == MISSING:
        return message("trial.missing")
    inputs = [f"`{name} = {arg!r}`" for name, arg in zip(parameters, trial.case.args, strict=False)]
    function = message("trial.with", inputs=inputs) if inputs else message("trial.without")
    if trial.right:
        return message("trial.mutates", function=function)
    if outcome.error is None:
        said, got = "trial.returns", show(outcome.value)
    else:
        said = _ENDINGS.get(outcome.error, "trial.raises")
        got = f"{outcome.error}: {outcome.message}" if outcome.message else outcome.error
    expected = show(trial.case.accepted[0])
    return message(said, function=function, got=got.replace("`", "'"), expected=expected)
