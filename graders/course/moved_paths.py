"""Dotted paths that a course's files may still name, and that no longer exist."""

import re
from pathlib import Path

from graders.errors import ArbresError

MOVED = {
    "graders.course.authoring": "graders.authoring.from_markdown",
    "graders.course.deadlines": "graders.records.deadlines",
    "graders.course.plugins": (
        "graders.authoring.release_steps (graders.grading.autograde_plugin for SandboxedGrading)"
    ),
    **{
        f"graders.student.{name}": f"graders.kit.{name}"
        for name in ("diagnosis", "forms", "plain", "selfcheck", "symptoms", "trial")
    },
}


def refuse_moved_paths(file: Path) -> None:
    """Raise an error that gives the new path, if the code in `file` names a path that has moved."""
    for number, line in enumerate(file.read_text("utf-8", "replace").splitlines(), 1):
        for old, new in MOVED.items():
            package, _, module = old.rpartition(".")
            named = rf"\b{re.escape(package)}(\.| import [\w, (]*)\b{module}\b"
            if re.search(named, line.partition("#")[0]):
                raise ArbresError(f"{file}, line {number}: {old} has moved. Write {new} instead.")
