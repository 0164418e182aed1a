"""Each assignment's desk: whether the service takes hand-ins there, and what students see."""

import shutil
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from graders.course.folder import Course
from graders.course.state import read_state, write_state
from graders.course.stock_settings import given
from graders.errors import ArbresError

Shown = Literal["nothing", "score", "hints", "counterexamples"]
LEVELS: tuple[Shown, ...] = get_args(Shown)


class Desk(Struct, frozen=True):
    is_open: bool = False
    published: bool = False
    is_withdrawn: bool = False
    """Whether its feedback was published and withdrawn, and it has not been opened since."""
    is_listed: bool = False
    """Whether it was ever open or published. Until then students see neither it nor its handout."""
    shown: Shown = "counterexamples"
    """Of an attempt, until the feedback is published. Each level includes those before it."""
    per_day: Annotated[int, Meta(ge=1)] = 100
    ends: dict[str, datetime | None] = {}
    """The deadlines at publishing, as format 2 stored them: see `windows.note_earlier_readers`."""

    @property
    def takes_late(self) -> bool:
        """Late work is taken until the feedback is published, which gives the answers away."""
        return not (self.published or self.is_withdrawn)

    def shows(self, level: Shown) -> bool:
        return LEVELS.index(level) <= LEVELS.index(self.shown)


def _path(course: Course, assignment: str) -> Path:
    """Not one that backups keep: restoring marks must not open or publish anything again."""
    return course.private / "desks" / f"{assignment}.desk"


def readers_folder(course: Course, assignment: str) -> Path:
    """It holds an empty file for each student who has seen the feedback since the last `open`."""
    return _path(course, assignment).with_suffix(".readers")


def desk_of(course: Course, assignment: str) -> Desk:
    remedy = f"delete it, then run `arbres open {assignment}`"
    return read_state(_path(course, assignment), Desk, remedy)


def served(course: Course) -> list[str]:
    """The assignments that were ever opened or published."""
    return [name for name in course.assignments() if desk_of(course, name).is_listed]


def why_not_served(course: Course, assignment: str) -> str:
    """What the service lacks to grade the assignment as `arbres grade` would, or nothing."""
    remedy = "use `arbres collect` and `arbres grade`"
    if given(course.config, ("Autograde", "BaseConverter"), "pre_convert_hook"):
        return f"The service calls no pre_convert_hook: {remedy}."
    if edited := course.config.Autograde.get("exclude_overwriting", {}).get(assignment):
        return f"Students hand in {edited[0]}, and the service takes only notebooks: {remedy}."
    return ""


def change_desk(course: Course, assignment: str, **changes: object) -> Desk:
    """A change that is None is not made."""
    course.sources(assignment)
    if not course.is_registered(assignment) or not course.folder("release", assignment).is_dir():
        raise ArbresError(f"{assignment} is not released: run `arbres release {assignment}` first.")
    if changes.get("is_open") and (reason := why_not_served(course, assignment)):
        raise ArbresError(reason)
    with course.lock("desks"):
        fields = msgspec.structs.asdict(desk_of(course, assignment))
        if changes.get("is_open"):  # everyone starts afresh
            fields |= {"is_withdrawn": False, "ends": {}}
            shutil.rmtree(readers_folder(course, assignment), ignore_errors=True)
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
