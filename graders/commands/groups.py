"""`arbres groups`."""

from pathlib import Path

from graders.actions.grouping import assign_from, groups_in
from graders.actions.moving_grades import following
from graders.actions.wording import counted
from graders.commands.output import columns, say
from graders.course.folder import Course
from graders.intake.pairing import group_size, set_group_size
from graders.lms.sheets import read_sheet
from graders.store.events import COMMAND
from graders.store.registered import students_of


def groups(
    course: Course, assignment: str, sheet: Path | None, size: int | None, encoding: str | None
) -> None:
    course.sources(assignment)
    if sheet:
        with following(course, assignment, say):
            for remark in assign_from(course, assignment, read_sheet(sheet, encoding), COMMAND):
                say(remark)
    if size is not None:
        set_group_size(course, assignment, size, COMMAND)
    found = groups_in(course, assignment)
    say(f"{assignment} has {counted(len(found), 'group')}.")
    columns([(f"  {group.name}", ", ".join(group.members)) for group in found])
    grouped = {member for group in found for member in group.members}
    if found and (alone := [s for s in students_of(course) if s not in grouped]):
        say(f"Alone: {', '.join(alone)}.")
    if (most := group_size(course, assignment)) > 1:
        say(f"Students may form their own, of up to {most}.")
