"""The term as a table and as a file, and who is excused from what."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from graders.actions.exams import accommodate, accommodations
from graders.actions.moving_grades import following_sections, note_given_out
from graders.actions.term import change_excuse, refuse_dropping_all, refuse_stranger, term_totals
from graders.course.folder import Course
from graders.course.term_settings import TermSettings
from graders.errors import ArbresError
from graders.intake.moodle_deadlines import MoodleDeadlines
from graders.records.export import Scale
from graders.records.slip_days import accounts
from graders.records.standing import standings
from graders.records.term import Total, term_csv
from graders.store.events import log, log_lastingly
from graders.store.excuses import excused
from graders.store.ledger import reading, writing
from graders.store.registered import find_registered, roster, students_of
from graders.store.sections import section_named, sections_of, set_sections
from graders.store.windows import served
from graders.web.failures import status_of
from graders.web.pages import file, go_to, page
from graders.web.people import Instructor, InstructorPosting, Visit
from graders.web.running.remedies import for_browser
from graders.web.running.titles import titles_of
from graders.web.sections import chosen_students, sections

router = APIRouter(prefix="/course/-")
_PER_PAGE = 50


def _released(course: Course) -> dict[str, str]:
    """The titles, by name."""
    with reading(course):
        return {name: t for name, t in titles_of(course).items() if find_registered(course, name)}


def _totals(course: Course, assignments: list[str]) -> list[Total]:
    if not assignments:
        raise ArbresError("Tick at least one assignment.")
    refuse_dropping_all(assignments, settings := TermSettings.of(course))
    return term_totals(course, {name: standings(course, name) for name in assignments}, settings)


def _exported(course: Course, assignments: list[str], scale: Scale | None) -> Response:
    with course.locked():
        for name in assignments:
            MoodleDeadlines(course, name).apply()  # Formgrader may have changed the due date
        totals = _totals(course, assignments)
        for place, name in enumerate(assignments):
            note_given_out(course, name, [total.parts[place].standing for total in totals])
    return file("term.csv", term_csv(assignments, totals, scale))


@router.get("/term")
def term(
    visit: Instructor,
    tp: Annotated[list[str] | None, Query()] = None,
    scale: str | None = None,
    find: str = "",
    start: int = 0,
    export: str = "",
) -> Response:
    """The form always sends `scale`, so without it, every released assignment counts."""
    titles, find, start = _released(visit.course), find.strip(), max(0, start)
    chosen = [name for name in titles if scale is None or name in (tp or ())]
    totals, target, settings, refused = list[Total](), None, None, None
    try:
        course = Course.open(visit.site.folder)  # the site's is the last that could be opened
        target = Scale.parse(scale.strip()) if scale and scale.strip() else None
        if export:
            return _exported(course, chosen, target)
        settings, totals = TermSettings.of(course), _totals(course, chosen) if titles else []
    except ArbresError as error:
        refused = error
    if (only := chosen_students(visit.request)) is not None:
        totals = [total for total in totals if total.parts[0].standing.student in only]
    found = [
        total
        for total in totals
        for who in [total.parts[0].standing]
        if find.casefold() in f"{who.student} {who.name}".casefold()
    ]
    return page(
        visit.request,
        "running/term.html",
        status_of(refused) if refused else 200,
        is_by_section=True,
        titles=titles,
        chosen=chosen,
        scale=scale or "",
        target=target,
        settings=settings,
        count=len(totals),
        final=sum(total.score is not None for total in totals),
        listed=found[start : start + _PER_PAGE],
        paging={"find": find, "start": start, "size": _PER_PAGE, "total": len(found)},
        refused=refused and for_browser(refused),
    )


@router.get("/excuses/{student}")
def excuses(visit: Instructor, student: str) -> Response:
    return _student_page(visit, student)


def _student_page(visit: Visit, student: str, moved: Sequence[str] = ()) -> Response:
    course = visit.course
    with reading(course) as db:
        if student not in students_of(course):
            raise HTTPException(404)
        name, _ = roster(course, [student]).get(student, (student, ""))
        rows = [(tp, t, student in excused(course, tp)) for tp, t in _released(course).items()]
        has_exams = any(settings.is_exam for settings in served(course).values())
        return page(
            visit.request,
            "running/excuses.html",
            student=student,
            name=name,
            rows=rows,
            moved=moved,
            has_exams=has_exams,
            factor=accommodations(course).get(student, 1),
            names=sections(visit.request),
            own_section=sections_of(db, [student]).get(student, ""),
            slip_days=accounts(course, [student]).get(student),
        )


@router.post("/excuses/{student}/time")
def change_accommodation(post: InstructorPosting, student: str) -> Response:
    said = accommodate(post.course, student, post.text("factor"), post.id)
    if said[1:]:  # it has moved a bell
        return _student_page(post, student, said)
    return go_to("course", "-", "excuses", student)


@router.post("/excuses/{student}/section")
def change_section(post: InstructorPosting, student: str) -> Response:
    refuse_stranger(post.course, student)
    moved: list[str] = []
    with following_sections(post.course, moved.append), writing(post.course) as db:
        name = post.text("name") and section_named(db, post.text("name"))
        if name != sections_of(db, [student]).get(student, ""):
            set_sections(db, {student: name})
            log(db, post.id, "", student, f"section of {student}: {name or 'none'}")
    if moved:
        log_lastingly(post.course, post.id, f"changed the section of {student}. {' '.join(moved)}")
        return _student_page(post, student, moved)
    return go_to("course", "-", "excuses", student)


@router.post("/excuses/{student}")
def excuse(post: InstructorPosting, student: str) -> Response:
    course, tp, is_excused = post.course, post.text("tp"), post.text("action") == "excuse"
    if student not in students_of(course):
        raise HTTPException(404)
    with course.locked():
        if is_excused != (student in excused(course, tp)):  # or another tab has done it
            change_excuse(course, tp, student, is_excused, post.id)
    return go_to("course", "-", "excuses", student)
