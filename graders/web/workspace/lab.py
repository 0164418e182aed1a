"""The instructor's view of the workspace: who is stuck on what, and what was never handed in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from fastapi import APIRouter, HTTPException, Response

from graders.records.history import History, history_of
from graders.records.left_out import bells_with_left_out
from graders.records.regrouped import former_drafts
from graders.records.windows import window_of
from graders.store.drafts import Drafts, DraftsAtBell, students_with_drafts
from graders.store.events import log
from graders.store.facts import Event, Submission, facts_of
from graders.store.ledger import reading, writing
from graders.store.progress import progress_of
from graders.store.registered import roster, students_of
from graders.store.windows import published_since
from graders.web.pages import file, go_to, page
from graders.web.people import Instructor, InstructorPosting
from graders.web.released import Released, ScoredSection
from graders.web.sections import chosen_students
from graders.web.workspace.opened import PREVIEW
from graders.workspace.paper import Papers
from graders.workspace.unsent import drafts_in_time, receive_unsent, unsent_files

router = APIRouter(prefix="/course/{tp}")
RECENT = timedelta(hours=2)


@dataclass(frozen=True)
class Exercise:
    part: ScoredSection
    passed: int
    stuck: list[list[Any]]
    """For each hint, the latest failure of each student who got it and has not passed since."""


@dataclass(frozen=True)
class Unsent:
    student: str
    changed: datetime
    deadline: datetime | None
    files: list[str]
    has_submission: bool


@router.get("/lab")
def lab(visit: Instructor, tp: str) -> Response:
    released, now = visit.site.released(tp), datetime.now(UTC)
    with reading(visit.course) as db:
        rows = [row for row in progress_of(db, tp) if not row.student.startswith(PREVIEW)]
        only = chosen_students(visit.request)
        rows = [row for row in rows if only is None or row.student in only]
        names = {student: name for student, (name, _) in roster(visit.course).items()}
    return page(
        visit.request,
        "lab.html",
        is_by_section=True,
        released=released,
        exercises=list(_exercises(released, rows, now)),
        active=len({row.student for row in rows if now - row.time < RECENT}),
        names=names,
        now=now,
    )


def _exercises(released: Released, rows: Sequence[Any], now: datetime) -> Iterator[Exercise]:
    for part in released.parts:
        tests = {slot.grade_id for slot in part.slots if slot.is_test}
        own: dict[str, list[Any]] = {}
        for row in (row for row in rows if row.notebook == part.notebook and row.cell in tests):
            own.setdefault(row.student, []).append(row)
        stuck: dict[str, list[Any]] = {}
        for checks in own.values():
            for row in [r for r in checks if r.state == "failed" and now - r.time < RECENT][:1]:
                stuck.setdefault(row.hint, []).append(row)
        groups = sorted(stuck.values(), key=len, reverse=True)
        by_age = [sorted(group, key=lambda row: row.since) for group in groups]
        passed = (
            len(checks) == len(tests) and all(r.state in ("passed", "answered") for r in checks)
            for checks in own.values()
        )
        if tests:
            yield Exercise(part, sum(passed), by_age)


def unsent_drafts(released: Released) -> list[Unsent]:
    """Those of the students whose deadline has passed, or who can no longer hand in."""
    with reading(released.course) as db:
        students = [s for s in students_with_drafts(db, released.name) if not s.startswith(PREVIEW)]
        if not students:
            return []
        window = window_of(released.course, released.name)
        late = [
            student
            for student in students
            if window.deadlines.is_late(student, window.now) or not window.awaits(student)
        ]
        facts = facts_of(db, released.name, late, (Submission, Event)) if late else {}
        found = []
        for student in late:
            drafts = drafts_in_time(db, window, released.name, student)
            history = History(facts[student])
            papers = released.seen_in(history.facts.events).papers
            if files := unsent_files(papers, drafts, history):
                changed, deadline = max(drafts.changed().values()), window.deadlines[student]
                found.append(Unsent(student, changed, deadline, [*files], bool(history.current)))
    return found


@router.get("/drafts")
def drafts(visit: Instructor, tp: str) -> Response:
    released = visit.site.released(tp)
    names = {student: name for student, (name, _) in roster(visit.course).items()}
    only = chosen_students(visit.request)
    unsent = [each for each in unsent_drafts(released) if only is None or each.student in only]
    return page(
        visit.request,
        "drafts.html",
        released=released,
        unsent=unsent,
        names=names,
        published=published_since(visit.course, tp),
        is_by_section=True,
    )


@router.get("/drafts/{student}")
def download(
    visit: Instructor, tp: str, student: str, name: str = "", at: str = "", former: str = ""
) -> Response:
    """With `at=bell`, as it was at the bell that found answers left out of their submission; with
    `at=end`, as it would be handed in. With `former`, the earlier draft of that owner."""
    released = visit.site.released(tp)
    with reading(visit.course) as db:
        drafts = Drafts(db, tp, student)
        if at == "end":
            drafts = drafts_in_time(db, window_of(visit.course, tp, [student]), tp, student)
        elif at == "bell":
            if not (found := bells_with_left_out(history_of(visit.course, tp, student))):
                raise HTTPException(404)
            drafts = DraftsAtBell(db, tp, student, found[-1].bell)
        elif former:
            theirs = former_drafts(db, history_of(visit.course, tp, student))
            if former not in (each.owner for each in theirs):
                raise HTTPException(404)
            drafts = Drafts(db, tp, student, former=former)
        files = _files(released, drafts)
    if name not in files:
        raise HTTPException(404)
    return file(f"{student}-{name.rpartition('/')[2]}", files[name])


@router.post("/drafts/{student}")
def hand_in(post: InstructorPosting, tp: str, student: str) -> Response:
    """It is dated when it was last changed. After a double click, nothing is left unsent."""
    released = post.site.released(tp)
    if student not in students_of(post.course):
        raise HTTPException(404)
    with released.inbox.lock(student), reading(post.course) as db:
        released.inbox.take([student])
        drafts = drafts_in_time(db, window_of(post.course, tp, [student]), tp, student)
        history = history_of(post.course, tp, student)
        if files := unsent_files(released.seen_in(history.facts.events).papers, drafts, history):
            time = max(drafts.changed().values())
            receive_unsent(released.today.folders, student, files, time, history, "staff")
            with writing(post.course):
                log(db, post.id, tp, student, "handed in the student's draft")
    post.site.dispatcher.record(tp, student)
    return go_to("course", tp, "drafts")


def _files(released: Released, drafts: Drafts) -> dict[str, bytes]:
    papers = Papers(released.course, released.name).of(drafts.student).values()
    return {n: c for p in papers for n, c in p.files_of(p.texts_of(drafts.read(p.name))).items()}
