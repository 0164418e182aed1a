"""Who is excused from which assignment. Only the term's total heeds it."""

from graders.course.backups import ACCEPT
from graders.course.folder import Course
from graders.course.layout import EXCUSES
from graders.course.state import read_state, write_state


def excuses(course: Course) -> dict[str, list[str]]:
    """The students, by assignment."""
    remedy = f"{ACCEPT} gives up the excuses"
    return read_state(course.root / EXCUSES, dict[str, list[str]], remedy)


def set_excused(course: Course, assignment: str, student: str, excused: bool) -> None:
    """The caller holds the course's lock."""
    known = excuses(course)
    others = [other for other in known.get(assignment, []) if other != student]
    known[assignment] = sorted([*others, student]) if excused else others
    write_state(course.root / EXCUSES, known)
