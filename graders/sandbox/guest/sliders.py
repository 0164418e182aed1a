"""A cell as its author sees it in the workspace, where a slider works by running the cell again."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from graders.sandbox.guest.outputs import Outputs
from graders.sandbox.watch import SLIDER

_GRADING = "NBGRADER_EXECUTION"
_MOST_STEPS = 10_000


@contextmanager
def as_in_a_page(outputs: Outputs, positions: Sequence[int]) -> Iterator[None]:
    """`positions` are those of the controls of `interact`, in the order in which they are made."""
    grading, wanted = os.environ.pop(_GRADING, None), iter(positions)
    interactive = getattr(sys.modules.get("ipywidgets"), "interactive", None)
    update = interactive and interactive.update
    is_setting = False

    def set_then_update(self: Any, *change: Any) -> None:
        nonlocal is_setting
        if is_setting:
            return
        is_setting = True
        try:
            for control in () if change else self.kwargs_widgets:
                if described := _set(control, next(wanted, None)):
                    outputs.display({SLIDER: json.dumps(described)}, None)
        finally:
            is_setting = False
        update(self, *change)  # type: ignore[misc]

    if interactive:
        interactive.update = set_then_update
    try:
        yield
    finally:
        if interactive:
            interactive.update = update
        if grading:
            os.environ[_GRADING] = grading


def _set(control: Any, position: int | None) -> dict[str, Any] | None:
    """None for a control that has no list of values, such as a text field."""
    if isinstance(control.value, bool) and not hasattr(control, "options"):
        trait, values, labels = "value", [False, True], ["False", "True"]
    elif isinstance(getattr(control, "index", None), int):
        labels = list(control._options_labels)
        trait, values = "index", list(range(len(labels)))  # type: ignore[arg-type]
    elif isinstance(control.value, (int, float)) and hasattr(control, "max"):
        low, high, step = control.min, control.max, control.step or 0.1
        count = min(int((high - low) / step + 1e-9), _MOST_STEPS)
        step = step if count < _MOST_STEPS else (high - low) / count
        trait, values = "value", [round(low + n * step, 12) for n in range(count + 1)]
        values = [control.base**power for power in values] if hasattr(control, "base") else values
        labels = [f"{value:g}" for value in values]
    else:
        return None
    if position is None or not 0 <= position < len(values):
        position = min(range(len(values)), key=lambda n: abs(values[n] - getattr(control, trait)))
    else:
        setattr(control, trait, values[position])
    named = {"name": str(control.description), "shown": labels[position]}
    return named | {"position": position, "last": len(values) - 1}
