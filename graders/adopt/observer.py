"""Runs in a process of its own, beside a source: it notes what the tests give the model answers,
and what the answers do."""

import copy
import inspect
import io
import os
import random
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from numbers import Number
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec
import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from graders.adopt.literals import digest, literal
from graders.adopt.tolerances import EXACT, FINEST, allowed, helper_name, widened
from graders.kit.compare import Tolerance
from graders.kit.plain import Opaque, decode, encode, leaves, scalars, tables_in
from graders.kit.tables import is_array, is_labelled

NAME = "_arbres_observer"
"""Under which the tests reach the observer."""
MOST_CALLS = 200


@dataclass
class Call:
    """One call that a test made of a model answer."""

    args: str = ""
    """A digest."""
    literal: str = ""
    result: str = ""
    """A digest."""
    next_args: str = ""
    """The digest of the arguments that would give the function this result back."""
    size: float = 0
    is_whole: bool = True
    is_none: bool = False
    is_changeable: bool = False
    """Whether another answer could change the arguments."""
    seconds: float = 0
    fault: str = ""
    """What the function does that the judge would not repeat or could not compare."""


@dataclass
class Passed:
    """One time that a comparison held."""

    call: Call
    tolerance: Tolerance = EXACT
    reason: str = ""
    """Why the judge would not ask for the same."""


@dataclass
class Observed:
    passed: dict[int, list[Passed]] = field(default_factory=dict)
    """By comparison."""
    errors: dict[int, str] = field(default_factory=dict)
    """By cell."""
    partial: list[int] = field(default_factory=list)
    """The cells that end on a number, which nbgrader takes for their score."""
    names: list[str] = field(default_factory=list)


class _Observer:
    def __init__(self) -> None:
        self.observed = Observed()
        self._last: dict[int, tuple[Call, Any]] = {}
        self._noted: dict[str, Any] = {}
        self._calls: list[tuple[Call, Callable[..., Any], tuple[Any, ...]]] = []
        self._writes = 0
        sys.addaudithook(self._audit)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        self._writes += event == "open" and bool(args[2] & (os.O_WRONLY | os.O_RDWR))

    def calling(self, site: int, function: Callable[..., Any]) -> Callable[..., Any]:
        def observed(*args: Any, **keywords: Any) -> Any:
            call = Call()
            try:
                given = copy.deepcopy(_by_place(function, args, keywords))
                call.args, call.literal = digest(copy.deepcopy(given)), literal(given)
                call.is_changeable = not all(isinstance(arg, (Number, str)) for arg in given)
                before = self._state(function, (args, keywords))
            except Exception:
                call.fault = "is given arguments that cannot be copied, or only by name"
                self._last[site] = call, None
                return function(*args, **keywords)
            start = time.process_time()
            with redirect_stdout(printed := io.StringIO()):
                result = function(*args, **keywords)
            call.seconds = time.process_time() - start
            after = self._state(function, (args, keywords))
            faults = [fault for fault in before if before[fault] != after[fault]]
            call.fault = next(iter(faults), "prints" if printed.getvalue() else "")
            print(end=printed.getvalue())
            self._last[site] = call, _described(call, result)
            self._calls.append((call, function, given))
            return result

        return observed

    def _state(self, function: Callable[..., Any], args: object) -> dict[str, object]:
        """What a call must leave as it is, by what is said of a function that does not."""
        own = inspect.unwrap(function)
        used = [own.__globals__.get(name) for name in own.__code__.co_names]
        data = [x for x in used if isinstance(x, (Number, str, list, dict, set, np.ndarray))]
        pyplot = sys.modules.get("matplotlib.pyplot")
        return {
            "changes its arguments": digest(copy.deepcopy(args)),
            "involves chance": (random.getstate(), digest(np.random.get_state())),
            "changes the notebook's variables": digest(data),
            "writes files": self._writes,
            "draws": pyplot and pyplot.get_fignums(),
        }

    def note(self, role: str, value: Any) -> Any:
        self._noted[role] = value
        return value

    def passed(self, number: int, site: int, part: int | None, is_listed: bool) -> None:
        prefix = f"{number} "
        roles = [role for role in self._noted if role.startswith(prefix)]
        noted = {role.removeprefix(prefix): self._noted.pop(role) for role in roles}
        call, result = self._last[site]
        found = Passed(call)
        if not call.fault:
            try:
                _judge(found, result if part is None else result[part], noted, is_listed)
            except (TypeError, ValueError, LookupError, OverflowError):
                found.reason = "its tolerance cannot be read"
        self.observed.passed.setdefault(number, []).append(found)

    def repeat(self) -> None:
        """The judge calls a function at the notebook's end, and in an order of its own."""
        for call, function, args in reversed(self._calls):
            if not call.fault and call.seconds < 1:
                again, start = Call(), time.process_time()
                with suppress(Exception):
                    result = function(*args)
                    call.seconds = min(call.seconds, time.process_time() - start)
                    _described(again, result)
                if again.result != call.result:
                    call.fault = "gives another result when it is called again"


