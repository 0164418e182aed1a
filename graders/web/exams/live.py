"""The instructor's page on an exam that is being sat, and the time that it gives."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from fastapi import APIRouter, HTTPException, Response

from graders.actions.exams import accommodations, give_time, typed_amount
from graders.actions.schedule import MOST_MINUTES
from graders.errors import ArbresError
from graders.lms.names import words
from graders.records.windows import Window, window_of
from graders.store.drafts import last_saves
from graders.store.facts import Event, Submission, facts_of
from graders.store.ledger import reading, writing
from graders.store.marks import Conflict
from graders.store.registered import roster
from graders.store.sittings import Sitting
from graders.web.failures import status_of
from graders.web.pages import go_to, page
from graders.web.people import Instructor, InstructorPosting, Post, Visit
from graders.web.sections import in_section

router = APIRouter(prefix="/course/{tp}/exam")
_MINUTE = timedelta(minutes=1)


@dataclass(frozen=True)
class Row:
    student: str
    name: str
    sitting: Sitting | None
    factor: float
    has_submission: bool
    has_uploaded: bool
    last_save: datetime | None


@dataclass(frozen=True)
class Outage:
    key: str
    since: datetime
    until: datetime
    lost: dict[str, float]
    """The minutes of each student who has not been given them back."""


def _events(visit: Visit, tp: str) -> list[Event]:
    with reading(visit.course) as db:
        return [each for own in facts_of(db, tp, None, [Event]).values() for each in own.events]


def _outages(window: Window, events: Sequence[Event]) -> Iterator[Outage]:
    for outage in (each for each in events if each.kind == "outage"):
        since, lost = datetime.fromisoformat(outage.data["since"]), {}
        given = {e.student for e in events if e.kind == "time" and e.data["outage"] == outage.key}
        rung = {
            e.student: datetime.fromisoformat(e.data["bell"])
            for e in events[::-1]
            if e.kind == "bell" and datetime.fromisoformat(e.data["bell"]) > since
        }
        for student, sitting in window.deadlines.sittings.items():
            span = min(rung.get(student, sitting.bell), outage.time) - max(sitting.start, since)
            if span > timedelta() and student not in given | window.readers:
                lost[student] = span / _MINUTE
        if lost:
            yield Outage(outage.key, since, outage.time, lost)


def _gifts(events: Sequence[Event]) -> str:
    """It changes whenever time is given, so that a double click gives it once."""
    return str(Counter(each.kind for each in events)["time"])


@router.get("")
def live(visit: Instructor, tp: str) -> Response:
    return _page(visit, visit.site.released(tp).name)


def _page(visit: Visit, tp: str, refused: ArbresError | None = None) -> Response:
    with reading(course := visit.course) as db:
        if not (window := window_of(course, tp)).settings.is_exam:
            return go_to("course", tp)
        names, factors, events = roster(course), accommodations(course), _events(visit, tp)
        handed_in, saves = course.in_sight("submitted", tp), last_saves(db, tp)
        sent = facts_of(db, tp, None, [Submission]).items()
        uploaders = {s for s, own in sent if any(e.route == "upload" for e in own.submissions)}
        rows = [
            Row(
                s,
                names[s][0],
                window.sitting(s),
                factors.get(s, 1),
                s in handed_in,
                s in uploaders,
                saves.get(s),
            )
            for s in sorted(in_section(visit.request, names), key=lambda s: words(names[s][0]))
        ]
    return page(
        visit.request,
        "exams/live.html",
        status_of(refused) if refused else 200,
        is_by_section=True,
        tp=tp,
        window=window,
        rows=rows,
        outages=list(_outages(window, events)),
        gifts=_gifts(events),
        problem=visit.site.ringer.problem,
        refused=refused,
    )


@router.post("")
def give(post: InstructorPosting, tp: str) -> Response:
    name = post.site.released(tp).name
    try:
        with writing(post.course):
            window, events = window_of(post.course, name), _events(post, name)
            if key := post.text("outage"):
                for outage in (each for each in _outages(window, events) if each.key == key):
                    give_time(post.course, name, outage.lost, post.id, key)
            elif post.text("gifts") != _gifts(events):
                raise Conflict("Time was just given, as the list shows. To add more, ask again.")
            else:
                minutes = typed_amount(
                    post.text("minutes"), "The time, in minutes,", 0.01, MOST_MINUTES
                )
                give_time(post.course, name, dict.fromkeys(_chosen(post, window), minutes), post.id)
    except ArbresError as error:
        return _page(post, name, error)
    return go_to("course", name, "exam")


def _chosen(post: Post, window: Window) -> list[str]:
    """One student or, in the section that the page showed, the room."""
    kind, _, student = post.text("to").partition(" ")
    if kind == "student":
        return [student]
    if kind not in ("writing", "started"):
        raise HTTPException(400)
    room = in_section(
        post.request, window.deadlines.sittings.keys() - window.readers, post.text("section")
    )
    sections = {window.deadlines.section_of(student) for student in room}
    if kind == "started" and len(sections) > 1 and sections & window.settings.sections.keys():
        raise ArbresError("Nobody was given time, as sections sit apart. Choose one in the banner.")
    if not (chosen := [s for s in room if kind == "started" or window.takes_from(s)]):
        raise ArbresError("Nobody was given time, as nobody is writing. Choose whom it is for.")
    return chosen
