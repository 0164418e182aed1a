"""Which cell defines a name that Python does not know, as after a restart of the kernel."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

from .messages import Words
from .report import Report

CELLS_FILE = "cells.json"
"""For each name that the notebook defines, the first line of its cell; empty for an answer."""


def cells_to_run(unknown: Iterable[str], words: Words) -> Report | None:
    """None if the notebook, as released, defines none of those names."""
    path = Path(__file__).with_name(CELLS_FILE)
    cells = json.loads(path.read_text("utf-8")) if path.is_file() else {}
    if not (names := sorted({*unknown} & {*cells}, key=list(cells).index)):
        return None
    steps = [
        words("check.run-cell", line=cells[name])
        if cells[name]
        else words("check.run-answer", name=name)
        for name in names
    ]
    title = words("check.undefined", names=[f"`{name}`" for name in names])
    return Report(False, title, [*dict.fromkeys(steps), words("check.restarted")])