def _by_place(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    if not keywords:
        return args
    bound = inspect.signature(function).bind(*args, **keywords)
    last = max(map(list(bound.signature.parameters).index, keywords))
    bound.apply_defaults()
    if last >= len(bound.args):
        raise TypeError("keyword-only")
    return bound.args[: last + 1]


def _described(call: Call, result: Any) -> Any:
    """Fill in what `call` says of its result, and return a copy of that result."""
    if isinstance(result, Iterator):
        call.fault = call.fault or "returns an iterator"
        return None
    plain = decode(encode(result, raw=memoryview))
    if any(isinstance(leaf, Opaque) for leaf in leaves(plain)):
        call.fault = call.fault or "returns something else than plain data"
        return None
    numbers = [x for x in scalars(plain) if isinstance(x, (int, float))]
    call.size = float(max((abs(x) for x in numbers if abs(x) < float("inf")), default=0))
    call.is_whole = all(isinstance(x, int) for x in numbers)
    call.result, call.is_none = digest(plain), result is None
    call.next_args = digest((plain,))
    return copy.deepcopy(result)


def _judge(found: Passed, result: Any, noted: dict[str, Any], is_listed: bool) -> None:
    got, has_expected, expected = noted.pop("got"), "expected" in noted, noted.pop("expected", None)
    helper = helper_name(noted.pop("helper")) if "helper" in noted else ""
    tolerance = allowed(helper, noted)
    has_labels = any(map(is_labelled, tables_in(result)))
    by_labels = helper.startswith("pandas") or (not helper and type(expected) is type(result))
    if tolerance is None:
        found.reason = "it compares in a way that adopt does not know"
    elif digest(got) != digest(result):
        found.reason = "the result is changed before it is compared"
    elif not has_expected and not isinstance(result, (bool, np.bool_)):
        found.reason = "it only asks whether the result is true"
    elif (has_labels and not by_labels) or (
        is_listed and not (isinstance(result, (list, tuple)) or is_array(result))
    ):
        found.reason = "it looks at a part, a summary or a property of the result"
    elif 0 < tolerance.rtol + tolerance.atol / (min(found.call.size, 1) or 1) < FINEST:
        found.reason = "it tests the last digits, which right answers need not share on other cases"
    else:
        found.tolerance = widened(tolerance, scalars(result), scalars(expected))


def main(cells: dict[int, str], seed: int, output: Path) -> None:
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.enable_gui = lambda gui=None: None  # type: ignore[method-assign]
    observer = shell.user_ns[NAME] = _Observer()
    kit = sys.modules["arbres_kit"] = ModuleType("arbres_kit")
    vars(kit).update(check=lambda name: None, verifier=lambda name: None)
    sys.path.insert(0, "")
    random.seed(seed)
    np.random.seed(seed)
    for place, code in cells.items():
        done = shell.run_cell(code)
        if error := done.error_before_exec or done.error_in_exec:
            observer.observed.errors[place] = f"{error!r:.100}"
        elif isinstance(done.result, Number):
            observer.observed.partial.append(place)
    observer.repeat()
    observer.observed.names = [
        name
        for name, value in shell.user_ns.items()
        if not any(value is own for own in vars(kit).values())
    ]
    output.write_bytes(msgspec.json.encode(observer.observed))


if __name__ == "__main__":
    _job = Path(sys.argv[1])
    main(msgspec.json.decode(_job.read_bytes(), type=dict[int, str]), int(sys.argv[2]), _job)
    os._exit(0)  # the source may have left a thread
