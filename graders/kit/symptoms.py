"""Faults that look the same in every exercise. The hint of each is the message `hint.ID`."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Sequence
from typing import Any

from .compare import as_array, difference, same
from .plain import Opaque, count, listed, scalars
from .tables import is_frame, is_labelled, is_table
from .telling import wrong_tables
from .trial import BARRED, CRASH, MISSING, TIMEOUT, Trial

SYMPTOMS = (
    *("missing", "stub", "endless", "slow", "crash", "memory", "recursion", "unknown-name"),
    *("import", "unset-variable", "not-a-function", "caret", "not-a-sequence", "signature"),
    *("mutation", "prints", "no-return", "constant", "order", "rounding", "shape", "imprecise"),
    *("factor", "state"),
)
# A declared mistake may bear one of these ids, as it could before they were built in.
LATER_SYMPTOMS = (
    *("barred", "in-place", "transposed", "axis", "lost-index", "integer-division"),
    *("single-precision", "offset", "arrangement", "plot-labels", "return-plot", "return-self"),
)
_SORTED_ITEMS = 300

BY_ERROR = {
    BARRED: "barred",
    MISSING: "missing",
    "NotImplementedError": "stub",
    TIMEOUT: "endless",
    CRASH: "crash",
    "SystemExit": "crash",
    "MemoryError": "memory",
    "RecursionError": "recursion",
    "NameError": "unknown-name",
    "ImportError": "import",
    "ModuleNotFoundError": "import",
}

# What Python says when every call fails in the same way.
BY_MESSAGE = {
    r"positional argument": "signature",
    r"operand type\(s\) for \^": "caret",
    r"(int|float)' object is not (subscr|iter)|non-iterable (int|float)": "not-a-sequence",
    r"object is not callable": "not-a-function",
    r"local variable": "unset-variable",
}

# Each function below tells whether some wrong trials, which all returned a value, show a fault.


def _pairs(trial: Trial) -> list[tuple[Any, Any]]:
    """The scalars that differ, as (got, expected); empty if the shapes differ."""
    got, expected = scalars(trial.outcome.value), scalars(trial.case.accepted[0])
    if len(got) != len(expected) or not all(isinstance(g, (int, float)) for g in got):
        return []
    if not all(isinstance(e, (int, float)) for e in expected):
        return []
    if any(found.kind != "cell" for *_, found in wrong_tables(trial)):
        return []
    pairs = [(g, e) for g, e in zip(got, expected, strict=True) if not same(g, e, 0)]
    return pairs if all(math.isfinite(g) and math.isfinite(e) for g, e in pairs) else []


def prints(wrong: Sequence[Trial]) -> bool:
    return no_return(wrong) and any(t.outcome.printed for t in wrong)


def no_return(wrong: Sequence[Trial]) -> bool:
    return len(wrong) > 5 and all(t.outcome.value is None for t in wrong)


def order(wrong: Sequence[Trial]) -> bool:
    return len(wrong) > 2 and all(map(is_shuffled, wrong))


def is_shuffled(trial: Trial) -> bool:
    def shuffled(got: Any, expected: Any) -> bool:
        if is_table(expected) and max(count(got), count(expected)) > _SORTED_ITEMS:
            return False
        got, expected = listed(got), listed(expected)
        if not isinstance(got, (list, tuple)) or not isinstance(expected, (list, tuple)):
            return False
        if same(got, expected, 1e-3, 1e-6):  # they are in order, and only imprecise
            return False
        left = list(got)
        for item in expected:
            match = next((i for i, g in enumerate(left) if same(g, item, 1e-3, 1e-6)), None)
            if match is None:
                return False
            del left[match]
        return not left

    return any(shuffled(trial.outcome.value, result) for result in trial.case.accepted)


def rounding(wrong: Sequence[Trial]) -> bool:
    pairs = [_pairs(t) for t in wrong]
    varied = len({g for trial in pairs for g, _ in trial}) > 2
    return varied and any(
        sum(
            bool(trial)
            and all(
                same(g, e, 0, 1e-7) or (g == round(g, k) and abs(g - e) <= 0.501 * 10**-k)
                for g, e in trial
            )
            for trial in pairs
        )
        >= 0.9 * len(pairs)
        for k in range(13)
    )


def shape(wrong: Sequence[Trial]) -> bool:
    return len(wrong) > 5 and all(map(is_misshapen, wrong))


def is_misshapen(trial: Trial) -> bool:
    def form(value: Any) -> Any:
        if isinstance(value, (list, tuple)) or (is_table(value) and not is_frame(value)):
            return list
        return float if isinstance(value, (int, float)) else type(value)

    def misshapen(got: Any, expected: Any) -> bool:
        if form(got) != form(expected) or isinstance(got, Opaque):
            return True
        return (
            isinstance(expected, tuple)
            and not is_table(got)
            and (len(got) != len(expected) or any(map(misshapen, got, expected)))
        )

    return misshapen(trial.outcome.value, trial.case.accepted[0])


def imprecise(wrong: Sequence[Trial]) -> bool:
    return len(wrong) > 3 and sum(map(is_close, wrong)) >= 0.8 * len(wrong)


def is_close(trial: Trial) -> bool:
    return same(trial.outcome.value, trial.case.accepted[0], 1e-3, 5e-3)


def factor(wrong: Sequence[Trial]) -> bool:
    pairs = [_pairs(t) for t in wrong]
    if not all(pairs) or len({e for trial in pairs for _, e in trial}) < 4:
        return False
    ratios = [g / e for trial in pairs for g, e in trial if abs(e) > 1e-6]
    return len(ratios) > 3 and ratios[0] != 0 and all(same(r, ratios[0], 0, 1e-5) for r in ratios)


def offset(wrong: Sequence[Trial]) -> bool:
    pairs = [_pairs(t) for t in wrong]
    if not all(pairs) or len({e for trial in pairs for _, e in trial}) < 4:
        return False
    gaps = [g - e for trial in pairs for g, e in trial]
    return all(same(gap, gaps[0], 0, 1e-6) for gap in gaps)


def in_place(wrong: Sequence[Trial]) -> bool:
    changed = sum(t.outcome.mutated for t in wrong)
    return no_return(wrong) and 2 * changed >= len(wrong) and bool(wrong[0].case.table_bytes)


def transposed(wrong: Sequence[Trial]) -> bool:
    def flipped(got: Any, expected: Any, scale: Any) -> bool:
        values = got if is_frame(got) else as_array(got)
        return getattr(values, "ndim", 0) == 2 and not difference(values.T, expected, scale)

    return _of_each_table(wrong, flipped)


def lost_index(wrong: Sequence[Trial]) -> bool:
    def unlabelled(got: Any, expected: Any, scale: Any) -> bool:
        if not is_labelled(expected) or (values := as_array(got)) is None:
            return False
        renumbered = not is_labelled(got) or list(got.index) == list(range(len(got)))
        if is_frame(expected):
            fits = is_frame(got) and len(got) == len(expected)
            values = got.set_axis(expected.index) if fits else None
        else:
            expected = expected.to_numpy()
        return renumbered and not difference(values, expected, scale)

    return _of_each_table(wrong, unlabelled)


def _of_each_table(wrong: Sequence[Trial], shows: Callable[[Any, Any, Any], bool]) -> bool:
    found = ([(g, e, t.case.scale) for _, g, e, _ in wrong_tables(t)] for t in wrong)
    return bool(wrong) and all(tables and all(shows(*each) for each in tables) for tables in found)


def integer_division(wrong: Sequence[Trial]) -> bool:
    pairs = [_pairs(t) for t in wrong]
    differing = [pair for trial in pairs for pair in trial]
    if not all(pairs) or len(differing) < 4 or len({g for g, _ in differing}) < 2:
        return False
    return all(g in (math.floor(e + 1e-9), math.floor(e - 1e-9), int(e)) for g, e in differing)


def single_precision(wrong: Sequence[Trial]) -> bool:
    pairs = [_pairs(t) for t in wrong]
    got = {g for trial in pairs for g, e in trial if abs(g) < 1e38}
    is_single = all((g,) == struct.unpack("f", struct.pack("f", g)) for g in got)
    close = all(trial and all(same(g, e, 1, 1e-4) for g, e in trial) for trial in pairs)
    return len(got) > 3 and is_single and close
