"""A student's pages. Whose they are comes from the cookie, never from the address."""

from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter, Response

from graders.errors import ArbresError
from graders.kit.messages import Message
from graders.records import second_looks
from graders.records.desks import served
from graders.records.hand_in import HandIn
from graders.records.own_tables import transaction
from graders.records.standing import Standing
from graders.web.early import Early
from graders.web.edition import Released
from graders.web.guard import MOST_MB
from graders.web.hand_in import attempts_left
from graders.web.own_work import OwnWork, own_work
from graders.web.pages import file, go_to, html, page
from graders.web.people import Student, StudentPosting, Visit
from graders.web.refusals import Refusal

router = APIRouter(prefix="/tp")
_SCORED = 10


@dataclass
class Card:
    """One assignment, on the student's page."""

    work: OwnWork
    title: str
    left: int
    rules: list[Message] = field(default_factory=list)
    counted: str | None = None
    has_choice: bool = False
    early: dict[str, Early | None] = field(default_factory=dict)
    """By id: for the latest attempts, and for the one that counts."""
    standing: Standing | None = None
    second_looks: list[Any] = field(default_factory=list)

    @property
    def takes(self) -> bool:
        return self.work.window.takes_from(self.work.student)

    @property
    def attempts(self) -> list[HandIn]:
        return self.work.attempts[::-1]


def home(visit: Visit) -> Response:
    cards = [_card(own_work(visit, name)) for name in served(visit.course)]
    return page(
        visit.request,
        "student.html",
        cards=sorted(cards, key=lambda card: not card.takes),
        longest=second_looks.LONGEST_REQUEST,
        most_mb=min(MOST_MB, visit.course.limits.submission_mb),
        keeps_best=visit.course.config.Arbres.get("attempts") == "best",
    )


def _card(work: OwnWork) -> Card:
    course = work.released.course
    card = Card(work, work.tp, attempts_left(course, work.window.desk, work.attempts))
    try:
        card.title, card.rules = work.released.title, list(work.deadline.rules())
        card.standing, card.counted = work.standing, work.counted
        card.has_choice = work.has_choice
    except ArbresError:  # the instructor is told; meanwhile the student can still hand in
        return card
    if card.standing:
        with transaction(course) as db:
            card.second_looks = list(second_looks.second_looks(db, work.tp, work.student))
    else:
        scored = (a for n, a in enumerate(card.attempts) if n < _SCORED or a.id == card.counted)
        card.early = {attempt.id: work.early(attempt) for attempt in scored}
    return card


@router.get("/{tp}/handout")
def handout(visit: Student, tp: str) -> Response:
    return file(*own_work(visit, tp).released.handout)


def _published(visit: Visit, tp: str) -> tuple[Released, Standing]:
    work = own_work(visit, tp)
    if not work.window.shows_feedback(visit.id):
        raise Refusal(403, "site.not-published")
    if not work.standing:
        raise Refusal(404, "site.not-found")
    return work.released, work.standing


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
