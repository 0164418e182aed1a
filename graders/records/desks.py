"""Each assignment's desk: whether the service takes hand-ins there, and what students see."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from graders.course.folder import Course
from graders.course.state import read_state, write_state
from graders.errors import ArbresError
from graders.records.own_deadlines import own_deadlines

Shown = Literal["nothing", "score", "hints", "counterexamples"]
LEVELS: tuple[Shown, ...] = get_args(Shown)


class Desk(Struct, frozen=True):
    is_open: bool = False
    published: bool = False
    is_listed: bool = False
    """Whether it was ever either. Until then students cannot see it, nor get its handout."""
    shown: Shown = "counterexamples"
    """Of an attempt, until the feedback is published. Each level includes those before it."""
    per_day: Annotated[int, Meta(ge=1)] = 100
    ends: dict[str, datetime | None] = {}
    """The deadlines as they were at publishing, by student, with "" for the common one. A later
    extension must not let someone who has read the feedback hand in again."""

    def shows(self, level: Shown) -> bool:
        return LEVELS.index(level) <= LEVELS.index(self.shown)

    def takes_from(self, student: str) -> bool:
        """Late work is taken until the feedback is published, which gives the answers away."""
        end = self.ends.get(student, self.ends.get(""))
        return self.is_open and (not self.published or bool(end and datetime.now(UTC) <= end))

    def shows_feedback(self, student: str) -> bool:
        return self.published and not self.takes_from(student)


def _path(course: Course, assignment: str) -> Path:
    """Not one that backups keep: restoring marks must not open or publish anything again."""
    return course.private / "desks" / f"{assignment}.desk"


def desk_of(course: Course, assignment: str) -> Desk:
    remedy = f"delete it, then run `arbres open {assignment}`"
    return read_state(_path(course, assignment), Desk, remedy)


def served(course: Course) -> list[str]:
    """The assignments that were ever opened or published."""
    return [name for name in course.assignments() if desk_of(course, name).is_listed]


def change_desk(course: Course, assignment: str, **changes: object) -> Desk:
    """A change that is None is not made."""
    course.sources(assignment)
    if not course.is_registered(assignment) or not course.folder("release", assignment).is_dir():
        raise ArbresError(f"{assignment} is not released: run `arbres release {assignment}` first.")
    with course.lock("desks"):
        fields = msgspec.structs.asdict(desk_of(course, assignment))
        if changes.get("published") and not fields["published"]:
            deadlines = own_deadlines(course, assignment)
            fields["ends"] = {"": deadlines[""], **deadlines}
        fields |= {name: value for name, value in changes.items() if value is not None}
        fields["is_listed"] |= fields["is_open"] or fields["published"]
        if fields["shown"] not in LEVELS:
            raise ArbresError(f"What is shown is one of {', '.join(LEVELS)}.")
        try:
            desk = msgspec.convert(fields, Desk, strict=False)
        except msgspec.ValidationError as error:
            raise ArbresError("The attempts a day are a whole number from 1 up.") from error
        write_state(_path(course, assignment), desk)
    return desk


def extension_caveat(course: Course, assignment: str, student: str) -> str:
    """What an extension does not do, where the service has stopped taking their work."""
    desk = desk_of(course, assignment)
    if not desk.is_listed or desk.takes_from(student):
        return ""
    state = "its feedback is published" if desk.published else "it is closed"
    return (
        f"The service takes no hand-in of {student} for {assignment}, as {state}: an extension "
        "only changes their penalty. You can hand in a notebook for them, on their page."
    )
