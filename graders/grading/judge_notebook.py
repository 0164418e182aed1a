"""Judging the exercises of a notebook that has been run."""

import ast
import builtins
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from msgspec.structs import replace

from graders.grading.assignment_plan import Plan
from graders.judge.exercise import Exercise, FormOnly, Item, Question, is_value
from graders.judge.judge import judge_exercise, judge_question
from graders.judge.practice import judge_form
from graders.judge.verdict import Verdict
from graders.kit.messages import message
from graders.notebook import modules, syntax
from graders.notebook.expected_cells import Skeleton, Slot
from graders.notebook.repair import Piece, Rebuilt
from graders.sandbox.host.session import Session
from graders.sandbox.host.state import State
from graders.sandbox.host.wire import Error

_SYNTAX = ("SyntaxError", "IndentationError", "TabError")
_BUILT_IN = {name for name in dir(builtins) if name.islower() and not name.startswith("_")}


@dataclass(frozen=True)
class Run:
    skeleton: Skeleton
    rebuilt: Rebuilt
    session: Session
    after: Mapping[Piece, int]
    """Where each cell that was run left the session, in the order of the run."""
    errors: Mapping[Piece, Error]
    scores: Mapping[Piece, float]
    """Those of the tests' ordinary code."""
    own_files: Mapping[str, bytes]

    @cached_property
    def answers(self) -> dict[Item | FormOnly, tuple[Slot, Piece]]:
        held = self.rebuilt.answers.items()
        return {item: (slot, piece) for slot, piece in held for item in slot.items}

    def ends(self) -> list[State]:
        """The notebook at its end; also with what the student overwrote defined again."""
        ends = [State(self.session, len(self.session.cells))]
        written = _written(self.after)
        overwritten = _rebound(written) & self.skeleton.supplied
        again = [slot.source for slot in self.skeleton.setup if overwritten]
        variables = _rebound([s for s in written if not isinstance(s, syntax.FUNCTIONS)])
        asked = {item.name for item in self.skeleton.points} | self.skeleton.supplied
        if hiding := sorted((_BUILT_IN if "*" in variables else _BUILT_IN & variables) - asked):
            again.append(f"[globals().pop(name, None) for name in {hiding}];")
        for item, (slot, piece) in self.answers.items():
            if not is_value(item) and item.name in variables:
                own = [s for s in slot.definitions(piece.source) if item.name in syntax.bound(s)]
                again += map(ast.unparse, own[-1:])
        for source in again:
            self.session.run(source)
        return [*ends, State(self.session, len(self.session.cells))] if again else ends

    def before_reuse(self, item: Item | FormOnly) -> list[State]:
        """For a value whose name the student sets again in a scratch cell or in another answer.
        The end of the notebook then does not count, or it would be a second guess."""
        slot, answer = self.answers.get(item, (None, None))
        if not (slot and answer and answer in self.after) or answer.is_masters:
            return []
        ran, elsewhere = list(self.after), self.skeleton.past_check_of(slot)
        for before, piece in pairwise(ran[ran.index(answer) :]):
            if piece.slot in elsewhere and item.name in _rebound(_written([piece])):
                return [State(self.session, self.after[before])]
        return []

    def earlier(self, item: Item | FormOnly) -> list[State]:
        """The notebook where the answer was still as its author saw it, if that may differ."""
        places = dict.fromkeys([*self._at_its_check(item), *self._just_after(item)])
        return [State(self.session, cells) for cells in places]

    def _just_after(self, item: Item | FormOnly) -> list[int]:
        """If the student's later cells overwrite a name that the answer may use."""
        _, answer = self.answers.get(item, (None, None))
        if answer not in self.after or not answer or answer.is_masters:
            return []
        ran = list(self.after)
        cut = ran.index(answer) + 1
        rebound = _rebound(_written(ran[cut:]))
        used = (syntax.mentioned(statement) for statement in _written(ran[:cut]))
        undone = rebound and (rebound & {item.name, "*"} or any(rebound & names for names in used))
        return [self.after[answer]] if undone else []

    def _at_its_check(self, item: Item | FormOnly) -> list[int]:
        """A block sees the notebook as it is there, and any later cell may change what it saw."""
        pieces = self.rebuilt.pieces
        checks = (p for p in pieces if p.slot and p.slot.checks and item in p.slot.items)
        if not (check := next(checks, None)):
            return []
        cut = pieces.index(check)
        before = [piece for piece in pieces[:cut] if piece in self.after]
        data, code = used_by(item.name, _statements(before))
        for statement in _statements(piece for piece in pieces[cut:] if piece in self.after):
            read = () if isinstance(statement, syntax.FUNCTIONS) else syntax.mentioned(statement)
            if _rebound([statement]) & (data | code) or data.intersection(read):
                return [max(self.after[piece] for piece in before)] if before else []
        return []

    def is_untouched(self, item: Item | FormOnly) -> bool:
        """Whether its skeleton is as it was released, and nothing else defines it."""
        for path, stub in self.skeleton.modules.items():
            if isinstance(item, Exercise) and item.task.module == modules.import_name(path):
                return modules.is_untouched(stub, self.own_files[path], item.name)
        if item not in self.answers or is_value(item):
            return False
        slot, piece = self.answers[item]
        own = [s for s in _statements(self.after) if {item.name, "*"} & syntax.bound(s)]
        given = (s for s in syntax.statements(slot.source) if item.name in syntax.bound(s))
        has_gap = any(map(syntax.has_gap, given))
        return all(map(slot.is_stub, own)) and ((has_gap and bool(own)) or piece.is_masters)


