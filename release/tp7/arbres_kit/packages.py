"""A package that the assignment needs and this machine lacks: that is not the student's mistake."""

from __future__ import annotations

import re
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from .language import LANGUAGE
from .messages import Words
from .report import Report


def absent() -> list[str]:
    """Of those in requirements.txt. Which Jupyter runs the notebook does not matter."""
    listed = Path(__file__).parent.with_name("requirements.txt")
    text = listed.read_text("utf-8-sig", "replace") if listed.is_file() else ""
    names = re.findall(r"^([A-Za-z][\w.-]*)(?![\w.-]|[+:]|.*;)", text, re.MULTILINE)
    return [n for n in names if n != "jupyterlab" and not any(metadata.distributions(name=n))]


def missing_report(names: list[str], words: Words) -> Report:
    title = words("check.no-package", names=[f"`{name}`" for name in names], count=len(names))
    return Report(False, title, [words("check.install", names=" ".join(names))])


def explain_failed_imports() -> None:
    """From now on, also under any cell of the notebook."""

    def after_cell(result: Any) -> None:
        if isinstance(getattr(result, "error_in_exec", None), ImportError) and (names := absent()):
            sys.modules["IPython"].display.display(missing_report(names, Words(LANGUAGE)))

    if shell := sys.modules.get("IPython") and sys.modules["IPython"].get_ipython():
        shell.events.register("post_run_cell", after_cell)
