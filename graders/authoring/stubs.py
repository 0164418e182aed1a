"""What students find in the place of each region of a model answer."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from nbformat import NotebookNode

from graders.judge.exercise import FormOnly, Item, is_question, is_value
from graders.kit.messages import Words
from graders.notebook import syntax
from graders.notebook.master import grade_id, ours


@dataclass(frozen=True)
class Stubs:
    words: Words
    own: str = ""
    """The course's `code_stub`, if it has one."""

    def in_cell(self, cell: NotebookNode, items: Sequence[Item | FormOnly], region: range) -> str:
        """A variable is left as None, and other code raises an error."""
        parsed = syntax.statements(cell.source)
        bound = {name for s in parsed if s.lineno in region for name in syntax.bound(s)}
        values = [item for item in items if is_value(item) and item.name in bound]
        given = str(ours(cell, "stub") or "")
        # A copied cell keeps the stub of the original, which sets another variable.
        sets = {variable for s in syntax.statements(given) for variable in syntax.bound(s)}
        if given and (not values or sets <= {item.name for item in values}):
            return given
        if self.own:
            return self.own
        lines = [
            self.words("stub.question" if is_question(item) else "stub.variable", name=item.name)
            for item in values
        ]
        if not values or len(values) < sum(item.name in bound for item in items):
            names = [item.name for item in items if item.name in _around(parsed, region) | bound]
            lines.append(self.words("stub.code", name=names[0] if names else grade_id(cell)))
        return "\n".join(lines)

    def in_module(self, source: str, name: str, region: range) -> str:
        around = _around(syntax.statements(source), region)
        return self.words("stub.code", name=min(around, default=name))


def _around(statements: Sequence[ast.stmt], region: range) -> set[str]:
    """The function or the class that a region lies in."""
    functions = (s for s in statements if isinstance(s, syntax.FUNCTIONS))
    return {s.name for s in functions if s.lineno < region.start <= (s.end_lineno or 0)}
