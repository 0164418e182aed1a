"""An instructor's own assignment, from one of the small working ones in `template/`."""

import re
from pathlib import Path

from graders.authoring.from_markdown import notebook_from_text
from graders.authoring.grading_rules import TEMPLATE, grading_rules
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import write_atomically
from graders.notebook.declarations import own_declarations

KINDS = ("function", "array", "table", "estimator")


def scaffold(course: Course, name: str, kind: str) -> Path:
    """Write its notebook, which must not exist yet."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,59}", name):
        raise ArbresError(
            f"{name!r} cannot name an assignment: start with a letter, then use letters without "
            "accents, digits and _."
        )
    if kind not in KINDS:
        raise ArbresError(f"There is no kind {kind!r}: choose among {', '.join(KINDS)}.")

    def text(file: str) -> str:
        return (TEMPLATE / course.words.language / file).read_text("utf-8").replace("NAME", name)

    # Two blank lines end a Markdown cell.
    notebook = f"{text('opening.md')}\n{grading_rules(course)}\n\n\n{text(f'{kind}.md')}"
    source = course.folder("source", name)
    for path in filter(Path.exists, (source, own_declarations(name, course.root))):
        raise ArbresError(f"{path} already exists. Choose another name.")
    write_atomically(path := source / f"{name}.ipynb", notebook_from_text(notebook, name).encode())
    return path
