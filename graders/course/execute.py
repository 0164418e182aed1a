"""Run a rebuilt notebook in the sandbox, then judge its exercises from outside."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
import nbformat
from nbgrader.utils import determine_grade

from graders.course import code
from graders.course.inert import inert_output
from graders.course.notices import NeedsReview, Notice
from graders.course.plan import Plan
from graders.course.repair import Piece, Rebuilt
from graders.course.results import CellResult
from graders.course.skeleton import Skeleton, Slot
from graders.judge.exercise import Exercise, Question
from graders.judge.judge import judge_exercise, judge_question
from graders.judge.verdict import Verdict
from graders.sandbox.process import MEMORY
from graders.sandbox.session import CellRun, Session, State
from graders.sandbox.wire import Error
from graders.student.trial import TIMEOUT

_OUTPUT_CELLS = 16  # a notebook keeps as much output as this many cells may each make
_SYNTAX = ("SyntaxError", "IndentationError", "TabError")


@dataclass
class Execution:
    """One notebook's run: its outputs, and where each cell left the session."""

    skeleton: Skeleton
    rebuilt: Rebuilt
    session: Session
    outputs: dict[Piece, list[dict[str, Any]]] = field(default_factory=dict)
    errors: dict[Piece, Error] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    _after: dict[Piece, int] = field(default_factory=dict)
    _scores: dict[Piece, float] = field(default_factory=dict)

    def run_cells(self) -> None:
        limits = self.session.sandbox.policy.limits
        room, deaths = _OUTPUT_CELLS * limits.output_kb * 1024, 0
        for piece in filter(_runs, self.rebuilt.pieces):
            run = self.session.run(piece.source)
            outputs = [_obituary(run)] if run.death else run.outputs
            shown = [inert_output(output, len(self._after) + 1) for output in outputs]
            if error := CellRun(outputs).error:
                self.errors[piece] = error
            if piece.slot and piece.slot.is_test:
                self._scores[piece] = _ordinary_score(piece.slot, shown)
            elif run.death or (run.error and self.skeleton.tests and not piece.is_masters):
                deaths += bool(run.death)
                self._salvage(piece, run)
            if deaths > limits.dead_cells:
                raise NeedsReview("too-many-dead-cells", limits.dead_cells)
            room -= len(msgspec.json.encode(shown))
            self.outputs[piece] = shown if room >= 0 else []
            self._after[piece] = len(self.session.cells)

    def _salvage(self, piece: Piece, run: CellRun) -> None:
        """A trial that fails, beside a definition in the same cell, must not take it along."""
        if run.death:
            self.notices.append(Notice("cell-stopped", piece.source.strip().split("\n")[0][:60]))
        own = {
            statement.name
            for other in self.rebuilt.pieces
            for statement in code.statements(other.source)
            if isinstance(statement, code.FUNCTIONS)
        }
        for avoid in (own, None):
            source = code.definitions_only(piece.source, avoid)
            if not source or not self.session.run(source).death:
                return

    def verdicts(self, plan: Plan) -> dict[str, Verdict]:
        verdicts: dict[str, Verdict] = {}
        answers = {slot.item: piece for slot, piece in self.rebuilt.answers.items()}
        for test in self.skeleton.tests:
            item, points = test.item, test.points or 0
            assert item is not None
            states = self._states(answers[item], item.name)
            if isinstance(item, Question):
                verdict = judge_question(item, points, states)
            else:
                failed = [
                    plan.suites[e] for e in item.dependencies if verdicts[e.name].counterexample
                ]
                verdict = judge_exercise(plan.suites[item], points, states, failed)
            error = self.errors.get(answers[item])
            if verdict.score < points and error:
                verdict = _with_cell_error(verdict, error, isinstance(item, Exercise))
            verdicts[item.name] = verdict
        return verdicts

    def _states(self, answer: Piece, name: str) -> list[State]:
        """The notebook at its end; also just after the answer, if later cells undo it."""
        ran = list(self._after)
        cut = ran.index(answer) + 1 if answer in self._after else len(ran)
        before, after = (
            [s for piece in part if not piece.is_masters for s in code.statements(piece.source)]
            for part in (ran[:cut], ran[cut:])
        )
        rebound = {n for s in after if not isinstance(s, code.IMPORTS) for n in code.bound(s)}
        if rebound and (name in rebound or any(rebound & code.mentioned(s) for s in before)):
            return [self.session.state(), self.session.state(self._after[answer])]
        return [self.session.state()]

    def cell_results(self, verdicts: dict[str, Verdict]) -> dict[str, CellResult]:
        results = {}
        pieces = {piece.slot: piece for piece in self.rebuilt.pieces} | self.rebuilt.answers
        for slot in self.skeleton.slots:
            if slot.is_answer or slot.points is not None:
                piece = pieces[slot]
                untouched = slot.is_answer and piece.is_masters
                score = self._scores.get(
                    piece, 0 if untouched and slot.points is not None else None
                )
                if slot.item and slot.is_test:
                    score = verdicts[slot.item.name].score
                error = self.errors[piece].name[:80] if piece in self.errors else None
                answer = piece.source if slot.is_answer else None
                results[slot.grade_id] = CellResult(score, slot.points, answer, untouched, error)
        return results


def _runs(piece: Piece) -> bool:
    slot = piece.slot
    skipped = slot and (slot.display_only or (slot.item and slot.is_test))
    return piece.kind == "code" and not skipped


def _obituary(run: CellRun) -> Error:
    name, message = {
        TIMEOUT: ("TimeoutError", "la cellule a dépassé le temps imparti"),
        MEMORY: ("MemoryError", "la cellule a dépassé la mémoire autorisée"),
    }.get(run.death or "", ("SystemExit", "la cellule a arrêté Python"))
    return Error(name, message, [f"{name} : {message}"])


def _ordinary_score(slot: Slot, outputs: list[dict[str, Any]]) -> float:
    cell = {"cell_type": "code", "metadata": {"nbgrader": slot.labels}, "outputs": outputs}
    try:
        return float(determine_grade(nbformat.from_dict(cell))[0])
    except ValueError as error:
        raise NeedsReview("bad-partial-credit", slot.grade_id) from error


def _with_cell_error(verdict: Verdict, error: Error, is_function: bool) -> Verdict:
    said = f"{error.name}: {error.message}"[:200].replace("`", "'")
    notes = [f"La cellule de votre réponse signale une erreur : `{said}`.", *verdict.notes]
    if is_function and error.name in _SYNTAX and verdict.mistake == "missing":
        hint = (
            "Python ne parvient pas à lire cette cellule, si bien que la fonction n'existe pas. "
            "Vérifiez les deux-points, les parenthèses et l'indentation, puis exécutez-la."
        )
        return msgspec.structs.replace(verdict, mistake="syntax", hint=hint, notes=notes)
    return msgspec.structs.replace(verdict, notes=notes)
