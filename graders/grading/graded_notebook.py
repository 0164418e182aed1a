"""The notebook in `autograded/`, which Formgrader shows."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from graders.judge.verdict import Verdict
from graders.kit.messages import Words
from graders.notebook.attachments import attached
from graders.notebook.expected_cells import Skeleton, Slot
from graders.notebook.inert import inert_markdown
from graders.notebook.notices import Notice
from graders.notebook.repair import Piece, Rebuilt
from graders.notebook.whole_answers import AnswerCell, whole_answers
from graders.records.written_work import Belonging


def graded_notebook(
    skeleton: Skeleton,
    rebuilt: Rebuilt,
    outputs: Mapping[Piece, list[dict[str, Any]]],
    verdicts: Mapping[str, Verdict],
    notices: Sequence[Notice],
) -> bytes:
    """Nothing of the submitted metadata survives, and the student's text is inert."""
    words, whole = skeleton.words, whole_answers(skeleton, rebuilt)
    pieces = _with_notes(rebuilt, whole, words)
    if notices:
        listed = "\n".join(f"- {words(notice.message)}" for notice in notices)
        pieces = [Piece("markdown", f"**{words('copy.notices')}**\n\n{listed}", 0), *pieces]
    counts = {piece: count for count, piece in enumerate(outputs, 1)}
    belongs, cells = _belongings(whole), []
    guides = _guides(rebuilt, whole)
    for index, piece in enumerate(pieces):
        slot = piece.slot
        metadata: dict[str, Any] = {"nbgrader": slot.labels} if slot and slot.grade_id else {}
        cell: dict[str, Any] = {"id": f"cell-{index}", "metadata": metadata, "source": piece.source}
        if piece.kind == "code":
            shown = outputs.get(piece, [])
            names = [item.name for item in slot.items] if slot and slot.is_test else []
            for name in (name for name in names if name in verdicts):
                text = f"{name}\n" * (len(names) > 1) + summary(verdicts[name], words)
                shown = [*shown, {"output_type": "stream", "name": "stdout", "text": text}]
            cell |= {"cell_type": "code", "execution_count": counts.get(piece), "outputs": shown}
        elif slot and piece.is_masters:
            cell |= {"cell_type": slot.kind, "attachments": slot.attachments}
        else:
            text, cell["attachments"] = attached(piece.source, piece.attachments)
            cell |= {"cell_type": "markdown", "source": inert_markdown(text, cell["attachments"])}
        if found := belongs.get(piece):
            typed = None if found.typed == cell["source"] else found.typed
            metadata["arbres"] = msgspec.to_builtins(msgspec.structs.replace(found, typed=typed))
        cells.append(cell)
        if piece in guides:
            guide = {"id": f"guide-{index}", "metadata": {}, "source": guides[piece]}
            cells.append(guide | {"cell_type": "markdown"})  # for whoever marks it
    return _as_notebook(skeleton, cells)


def _belongings(whole: Mapping[Slot, list[AnswerCell]]) -> dict[Piece, Belonging]:
    belongs: dict[Piece, Belonging] = {}
    for slot, parts in whole.items():
        for part in parts:
            belongs.setdefault(part.piece, Belonging([], part.is_added, part.text))
            belongs[part.piece].answers.append(slot.grade_id)
    return belongs


def _with_notes(
    rebuilt: Rebuilt, whole: Mapping[Slot, list[AnswerCell]], words: Words
) -> list[Piece]:
    """Formgrader frames an answer's own cell alone, so the marker is told of the others."""
    marked = (parts for slot, parts in whole.items() if slot.is_answer and slot.points is not None)
    added = {part.piece for parts in marked for part in parts if part.is_added}
    pieces = []
    for piece in rebuilt.pieces:
        if piece in added:
            pieces.append(Piece("markdown", f"*{words('copy.added-cell')}*", piece.position))
        pieces.append(piece)
    return pieces


def _guides(rebuilt: Rebuilt, whole: Mapping[Slot, list[AnswerCell]]) -> dict[Piece, str]:
    """Each written answer's marking guide, by the last cell of that answer."""
    guides: dict[Piece, str] = {}
    for piece in rebuilt.pieces:
        if (slot := piece.slot) and slot.is_answer and slot.kind != "code" and slot.hidden:
            last = max([piece, *(p.piece for p in whole.get(slot, []))], key=rebuilt.pieces.index)
            guides[last] = guides.get(last, "") + slot.hidden
    return guides


def running_notebook(skeleton: Skeleton, pieces: Sequence[Piece]) -> bytes:
    """The notebook as its own code finds it on disk: with no output, and no hidden test."""
    cells: list[dict[str, Any]] = []
    for index, piece in enumerate(pieces):
        slot = piece.slot if piece.slot and piece.slot.grade_id else None
        cell: dict[str, Any] = {
            "cell_type": piece.kind,
            "id": f"cell-{index}",
            "metadata": {"nbgrader": slot.labels} if slot else {},
            "source": (slot.visible if slot and piece.is_masters else piece.source).splitlines(
                True
            ),
        }
        cells.append(
            cell | {"execution_count": None, "outputs": []} if piece.kind == "code" else cell
        )
    return _as_notebook(skeleton, cells)


def _as_notebook(skeleton: Skeleton, cells: Sequence[Mapping[str, Any]]) -> bytes:
    notebook = {"cells": cells, "metadata": skeleton.metadata, "nbformat": 4, "nbformat_minor": 5}
    return msgspec.json.format(msgspec.json.encode(notebook), indent=1) + b"\n"


def summary(verdict: Verdict, words: Words) -> str:
    lines = [words("copy.points", score=verdict.score, max_score=verdict.max_score)]
    for group in verdict.groups:
        lines.append("  " + words("copy.group", **msgspec.structs.asdict(group)))
    if found := verdict.counterexample:
        lines += [found.text, words("text.try", code=found.code)]
    if verdict.hint:
        lines.append(words("text.hint", hint=verdict.hint))
    return "\n".join([*lines, *verdict.notes, ""])
