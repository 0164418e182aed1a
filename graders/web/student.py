"""A student's pages. Whose they are comes from the cookie, never from the address."""

from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter, Request, Response

from graders.errors import ArbresError
from graders.kit.messages import Message
from graders.records.standing import Standing
from graders.store import second_looks
from graders.store.drafts import Drafts
from graders.store.facts import Submission
from graders.store.ledger import reading, writing
from graders.store.practice import practice_rows
from graders.store.windows import WindowSettings
from graders.web.deadline import slip_account
from graders.web.guard import MOST_MB
from graders.web.own_group import OwnGroup, own_group
from graders.web.own_work import OwnWork, own_work, own_works
from graders.web.pages import file, go_to, html, page
from graders.web.people import Student, StudentPosting, Visit
from graders.web.refusals import Refusal
from graders.web.released import Released
from graders.web.turns import Job
from graders.workspace.unsent import unsent_files

router = APIRouter(prefix="/tp")
_LATEST = 5
_NOBODY = "(preview)"


@dataclass
class Card:
    """One assignment, on the student's page."""

    work: OwnWork
    to_hand_in: list[str]
    rules: list[Message] = field(default_factory=list)
    counted: str | None = None
    attempts: list[Submission] = field(default_factory=list)
    """Those that are listed, the latest first."""
    early: dict[str, Any] = field(default_factory=dict)
    """By id, the row of each attempt's practice result; None while it waits."""
    is_delayed: bool = False
    has_unsent: bool = False
    group: OwnGroup | None = None
    standing: Standing | None = None
    second_looks: list[Any] = field(default_factory=list)

    @property
    def takes(self) -> bool:
        return self.work.window.takes_from(self.work.student)

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        """An exam that can be sat comes first, then what is open, then what is to come."""
        window, student = self.work.window, self.work.student
        is_open = self.takes or window.lets_start(student)
        return not (is_open and window.settings.is_exam), not is_open, not window.awaits(student)


def home(visit: Visit, only: str | None = None) -> Response:
    """With `only`, it has that assignment alone, and all its attempts."""
    return _home(visit.request, visit.id, only)


def preview(request: Request) -> Response:
    """The page of a student who has handed nothing in. It signs nobody in, and does nothing."""
    return _home(request, _NOBODY, None)


def _home(request: Request, student: str, only: str | None) -> Response:
    site = request.app.state.site
    with own_works(site, student, only) as works:
        if only and not works:
            raise Refusal(404, "site.not-found")
        cards = [_card(work, None if only else _LATEST) for work in works]
        return page(
            request,
            "student.html",
            cards=sorted(cards, key=lambda card: card.rank),
            slip_days=slip_account(site.course, student),
            longest=second_looks.LONGEST_REQUEST,
            most_mb=min(MOST_MB, site.course.limits.submission_mb),
            keeps_best=site.course.config.Arbres.get("attempts") == "best",
        )


def _card(work: OwnWork, most: int | None) -> Card:
    latest = work.attempts[::-1]
    card = Card(work, work.released.notebooks, attempts=latest[:most])
    try:
        card.rules = list(work.deadline.rules())
        card.to_hand_in = work.released.to_hand_in
        card.standing, card.counted = work.standing, work.counted
        card.attempts += [each for each in latest[len(card.attempts) :] if each.id == card.counted]
        if card.standing:
            with reading(work.released.course) as db:
                card.second_looks = list(second_looks.second_looks(db, work.tp, work.student))
        elif not work.shows_only_receipts:
            card.early = _practice_scores(work, [work.attempt(each.id) for each in card.attempts])
        with reading(work.released.course) as db:
            drafts = Drafts(db, work.tp, work.student)
            card.has_unsent = not work.why_withheld and bool(
                unsent_files(work.released.papers, drafts, work.history)
            )
        card.group = own_group(work)
    except ArbresError:  # the instructor is told; meanwhile the student can still hand in
        card.is_delayed = True
    return card


def _practice_scores(work: OwnWork, attempts: list[Submission]) -> dict[str, Any]:
    dispatcher = work.site.dispatcher
    rows = practice_rows(work.released.course, attempts, dispatcher.checks("practice", work.tp))
    for attempt in (each for each in attempts if each.key not in rows):
        dispatcher.grade("practice", Job(work.tp, work.student, attempt.id))
    return {attempt.id: rows.get(attempt.key) for attempt in attempts}


@router.get("/{tp}/attempts")
def all_attempts(visit: Student, tp: str) -> Response:
    return home(visit, tp)


@router.get("/{tp}/handout")
def handout(visit: Student, tp: str) -> Response:
    with own_work(visit.site, visit.id, tp) as work:
        released = work.released
    work.give_paper(visit.browser)
    return file(*released.given_to(visit.id).handout)


def _published(visit: Visit, tp: str) -> tuple[OwnWork, Standing]:
    with own_work(visit.site, visit.id, tp) as work:
        if not work.window.shows_feedback(visit.id):
            raise Refusal(403, "site.not-published")
        if not work.standing:
            raise Refusal(404, "site.not-found")
        return work, work.standing


def feedback_page(
    released: Released,
    standing: Standing,
    notebook: str,
    settings: WindowSettings,
    way_back: tuple[str, str],
) -> Response:
    if notebook not in (skeleton.name for skeleton in released.skeletons):
        raise Refusal(404, "site.not-found")
    own = released.of((standing.result and standing.result.variant) or None)
    models = own.models if settings.has_model_answers else None
    return html(released.feedback.page(standing, notebook, models, way_back))


@router.get("/{tp}/feedback/{notebook}")
def feedback(visit: Student, tp: str, notebook: str) -> Response:
    work, standing = _published(visit, tp)
    home = visit.course.words("site.back"), "/"
    return feedback_page(work.released, standing, notebook, work.window.settings, home)


@router.post("/{tp}/second-looks")
def ask_second_look(post: StudentPosting, tp: str) -> Response:
    released = _published(post, tp)[0].released
    parts = {f"{part.notebook}/{part.section.cell}": part for part in released.parts}
    part, why = parts.get(post.text("part")), post.text("why")
    if not part or not 0 < len(why) <= second_looks.LONGEST_REQUEST:
        raise Refusal(400, "site.say-why", most=second_looks.LONGEST_REQUEST)
    place = part.notebook, part.section.cell
    with writing(post.course) as db:
        asked = second_looks.second_looks(db, tp, post.id)
        if any((look.notebook, look.cell) == place and look.reply is None for look in asked):
            raise Refusal(409, "site.already-asked")
        second_looks.ask(db, tp, post.id, *place, why)
    return go_to()
