"""One run of a draft, from its top to a cell. It is rebuilt and run as grading would do it."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from graders.files import Files
from graders.grading.assignment_plan import Plan
from graders.grading.graded_notebook import running_notebook
from graders.grading.practice import tests_something
from graders.grading.run_notebook import notice_of, obituary, salvage, to_run
from graders.grading.sessions import placed, start_session
from graders.kit.check_reports import TO_DO
from graders.kit.report import Report
from graders.notebook import syntax
from graders.notebook.expected_cells import Skeleton, Slot
from graders.notebook.repair import Piece, Rebuilt, rebuild
from graders.notebook.submitted_cells import read_cells
from graders.sandbox.host.sandbox import Sandbox
from graders.sandbox.host.session import CellRun, Session, Start
from graders.sandbox.host.state import State
from graders.sandbox.host.wire import Error, in_notebook_format
from graders.store.drafts import FILE
from graders.store.folders import digest, short_digest
from graders.store.progress import Progress
from graders.workspace.beginnings import Beginning, Beginnings
from graders.workspace.outputs import CellOutput, line_of
from graders.workspace.paper import Paper
from graders.workspace.self_check import SelfCheck

_SLOW = 0.25  # seconds of cells, after which a beginning is kept
_UNREAD = ("SyntaxError", "IndentationError", "TabError")
_UNWRITTEN = "NotImplementedError"
_WRITES = re.compile(r"open\(|write|save|dump|\.to_\w+\(|mkdir|^\s*!", re.MULTILINE)


@dataclass(frozen=True)
class Place:
    """Where the drafts of one assignment are run."""

    plan: Plan
    sandbox: Sandbox
    beginnings: Beginnings
    self_check: SelfCheck
    is_stopped: Callable[[], bool]


@dataclass
class DraftRun:
    place: Place
    student: str
    paper: Paper
    texts: Mapping[str, str]
    left: Files | None = None
    """The files that the earlier notebooks left."""
    outputs: dict[str, CellOutput] = field(default_factory=dict)
    """By key, of the cells that were asked for, and of the student's earlier ones that failed."""
    progress: dict[str, Progress] = field(default_factory=dict)
    lines: list[tuple[str, int]] = field(default_factory=list)
    """Where errors arose."""
    _errors: dict[int, CellRun] = field(default_factory=dict)
    _saved: float = 0.0
    """The seconds that the beginning from which it starts had taken."""

    @cached_property
    def _skeleton(self) -> Skeleton:
        return next(k for k in self.place.plan.skeletons if k.name == self.paper.name)

    @cached_property
    def _files(self) -> dict[str, bytes]:
        return self.paper.files_of(self.texts)

    @cached_property
    def _rebuilt(self) -> Rebuilt:
        name = f"{self.paper.name}.ipynb"
        return rebuild(self._skeleton, read_cells(name, self._files[name], "")[0])

    @cached_property
    def _pieces(self) -> list[Piece]:
        return to_run(self._rebuilt)

    @cached_property
    def _keys(self) -> dict[str, str]:
        """By the id of each cell, in the page's order."""
        return {cell.id: cell.key for cell in self.paper.laid_out(self.texts)}

    @cached_property
    def digests(self) -> list[str]:
        """Of the beginning that has no cell, of that which has one, and so on."""
        modules = {name: self._files[name] for name in self.paper.files}
        whose = self.place.plan.assignment, self.student, self.paper.name
        start = short_digest(whose, digest(modules), digest(self.left or {}))
        return list(accumulate((p.source for p in self._pieces), short_digest, initial=start))

    @property
    def may_write(self) -> bool:
        modules = (self._files[name].decode() for name in self.paper.files)
        given = (data for name, data in self.place.plan.support.items() if name.endswith(".py"))
        sources = [*(piece.source for piece in self._pieces), *modules]
        return any(map(_WRITES.search, [*sources, *(d.decode(errors="replace") for d in given)]))

    def prepare(self) -> None:
        """Start the sandbox, and run the opening cells that all drafts share."""
        self._started(0)

    def whole(self) -> Files | None:
        """Run all of it, and return the files that it leaves."""
        session, done, first = self._started(len(self._pieces))
        with session:
            for rank in (rank for rank in range(first, len(self._pieces)) if rank not in done):
                self._run(session, rank, None)
            return session.left()

    def until(self, first: str, last: str, positions: Sequence[int]) -> None:
        """Show the cells from the key `first` to `last`. `positions` are those of its sliders."""
        keys = list(self._keys.values())
        wanted = keys[min(keys.index(first), keys.index(last)) : keys.index(last) + 1]
        self.outputs = {key: CellOutput() for key in wanted}
        pieces = self._rebuilt.pieces
        shown = [p for p in pieces if self._keys.get(p.cell_id) in wanted and p.kind == "code"]
        if not shown:
            return
        ranks = {piece: rank for rank, piece in enumerate(self._pieces)}
        above = sum(piece in ranks for piece in pieces[: pieces.index(shown[0])])
        session, done, start = self._started(above)
        with session:
            kept = 0.0
            for piece in pieces[: pieces.index(shown[-1]) + 1]:
                key, rank = self._keys.get(piece.cell_id, ""), ranks.get(piece, -1)
                sliders = (positions if key == last else ()) if piece in shown else None
                run = done.get(rank, CellRun())
                if rank >= start and rank not in done:
                    run = self._run(session, rank, sliders)
                    if session.spent - kept > _SLOW and not sliders:
                        kept = self._keep(session, rank + 1)
                elif key == last and piece.slot and piece.slot.display_only:
                    run = session.show(piece.source, positions)
                if piece in shown:
                    self._show(session, piece, key, run)
        self._show_earlier_errors()

    def _started(self, most: int) -> tuple[Session, dict[int, CellRun], int]:
        """A session after `most` cells at most, the runs of the opening cells that it starts
        after, and the rank of the first cell that may still have to be run."""
        plan, sandbox, name = self.place.plan, self.place.sandbox, self.paper.name
        notebook = {f"{name}.ipynb": running_notebook(self._skeleton, self._rebuilt.pieces)}
        sources = [piece.source for piece in self._pieces]
        given = {n: path.read_bytes() for n, path in self.paper.unedited.items() if path.is_file()}
        added = given | self._files | notebook
        session, done = start_session(plan, sandbox, self.student, name, sources, added, self.left)
        session.is_stopped = self.place.is_stopped
        for count in range(most, max(done, default=-1) + 1, -1):
            if (found := self.place.beginnings.find(self.digests[count])) and found.snapshot:
                session.cells, self._errors = list(found.cells), dict(found.errors)
                self._resume(session, found, placed(plan.folder_of(self.student), notebook))
                self._saved = found.seconds
                return session, done, count
        return session, done, 0

    def _resume(self, session: Session, beginning: Beginning, files: Files) -> None:
        assert beginning.snapshot
        session.start = Start(beginning.snapshot, len(beginning.cells), files)

    def _keep(self, session: Session, count: int) -> float:
        """Returns the time that the session has spent."""
        beginnings, seconds = self.place.beginnings, self._saved + session.spent
        if kept := beginnings.park(
            self.digests[count], self.student, session, self._errors, seconds
        ):
            self._resume(session, kept, {})
        return session.spent

    def _run(self, session: Session, rank: int, sliders: Sequence[int] | None) -> CellRun:
        """With no `sliders`, nobody looks at it, and it draws nothing."""
        piece = self._pieces[rank]
        if piece.slot and piece.slot.is_test:
            run = session.run(piece.slot.asserts, draws=sliders is not None)
        elif sliders is None:
            run = session.run(piece.source, draws=False)
        else:
            run = session.show(piece.source, sliders)
        if run.death or run.error:
            self._errors[rank] = CellRun([run.error] if run.error else [], run.death)
            is_salvaged = run.death or (self._skeleton.tests and not piece.is_masters)
            if is_salvaged and not (piece.slot and piece.slot.is_test):
                salvage(session, self._rebuilt, piece, None)
        return run

    def _output_of(self, key: str, run: CellRun) -> CellOutput:
        output = CellOutput([obituary(run, self._skeleton.words)] if run.death else run.outputs)
        self._mark(output.error, key)
        return output

    def _mark(self, error: Error | None, key: str) -> None:
        if error and error.name != _UNWRITTEN:
            self.lines += filter(None, [line_of(error, self.paper.originals | {**self.texts}, key)])

    def _show_earlier_errors(self) -> None:
        for rank, run in self._errors.items():
            piece = self._pieces[rank]
            key, is_test = self._keys.get(piece.cell_id), piece.slot and piece.slot.is_test
            is_unwritten = run.error and run.error.name == _UNWRITTEN
            if key and key not in self.outputs and not (is_test or is_unwritten):
                self.outputs[key] = self._output_of(key, run)

    def _show(self, session: Session, piece: Piece, key: str, run: CellRun) -> None:
        self.outputs[key] = output = self._output_of(key, run)
        test = piece.slot if piece.slot and piece.slot.is_test else None
        judged = [item.name for item in test.items] if test else []
        for name in dict.fromkeys([*judged, *output.asked_checks()]):
            output.reports.append(self._checked(session, name, output))
        if test and test.asserts:
            output.reports += self._tested(test, run, output)
        if output.error or not all(report.passed for report in output.reports):
            refusals = dict.fromkeys(map(notice_of, session.refusals[-2:]))
            output.notes += [self._skeleton.words(notice.message) for notice in refusals]
        if test and (output.reports or output.error):
            self.progress[key] = _progress(output)

    def _checked(self, session: Session, name: str, output: CellOutput) -> Report:
        """What the check does to the notebook's state is undone."""
        words, count = self._skeleton.words, len(session.cells)
        answers = self._rebuilt.answers.items()
        own = {slot.grade_id: p for slot, p in answers if name in (i.name for i in slot.items)}
        for notice in (n for n in self._rebuilt.notices if n.subject in own):
            output.notes += [words(notice.message)] * (notice.kind in ("redefined", "moved"))
        checked = self.place.self_check.of(name, State(session, count), self._code)
        if checked.failing_call:
            self._mark(session.run(checked.failing_call, draws=False).error, next(iter(own), ""))
            del session.cells[count:]
        session.discard()
        failed = (run for rank, run in self._errors.items() if self._pieces[rank] in own.values())
        errors = [run.error.name for run in failed if run.error and run.error.name != _UNWRITTEN]
        if errors and (checked.report.mistake == TO_DO or errors[0] in _UNREAD):
            said = words("work.cell-failed", name=name, error=errors[0][:80])
            title = words("check.not-checked", name=name)
            return Report(False, title, [said], mistake=errors[0][:80], hint=said)
        return checked.report

    @cached_property
    def _code(self) -> list[ast.stmt]:
        modules = (self.texts.get(FILE + name, text) for name, text in self.paper.files.items())
        sources = [*modules, *(piece.source for piece in self._pieces)]
        return [statement for source in sources for statement in syntax.statements(source)]

    def _tested(self, test: Slot, run: CellRun, output: CellOutput) -> list[Report]:
        """What is said of the visible lines of an ordinary test, unless its error says it all."""
        words = self._skeleton.words
        if output.error:
            return []
        outputs = [in_notebook_format(each, 1) for each in run.outputs]
        if self.place.plan.scoring.score(test, outputs) < (test.points or 0):
            return [Report(False, words("work.test-short"), [])]
        if test.items:
            return []
        if not tests_something(test) and test.points:
            return [Report(True, words("work.tests-hidden"), [], is_formal=True)]
        return [Report(True, words("work.test-passed"), [words("work.more-tests")])]


def _progress(output: CellOutput) -> Progress:
    failed = [report for report in output.reports if not report.passed]
    for report in (report for report in failed if report.mistake != TO_DO):
        return Progress("failed", report.mistake, report.hint)
    if (error := output.error) and error.name != _UNWRITTEN and not failed:
        return Progress("failed", error.name[:80], f"`{error.name[:80]}`")
    if failed or error:
        return Progress("to-do")
    return Progress("answered" if any(r.is_formal for r in output.reports) else "passed")
