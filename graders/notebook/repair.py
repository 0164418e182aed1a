"""Rebuild a submission on its skeleton, finding the student's work wherever it lies.

The student's code keeps its order, since it may depend on it. The master's cells move instead.
"""

import ast
import textwrap
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import nbformat
from nbgrader.utils import compute_checksum

from graders.notebook import syntax
from graders.notebook.attachments import joined
from graders.notebook.expected_cells import Skeleton, Slot
from graders.notebook.mangled_code import as_code, rejoined, respaced, unmerged
from graders.notebook.notices import Notice
from graders.notebook.other_assignment import is_anothers
from graders.notebook.submitted_cells import Cell

_DEFINITIONS = syntax.FUNCTIONS + syntax.IMPORTS + syntax.ASSIGNMENTS


@dataclass(eq=False)
class Piece:
    """A cell of the rebuilt notebook."""

    kind: str
    source: str
    position: float
    slot: Slot | None = None
    attachments: dict[str, Any] = field(default_factory=dict)
    copy_of: Slot | None = None
    """The answer whose cell it was, or was split from."""
    is_as_released: bool = False
    """Whether it is an answer's stub as some release had it, by its own checksum."""
    is_skipped: bool = False
    """Whether the student has tagged it not to be run. An answer is run all the same."""
    cell_id: str = ""
    """The id of the submitted cell that it comes from."""

    @property
    def is_masters(self) -> bool:
        """Tell whether the student left the cell as it was released."""
        return self.slot is not None and self.source.strip() in (
            self.slot.source.strip(),
            self.slot.visible,
        )


@dataclass
class Rebuilt:
    pieces: list[Piece]
    answers: dict[Slot, Piece]
    """The cell that holds each answer. One cell can hold several."""
    notices: list[Notice]
    belongs: bool
    """Whether it is this assignment's notebook at all."""
    other_values: str = ""
    """What stood in the cell of the variant's values, if they were not there."""

    @property
    def is_answered(self) -> bool:
        return any(p.source.strip() and not p.is_masters for p in self.answers.values())

    @property
    def work(self) -> list[str]:
        """All that the student wrote."""
        return [text for p in self.pieces if not p.is_masters and (text := p.source.strip())]


def rebuild(skeleton: Skeleton, cells: list[Cell]) -> Rebuilt:
    return _Repair(skeleton, cells).rebuilt()


