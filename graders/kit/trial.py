"""One call of a student's code: what was asked, and what happened."""

from __future__ import annotations

import copy
import inspect
import io
import pickle
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, wraps
from importlib import import_module
from typing import Any

from .arranging import arranged
from .bars import Barred, Bars
from .chance import seeded
from .compare import Difference, is_changed, same
from .drives import BLAMING_HINTS, compiled, fails_by_itself, line_raising
from .made import opened
from .messages import Message
from .own_figures import drawing
from .plain import SCALARS, decode, encode, packed, tables_in
from .plots import Plot
from .shapes import Form, Misfit, fitted

Args = tuple[Any, ...]

# Errors that are not Python exceptions.
MISSING = "<missing>"
TIMEOUT = "<timeout>"
CRASH = "<crash>"
BARRED = "<barred>"
BROKEN_DRIVE = "<drive>"

PRINTED_CHARACTERS = 1500
_KEPT_BYTES = 2**18
_CONTAINERS = SCALARS | {list, tuple, dict}


@dataclass(frozen=True)
class Task:
    """How a result is got from what the student wrote. All of it is public.

    A function is called, a variable is read, and a drive does with either what it says.
    """

    name: str
    parameters: Sequence[str] = ()
    drive: str = ""
    """Source code, whose last line is the function."""
    is_variable: bool = False
    barred_functions: Sequence[str] = ()
    barred_packages: Sequence[str] = ()
    module: str = ""
    """Where the answer is, if not in the notebook."""
    keywords: Sequence[str] = ()
    """The last parameters, if they are keyword-only. A case gives them in their order."""

    def home(self, notebook: dict[str, Any]) -> dict[str, Any]:
        """The names among which the answer is. Importing its module runs the student's code."""
        return vars(import_module(self.module)) if self.module else notebook

    def driven(self, answer: Any) -> Callable[..., Any]:
        if self.drive:
            return partial(compiled(self.drive), answer)
        if self.keywords:
            return lambda *args: answer(*args[: self.positional], **self.named(args))
        return (lambda: answer) if self.is_variable else answer

    @property
    def positional(self) -> int | None:
        """How many arguments go by position, if not all do."""
        return len(self.parameters) - len(self.keywords) if self.keywords else None

    def named(self, args: Args) -> dict[str, Any]:
        return dict(zip(self.keywords, args[self.positional :], strict=False))

    def caller(self, namespace: Mapping[str, Any]) -> Callable[..., Any] | None:
        """None if there is no answer."""
        answer = namespace.get(self.name)
        if self.name not in namespace or not (self.is_variable or callable(answer)):
            return None
        if answer is None:
            return _left_blank
        if self.barred_functions or self.barred_packages:
            return Bars(self.barred_functions, self.barred_packages, self.driven(answer), answer)
        return self.driven(answer)

    def breaks_by_itself(self, args: Args, error: str | None, line: int) -> bool:
        """Whether an error at a line of the drive owes nothing to the answer."""
        if not line or error in (None, BARRED, "MemoryError"):
            return False
        with opened(copy.deepcopy(args)) as given:
            return fails_by_itself(self.drive, given, str(error), line)


class ChainedTask(Task):
    """The same task, in which a method of the student's class that returns None returns `self`."""

    def driven(self, answer: Any) -> Callable[..., Any]:
        if not inspect.isclass(answer):
            return super().driven(answer)
        drive = super().driven(answer)
        methods = {n: m for n, m in vars(answer).items() if inspect.isfunction(m) and n[0] != "_"}

        def call(*args: Any) -> Any:
            try:
                for name, method in methods.items():
                    setattr(answer, name, _chained(method))
                return drive(*args)
            finally:
                for name, method in methods.items():
                    setattr(answer, name, method)

        return call


