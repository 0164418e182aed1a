"""Marking one question across the class."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Response
from msgspec import structs

from graders.errors import ArbresError
from graders.records.written_work import WrittenWork
from graders.reports.pictures import Gallery
from graders.store.events import changes
from graders.store.facts import StoredResult
from graders.store.ledger import reading, writing
from graders.store.lms_accounts import is_lms_staff
from graders.store.marks import Cell, Conflict, require_points, typed_number
from graders.store.recorded import recorded, result_of
from graders.store.registered import find_registered, registered, roster
from graders.store.results import CellResult
from graders.store.rubric import Choice, Rubric
from graders.web.failures import status_of
from graders.web.lti.activities import faulty_activities
from graders.web.pages import go_to, page
from graders.web.people import Marker, MarkerPosting, Post, Visit
from graders.web.piles import Pile, caught_up, mark_pile, piles_of
from graders.web.queue import Question, questions_of, queue_of
from graders.web.sections import chosen_students

router = APIRouter(prefix="/marking")
KEYS = "123456789abcdeghijklmopqrstuvw"
"""Of the rubric's items. F and 0 give all and nothing."""
_NAMELESS = "arbres-nameless"


def _question(visit: Marker, tp: str, notebook: str, cell: str) -> Question:
    for question in questions_of(visit.site.released(tp)):
        if (question.cell.notebook, question.cell.name) == (notebook, cell):
            return question
    raise HTTPException(404)


Asked = Annotated[Question, Depends(_question)]


@router.get("")
def queue(visit: Marker) -> Response:
    queues, problems, only = {}, {}, chosen_students(visit.request)
    with reading(visit.course):
        for tp, released in visit.site.assignments.items():
            try:
                if (
                    find_registered(visit.course, tp)
                    and (found := queue_of(released, only)).statuses
                ):
                    queues[tp] = found
            except ArbresError as error:
                problems[tp] = str(error)
    return page(
        visit.request,
        "questions.html",
        is_by_section=True,
        queues=queues,
        problems=problems,
        faulty=faulty_activities(visit.course),
        is_from_lms=is_lms_staff(visit.course, visit.id),
    )


def _piles(visit: Visit, question: Question) -> list[Pile]:
    with reading(visit.course) as db:
        return piles_of(db, visit.course, question.cell)


def _place(piles: list[Pile], id: str) -> int:
    for place, pile in enumerate(piles):
        if any(mark.id == id for mark in pile.marks):
            return place
    raise HTTPException(404)


def _of_section(visit: Visit, piles: list[Pile]) -> list[Pile]:
    """Identical answers are still marked together, whatever their sections."""
    only = chosen_students(visit.request)
    return [p for p in piles if only is None or any(mark.student in only for mark in p.marks)]


def _to_mark(visit: Visit, piles: list[Pile]) -> Pile | None:
    """The first that awaits a mark; one that another marker has on screen only if no other does."""
    claims = visit.request.app.state.claims
    awaited = (pile for pile in _of_section(visit, piles) if pile.first.is_awaited)
    if pile := min(awaited, key=lambda p: bool(claims.others_on(p, visit.id)), default=None):
        claims.hold(visit.id, pile)
    return pile


@router.get("/{tp}/{notebook}/{cell}")
def begin(visit: Marker, question: Asked) -> Response:
    if not (piles := _of_section(visit, _piles(visit, question))):
        return go_to("marking")
    return go_to(*question.address, (_to_mark(visit, piles) or piles[0]).first.id)


@router.get("/{tp}/{notebook}/{cell}/{id}")
def answer(visit: Marker, question: Asked, id: str) -> Response:
    return _screen(visit, question, id)


def _screen(
    visit: Visit, question: Question, id: str, refused: ArbresError | None = None
) -> Response:
    course, cell, claims = visit.course, question.cell, visit.request.app.state.claims
    with reading(course) as db:
        piles, rubric = (
            piles_of(db, course, cell),
            Rubric(db, registered(course, cell.assignment), cell),
        )
        pile = piles[place := _place(piles, id)]
        items, choice = list(rubric.items.values()), rubric.choice_behind(pile.first)
        deducts = rubric.deducts
        otherwise = rubric.counted_otherwise(mark for each in piles for mark in each.marks)
        history = changes(db, cell.assignment, pile.first.student)
        stored = _recorded(visit, question, pile.first.student)
        names = (
            None
            if visit.request.cookies.get(_NAMELESS)
            else roster(course, [m.student for m in pile.marks])
        )
    claims.hold(visit.id, pile)
    folder, result = (
        course.folder("autograded", cell.assignment, stored.student),
        result_of(course, stored),
    )
    own = result.notebooks.get(cell.notebook, {}).get(cell.name) if result else None
    written = WrittenWork(course, stored, cell.notebook)
    theirs = visit.site.released(cell.assignment).of((result and result.variant) or None)
    part = next((p for p in theirs.parts if cell in p.cells), question.part)
    return page(
        visit.request,
        "marking.html",
        status_of(refused) if refused else 200,
        is_by_section=True,
        section_path="/marking",
        question=question,
        pile=pile,
        place=place,
        piles=piles,
        items=list(zip(KEYS, items, strict=False)),
        choice=choice,
        deducts=deducts,
        counted_otherwise=otherwise,
        answer=written.answer(cell.name, own or CellResult(), question.part.section.is_code),
        gallery=Gallery(folder),
        part=part,
        variant=None if pile.is_blank else theirs.variant,
        names=None if names is None else [names[mark.student][0] for mark in pile.marks],
        others=claims.others_on(pile, visit.id),
        last=next((line for line in history if line.change.startswith(f"{cell.name}:")), None),
        refused=refused,
        is_conflict=isinstance(refused, Conflict),
        typed=_unsaved(visit) if isinstance(visit, Post) else {},
    )


