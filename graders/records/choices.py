"""The submissions that the staff have chosen to count, whatever `c.Arbres.attempts` says."""

from msgspec import Struct

from graders.course.backups import ACCEPT
from graders.course.folder import Course
from graders.course.layout import CHOSEN
from graders.course.state import read_state, write_state


class Choice(Struct, frozen=True):
    id: str
    among: list[str]
    """The ids that there were to choose from. A later submission competes with the chosen one."""


def choices(course: Course) -> dict[str, dict[str, Choice]]:
    """By assignment and student."""
    remedy = f"{ACCEPT} gives up the choices of which submission counts"
    return read_state(course.root / CHOSEN, dict[str, dict[str, Choice]], remedy)


def set_choice(course: Course, assignment: str, student: str, choice: Choice | None) -> None:
    """The caller holds the course's lock."""
    known = choices(course)
    others = {other: kept for other, kept in known.get(assignment, {}).items() if other != student}
    known[assignment] = others | ({student: choice} if choice else {})
    write_state(course.root / CHOSEN, known)