def judge_notebook(plan: Plan, run: Run) -> tuple[dict[str, Verdict], dict[Slot, float]]:
    """The verdict on each exercise, and the score of each cell that checks some."""
    verdicts: dict[str, Verdict] = {}
    if plan.suites:
        run.session.prepare_for_resets()
    ends = run.ends() if run.skeleton.tests else []
    for item, points in run.skeleton.points.items():
        states = [*(run.before_reuse(item) or ends), *run.earlier(item)]
        if isinstance(item, Question):
            verdict = judge_question(item, points, states)
        elif isinstance(item, FormOnly):
            verdict = judge_form(item, points, states)
        else:
            failed = [plan.suites[e] for e in item.dependencies if verdicts[e.name].counterexample]
            verdict = judge_exercise(plan.suites[item], points, states, failed, plan.partial_credit)
        if verdict.score < points:
            if isinstance(item, Exercise) and run.is_untouched(item):
                verdict = _as_blank(verdict)
            elif item in run.answers and (error := run.errors.get(run.answers[item][1])):
                verdict = _with_cell_error(verdict, error, not is_value(item))
        verdicts[item.name] = verdict
    scores = _cell_scores(run, verdicts)
    return {name: v.worded(run.skeleton.words) for name, v in verdicts.items()}, scores


def _cell_scores(run: Run, verdicts: dict[str, Verdict]) -> dict[Slot, float]:
    """A cell whose ordinary code fails earns nothing, and its verdicts lose as much."""
    shares = {name: v.score / v.max_score if v.max_score else 0 for name, v in verdicts.items()}
    scores = {}
    for piece in run.rebuilt.pieces:
        if not (test := piece.slot) or test not in run.skeleton.tests:
            continue
        points = test.points or 0
        earned = {item.name: shares[item.name] * points / len(test.items) for item in test.items}
        kept = run.scores.get(piece, points) / points if points else 1
        scores[test] = round(kept * sum(earned.values()), 6)
        for name in (name for name, own in earned.items() if own and kept < 1):
            verdict, error = verdicts[name], run.errors.get(piece)
            remark = message("note.asserts", error=error.name[:80] if error else "stderr")
            score = round(verdict.score - (1 - kept) * earned[name], 6)
            verdicts[name] = replace(verdict, score=score, remarks=[remark, *verdict.remarks])
    return scores


def _as_blank(verdict: Verdict) -> Verdict:
    """The lines that were given may be right on some cases by themselves."""
    if verdict.mistake == "stub" and not verdict.score:
        return verdict
    groups = [replace(group, score=0) for group in verdict.groups]
    advice = message("hint.stub")
    return Verdict(0.0, verdict.max_score, "stub", advice, verdict.counterexample, groups)


def _statements(pieces: Iterable[Piece]) -> list[ast.stmt]:
    return [statement for piece in pieces for statement in syntax.statements(piece.source)]


def _written(pieces: Iterable[Piece]) -> list[ast.stmt]:
    return _statements(piece for piece in pieces if not piece.is_masters)


def _rebound(statements: list[ast.stmt]) -> set[str]:
    """`import math` a second time changes nothing; `from numpy import *` does."""
    return {name for s in statements if not isinstance(s, ast.Import) for name in syntax.bound(s)}


def used_by(name: str, statements: list[ast.stmt]) -> tuple[set[str], set[str]]:
    """The variables, then the functions and imports, on which that name's value rests now."""
    latest = {own: statement for statement in statements for own in syntax.bound(statement)}
    names = [name]
    for each in names:
        if isinstance(statement := latest.get(each), syntax.FUNCTIONS):
            names += syntax.free_in(statement).intersection(latest).difference(names)
    code = {n for n in names if isinstance(latest.get(n), syntax.FUNCTIONS + syntax.IMPORTS)}
    return {*names} - code, code


def _with_cell_error(verdict: Verdict, error: Error, is_function: bool) -> Verdict:
    place = re.search(r" \(<[^<>]*>, line (\d+)\)$", error.message)
    said = f"{error.name}: {error.message[: place and place.start()]}"[:200].replace("`", "'")
    if place:
        remark = message("note.cell-error-at", error=said, line=place[1])
    else:
        remark = message("note.cell-error", error=said)
    verdict = replace(verdict, remarks=[remark, *verdict.remarks])
    if is_function and error.name in _SYNTAX and verdict.mistake == "missing":
        advice = message("hint.invisible-character" if "non-printable" in said else "hint.syntax")
        return replace(verdict, mistake="syntax", advice=advice)
    return verdict