def _recorded(visit: Visit, question: Question, student: str) -> StoredResult:
    with reading(visit.course) as db:
        if not (stored := recorded(db, question.cell.assignment, [student]).get(student)):
            raise HTTPException(404)
    return stored


@contextmanager
def _changing_rubric(post: Post, question: Question) -> Iterator[Rubric]:
    with writing(post.course) as db:
        require_points(released := caught_up(post.course, question.cell.assignment), question.cell)
        yield Rubric(db, released, question.cell)


def _unsaved(post: Post) -> dict[str, str]:
    """What the marker had typed, by the name under which the page shows it again."""
    if "state" in post.form:
        return post.changed("mark", "note")
    item = post.text("item") or "new"
    return {f"{name} {item}": post.text(name) for name in ("points", "comment")}


@router.post("/{tp}/{notebook}/{cell}/{id}")
def mark(post: MarkerPosting, question: Asked, id: str) -> Response:
    """Every button saves what was typed, so that moving on loses nothing."""
    action = post.text("action")
    try:
        if action in ("full", "zero") or action.isdecimal() or _unsaved(post):
            change = partial(_chosen, post, question.cell)
            mark_pile(post.course, question.cell, id, post.text("state"), change, post.id)
    except ArbresError as error:
        return _screen(post, question, id, error)
    if action in ("next", "previous", "unmarked"):
        piles = _piles(post, question)
        place = _place(piles, id)
        if action != "unmarked":
            others = _of_section(post, piles[place + 1 :] + piles[:place]) or [piles[place]]
            id = others[0 if action == "next" else -1].first.id
        elif pile := _to_mark(post, piles[place + 1 :] + piles[: place + 1]):
            id = pile.first.id
        else:
            return go_to("marking")
    response = go_to(*question.address, id)
    if action == "names":
        nameless = "" if post.request.cookies.get(_NAMELESS) else "1"
        response.set_cookie(_NAMELESS, nameless, httponly=True)
    return response


def _chosen(post: Post, cell: Cell, rubric: Rubric, before: Choice) -> Choice:
    action, note = post.text("action"), post.text("note")
    if action in ("full", "zero"):
        return Choice([], cell.points if action == "full" else 0, note)
    choice = structs.replace(before, note=note)
    if action.isdecimal():
        choice = rubric.toggled(choice, int(action))
    if post.changed("mark"):  # a mark that was just typed prevails over the items
        choice = structs.replace(choice, typed=typed_number(post.text("mark")))
    return choice


@router.post("/{tp}/{notebook}/{cell}/{id}/rubric")
def edit_rubric(post: MarkerPosting, question: Asked, id: str) -> Response:
    try:
        points, comment = typed_number(post.text("points")), post.text("comment")
        with _changing_rubric(post, question) as rubric:
            if not post.text("item").isdecimal():
                rubric.add(points, comment, post.id)
            elif post.text("action") == "remove":
                rubric.remove(rubric.as_shown(int(post.text("item")), post.text("shown")), post.id)
            else:
                item = rubric.as_shown(int(post.text("item")), post.text("shown"))
                rubric.change(item, points, comment, post.id)
    except ArbresError as error:
        return _screen(post, question, id, error)
    return go_to(*question.address, id)


@router.post("/{tp}/{notebook}/{cell}/{id}/direction")
def direct_rubric(post: MarkerPosting, question: Asked, id: str) -> Response:
    if (action := post.text("action")) not in ("add", "deduct"):
        raise ArbresError(f"There is no action {action!r}.")
    with _changing_rubric(post, question) as rubric:
        rubric.direct(action == "deduct", post.id)
    return go_to(*question.address, id)


@router.get("/{tp}/{notebook}/{cell}/{id}/notebook")
def whole_notebook(visit: Marker, question: Asked, id: str) -> Response:
    piles = _piles(visit, question)
    (student,) = (m.student for m in piles[_place(piles, id)].marks if m.id == id)
    folder = visit.course.folder("autograded", question.cell.assignment, student)
    written = WrittenWork(visit.course, _recorded(visit, question, student), question.cell.notebook)
    if not written.cells:
        raise HTTPException(404)
    back = *question.address, id
    return page(visit.request, "notebook.html", written=written, gallery=Gallery(folder), back=back)
