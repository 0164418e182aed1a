"""Marking one question across the class."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Response
from msgspec import structs

from graders.errors import ArbresError
from graders.notebook.notices import NeedsReview
from graders.notebook.submitted_cells import read_cells
from graders.records.change_log import changes
from graders.records.links import names_in_gradebook
from graders.records.marks import Cell, Conflict, typed_number
from graders.records.own_tables import transaction
from graders.records.results import CellResult, read_result
from graders.records.rubric import Choice, Rubric
from graders.records.standing import standings
from graders.records.written_work import WrittenWork
from graders.reports.pictures import Gallery
from graders.web.failures import status_of
from graders.web.pages import go_to, page
from graders.web.people import Marker, MarkerPosting, Post, Visit
from graders.web.piles import WRITING, Pile, catch_up, mark_pile, piles_of
from graders.web.queue import Question, questions_of, queue_of

router = APIRouter(prefix="/marking")
KEYS = "123456789abcdeghijklmopqrstuvw"
"""Of the rubric's items. F and 0 give all and nothing."""
_NAMELESS = "arbres-nameless"


def _question(visit: Marker, tp: str, notebook: str, cell: str) -> Question:
    for question in questions_of(visit.site.released(tp)):
        if (question.cell.notebook, question.cell.name) == (notebook, cell):
            catch_up(visit.course, tp)
            return question
    raise HTTPException(404)


Asked = Annotated[Question, Depends(_question)]


@router.get("")
def queue(visit: Marker) -> Response:
    course, queues, problems = visit.course, {}, {}
    for tp in (tp for tp in course.assignments() if course.in_sight("autograded", tp)):
        try:
            queues[tp] = queue_of(visit.site.released(tp), standings(course, tp))
        except ArbresError as error:
            problems[tp] = str(error)
    return page(visit.request, "questions.html", queues=queues, problems=problems)


def _piles(visit: Visit, question: Question) -> list[Pile]:
    with transaction(visit.course, only_reads=True) as db:
        return piles_of(db, visit.course, question.cell)


def _place(piles: list[Pile], id: str) -> int:
    for place, pile in enumerate(piles):
        if any(mark.id == id for mark in pile.marks):
            return place
    raise HTTPException(404)


def _to_mark(visit: Visit, piles: list[Pile]) -> Pile | None:
    """The first that awaits a mark; one that another marker has on screen only if no other does."""
    claims = visit.request.app.state.claims
    awaited = (pile for pile in piles if pile.first.is_awaited)
    if pile := min(awaited, key=lambda p: bool(claims.others_on(p, visit.id)), default=None):
        claims.hold(visit.id, pile)
    return pile


@router.get("/{tp}/{notebook}/{cell}")
def begin(visit: Marker, question: Asked) -> Response:
    if not (piles := _piles(visit, question)):
        return go_to("marking")
    return go_to(*question.address, (_to_mark(visit, piles) or piles[0]).first.id)


@router.get("/{tp}/{notebook}/{cell}/{id}")
def copy(visit: Marker, question: Asked, id: str) -> Response:
    return _screen(visit, question, id)


