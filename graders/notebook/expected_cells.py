"""The cells that a notebook should have, as released and registered in the gradebook."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from nbformat import NotebookNode

from graders.course.folder import Course
from graders.course.stock_settings import concealed_regions
from graders.errors import ArbresError
from graders.judge.exercise import FormOnly, Item, is_value
from graders.judge.variants import Variant
from graders.kit.messages import Words
from graders.notebook import syntax
from graders.notebook.blocks import without_blocks
from graders.notebook.judged_cells import Judged
from graders.notebook.master import DISPLAY_ONLY, SKIP, grade_id
from graders.notebook.modules import released_modules
from graders.notebook.self_checks import CHECK, KIT, VERIFIER
from graders.notebook.variant_cells import VALUES, filled_in, with_values

_KIT_IMPORT = re.compile(rf"\A(import {KIT}|from {KIT} import (?:{VERIFIER}|{CHECK}))\n+")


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
    items: tuple[Item | FormOnly, ...] = ()
    """The exercises that this cell answers or checks."""
    checks: frozenset[str] = frozenset()
    """The lines that check the notebook's own exercises, in a cell whose other lines count too."""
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

    @cached_property
    def asserts(self) -> str:
        """The code that is run of a test. A judged one has none, unless it is beside its checks."""
        if not self.items:
            return self.source
        code = self.source
        for check in self.checks:
            code = re.sub(rf"^{re.escape(check)}$", "pass", code, flags=re.MULTILINE)
        is_idle = all(map(syntax.is_idle, syntax.statements(code) or [ast.Raise()]))
        return "" if is_idle or not self.checks else code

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

    def is_within(self, text: str) -> bool:
        """Whether a cell has all that students see of this one, to the end of its last line."""
        return f"{self.visible}\n" in f"{text}\n"

    def holds(self, statement: ast.stmt) -> bool:
        """Whether the master's cell has this very statement."""
        return syntax.is_in(statement, self.source)

    def is_stub(self, statement: ast.stmt) -> bool:
        """A skeleton is one too, as long as nothing but `pass` stands for its placeholders."""
        if syntax.is_hollow(statement) or self.holds(statement):
            return True
        own = syntax.statements(self.source) if self.items else ()
        return any(syntax.fills_nothing(statement, given) for given in own)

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
            values = {item.name for item in self.items if is_value(item)}
            is_variable = not values.isdisjoint(syntax.bound(statement))
            return is_variable or isinstance(statement.value, (ast.Lambda, ast.Name))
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
    modules: dict[str, bytes] = field(default_factory=dict)
    """The stub of each module of the assignment that students complete, by its path."""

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
        return [slot for slot in self.slots if slot.items and slot.is_test]

    @cached_property
    def points(self) -> dict[Item | FormOnly, float]:
        """Those of each exercise. The checks of one cell share its points equally."""
        points: dict[Item | FormOnly, float] = {}
        for test in self.tests:
            for item in test.items:
                points[item] = points.get(item, 0) + (test.points or 0) / len(test.items)
        return points

    def past_check_of(self, answer: Slot) -> list[Slot]:
        """The cells in which the name of a value that is given there is only used again: those of
        the release, such as scratch cells and other answers, that follow its check."""
        checks = [test for test in self.tests if {*test.items} & {*answer.items}]
        is_for_values = checks and all(map(is_value, answer.items))
        return self.slots[self.slots.index(checks[-1]) + 1 :] if is_for_values else []

    @property
    def is_to_fill(self) -> bool:
        return any(slot.is_answer or slot.is_task for slot in self.slots)

    @property
    def kernel(self) -> str:
        return str(self.metadata.get("kernelspec", {}).get("name", ""))

    @cached_property
    def values(self) -> Slot | None:
        """The cell that holds a variant's values."""
        return next((slot for slot in self.slots if slot.grade_id == VALUES), None)

    def with_variant(
        self, variant: Variant, items: Mapping[str, Item | FormOnly] | None = None
    ) -> "Skeleton":
        """Return this skeleton with a variant's values, and with its `items` by name."""

        def source(slot: Slot) -> str:
            if slot is self.values:
                return with_values(slot.source, variant.code)
            return slot.source if slot.kind == "code" else filled_in(slot.source, variant.texts)

        def own(slot: Slot) -> Slot:
            """A slot that stays as it is keeps what has been worked out about it."""
            text, held = source(slot), tuple((items or {}).get(i.name, i) for i in slot.items)
            is_same = (text, held) == (slot.source, slot.items)
            return slot if is_same else replace(slot, source=text, items=held)

        return replace(self, slots=list(map(own, self.slots)))

    def without_hidden(self, stand_for: Callable[[Item], Item | FormOnly]) -> "Skeleton":
        """Return this skeleton with no hidden test or marking guide, and each item replaced."""
        items = {item: stand_for(item) if isinstance(item, Item) else item for item in self.points}
        slots = [
            replace(
                slot,
                source=slot.concealed.sub("", slot.source).rstrip(),
                checksum=None,
                items=tuple(items[item] for item in slot.items),
            )
            for slot in self.slots
        ]
        return replace(self, slots=slots)


def build_skeleton(
    master: NotebookNode, registered: Any, judged: Judged, others: set[str], course: Course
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
        stored, items = saved[name], judged.of(name)
        source = stored.source.replace("\r\n", "\n")
        functions = _functions(source) or _functions(cell.source)
        names = {item.name for item in items} or (functions if stored.cell_type == "code" else ())
        return Slot(
            stored.cell_type,
            without_blocks(source),  # nbgrader by itself would have registered them
            grade_id=name,
            is_answer=name in answers,
            is_task=name in tasks,
            points=points.get(name),
            checksum=stored.checksum,
            names=frozenset(names if name in answers else ()),
            binds=frozenset(_binds(cell.source) if name in answers else ()),
            items=items,
            checks=frozenset(judged.own.lines if name in judged.own.tests else ()),
            **shared,
        )

    # Without the release, the cells of a header or a footer are known only to the gradebook.
    blank = NotebookNode(metadata={}, source="")
    unplaced = [slot(name, blank) for name in saved if name not in by_id]
    slots = [own for own in unplaced if not own.is_test]
    slots += [slot(grade_id(cell) or "", cell) for cell in master.cells]
    slots += [own for own in unplaced if own.is_test]
    metadata, assignment = dict(master.metadata), registered.assignment.name
    modules = released_modules(course, assignment)
    return Skeleton(
        registered.name, slots, metadata, course.words, frozenset(others), assignment, modules
    )


def _is_special(cell: NotebookNode) -> bool:
    return any(cell.metadata.nbgrader.get(role) for role in ("grade", "solution", "locked", "task"))


def _functions(source: str) -> set[str]:
    return {s.name for s in syntax.statements(source) if isinstance(s, syntax.FUNCTIONS)}


def _binds(source: str) -> set[str]:
    own = (s for s in syntax.statements(source) if not isinstance(s, syntax.IMPORTS))
    return {name for statement in own for name in syntax.bound(statement)}
