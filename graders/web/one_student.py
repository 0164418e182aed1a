"""The instructor's page on one student's work: where work that needs a person is settled."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import Connection

from graders.errors import ArbresError
from graders.records.former_variants import likely_variants
from graders.records.history import History, history_of
from graders.records.left_out import bells_with_left_out
from graders.records.regrouped import former_drafts
from graders.records.standing import Standing
from graders.records.windows import extension_caveat
from graders.reports.environment import LONGEST_CELL
from graders.reports.feedback import Work
from graders.store import second_looks
from graders.store.archive import Lost
from graders.store.deadlines import Deadlines
from graders.store.due_dates import extend
from graders.store.facts import Submission
from graders.store.folders import short_digest
from graders.store.groups import groups_of
from graders.store.ledger import reading
from graders.store.marks import (
    Cell,
    Conflict,
    Mark,
    marks_of,
)
from graders.store.registered import (
    CellKey,
    Registered,
    registered,
    roster,
    students_of,
)
from graders.store.shared_marks import adjusted_cells
from graders.store.variants import variant_of
from graders.store.windows import window_settings
from graders.web.failures import status_of
from graders.web.instructor import noted, typed_moment
from graders.web.log_lines import log_lines
from graders.web.pages import page, url
from graders.web.people import Instructor, InstructorPosting, Post, Visit
from graders.web.piles import caught_up
from graders.web.released import Released, ScoredSection
from graders.web.student import feedback_page

router = APIRouter(prefix="/course/{tp}/students/{student}")


@dataclass(frozen=True)
class Case:
    released: Released
    student: str

    @property
    def tp(self) -> str:
        return self.released.name

    @property
    def standing(self) -> Standing:
        return self.released.standings([self.student])[0]

    @property
    def history(self) -> History:
        self.released.inbox.take([self.student])
        return history_of(self.released.course, self.tp, self.student)

    def counted(self, standing: Standing) -> Submission | None:
        """The submission that counts or, until that is known, the latest, as it was sent."""
        history = self.history
        has_latest = standing.handed_in and history.rows  # a first one may be coming in just now
        found = standing.submission or (history.rows[-1] if has_latest else None)
        return found and history.as_sent(found.id)

    @property
    def address(self) -> str:
        return url("course", self.tp, "students", self.student)

    def back(self, part: str = "") -> Response:
        """To the top of their page, or to the part of that rank."""
        return RedirectResponse(self.address + (f"#part-{part}" if part.isdecimal() else ""), 303)


@dataclass(frozen=True)
class Row:
    """An answer, with its marks and its comment."""

    part: ScoredSection
    work: Work | None
    marks: list[tuple[Cell, Mark, str]]
    """Each has the state in which it is shown."""
    comment: str | None
    """None for tests that follow no answer, where nbgrader keeps no comment."""
    comment_state: str
    is_adjusted: bool
    """Whether its marks and its comment are this member's alone."""

    @property
    def adjusted_field(self) -> str:
        return adjusted_field_of(self.part)

    @property
    def comment_field(self) -> str:
        return comment_field_of(self.part)

    @property
    def fields(self) -> list[str]:
        return [*(f"mark {cell.key}" for cell, _, _ in self.marks), self.comment_field]


def _case(visit: Instructor, tp: str, student: str) -> Case:
    if student not in roster(visit.course, [student]) and student not in students_of(visit.course):
        raise HTTPException(404)
    return Case(visit.site.released(tp).of(variant_of(visit.course, tp, student)), student)


Theirs = Annotated[Case, Depends(_case)]


def state_of(standing: Standing, given: Mark | str) -> str:
    return short_digest(standing.result and standing.result.submission_digest, given)


def comment_field_of(part: ScoredSection) -> str:
    return f"comment {part.notebook}/{part.section.cell}"


def adjusted_field_of(part: ScoredSection) -> str:
    return f"alone {part.notebook}/{part.section.cell}"


def keys_of(part: ScoredSection) -> set[CellKey]:
    return {(part.notebook, name) for name in (part.section.cell, *part.section.points)}


def comment_on(standing: Standing, key: CellKey) -> str:
    return (standing.comments | standing.earlier_comments).get(key, "")


def _rows(db: Connection, case: Case, entry: Registered, standing: Standing) -> Iterator[Row]:
    released, adjusted = case.released, adjusted_cells(db, entry, case.student)
    works = {
        (skeleton.name, work.section.cell): work
        for skeleton in released.skeletons
        for work in released.feedback.works(standing, skeleton.name)
    }
    for part in released.parts:
        marks = [
            (cell, mark, state_of(standing, mark))
            for cell in part.cells
            for mark in marks_of(db, entry, cell, case.student)
        ]
        comment = comment_on(standing, key := (part.notebook, part.section.cell))
        shown = comment if key in entry.commented else None
        if marks:
            state = state_of(standing, comment)
            yield Row(part, works.get(key), marks, shown, state, bool(adjusted & keys_of(part)))