def _screen(
    visit: Visit, question: Question, id: str, refused: ArbresError | None = None
) -> Response:
    course, cell, claims = visit.course, question.cell, visit.request.app.state.claims
    with transaction(course, only_reads=True) as db:
        piles, rubric = piles_of(db, course, cell), Rubric(db, cell)
        pile = piles[place := _place(piles, id)]
        items, choice = list(rubric.items.values()), rubric.choice_behind(pile.first)
        deducts, directions = rubric.deducts, rubric.directions()
        history = changes(db, cell.assignment, pile.first.student)
    claims.hold(visit.id, pile)
    folder = course.folder("autograded", cell.assignment, pile.first.student)
    result = read_result(folder)
    own = result.notebooks.get(cell.notebook, {}).get(cell.name) if result else None
    written = WrittenWork(folder, cell.notebook)
    names = None if visit.request.cookies.get(_NAMELESS) else names_in_gradebook(course)
    return page(
        visit.request,
        "marking.html",
        status_of(refused) if refused else 200,
        question=question,
        pile=pile,
        place=place,
        piles=piles,
        items=list(zip(KEYS, items, strict=False)),
        choice=choice,
        deducts=deducts,
        counted_otherwise=directions.count(not deducts),
        answer=written.answer(cell.name, own or CellResult(), question.part.section.is_code),
        gallery=Gallery(folder),
        guide=_guide(question),
        names=None
        if names is None
        else [names.get(mark.student, mark.student) for mark in pile.marks],
        others=claims.others_on(pile, visit.id),
        last=next((line for line in history if line.change.startswith(f"{cell.name}:")), None),
        refused=refused,
        is_conflict=isinstance(refused, Conflict),
        typed=_unsaved(visit) if isinstance(visit, Post) else {},
    )


def _unsaved(post: Post) -> dict[str, str]:
    """What the marker had typed, by the name under which the page shows it again."""
    if "state" in post.form:
        return post.changed("mark", "note")
    item = post.text("item") or "new"
    return {f"{name} {item}": post.text(name) for name in ("points", "comment")}


def _guide(question: Question) -> str:
    hidden = "".join(slot.hidden for slot in question.part.slots if slot.kind != "code")
    return "\n".join(
        line for line in hidden.splitlines() if not line.lstrip("# ").startswith("===")
    )


@router.post("/{tp}/{notebook}/{cell}/{id}")
def mark(post: MarkerPosting, question: Asked, id: str) -> Response:
    """Every button saves what was typed, so that moving on loses nothing."""
    action = post.text("action")
    try:
        if action in ("full", "zero") or action.isdecimal() or _unsaved(post):
            change = partial(_chosen, post, question.cell)
            mark_pile(post.course, question.cell, id, post.text("state"), change, post.id)
            post.site.note_change()
    except ArbresError as error:
        return _screen(post, question, id, error)
    if action in ("next", "previous", "unmarked"):
        piles = _piles(post, question)
        place = _place(piles, id)
        if action != "unmarked":
            id = piles[(place + (1 if action == "next" else -1)) % len(piles)].first.id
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
        with WRITING, transaction(post.course) as db:
            rubric = Rubric(db, question.cell)
            if not post.text("item").isdecimal():
                rubric.add(points, comment, post.id)
            elif post.text("action") == "remove":
                rubric.remove(rubric.as_shown(int(post.text("item")), post.text("shown")), post.id)
            else:
                item = rubric.as_shown(int(post.text("item")), post.text("shown"))
                rubric.change(item, points, comment, post.id)
    except ArbresError as error:
        return _screen(post, question, id, error)
    post.site.note_change()
    return go_to(*question.address, id)


@router.post("/{tp}/{notebook}/{cell}/{id}/direction")
def direct_rubric(post: MarkerPosting, question: Asked, id: str) -> Response:
    if (action := post.text("action")) not in ("add", "deduct"):
        raise ArbresError(f"There is no action {action!r}.")
    with WRITING, transaction(post.course) as db:
        Rubric(db, question.cell).direct(action == "deduct", post.id)
    post.site.note_change()
    return go_to(*question.address, id)


@router.get("/{tp}/{notebook}/{cell}/{id}/notebook")
def whole_notebook(visit: Marker, question: Asked, id: str) -> Response:
    piles = _piles(visit, question)
    (student,) = (m.student for m in piles[_place(piles, id)].marks if m.id == id)
    folder = visit.course.folder("autograded", question.cell.assignment, student)
    path = folder / f"{question.cell.notebook}.ipynb"
    try:
        cells, _ = read_cells(path.name, path.read_bytes(), "")
    except (FileNotFoundError, NeedsReview) as error:
        raise HTTPException(404) from error
    back = *question.address, id
    return page(visit.request, "notebook.html", cells=cells, gallery=Gallery(folder), back=back)
