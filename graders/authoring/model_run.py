"""A notebook's model answers in the sandbox, as they are or with one of them changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

from nbformat import NotebookNode

from graders.grading.assignment_plan import Plan
from graders.grading.sessions import placed
from graders.judge.exercise import Exercise, ModelAnswer
from graders.notebook import syntax
from graders.notebook.expected_cells import Skeleton, Slot
from graders.notebook.master import grade_id, is_code_answer
from graders.notebook.modules import import_name
from graders.notebook.solutions import Markers
from graders.sandbox.host.sandbox import Sandbox
from graders.sandbox.host.session import Session
from graders.sandbox.host.state import State

_ROOM = 4  # a right answer is often this many times slower than the model


@dataclass(frozen=True)
class ModelRun:
    plan: Plan
    sandbox: Sandbox
    skeleton: Skeleton
    master: NotebookNode
    markers: Markers

    def _code(self, slot: Slot) -> str:
        models = {grade_id(c): c.source for c in filter(is_code_answer, self.master.cells)}
        return str(models.get(slot.grade_id, slot.source))

    def answered_with(self, exercise: Exercise) -> list[Exercise]:
        """The exercises of its cell or of its module, in order."""
        cells = (s.items for s in self.skeleton.slots if s.is_answer and exercise in s.items)
        together = [e for e in next(cells, self.skeleton.points) if isinstance(e, Exercise)]
        return [e for e in together if e.task.module == exercise.task.module]

    def model_of(self, exercise: Exercise) -> ModelAnswer:
        """With the lines that students write for it. Those of a helper go to the cell's first."""
        cells = (s for s in self.skeleton.slots if s.is_answer and exercise in s.items)
        source = exercise.model.source if exercise.model else self._code(next(cells))
        names, lines = [item.name for item in self.answered_with(exercise)], set()
        for statement in syntax.statements(source):
            owner = next((name for name in names if name in syntax.bound(statement)), names[0])
            if owner == exercise.name:
                lines |= {*range(statement.lineno, (statement.end_lineno or 0) + 1)}
        if exercise.model:  # elsewhere, `equivalent` may list a mutant of a line that is given
            lines &= self.markers.written_lines(source)
        return ModelAnswer(syntax.as_python(source), frozenset(lines))

    def cells(self, exercise: Exercise | None = None, mutant: str | None = None) -> list[str]:
        """Those that are run before it is judged: up to its check, if a block declares it."""
        cells = []
        for slot in self.skeleton.slots:
            if exercise and exercise.model and slot.is_test and exercise in slot.items:
                break
            if slot.kind == "code" and not slot.display_only:
                is_changed = mutant and slot.is_answer and exercise in slot.items
                code = self._code(slot) if not slot.is_test else slot.asserts * bool(slot.items)
                cells += [mutant] if mutant and is_changed else [code] * bool(code)
        return cells

    def session(self, exercise: Exercise | None = None, mutant: str | None = None) -> Session:
        beside = {n: content for n, content in self.plan.model.items() if not n.endswith(".ipynb")}
        for path in self.skeleton.modules:
            if exercise and mutant and exercise.task.module == import_name(path):
                beside[path] = mutant.encode()
        beside |= self.plan.support
        files = {**self.sandbox.furniture, **placed(self.plan.policy.folder, beside)}
        cells = self.cells(exercise, mutant) if exercise else []
        return Session(self.sandbox, files, cells, self.plan.kernels[self.skeleton.name])


def near_limits(run: ModelRun) -> Iterator[str]:
    """The limits of time that a right answer, a few times slower than the model, would meet."""
    limits, suites = run.plan.policy.limits, run.plan.suites

    def near(what: str, used: float, setting: str) -> Iterator[str]:
        if used * _ROOM > (limit := getattr(limits, setting)):
            yield (
                f"{what} takes {used:.1f} s of the {limit:g} s that c.Limits.{setting} allows, so "
                f"a slower right answer would lose points. Raise it to {ceil(2 * _ROOM * used)}."
            )

    with run.session() as session:
        for cell in run.cells():
            before = session.spent
            session.run(cell)
            title = cell.strip().partition("\n")[0][:40]
            yield from near(f"The cell {title!r}", session.spent - before, "cell_seconds")
        total = session.spent
    for exercise in (item for item in run.skeleton.points if isinstance(item, Exercise)):
        with run.session(exercise) as session:
            session.fork_after(len(session.cells))
            before = session.spent
            State(session, len(session.cells)).call(exercise.task, suites[exercise].cases, {})
            total += (used := session.spent - before)
            yield from near(f"The model answer of {exercise.name}", used, "exercise_seconds")
    yield from near("The whole notebook", total, "notebook_seconds")
