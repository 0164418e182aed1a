"""Who may still hand in, and who may see the feedback. No student may do both."""

from collections import defaultdict
from datetime import UTC, datetime
from functools import cached_property

from graders.course.folder import Course
from graders.files import write_atomically
from graders.records.desks import change_desk, desk_of, readers_folder
from graders.records.lateness import grace
from graders.records.own_deadlines import own_deadlines


class Window:
    """An assignment's submission window, at one moment and under today's deadlines."""

    def __init__(self, course: Course, assignment: str, now: datetime | None = None) -> None:
        self._course, self._assignment = course, assignment
        self.now, self.desk = now or datetime.now(UTC), desk_of(course, assignment)

    @cached_property
    def deadlines(self) -> defaultdict[str, datetime | None]:
        return own_deadlines(self._course, self._assignment)

    def end(self, student: str) -> datetime | None:
        """The last moment at which their work is on time."""
        return (deadline := self.deadlines[student]) and deadline + grace(self._course)

    def takes_from(self, student: str) -> bool:
        if not self.desk.is_open or self.desk.takes_late:
            return self.desk.is_open
        end = self.end(student)
        return bool(end and self.now <= end) and not self.has_read(student)

    def shows_feedback(self, student: str) -> bool:
        return self.desk.published and not self.takes_from(student)

    def has_read(self, student: str) -> bool:
        return (readers_folder(self._course, self._assignment) / student).exists()

    def note_reader(self, student: str) -> None:
        """To be called before the student is given anything of the final run."""
        if not self.has_read(student):
            write_atomically(readers_folder(self._course, self._assignment) / student, b"")


def note_earlier_readers(course: Course, assignment: str) -> None:
    """Format 2 did not record who had read the feedback: whoever could have is taken to have."""
    window = Window(course, assignment)
    if ends := window.desk.ends:
        for student in course.in_sight("submitted", assignment):
            end = ends.get(student, ends.get(""))
            if not (window.desk.is_open and end and window.now <= end):
                window.note_reader(student)
        change_desk(course, assignment, ends={})


def extension_caveat(course: Course, assignment: str, student: str) -> str:
    """What an extension does not do, where the service cannot take their work again."""
    window = Window(course, assignment)
    has_read = window.has_read(student)
    if not window.desk.is_listed or (window.desk.is_open and not has_read):
        return ""
    state = "they have seen its feedback" if has_read else "it is closed"
    return (
        f"The service takes no hand-in of {student} for {assignment}, as {state}: an extension "
        "only changes their penalty. You can hand in a notebook for them, on their page."
    )
