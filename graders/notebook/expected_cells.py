"""The cells that a notebook should have, as released and registered in the gradebook."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from nbformat import NotebookNode

from graders.course.folder import Course
from graders.course.stock_settings import concealed_regions
from graders.errors import ArbresError
from graders.judge.exercise import FormOnly, Item, is_value
from graders.kit.messages import Words
from graders.notebook import syntax
from graders.notebook.master import DISPLAY_ONLY, SKIP, grade_id
from graders.notebook.self_checks import KIT, VERIFIER

_KIT_IMPORT = re.compile(rf"\A(import {KIT}|from {KIT} import {VERIFIER})\n+")


@dataclass(frozen=True, eq=False)
class Slot:
    """A cell of the master. For an answer, `source` is the stub; a test has its hidden part."""

    kind: str
    source: str
    concealed: re.Pattern[str]
    id: str = ""
    grade_id: str = ""
    is_answer: bool = False
    is_task: bool = False
    points: float | None = None
    checksum: str | None = None
    display_only: bool = False
    names: frozenset[str] = frozenset()
    """These are the names that an answer must define."""
    binds: frozenset[str] = frozenset()
    """These are the names that the model answer sets, imports aside."""
    item: Item | FormOnly | None = None
    """The exercise that this cell answers or tests."""
    attachments: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def visible(self) -> str:
        return self.concealed.sub("", self.source).strip()

    @property
    def telling_line(self) -> str:
        """The first, but for the import of the kit with which many cells start."""
        return _KIT_IMPORT.sub("", self.visible).split("\n")[0][:60]

    @property
    def hidden(self) -> str:
        """Return the cell's hidden tests, or its marking guide."""
        return "".join(match[0] for match in self.concealed.finditer(self.source))

    @property
    def is_test(self) -> bool:
        return self.points is not None and self.kind == "code" and not self.is_answer

    @property
    def is_fixed(self) -> bool:
        """Whether the master's text replaces the student's."""
        return (bool(self.grade_id) and not self.is_answer) or self.display_only

    @cached_property
    def labels(self) -> dict[str, Any]:
        """Return the cell's nbgrader metadata."""
        points = {} if self.points is None else {"points": self.points}
        return points | {
            "schema_version": 3,
            "grade_id": self.grade_id,
            "grade": self.points is not None and not self.is_task,
            "solution": self.is_answer,
            "task": self.is_task,
            "locked": not self.is_answer,
            "cell_type": self.kind,
            "checksum": self.checksum or "",
        }

    def holds(self, statement: ast.stmt) -> bool:
        """Whether the master's cell has this very statement."""
        return syntax.is_in(statement, self.source)

    def is_stub(self, statement: ast.stmt) -> bool:
        return syntax.is_hollow(statement) or self.holds(statement)

    def definitions(self, source: str) -> list[ast.stmt]:
        """The statements of `source` that define what this answer must, stubs included."""
        return [
            statement
            for statement in syntax.statements(source)
            if self._defines(statement) and not self.names.isdisjoint(syntax.bound(statement))
        ]

    def _defines(self, statement: ast.stmt) -> bool:
        if isinstance(statement, syntax.ASSIGNMENTS):
            # `sce = sce(loyers)` in a scratch cell overwrites an answer, but is not one.
            return is_value(self.item) or isinstance(statement.value, (ast.Lambda, ast.Name))
        return isinstance(statement, syntax.FUNCTIONS)


