"""Taking out of a submission what a handout adds to the release, so that it is never run, shown or
counted. It is known by its text alone, as metadata gets lost, and in any version or state."""

import ast
import re

from graders.notebook import syntax

LOADED = "_arbres_handout"
"""The variable that names the handout whose files are in place."""
UNPACK = "_arbres_unpack"
RELEASED = "arbres_released"
"""Under this metadata key, a cell that gained a line keeps its released labels."""

_MARK = re.compile(rf"\b({LOADED}|{UNPACK})\b")
_ARCHIVE = re.compile(r'^[A-Za-z0-9+/=]{200,}"\)|[A-Za-z0-9+/=]{200,}', re.MULTILINE)
_TITLE = re.compile(r"^[# ]*@title\b.*\n?", re.MULTILINE)
_FUNCTION = re.compile(rf"^def {UNPACK}\b.*\n(?:(?:[ \t].*)?\n)*", re.MULTILINE)


def without_handout(source: str) -> str | None:
    """A cell's text as it would be in the release, with whatever the student typed around ours.
    None for a cell that was only ours."""
    if LOADED not in source and UNPACK not in source:
        return source
    if UNPACK in source:
        source = _TITLE.sub("", _ARCHIVE.sub("", source))
    ours = [range(s.lineno, (s.end_lineno or 0) + 1) for s in syntax.statements(source) if _ours(s)]
    lines = enumerate(source.split("\n"), 1)
    source = "\n".join(line for at, line in lines if not any(at in span for span in ours))
    # What is left of ours is not Python: prose, or code that was damaged.
    kept = (line for line in _FUNCTION.sub("", source).split("\n") if not _MARK.search(line))
    source = "\n".join(kept)
    return source if re.search(r"\w", source) else None


def _ours(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.FunctionDef):
        return statement.name == UNPACK
    simple = isinstance(statement, (ast.Assign, ast.Assert, ast.Expr))
    return simple and bool(_MARK.search(ast.unparse(statement)))
