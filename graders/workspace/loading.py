"""A student's notebook as the texts of a draft. It is read in a process of its own."""

from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path

from graders.intake.recognise import Recogniser
from graders.kit.messages import Message, message
from graders.notebook.attachments import attached, renamed
from graders.notebook.choose_attempt import choose
from graders.notebook.expected_cells import Skeleton
from graders.notebook.notices import NeedsReview
from graders.notebook.repair import Piece, Rebuilt
from graders.store.drafts import FILE, Texts
from graders.store.folders import short_digest
from graders.workspace.paper import PICTURE, Paper, PaperCell, added_key


class Reader(Recogniser):
    """It recognises uploads, and also loads them."""

    def load(
        self, paper: Paper, skeleton: Skeleton, sent: Mapping[str, Path], called: str
    ) -> Texts | Message:
        """`sent` has the notebook, and may have the files that students edit. A refusal names the
        notebook as the student has `called` it."""
        return self.within_limits(lambda: _loaded(paper, skeleton, sent, called))


def _loaded(
    paper: Paper, skeleton: Skeleton, sent: Mapping[str, Path], called: str
) -> Texts | Message:
    name = f"{paper.name}.ipynb"
    try:
        rebuilt = choose(skeleton, {name: sent[name].read_bytes()}, ())
    except NeedsReview as review:
        raise NeedsReview(review.cause.kind, review.cause.subject.replace(name, called)) from None
    if not rebuilt:
        raise NeedsReview("other-assignment", called)
    if not rebuilt.work and sent.keys().isdisjoint(paper.files):
        return message("work.nothing-to-load")
    edited = (path for path in paper.files if path in sent)
    files = {FILE + path: sent[path].read_text("utf-8-sig", "replace") for path in edited}
    return dict(_texts(paper, rebuilt)) | files


def _texts(paper: Paper, rebuilt: Rebuilt) -> Iterator[tuple[str, str]]:
    """Whatever is not one of the release's cells becomes an added cell, where it was."""
    place, orders = paper.cells[0].place, count(1)
    for piece in rebuilt.pieces:
        cell = _cell_of(paper, piece)
        place = cell.place if cell else place
        if piece.is_masters or piece.is_as_released or not piece.source.strip():
            continue
        kind = "code" if piece.kind == "code" else "markdown"
        key = cell.key if cell and cell.is_editable else added_key(kind, next(orders), place)
        text, pictures = attached(piece.source, piece.attachments) if kind != "code" else ("", {})
        for name, bundle in pictures.items():
            own, (media, content) = short_digest(bundle), next(iter(bundle.items()))
            text = renamed(text, name, own)
            yield PICTURE + own, f"data:{media};base64,{content}"
        yield key, piece.source if kind == "code" else text


def _cell_of(paper: Paper, piece: Piece) -> PaperCell | None:
    if not (slot := piece.slot):
        return None
    if slot.grade_id:
        return next((cell for cell in paper.cells if cell.key == slot.grade_id), None)
    alike = [cell for cell in paper.cells if cell.text.strip() == slot.visible]
    return next((cell for cell in alike if cell.id == slot.id), alike[0] if alike else None)
