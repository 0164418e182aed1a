"""The course's page, and the log of what was changed for the whole course."""

from fastapi import APIRouter, Response

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.store.events import changes
from graders.store.ledger import reading
from graders.store.registered import find_registered, students_of
from graders.store.windows import window_settings
from graders.web.pages import page
from graders.web.people import Instructor, Visit
from graders.web.running.titles import titles_of

router = APIRouter(prefix="/course")
_LOGGED = 500


@router.get("")
def course(visit: Instructor) -> Response:
    course = visit.course
    with reading(course):
        rows = [
            {
                "name": name,
                "title": title,
                "released": find_registered(course, name),
                "window": window_settings(course, name),
                "handed_in": len(course.in_sight("submitted", name)),
            }
            for name, title in titles_of(course).items()
        ]
        roster = len(students_of(course))
    return page(visit.request, "course.html", rows=rows, roster=roster, fault=_fault(visit))


def _fault(visit: Visit) -> str:
    """What is wrong with the settings. The pages go on with the last that could be read."""
    try:
        Course.open(visit.site.folder)
    except ArbresError as error:
        return str(error)
    return ""


@router.get("/-/log")
def course_log(visit: Instructor) -> Response:
    with reading(visit.course) as db:
        lines = changes(db, "", most=_LOGGED)
    return page(visit.request, "running/log.html", lines=lines, is_cut=len(lines) == _LOGGED)
