"""Run a rebuilt notebook in the sandbox, then judge its exercises from outside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec

from graders.grading.assignment_plan import Plan
from graders.grading.judge_notebook import Run, judge_notebook
from graders.grading.other_variants import right_for
from graders.grading.timed_tests import timed_since
from graders.grading.watches import Watches
from graders.judge.exercise import Item
from graders.judge.verdict import Verdict
from graders.kit.messages import Words
from graders.kit.selfcheck import SKIPPED
from graders.kit.trial import TIMEOUT
from graders.notebook import syntax
from graders.notebook.attachments import without_pasted
from graders.notebook.expected_cells import Skeleton, Slot
from graders.notebook.inert import inert_output
from graders.notebook.notices import NeedsReview, Notice
from graders.notebook.repair import Piece, Rebuilt
from graders.notebook.whole_answers import digest_of_extras, whole_answers
from graders.sandbox.host.process import MEMORY
from graders.sandbox.host.refusals import Refusal
from graders.sandbox.host.session import CellRun, Session
from graders.sandbox.host.state import State
from graders.sandbox.host.wire import Error, Output, Rich, Trick, in_notebook_format
from graders.sandbox.watch import Watch
from graders.store.results import CellResult

_OUTPUT_CELLS = 16  # a notebook keeps as much output as this many cells may each make
_MOST_NOTICES = 3
_OF_THE_SYSTEM = ("PermissionError", "OSError", "URLError", "ConnectionError")


class Harmless(msgspec.Struct, frozen=True):
    """What the model answer meets or does too, and which therefore asks for no review."""

    refusals: list[Refusal] = []
    tricks: list[Trick] = []


class TimedFailure(Exception):
    """A test that measures time has failed, and must be repeated before that counts."""


@dataclass
class Execution:
    """One notebook's run: its outputs, and where each cell left the session."""

    plan: Plan
    skeleton: Skeleton
    rebuilt: Rebuilt
    session: Session
    harmless: Harmless | None
    """With None, this is the model answer."""
    own_files: Mapping[str, bytes]
    """Those that the student has put beside the notebook."""
    is_repeat: bool = False
    tricks: list[Trick] = field(default_factory=list)
    outputs: dict[Piece, list[dict[str, Any]]] = field(default_factory=dict)
    errors: dict[Piece, Error] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    _after: dict[Piece, int] = field(default_factory=dict)
    _scores: dict[Piece, float] = field(default_factory=dict)
    _judged: dict[Slot, float] = field(default_factory=dict)

    def run_cells(self, done: Mapping[Piece, CellRun]) -> None:
        """`done` are the opening cells, if the session starts after them."""
        limits = self.plan.policy.limits
        room, deaths = _OUTPUT_CELLS * limits.output_kb * 1024, 0
        # Untouched stubs go first, so that they replace no answer, however it was defined.
        pieces = sorted(to_run(self.rebuilt), key=lambda p: (p not in done, not _is_stub(p)))
        if self.is_repeat:
            self.session.crowded = set()
        for place, piece in enumerate(pieces):
            run = done.get(piece) or self._run(pieces[: place + 1])
            outputs = [obituary(run, self.skeleton.words)] if run.death else run.outputs
            outputs = _without_self_checks(outputs, piece.slot)
            made = (in_notebook_format(output, len(self._after) + 1) for output in outputs)
            shown = [inert_output(output, self.skeleton.words) for output in made]
            if error := CellRun(outputs).error:
                self.errors[piece] = error
            if piece.slot and piece.slot.is_test:
                self._scores[piece] = self.plan.scoring.score(piece.slot, shown)
                if self._scores[piece] < (piece.slot.points or 0):
                    self._doubt(error)
                    if not run.death:
                        self._doubt_timing(pieces[: place + 1], error)
                if self._scores[piece]:
                    self._hold_for(run.tricks)
            elif run.death or (run.error and self.skeleton.tests and not piece.is_masters):
                deaths += bool(run.death)
                self._salvage(piece, run)
            if deaths > limits.dead_cells:
                raise NeedsReview("too-many-dead-cells", limits.dead_cells)
            room -= len(msgspec.json.encode(shown))
            self.outputs[piece] = shown if room >= 0 else []
            self._after[piece] = len(self.session.cells)

    @cached_property
    def _watches(self) -> Watches:
        bars = any(exercise.task.barred_functions for exercise in self.plan.suites)
        return Watches(self.skeleton, self.rebuilt, self.plan.support, self.own_files, bars)

    @cached_property
    def _overwritten_values(self) -> str:
        """Code that puts back what the student's cells, and not the source's, set of the variant.
        An ordinary test would otherwise compute what it expects from values of their choice."""
        if not (values := self.skeleton.values):
            return ""
        ours = {name for slot in self.skeleton.slots for name in slot.binds}
        theirs: set[str] = set()
        for piece in (p for p in to_run(self.rebuilt) if p.slot is not values):
            parsed = syntax.statements(piece.source)
            (ours if piece.is_masters else theirs).update(*map(syntax.bound, parsed))
        lost = [s for s in syntax.statements(values.source) if syntax.bound(s) & theirs - ours]
        return syntax.text_of(values.source, lost)

    def _run(self, pieces: Sequence[Piece]) -> CellRun:
        """Run the last of them."""
        watch = self._watches.of(pieces[-1])
        if watch and self.is_repeat and self._timed_since(pieces, None) is not None:
            watch = watch._replace(results=False)  # that watch slows the code
        # A practice run shows no picture. A test still draws, as it fails if the drawing does.
        draws = not self.plan.is_practice or bool(pieces[-1].slot and pieces[-1].slot.is_test)
        slot = pieces[-1].slot
        code = slot.asserts if slot and slot.items and slot.is_test else pieces[-1].source
        if slot and slot.is_test and (values := self._overwritten_values):
            self.session.run(values)
        run = self.session.run(code, watch, draws)
        if not (watch and watch.is_test):
            self._hold_for(run.tricks)
        return run

    def _hold_for(self, tricks: Sequence[Trick]) -> None:
        self.tricks += tricks
        for kind, subject in tricks:
            if self.harmless is not None and (kind, subject) not in self.harmless.tricks:
                raise NeedsReview(f"seen-{kind}", subject[:80])

    def _timed_since(self, pieces: Sequence[Piece], error: Error | None) -> int | None:
        modules = {**self.own_files, **self.plan.support}
        return timed_since([piece.source for piece in pieces], modules, error)

    def _doubt_timing(self, pieces: Sequence[Piece], error: Error | None) -> None:
        """The last of them is a test that has failed, perhaps because the machine was busy."""
        if (first := self._timed_since(pieces, error)) is None:
            return
        if not self.is_repeat:
            raise TimedFailure
        since = self._after[pieces[first - 1]] if first else 0
        if any(index >= since for index in self.session.crowded or ()):
            test = pieces[-1].slot.grade_id if pieces[-1].slot else ""
            if not self.plan.is_practice:
                raise NeedsReview("busy", test)
            self.notices.append(Notice("busy", test))

    def _doubt(self, error: Error | None) -> None:
        """An ordinary test has failed. After a refusal, it might have passed in a kernel."""
        if self.harmless is not None:
            met = self.session.refusals
            of_the_system = error is not None and error.name in _OF_THE_SYSTEM
            if causes := [r for r in met if r not in self.harmless.refusals] or (
                met if of_the_system else []
            ):
                raise NeedsReview(notice_of(causes[-1]).kind, causes[-1].subject)

    def _salvage(self, piece: Piece, run: CellRun) -> None:
        if run.death:
            self.notices.append(Notice("cell-stopped", piece.source.strip().split("\n")[0][:60]))
        salvage(self.session, self.rebuilt, piece, self._watches.of(piece))

    def verdicts(self) -> dict[str, Verdict]:
        run = Run(
            self.skeleton,
            self.rebuilt,
            self.session,
            self._after,
            self.errors,
            self._scores,
            self.own_files,
        )
        verdicts, self._judged = judge_notebook(self.plan, run)
        if any(verdict.score < verdict.max_score for verdict in verdicts.values()):
            usual = self.harmless.refusals if self.harmless else []
            met = (r for r in self.session.refusals if r not in usual)
            self.notices += list(dict.fromkeys(map(notice_of, met)))[:_MOST_NOTICES]
        return verdicts

    def right_for(self, verdicts: Mapping[str, Verdict]) -> dict[str, list[int]]:
        items = [item for item in self.skeleton.points if isinstance(item, Item)]
        return right_for(self.plan, items, verdicts, State(self.session, len(self.session.cells)))

    def cell_results(self) -> dict[str, CellResult]:
        results = {}
        # A written answer may lie in any text that the student added: a human must look.
        stray_text = bool(self.skeleton.tests) and any(
            p.kind != "code"
            and p.source.strip()
            and not p.is_masters
            and not (p.slot and p.slot.is_answer)
            for p in self.rebuilt.pieces
        )
        pieces = {piece.slot: piece for piece in self.rebuilt.pieces} | self.rebuilt.answers
        whole = whole_answers(self.skeleton, self.rebuilt)
        for slot in self.skeleton.slots:
            if slot.is_answer or slot.points is not None:
                piece = pieces[slot]
                untouched = slot.is_answer and piece.is_masters
                parts = whole.get(slot, [])
                elsewhere = stray_text or any(part.piece.kind != "code" for part in parts)
                blank = untouched and slot.points is not None and not elsewhere
                score = self._scores.get(piece, 0 if blank else None)
                if slot.items and slot.is_test:
                    score = self._judged[slot]
                error = self.errors[piece].name[:80] if piece in self.errors else None
                answer = piece.source if slot.is_answer else None
                if answer and piece.kind != "code":
                    answer, _ = without_pasted(answer)
                extras = digest_of_extras(parts)
                results[slot.grade_id] = CellResult(
                    score, slot.points, answer, untouched, error, extras
                )
        return results