class _Repair:
    def __init__(self, skeleton: Skeleton, cells: list[Cell]) -> None:
        self.skeleton, self.slots = skeleton, skeleton.slots
        prose = [slot.visible for slot in self.slots if slot.kind == "markdown"]
        apart = [unmerged(cell, prose) for cell in cells]
        spaced = [replace(c, source=respaced(c.source)) if c.kind == "code" else c for c in apart]
        self.cells = rejoined(spaced)
        self.notices = [Notice("unmerged")] if apart != cells else []
        if spaced != apart:
            self.note("spaces")
        if len(self.cells) < len(cells):
            self.note("rejoined")
        self.pieces: list[Piece] = []
        self.answers: dict[Slot, Piece] = {}
        self.other_values = ""

    def note(self, kind: str, slot: Slot | None = None) -> None:
        self.notices.append(Notice(kind, slot.grade_id if slot else ""))

    def rebuilt(self) -> Rebuilt:
        foreign = self._identify()
        expected = [slot for slot in self.slots if slot.is_answer]
        labelled = sum(piece.slot in expected for piece in self.pieces)
        recognised = sum(piece.slot is not None for piece in self.pieces)
        for slot in expected:
            self._find_answer(slot)
        found = any(not piece.is_masters for piece in self.answers.values())
        self._arrange()
        ours = labelled or found or (recognised and not expected)
        belongs = bool(ours) and (not foreign or recognised > foreign)
        belongs = belongs and not is_anothers(self.skeleton, self.cells)
        notices = list(dict.fromkeys(self.notices))
        return Rebuilt(self.pieces, self.answers, notices, belongs, self.other_values)

    def _identify(self) -> int:
        """Match each cell to a slot; returns how many come from another assignment."""
        by_grade_id = {slot.grade_id: slot for slot in self.slots if slot.grade_id}
        by_id = {slot.id: slot for slot in self.slots if slot.id}
        by_text: dict[str, list[Slot]] = {}
        for slot in self.slots:
            by_text.setdefault(slot.visible, []).append(slot)
        foreign, last = 0, -1
        for position, cell in enumerate(self.cells):
            match = by_grade_id.get(cell.grade_id)
            answers_another = not match and cell.nbgrader.get("solution")
            text = cell.source.strip()
            foreign += bool(
                answers_another or (text in self.skeleton.others and text not in by_text)
            )
            if cell.grade_id and not match:
                self.notices.append(Notice("foreign-cell", cell.grade_id[:60]))
            elif not match:
                # Stubs often share one text: take the first that comes after the last match.
                alike = by_text.get(text, []) if text else []
                ahead = [slot for slot in alike if self.slots.index(slot) > last]
                match = by_id.get(cell.id) or next(iter(ahead + alike[::-1]), None)
                match = match or self._values_in(text)
                if match and match.grade_id:
                    self.note("unlabelled")
            if match:
                last = self.slots.index(match)
            if match and match.is_fixed:
                self._restore(match, cell, position)
            else:
                piece = Piece(cell.kind, cell.source, position, match, cell.attachments)
                piece.is_skipped, piece.cell_id = cell.is_skipped, cell.id
                piece.is_as_released = bool(match and match.is_answer and _as_released(match, cell))
                self.pieces.append(piece)
        return foreign

    def _values_in(self, text: str) -> Slot | None:
        """The cell of a variant's values is known by its title, whoever's they are."""
        values = self.skeleton.values
        return values if values and text.startswith(values.source.partition("\n")[0]) else None

    def _restore(self, slot: Slot, cell: Cell, position: int) -> None:
        """Put back the master's text, and keep in a cell of its own the code typed in."""
        if not self._copies(slot):
            self.pieces.append(Piece(slot.kind, slot.source, position, slot, cell_id=cell.id))
        elif slot.grade_id:
            self.note("duplicated", slot)
        released = _as_released(slot, cell)
        intact = released or cell.source.strip() == slot.visible
        repriced = slot.points is not None and _points(slot, cell) != slot.points and not released
        if slot is self.skeleton.values and not slot.is_within(cell.source):
            self.note("other-values")
            self.other_values = cell.source
        elif slot.grade_id and (not intact or cell.kind != slot.kind or repriced):
            self.note("restored", slot)
        if intact or slot.kind != "code":
            return
        if added := _typed_into(self.skeleton, slot, cell.source):
            offset = -0.25 if slot.is_test else 0.25
            kept = "\n".join(textwrap.dedent(syntax.text_of(cell.source, [s])) for s in added)
            self.pieces.append(Piece("code", kept, position + offset))
            self.notices.append(Notice("kept", slot.grade_id or slot.telling_line))

    def _copies(self, slot: Slot) -> list[Piece]:
        return [piece for piece in self.pieces if piece.slot is slot]

    def _find_answer(self, slot: Slot) -> None:
        copies = self._copies(slot)
        if len(copies) > 1:
            self.note("duplicated", slot)
        written = [piece for piece in copies if piece.source.strip() != slot.visible]
        definer = self._definer(slot, written)
        meant = [piece for piece in written if not piece.is_skipped] or written
        choices = [definer] if definer else meant or self._nearby(slot) or copies
        if not choices:
            self.note("restored", slot)
            return
        winner = choices[-1]
        self.answers[slot], winner.is_skipped = winner, False
        # Where no cell has kept its label, an answer in its own cell cannot be told from a new one.
        if winner not in copies and (copies or winner.slot or any(c.grade_id for c in self.cells)):
            self.note("moved", slot)
        if winner.kind != slot.kind:
            self.note("retyped", slot)
            if slot.kind == "code" and respaced(winner.source) != winner.source:
                self.note("spaces")
            winner.source = as_code(winner.source) if slot.kind == "code" else winner.source
            winner.kind = slot.kind
        for piece in copies:
            piece.slot, piece.copy_of = None, slot
            if piece is not winner and piece not in written:
                piece.source = _given_beside_stub(slot)
                if not piece.source:
                    self.pieces.remove(piece)
        if not (winner.slot and winner.slot.is_answer):
            winner.slot = slot
        self._remove_stubs(slot)

    def _definer(self, slot: Slot, written: list[Piece]) -> Piece | None:
        """The last cell that really defines the answer, among code cells if any does."""
        if not slot.names:
            return None
        # An ordinary test sees what precedes it, so an answer in its own cell stays the answer.
        is_in_place = any(_really_defines(slot, piece.source) for piece in written)
        if is_in_place and not slot.items:
            candidates = written
        else:
            elsewhere = self.skeleton.past_check_of(slot) if is_in_place else []
            candidates = [
                piece
                for piece in sorted(self.pieces, key=lambda piece: piece.position)
                if not piece.is_masters
                and any(name in piece.source for name in slot.names)
                and (piece.slot in (slot, None) or piece.slot.names.isdisjoint(slot.names))
                and piece.slot not in elsewhere
            ]
        real = [p for p in candidates if p.kind == "code" and _really_defines(slot, p.source)]
        real = [piece for piece in real if not piece.is_skipped] or real
        definitions = [s for p in real for s in slot.definitions(p.source) if not slot.is_stub(s)]
        if len(definitions) > len(slot.names):
            self.note("redefined", slot)
        texts = [p for p in candidates if p.slot in (slot, None) or not p.slot.is_answer]
        found = real or [p for p in texts if _really_defines(slot, as_code(p.source))]
        return found[-1] if found else None

    def _nearby(self, slot: Slot) -> list[Piece]:
        """New cells that lie where an answer should, as one cell, when nothing else tells them."""
        if slot.items or (slot.kind == "code" and self._copies(slot) and slot.points is None):
            return []
        index = self.slots.index(slot)
        places = [(self.slots.index(p.slot), p.position) for p in self.pieces if p.slot]
        start = max((at for i, at in places if i < index), default=-1)
        end = min((at for i, at in places if i > index and at > start), default=len(self.cells))
        new = [
            p for p in self.pieces if not p.slot and start < p.position < end and p.source.strip()
        ]
        new = [piece for piece in new if not piece.is_skipped]
        new = [p for p in new if p.kind == slot.kind] or [p for p in new if slot.points is not None]
        for piece in new[1:]:
            both = new[0].source, new[0].attachments, piece.source, piece.attachments
            new[0].source, new[0].attachments = joined(*both)
            self.pieces.remove(piece)
        return new[:1]

    def _remove_stubs(self, slot: Slot) -> None:
        # Each of several exercises of one cell may have been moved on its own.
        code = (p for p in self.pieces if p.kind == "code" and not p.is_skipped)
        holders = code if len(slot.items) > 1 else [self.answers[slot]]
        answered = [s for piece in holders for s in slot.definitions(piece.source)]
        real = {name for s in answered if not slot.is_stub(s) for name in syntax.bound(s)}
        for piece in self.pieces:
            if (
                piece.kind == "code"
                and not piece.is_masters
                and any(n in piece.source for n in real)
            ):
                defined = slot.definitions(piece.source)
                if stubs := [s for s in defined if syntax.bound(s) <= real and slot.is_stub(s)]:
                    piece.source = syntax.without(piece.source, stubs)
                    self.note("stub-ignored", slot)

    def _arrange(self) -> None:
        """Add the missing slots. Set-up precedes later answers; a test follows earlier ones."""
        placed = {piece.slot: piece for piece in self.pieces if piece.slot}
        previous = latest = -1.0
        for index, slot in enumerate(self.slots):
            if slot not in placed and slot.grade_id:
                stub = (
                    self.skeleton.words("stub.elsewhere") if slot in self.answers else slot.visible
                )
                source = stub if slot.is_answer else slot.source
                placed[slot] = Piece(slot.kind, source, previous, slot)
                self.pieces.append(placed[slot])
                if slot.is_answer:
                    self.answers.setdefault(slot, placed[slot])
                else:
                    self.note("restored", slot)
            if not (piece := placed.get(slot)):
                continue
            if slot.is_test:
                piece.position = max(piece.position, latest)
            elif slot.is_fixed and slot.kind == "code" and not slot.display_only:
                later = [self.answers[s].position for s in self.slots[index:] if s in self.answers]
                piece.position = min([piece.position, *later])
            previous = piece.position
            if slot.grade_id and slot.kind == "code":
                latest = max(latest, self.answers.get(slot, piece).position)
        rank = {slot: index for index, slot in enumerate(self.slots)}
        self.pieces.sort(key=lambda p: (p.position, rank[p.slot] if p.slot else -1))


