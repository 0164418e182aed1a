"""A package that the assignment needs and this machine lacks: that is not the student's mistake."""

from __future__ import annotations

import re
from importlib import metadata
from pathlib import Path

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