def salvage(session: Session, rebuilt: Rebuilt, piece: Piece, watch: Watch | None) -> None:
    """A trial that fails, beside a definition in the same cell, must not take it along."""
    parsed = (s for each in rebuilt.pieces for s in syntax.statements(each.source))
    functions = {s.name for s in parsed if isinstance(s, syntax.FUNCTIONS)}
    for avoid in (functions, None):
        source = syntax.definitions_only(piece.source, avoid)
        if not source or not session.run(source, watch).death:
            return


def to_run(rebuilt: Rebuilt) -> list[Piece]:
    def runs(piece: Piece) -> bool:
        slot = piece.slot
        skipped = slot and (slot.display_only or (slot.items and slot.is_test and not slot.asserts))
        empty = not piece.source.strip() and not (slot and slot.is_test)
        return piece.kind == "code" and not (skipped or piece.is_skipped or empty)

    return list(filter(runs, rebuilt.pieces))


def notice_of(refusal: Refusal) -> Notice:
    subject = refusal.subject.encode(errors="replace").decode()[:300]
    return Notice(f"refused-{refusal.kind.replace('_', '-')}", subject)


def _is_stub(piece: Piece) -> bool:
    """A skeleton's cell stays in its place, as what it supplies may rest on the cells above."""
    if not (piece.slot and piece.slot.items and piece.slot.is_answer and piece.is_masters):
        return False
    own = (s for s in syntax.statements(piece.source) if not syntax.is_idle(s))
    return all(syntax.bound(statement) <= piece.slot.names for statement in own)


def _without_self_checks(outputs: Sequence[Output], slot: Slot | None) -> list[Output]:
    """A test that rests on the self-check alone would pass whatever the answer."""
    kept = [o for o in outputs if not (isinstance(o, Rich) and SKIPPED in o.data)]
    is_ordinary = slot and slot.is_test and not slot.items
    if len(kept) < len(outputs) and slot and is_ordinary and not syntax.asserts(slot.source):
        raise NeedsReview("unjudged", slot.grade_id)
    return kept


def obituary(run: CellRun, words: Words) -> Error:
    said = words({TIMEOUT: "run.timeout", MEMORY: "run.memory"}.get(run.death or "", "run.crash"))
    name = {TIMEOUT: "TimeoutError", MEMORY: MEMORY}.get(run.death or "", "SystemExit")
    return Error(name, said, [f"{name}: {said}"])
