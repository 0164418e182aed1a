"""Saving the marks, comments and replies that an instructor gives on one student's page."""

from collections.abc import Mapping

from fastapi import APIRouter, HTTPException, Response

from graders.errors import ArbresError
from graders.store import second_looks
from graders.store.comments import replace_comment
from graders.store.events import log
from graders.store.ledger import reading, writing
from graders.store.marks import (
    Cell,
    Conflict,
    marks_of,
    require_points,
    typed_number,
    write_mark,
)
from graders.store.registered import (
    COMMENT,
    GRADE,
    CellKey,
    registered,
)
from graders.store.shared_marks import adjust, adjusted_cells, follow_group, share
from graders.web.one_student import (
    Case,
    Theirs,
    adjusted_field_of,
    case_page,
    comment_field_of,
    comment_on,
    keys_of,
    state_of,
)
from graders.web.people import InstructorPosting, Post
from graders.web.piles import caught_up
from graders.web.released import ScoredSection

router = APIRouter(prefix="/course/{tp}/students/{student}")


@router.post("/marks")
def change_marks(post: InstructorPosting, case: Theirs) -> Response:
    """A reply that is being written stays in its field."""
    return _outcome(post, case, _save(post, case))


@router.post("/second-looks/{id}")
def reply(post: InstructorPosting, case: Theirs, id: str) -> Response:
    """The marks are saved first, and the reply is sent only if they all were."""
    refusals, name = _save(post, case), f"reply {id}"
    try:
        if refusals:
            raise ArbresError("Not sent: a mark or a comment was refused.")
        if not (said := post.text(name)):
            raise ArbresError("Not sent: write a reply.")
        with writing(post.course) as db:
            looks = {str(k.id): k for k in second_looks.second_looks(db, case.tp, case.student)}
            if id not in looks:
                raise HTTPException(404)
            second_looks.reply(db, looks[id], said, post.id)
    except (ArbresError, OSError) as error:
        return _outcome(post, case, refusals | {name: error})
    return _outcome(post, case, {}, sent=name)


def _outcome(post: Post, case: Case, refusals: Mapping[str, Exception], sent: str = "") -> Response:
    drafts = [name for name in post.form if name.startswith("reply ") and post.text(name)]
    typed = {name: post.text(name) for name in (*refusals, *drafts) if name != sent}
    return case_page(post, case, typed, refusals) if typed else case.back(post.text("part"))


def _save(post: Post, case: Case) -> dict[str, Exception]:
    """Each changed mark or comment is saved or refused alone. Returns the refusals, by field."""
    with reading(post.course) as db:
        adjusted = adjusted_cells(db, registered(post.course, case.tp), case.student)
    refusals: dict[str, Exception] = {}
    for part in case.released.parts:
        refusals |= _save_part(post, case, part, bool(adjusted & keys_of(part)))
    return refusals


def _save_part(
    post: Post, case: Case, part: ScoredSection, is_adjusted: bool
) -> dict[str, Exception]:
    marks, comment = {f"mark {cell.key}": cell for cell in part.cells}, comment_field_of(part)
    fields = [n for n, cell in marks.items() if post.changed(n) or post.text(f"drop {cell.key}")]
    fields += post.changed(comment)  # after the marks, whose state includes their comment
    is_ticked = bool(post.text(box := adjusted_field_of(part)))
    if post.changed(box):
        _save_adjustment(post, case, part)
    elif f"shown-{box}" in post.form and is_ticked != is_adjusted:
        whose = "for this member only" if is_adjusted else "the whole group's"
        said = f"Not saved: this marking is now {whose}. Check its box, and save again."
        return dict.fromkeys(fields, Conflict(said))
    if ends_adjustment := post.changed(box) and not is_ticked:
        fields = [*filter(post.text, fields)]  # what was emptied was not the group's
    refusals: dict[str, Exception] = {}
    for name in fields:
        try:
            if name in marks:
                _save_mark(post, case, marks[name], typed_number(post.text(name)))
            else:
                _save_comment(post, case, (part.notebook, part.section.cell), name)
        except (ArbresError, OSError) as error:
            refusals[name] = error
    if ends_adjustment:
        with writing(post.course) as db:  # last, since what was typed has become the group's
            entry = registered(post.course, case.tp)
            saved = {*fields} - refusals.keys()
            marked = {(part.notebook, cell.name) for name, cell in marks.items() if name in saved}
            follow_group(db, entry, case.student, keys_of(part) - marked, GRADE, post.id)
            if comment not in saved:
                follow_group(db, entry, case.student, keys_of(part), COMMENT, post.id)
    return refusals


def _save_adjustment(post: Post, case: Case, part: ScoredSection) -> None:
    is_alone = bool(post.text(adjusted_field_of(part)))
    with writing(post.course) as db:
        adjust(db, registered(post.course, case.tp), case.student, is_alone, keys_of(part))
        said = "marked apart from their group" if is_alone else "marked with their group again"
        log(db, post.id, case.tp, case.student, f"{part.section.cell}: {said}")


def _save_comment(post: Post, case: Case, key: CellKey, field: str) -> None:
    with writing(post.course) as db:
        entry, standing = registered(post.course, case.tp), case.standing
        if (now := comment_on(standing, key)) == post.text(field) and standing.result:
            return  # a double click
        if post.text(f"state {field}") != state_of(standing, now):
            raise Conflict(
                "Not saved: the work or its comment has changed. The comment is now "
                f"{f'“{now}”' if now else 'empty'}: save again to replace it."
            )
        replace_comment(db, entry, key, case.student, post.text(field), post.id)
        share(db, entry, [case.student], post.id, [key], [COMMENT])


def _save_mark(post: Post, case: Case, cell: Cell, score: float | None) -> None:
    with writing(post.course) as db:
        require_points(entry := caught_up(post.course, case.tp), cell)
        standing = case.standing
        for mark in marks_of(db, entry, cell, standing.student):
            if post.text(f"state {cell.key}") == state_of(standing, mark):
                write_mark(db, cell, mark, score, mark.comment, post.id)
                share(db, entry, [case.student], post.id, [(cell.notebook, cell.name)], [GRADE])
            elif mark.is_awaited or mark.manual != score:
                now = "none" if mark.manual is None else f"{mark.manual:g}"
                raise Conflict(
                    "Not saved: the work, the mark or its comment has changed. The mark is "
                    f"now {now}: save again to replace it."
                )
