"""What would go wrong at hand-in, seen from the notebook's folder."""

from __future__ import annotations

import json
import os
from pathlib import Path

from .messages import Message, message


def hand_in_warnings(name: str) -> list[Message]:
    """About the notebook's place, and the cells of that exercise."""
    if not (started_for := os.environ.get("JPY_SESSION_NAME")):  # only Jupyter's server sets it
        return []
    notebook, folder = Path(started_for), Path(__file__).parents[1]
    is_release = folder.resolve() == notebook.parent.resolve()  # a handout's kit lies elsewhere
    if is_release and notebook.suffix == ".ipynb" and not any(folder.glob("*.ipynb")):
        return [message("check.moved", folder=folder.name)]
    labels = _labels(notebook)
    is_doubled = labels.count(name) > 1 or labels.count(f"test_{name}") > 1
    return [message("check.duplicated", name=name)] if is_doubled else []


def _labels(notebook: Path) -> list[str]:
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        return [cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in cells]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return []
