"""The work that one of nbgrader's commands or buttons is about: it names it, or gives a pattern."""

from fnmatch import fnmatchcase

from graders.course.folder import Course
from graders.errors import ArbresError


def selected_assignments(course: Course) -> list[str]:
    asked = course.directory.assignment_id
    if not (found := _matching(course.assignments(), asked)):
        course.sources(asked)  # which refuses it, and names the known ones
    return found


def selected_students(course: Course, step: str, assignment: str) -> list[str]:
    found = _matching(course.students(step, assignment), course.directory.student_id or "*")
    return [s for s in found if s not in course.directory.student_id_exclude.split(",")]


def selected_work(course: Course, step: str) -> list[tuple[str, str]]:
    """Each assignment and student that has a folder at a step. There must be one."""
    assignments, asked = selected_assignments(course), course.directory
    work = [(a, student) for a in assignments for student in selected_students(course, step, a)]
    if not work:
        folder = course.folder(step, asked.assignment_id, asked.student_id or "*")
        raise ArbresError(f"There is nothing in {folder}.")
    return work


def _matching(names: list[str], asked: str) -> list[str]:
    return [asked] if asked in names else [name for name in names if fnmatchcase(name, asked)]
