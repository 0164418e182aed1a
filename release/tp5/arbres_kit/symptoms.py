"""Faults that look the same in every exercise. The hint of each is the message `hint.ID`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .plain import Opaque, leaves, same
from .trial import CRASH, MISSING, TIMEOUT, Trial

SYMPTOMS = (
    *("missing", "stub", "endless", "slow", "crash", "memory", "recursion", "unknown-name"),
    *("import", "unset-variable", "not-a-function", "caret", "not-a-sequence", "signature"),
    *("mutation", "prints", "no-return", "constant", "order", "rounding", "shape", "imprecise"),
    *("factor", "state"),
)

BY_ERROR = {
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
    got, expected = leaves(trial.outcome.value), leaves(trial.case.accepted[0])
    if len(got) != len(expected) or not all(isinstance(g, (int, float)) for g in got):
        return []
    if not all(isinstance(e, (int, float)) for e in expected):
        return []
    return [(g, e) for g, e in zip(got, expected, strict=True) if not same(g, e, 0)]


def prints(wrong: Sequence[Trial]) -> bool:
    return no_return(wrong) and any(t.outcome.printed for t in wrong)


def no_return(wrong: Sequence[Trial]) -> bool:
    return len(wrong) > 5 and all(t.outcome.value is None for t in wrong)


def order(wrong: Sequence[Trial]) -> bool:
    def shuffled(got: Any, expected: Any) -> bool:
        if not isinstance(got, (list, tuple)) or not isinstance(expected, (list, tuple)):
            return False
        left = list(got)
        for item in expected:
            match = next((i for i, g in enumerate(left) if same(g, item, 1e-3, 1e-6)), None)
            if match is None:
                return False
            del left[match]
        return not left

    return len(wrong) > 2 and all(
        any(shuffled(t.outcome.value, result) for result in t.case.accepted) for t in wrong
    )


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
    def form(value: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return list
        return float if isinstance(value, (int, float)) else type(value)

    def misshapen(got: Any, expected: Any) -> bool:
        if form(got) != form(expected) or isinstance(got, Opaque):
            return True
        return isinstance(expected, tuple) and (
            len(got) != len(expected) or any(map(misshapen, got, expected))
        )

    return len(wrong) > 5 and all(misshapen(t.outcome.value, t.case.accepted[0]) for t in wrong)


def imprecise(wrong: Sequence[Trial]) -> bool:
    close = [same(t.outcome.value, t.case.accepted[0], 1e-3, 5e-3) for t in wrong]
    return len(wrong) > 3 and sum(close) >= 0.8 * len(wrong)


def factor(wrong: Sequence[Trial]) -> bool:
    pairs = [_pairs(t) for t in wrong]
    if not all(pairs) or len({e for trial in pairs for _, e in trial}) < 4:
        return False
    ratios = [g / e for trial in pairs for g, e in trial if abs(e) > 1e-6]
    return len(ratios) > 3 and ratios[0] != 0 and all(same(r, ratios[0], 0, 1e-5) for r in ratios)