def _chained(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        result = method(self, *args, **kwargs)
        return self if result is None else result

    return call


def _left_blank(*args: Any) -> None:
    raise NotImplementedError


@dataclass(frozen=True)
class Measure:
    """One thing that a property asks. It is true if that is met."""

    met: bool
    told: Message
    what: str = ""
    room: float | None = None
    """How far a number that varies freely is on the right side of its bound, as a share of it."""

    def __bool__(self) -> bool:
        return self.met


@dataclass(frozen=True)
class Case:
    """Arguments and their right results; the first is the one to show."""

    args: Args
    accepted: Sequence[Any]
    scale: Any = 1.0
    seed: int = 0
    form: Form | None = None
    """If there is one, a result of that form is right provided that it `holds`."""
    holds: Callable[[Any], Sequence[Measure]] = field(default=lambda result: (), repr=False)
    hidden: Sequence[Any] = ()
    ignore: Sequence[str] = ()
    """What the comparison overlooks: see `arranging.py`."""
    names_arrangement: bool = False
    """Whether a table that is only arranged otherwise is told so, before any other hint."""
    may_change: bool = False
    """Whether an answer is free to change its arguments."""

    @cached_property
    def table_bytes(self) -> int:
        """Roughly, in the arguments and the result."""
        return 8 * sum(int(table.size) + 1 for table in tables_in([self.args, self.accepted[:1]]))

    @cached_property
    def _packed(self) -> bytes:
        return packed(self.args)

    def packed(self) -> bytes:
        return packed(self.args) if self.table_bytes > _KEPT_BYTES else self._packed


@dataclass(frozen=True)
class Outcome:
    """What a call did. `error` is the name of an exception, or one of the constants above."""

    value: Any = None
    error: str | None = None
    message: str = ""
    printed: str = ""
    """The start of what it printed."""
    mutated: bool = False
    drive_line: int = 0
    """The line of the drive that raised the error, unless the student's code did."""
    unwatched: str = ""
    """What the code did that could hide a barred function."""


@dataclass(frozen=True)
class Trial:
    """A case and its outcome."""

    case: Case
    outcome: Outcome
    """Its value is arranged as the right one is, as far as the case overlooks that."""
    returned: Any = field(init=False, repr=False, compare=False)
    """The value as it came."""

    def __post_init__(self) -> None:
        value, case = self.outcome.value, self.case
        if type(value) is Plot and not value.is_returned:
            is_wanted = isinstance(case.accepted[0], Plot) or case.form == ["plot"]
            value = value if is_wanted else None
        object.__setattr__(self, "returned", value)
        if case.ignore and case.form is None and not same(value, case.accepted[0], case.scale):
            ways = [arranged(value, right, case.ignore, case.scale) for right in case.accepted]
            pairs = zip(ways, case.accepted, strict=True)
            value = next((way for way, right in pairs if same(way, right, case.scale)), ways[0])
        if value is not self.outcome.value:
            object.__setattr__(self, "outcome", replace(self.outcome, value=value))
        if case.may_change and self.outcome.mutated:
            object.__setattr__(self, "outcome", replace(self.outcome, mutated=False))

    @cached_property
    def findings(self) -> Difference | Sequence[Measure]:
        """Under a property: how the result is misshapen, or else what was measured."""
        if self.case.form is None or self.outcome.error:
            return ()
        try:
            result = fitted(self.outcome.value, self.case.form)
        except Misfit as misfit:
            return misfit.difference
        return self.case.holds(result)

    @cached_property
    def right(self) -> bool:
        """Whether the returned value is right."""
        if self.outcome.error is not None:
            return False
        if self.case.form is not None:
            return not isinstance(self.findings, Difference) and all(self.findings)
        return any(same(self.outcome.value, x, self.case.scale) for x in self.case.accepted)

    @property
    def fault(self) -> str | None:
        """The sort of failure, or None if the call did all that was asked."""
        if self.right:
            return "<mutation>" if self.outcome.mutated else None
        return self.outcome.error or "<value>"


def misplaces_error(hint: str, trials: Sequence[Trial]) -> bool:
    """Whether a hint would send the student looking in their code for the drive's error."""
    return hint in BLAMING_HINTS and any(trial.outcome.drive_line for trial in trials)


class _Sink(io.TextIOBase):
    text = ""

    def write(self, text: str) -> int:
        self.text += text[: PRINTED_CHARACTERS - len(self.text)]
        return len(text)

    @property
    def start(self) -> str:
        return self.text.encode(errors="replace").decode()


def observe(function: Callable[..., Any], args: Args, pristine: Args) -> dict[str, Any]:
    """Call `function` on `args`, a copy of `pristine`: an Outcome's fields, `value` encoded."""
    streams = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = printed, _ = _Sink(), _Sink()
    try:
        with opened(args) as given:
            value = drawing(function, given, _encoded)
    except KeyboardInterrupt:
        return {"error": TIMEOUT, "printed": printed.start}
    except BaseException as error:
        name = BARRED if isinstance(error, Barred) else type(error).__name__
        said = {"message": str(error)[:200], "drive_line": line_raising(error)}
        return {"error": name, "printed": printed.start, **said}
    finally:
        sys.stdout, sys.stderr = streams
    seen = {"value": value, "printed": printed.start, "mutated": _is_mutated(args, pristine)}
    return seen | {"unwatched": function.unwatched} if type(function) is Bars else seen


def _encoded(result: Any) -> Any:
    return encode(result, raw=memoryview)


def _is_mutated(args: Args, pristine: Args) -> bool:
    try:
        if _CONTAINERS.issuperset(map(type, pristine)) and args == pristine:
            return False
    except (ValueError, TypeError):  # tables do not compare so
        pass
    try:
        return is_changed(args, pristine)
    except Exception:  # only something that was put into the arguments can raise here
        return True


def _copied(args: Args) -> Args:
    """Pickling is much quicker than `deepcopy` on lists of numbers."""
    if _CONTAINERS.issuperset(map(type, args)):
        with suppress(Exception):  # they hold something that cannot be pickled
            return tuple(pickle.loads(pickle.dumps(args)))
    return copy.deepcopy(args)


def outcome_of(function: Callable[..., Any], args: Args, seed: int = 0) -> Outcome:
    """Call a function in this very process."""
    own = _copied(args)
    with seeded(seed):
        seen = observe(function, own, args)
    return Outcome(**seen | {"value": decode(seen.get("value"))})