def _modules(case: Case, counted: Submission) -> Iterator[tuple[str, str]]:
    for name in sorted({*case.released.today.folders.modules} & {*counted.files}):
        with suppress(Lost), case.released.inbox.path(counted, name).open(errors="replace") as file:
            yield name, file.read(LONGEST_CELL)


@router.get("")
def work(visit: Instructor, case: Theirs) -> Response:
    return case_page(visit, case, {}, {})


def case_page(
    visit: Visit, case: Case, typed: Mapping[str, str], refusals: Mapping[str, Exception]
) -> Response:
    """`typed` is what has not been saved, and `refusals` is why, both by the name of the field."""
    with reading(visit.course) as db:
        entry, history = caught_up(visit.course, case.tp), case.history
        if counted := case.counted(standing := case.standing):
            case = replace(case, released=case.released.of(history.variant_of(counted)))
        has_variants = bool(case.released.variants)
        likely = likely_variants(visit.course, counted, history) if counted and has_variants else []
        deadline = (deadlines := Deadlines.of(visit.course, entry, [case.student]))[case.student]
        caveat = extension_caveat(visit.course, case.tp, case.student)
        rows = list(_rows(db, case, entry, standing)) if standing.result else []
        looks = second_looks.second_looks(db, case.tp, case.student)
        lines = log_lines(db, case.released, case.student)
        group = groups_of(db, case.tp, [case.student]).get(case.student)
        others = [member for member in history.members if member != case.student]
        names = roster(visit.course, others) if others else {}
        drafts = former_drafts(db, history) if deadlines.window.is_exam else []
        adjusted = [other for other in others if adjusted_cells(db, entry, other)]
    return page(
        visit.request,
        "one_student.html",
        max(map(status_of, refusals.values()), default=200),
        typed=typed,
        refusals=refusals,
        released=case.released,
        variant=case.released.variant,
        likely_variants=likely,
        standing=standing,
        attempts=history.submissions,
        senders_of=history.senders_of,
        counted=counted,
        chosen=history.chosen,
        has_left_out=bool(bells_with_left_out(history)),
        deadline=deadline,
        caveat=caveat,
        is_exam=deadlines.window.is_exam,
        sitting=deadlines.sittings.get(case.student),
        rows=rows,
        modules=dict(_modules(case, counted)) if counted else {},
        looks=looks,
        lines=lines,
        former_drafts=drafts,
        group=group,
        adjusted_partners=adjusted,
        partners={other: names.get(other, (other,))[0] for other in others},
    )


@router.get("/feedback/{notebook}")
def feedback(visit: Instructor, case: Theirs, notebook: str) -> Response:
    if not (standing := case.standing).handed_in:
        raise HTTPException(404)
    settings, back = window_settings(visit.course, case.tp), (standing.name, case.address)
    return feedback_page(case.released, standing, notebook, settings, back)


@router.post("/extension")
def change_extension(post: InstructorPosting, case: Theirs) -> Response:
    try:
        until = None if post.text("action") == "withdraw" else typed_moment(post, "until")
        with post.course.locked():
            _require_deadline_as_shown(post, case, until)
            extend(post.course, case.tp, case.student, until)
    except (ArbresError, OSError) as error:
        return case_page(post, case, {"until": post.text("until")}, {"until": error})
    said = f"extension until {post.course.local_time(until)}" if until else "no extension"
    noted(post, case.tp, case.student, said)
    post.site.dispatcher.record(case.tp, case.student)
    return case.back()


def _require_deadline_as_shown(post: Post, case: Case, until: datetime | None) -> None:
    """After a double click, it is already the one that is asked for."""
    course, entry = post.course, registered(post.course, case.tp)
    deadlines = Deadlines.of(course, entry, [case.student])
    if case.student in deadlines.sittings:
        raise Conflict("Not saved: they have started the exam. Give them time on its page.")
    now, shown = deadlines[case.student], post.text("shown-until")
    is_as_shown = not (now and shown) or f"{now.astimezone(course.zone):%Y-%m-%dT%H:%M}" == shown
    if now and not is_as_shown and now != (until or deadlines.usual_due(case.student)):
        raise Conflict(
            f"Not saved: their deadline has become {course.local_time(now)} since you looked. "
            "Save again to replace it."
        )