@dataclass(frozen=True)
class Skeleton:
    name: str
    slots: list[Slot]
    metadata: dict[str, Any]
    words: Words
    others: frozenset[str] = frozenset()
    """The texts of the cells of the course's other assignments."""
    assignment: str = ""

    @cached_property
    def setup(self) -> list[Slot]:
        """The locked cells that supply code."""
        fixed = (slot for slot in self.slots if slot.is_fixed and slot.kind == "code")
        return [slot for slot in fixed if not slot.is_test and not slot.display_only]

    @cached_property
    def supplied(self) -> set[str]:
        """The names that those cells define."""
        return {
            n
            for slot in self.setup
            for s in syntax.statements(slot.source)
            for n in syntax.bound(s)
        }

    @cached_property
    def tests(self) -> list[Slot]:
        """The graded cells that are judged from outside."""
        return [slot for slot in self.slots if slot.item and slot.is_test]

    @property
    def kernel(self) -> str:
        return str(self.metadata.get("kernelspec", {}).get("name", ""))

    def without_hidden(self, stand_for: Callable[[Item], Item | FormOnly]) -> "Skeleton":
        """Return this skeleton with no hidden test or marking guide, and each item replaced."""
        items: dict[object, Item | FormOnly] = {
            test.item: stand_for(test.item) for test in self.tests if isinstance(test.item, Item)
        }
        slots = [
            replace(
                slot,
                source=slot.concealed.sub("", slot.source).rstrip(),
                checksum=None,
                item=items.get(slot.item),
            )
            for slot in self.slots
        ]
        return replace(self, slots=slots)


def build_skeleton(
    master: NotebookNode, registered: Any, items: dict[str, Item], others: set[str], course: Course
) -> Skeleton:
    """Texts and points come from the gradebook's notebook, `registered`, as they do in nbgrader."""
    concealed = concealed_regions(course.config)
    saved = {cell.name: cell for cell in registered.source_cells}
    points = {c.name: c.max_score for c in (*registered.grade_cells, *registered.task_cells)}
    answers = {cell.name for cell in registered.solution_cells}
    tasks = {cell.name for cell in registered.task_cells}
    by_id = {name: cell for cell in master.cells if (name := grade_id(cell))}
    if new := [name for name in by_id if name not in saved and _is_special(by_id[name])]:
        raise ArbresError(
            f"The cell {new[0]} of {registered.name} is not in the gradebook: "
            f"run `arbres release {registered.assignment.name}` first."
        )

    def slot(name: str, cell: NotebookNode) -> Slot:
        tags = cell.metadata.get("tags", ())
        skipped = DISPLAY_ONLY in tags or (SKIP in tags and name not in answers)
        shared = {
            "concealed": concealed,
            "id": cell.get("id", ""),
            "display_only": skipped and name not in points,
            "attachments": cell.get("attachments", {}),
        }
        if name not in saved:
            return Slot(cell.cell_type, cell.source.replace("\r\n", "\n"), **shared)
        stored, item = saved[name], items.get(f"test_{name}" if name in answers else name)
        functions = _functions(stored.source) or _functions(cell.source)
        names = {item.name} if item else functions if stored.cell_type == "code" else set()
        return Slot(
            stored.cell_type,
            stored.source.replace("\r\n", "\n"),
            grade_id=name,
            is_answer=name in answers,
            is_task=name in tasks,
            points=points.get(name),
            checksum=stored.checksum,
            names=frozenset(names if name in answers else ()),
            binds=frozenset(_binds(cell.source) if name in answers else ()),
            item=item,
            **shared,
        )

    # Without the release, the cells of a header or a footer are known only to the gradebook.
    blank = NotebookNode(metadata={}, source="")
    unplaced = [slot(name, blank) for name in saved if name not in by_id]
    slots = [own for own in unplaced if not own.is_test]
    slots += [slot(grade_id(cell) or "", cell) for cell in master.cells]
    slots += [own for own in unplaced if own.is_test]
    metadata, assignment = dict(master.metadata), registered.assignment.name
    return Skeleton(registered.name, slots, metadata, course.words, frozenset(others), assignment)


def _is_special(cell: NotebookNode) -> bool:
    return any(cell.metadata.nbgrader.get(role) for role in ("grade", "solution", "locked", "task"))


def _functions(source: str) -> set[str]:
    return {s.name for s in syntax.statements(source) if isinstance(s, syntax.FUNCTIONS)}


def _binds(source: str) -> set[str]:
    own = (s for s in syntax.statements(source) if not isinstance(s, syntax.IMPORTS))
    return {name for statement in own for name in syntax.bound(statement)}
