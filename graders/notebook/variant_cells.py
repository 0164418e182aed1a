"""Where a variant goes in a notebook: one locked cell of values, and each `{{ name }}` of its text.

In `release/`, that cell ends with a line that stops the notebook. A variant's code replaces it.
"""

import copy
import json
import re
from collections.abc import Iterator, Mapping

import nbformat
from nbformat import NotebookNode
from nbgrader.utils import compute_checksum

from graders.judge.variants import Variant
from graders.kit.messages import Words
from graders.notebook import syntax
from graders.notebook.self_checks import CHECK, KIT, VERIFIER, statements_of

VALUES = "your-variant"
"""The grade id of the cell."""
_CALL = re.compile(r"^[^#\n]*\bVariants\s*\(", re.MULTILINE)
_PLACE = re.compile(r"\{\{( *)([^\W\d]\w*) *\}\}")
_BRACED = re.compile(r"\{\{([^{}\n]{1,80})\}\}")
_CODE_OR_MATH = re.compile(
    r"(?s)```.*?```|`[^`\n]*`|\\\$|(?P<math>\$\$.*?\$\$|\$(?:[^$\n]|\n(?!\n))+\$"
    r"|\\\(.*?\\\)|\\\[.*?\\\]|\\begin\{(?P<name>[\w*]+)\}.*?\\end\{(?P=name)\})"
)
_BEFORE_ARGUMENT = re.compile(r"([_^}\]]|\\[A-Za-z]+)\Z")


def declares_variants(block: str) -> bool:
    return bool(_CALL.search(block))


def values_cell(master: NotebookNode) -> NotebookNode:
    """As a master has it. It imports the self-check, if the master uses that without doing so."""
    code = statements_of(master)
    used = {name for statement in code for name in syntax.mentioned(statement)}
    bound = {name for statement in code for name in syntax.bound(statement)}
    lacking = sorted({CHECK, VERIFIER} & used - bound) if "*" not in bound else []
    labels = dict.fromkeys(("grade", "solution", "task"), False)
    labels |= {"locked": True}
    cell: NotebookNode = nbformat.v4.new_code_cell(
        "".join(f"from {KIT} import {name}\n" for name in lacking) + "pass",
        id=VALUES,
        metadata={
            "deletable": False,
            "editable": False,
            "nbgrader": {**labels, "grade_id": VALUES, "schema_version": 3},
        },
    )
    if master.nbformat_minor < 5:
        del cell["id"]
    return cell


def has_values(notebook: NotebookNode) -> bool:
    return any(map(is_values, notebook.cells))


def is_values(cell: NotebookNode) -> bool:
    return bool(cell.metadata.get("nbgrader", {}).get("grade_id") == VALUES)


def without_values(source: str, words: Words) -> str:
    """The master's cell as `release/` has it."""
    said = json.dumps(words("copy.no-values"), ensure_ascii=False)
    return with_values(f"# {words('copy.values')}\n{source}", f"raise RuntimeError({said})")


def with_values(source: str, code: str) -> str:
    return "\n".join([*source.split("\n")[:-1], code])


def filled_in(text: str, texts: Mapping[str, str]) -> str:
    """In a formula, `x^{{n}}` is LaTeX and stays, while `x^{{ n }}` becomes `x^{12}`."""
    if "{{" not in text:
        return text
    literal = list(_CODE_OR_MATH.finditer(text))

    def value(found: re.Match[str]) -> str:
        at = found.start()
        if found[2] not in texts:
            return found[0]
        if not (around := next((each for each in literal if each.start() < at < each.end()), None)):
            return re.sub(r"<(?=[A-Za-z/!])", "&lt;", texts[found[2]])
        if around["math"] and _BEFORE_ARGUMENT.search(text[max(0, at - 30) : at]):
            return f"{{{texts[found[2]]}}}" if found[1] else found[0]
        return texts[found[2]]

    return _PLACE.sub(value, text)


def has_places(text: str) -> bool:
    return bool(_PLACE.search(text))


def left_unfilled(text: str, texts: Mapping[str, str]) -> Iterator[str]:
    """What stands between double braces, outside code and formulas, and is not a drawn name."""
    inside = (found.strip() for found in _BRACED.findall(_CODE_OR_MATH.sub("", text)))
    return (each for each in inside if each not in texts)


def with_variant(released: NotebookNode, variant: Variant) -> NotebookNode:
    notebook = copy.deepcopy(released)
    for cell in notebook.cells:
        if is_values(cell):
            cell.source = with_values(cell.source, variant.code)
        elif cell.cell_type != "code":
            cell.source = filled_in(cell.source, variant.texts)
        if "checksum" in (labels := cell.metadata.get("nbgrader", {})):  # Validate compares it
            labels.checksum = compute_checksum(cell)
    return notebook
