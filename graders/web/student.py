"""A student's pages. Whose they are comes from the cookie, never from the address."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import UploadFile

from graders.errors import ArbresError
from graders.records import second_looks
from graders.records.desks import Desk, desk_of, served
from graders.records.hand_ins import HandIns, id_of
from graders.records.own_deadlines import own_deadlines
from graders.records.own_tables import transaction
from graders.records.standing import Standing, standings
from graders.web.early import Early, early, result_of
from graders.web.edition import Released
from graders.web.guard import MOST_MB
from graders.web.hand_in import attempts_left
from graders.web.pages import file, go_to, html, page
from graders.web.people import Post, Student, StudentPosting, Visit
from graders.web.refusals import Refusal
from graders.web.turns import Job

router = APIRouter(prefix="/tp")
_LISTED = 10


@dataclass(frozen=True)
class Attempt:
    id: str
    time: datetime | None
    counts: bool
    early: Early | None


@dataclass(frozen=True)
class Card:
    """One assignment, on the student's page."""

    released: Released
    title: str
    desk: Desk
    deadline: datetime | None
    left: int
    attempts: list[Attempt]
    """The latest, and the one that counts."""
    total: int
    standing: Standing | None
    second_looks: list[Any]


def home(visit: Visit) -> Response:
    cards = [_card(visit, name) for name in served(visit.course)]
    cards.sort(key=lambda card: not card.desk.takes_from(visit.id))
    values = {
        "most_mb": min(MOST_MB, visit.course.limits.submission_mb),
        "now": datetime.now(UTC),
        "keeps_best": _keeps_best(visit),
    }
    return page(
        visit.request, "student.html", cards=cards, longest=second_looks.LONGEST_REQUEST, **values
    )


def _keeps_best(visit: Visit) -> bool:
    return bool(visit.course.config.Arbres.get("attempts") == "best")


def _card(visit: Visit, tp: str) -> Card:
    course, released = visit.course, visit.site.released(tp)
    desk, deadline = desk_of(course, tp), own_deadlines(course, tp)[visit.id]
    times, left = HandIns(course, tp).times(visit.id), attempts_left(course, tp, visit.id, desk)
    try:
        title = released.title
        handed_in = course.folder("submitted", tp, visit.id).is_dir()
        standing = standings(course, tp, [visit.id])[0] if handed_in else None
    except ArbresError:  # the instructor is told; meanwhile the student can still hand in
        unknown = [Attempt(*each, False, None) for each in reversed(times.items())]
        return Card(released, tp, desk, deadline, left, unknown[:_LISTED], len(times), None, [])
    if standing and not standing.result:
        visit.site.dispatcher.record(tp, visit.id)
    # Which is the best would tell whether the short questions are right.
    is_told = not _keeps_best(visit) or desk.shows_feedback(visit.id)
    stored = standing.result if standing and is_told else None
    counted = id_of(stored.submission_digest) if stored else None
    attempts = []
    for id in (id for n, id in enumerate(reversed(times)) if n < _LISTED or id == counted):
        result = stored if id == counted else result_of(visit.site, Job(tp, visit.id, id))
        shown = early(released, desk, result) if result else None
        attempts.append(Attempt(id, times[id], id == counted, shown))
    if not (standing and desk.shows_feedback(visit.id)):
        return Card(released, title, desk, deadline, left, attempts, len(times), None, [])
    with transaction(course) as db:
        looks = list(second_looks.second_looks(db, tp, visit.id))
    return Card(released, title, desk, deadline, left, attempts, len(times), standing, looks)


def _served(visit: Visit, tp: str) -> Released:
    if tp not in served(visit.course):
        raise Refusal(404, "site.not-found")
    return visit.site.released(tp)


def own_attempt(visit: Visit, tp: str, id: str) -> tuple[Job, datetime | None]:
    times = HandIns(visit.course, _served(visit, tp).name).times(visit.id)
    if id not in times:
        raise Refusal(404, "site.not-found")
    return Job(tp, visit.id, id), times[id]


@router.get("/{tp}/handout")
def handout(visit: Student, tp: str) -> Response:
    return file(*_served(visit, tp).handout)


async def _counted(visit: Student, request: Request) -> None:
    request.app.state.counter.count_upload(visit.id)


async def _received(post: StudentPosting) -> tuple[Post, datetime]:
    return post, datetime.now(UTC)


def uploaded(post: Post) -> tuple[str, bytes]:
    if not isinstance(upload := post.form.get("notebook"), UploadFile):
        raise Refusal(400, "site.empty-file")
    return (upload.filename or "")[-100:], upload.file.read()


@router.post("/{tp}/attempts", dependencies=[Depends(_counted)])
def hand_in(received: Annotated[tuple[Post, datetime], Depends(_received)], tp: str) -> Response:
    post, time = received
    receipt = post.request.app.state.counter.take(tp, post.id, *uploaded(post), time)
    response = go_to("tp", tp, "attempts", receipt.id)
    response.headers["location"] += "?blank=1" * receipt.is_blank
    return response


@router.get("/{tp}/attempts/{id}")
def attempt(visit: Student, tp: str, id: str, blank: str = "") -> Response:
    job, time = own_attempt(visit, tp, id)
    result, deadline = result_of(visit.site, job), own_deadlines(visit.course, tp)[visit.id]
    return page(
        visit.request,
        "attempt.html",
        job=job,
        time=time,
        is_late=bool(time and deadline and time > deadline),
        is_blank=bool(blank),
        is_delayed=bool(visit.site.dispatcher.problem(tp)),
        early=result and early(visit.site.released(tp), desk_of(visit.course, tp), result),
    )


@router.get("/{tp}/attempts/{id}/ready")
def is_ready(visit: Student, tp: str, id: str) -> bool:
    return result_of(visit.site, own_attempt(visit, tp, id)[0]) is not None


def _published(visit: Visit, tp: str) -> tuple[Released, Standing]:
    released, course = _served(visit, tp), visit.course
    if not desk_of(course, tp).shows_feedback(visit.id):
        raise Refusal(403, "site.not-published")
    if not (standing := standings(course, tp, [visit.id])[0]).handed_in:
        raise Refusal(404, "site.not-found")
    return released, standing


def feedback_page(released: Released, standing: Standing, notebook: str) -> Response:
    if notebook not in (skeleton.name for skeleton in released.skeletons):
        raise Refusal(404, "site.not-found")
    return html(released.feedback.page(standing, notebook))


@router.get("/{tp}/feedback/{notebook}")
def feedback(visit: Student, tp: str, notebook: str) -> Response:
    return feedback_page(*_published(visit, tp), notebook)


@router.post("/{tp}/second-looks")
def ask_second_look(post: StudentPosting, tp: str) -> Response:
    released, _ = _published(post, tp)
    parts = {f"{part.notebook}/{part.section.cell}": part for part in released.parts}
    part, why = parts.get(post.text("part")), post.text("why")
    if not part or not 0 < len(why) <= second_looks.LONGEST_REQUEST:
        raise Refusal(400, "site.say-why", most=second_looks.LONGEST_REQUEST)
    place = part.notebook, part.section.cell
    with transaction(post.course) as db:
        asked = second_looks.second_looks(db, tp, post.id)
        if any((look.notebook, look.cell) == place and look.reply is None for look in asked):
            raise Refusal(409, "site.already-asked")
        second_looks.ask(db, tp, post.id, *place, why)
    return go_to()