def _typed_into(skeleton: Skeleton, slot: Slot, source: str) -> list[ast.stmt]:
    """What to keep of the student's edits to a locked cell."""
    taken = skeleton.supplied.union(*map(syntax.bound, syntax.statements(slot.source)))
    typed = syntax.statements(source)
    guarded = [line for s in typed if isinstance(s, ast.Try) for line in s.body]
    # An edited set-up could mislead an assert cell. The judge tries both versions, from outside.
    harmless = slot in skeleton.setup and not any(s.asserts for s in skeleton.slots if s.is_test)
    return [
        statement
        for statement in (*guarded, *typed)
        if not slot.holds(statement)
        and (
            (harmless and isinstance(statement, (ast.FunctionDef, ast.Expr)))
            or (isinstance(statement, _DEFINITIONS) and not syntax.bound(statement) <= taken)
        )
    ]


def _given_beside_stub(slot: Slot) -> str:
    """What a judged answer's cell supplies, which the answer may need wherever it was written."""
    parsed = syntax.statements(slot.source) if slot.items else ()
    given = [s for s in parsed if isinstance(s, _DEFINITIONS) and not syntax.bound(s) & slot.names]
    return syntax.text_of(slot.source, given)


def _really_defines(slot: Slot, source: str) -> bool:
    return any(not slot.is_stub(statement) for statement in slot.definitions(source))


def _points(slot: Slot, cell: Cell) -> float | None:
    points = cell.nbgrader.get("points")
    return points if isinstance(points, (int, float)) and abs(points) < 1e9 else slot.points


def _as_released(slot: Slot, cell: Cell) -> bool:
    """Whether a cell is as some release had it, even if the master has changed since."""
    checksum = _checksum(slot, cell.kind, cell.source, _points(slot, cell))
    return bool(checksum == cell.nbgrader.get("checksum"))


@lru_cache(maxsize=1024)
def _checksum(slot: Slot, kind: str, source: str, points: float | None) -> str:
    labels = {"nbgrader": slot.labels | {"points": points}}
    cell = nbformat.from_dict({"cell_type": kind, "source": source, "metadata": labels})
    return str(compute_checksum(cell))
