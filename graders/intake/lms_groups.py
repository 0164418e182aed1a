"""The groups under which an LMS hands in work, and one member's upload for a group of ours."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime

from graders.course.folder import Course
from graders.intake.match_senders import Placing
from graders.intake.regroup import regroup
from graders.lms.layouts import origin_of
from graders.records.history import history_of
from graders.records.holds import naming_holds
from graders.store.events import COMMAND
from graders.store.facts import event
from graders.store.groups import Group
from graders.store.ledger import add


def senders_for(
    placing: Placing, groups: Mapping[str, Group], times: Mapping[str, datetime | None]
) -> dict[str, list[str]]:
    """By student, those whose files they get, the latest last.

    Members of a group of ours who sent files at times that cannot be told apart keep their own.
    """
    found = {student: [student] for student in placing.files}
    for group in {groups[student] for student in placing.files if student in groups}:
        members = [member for member in group.members if member not in placing.groups]
        senders = [member for member in members if member in placing.files]
        dated = {time: sender for sender in senders if (time := times[sender])}
        if not group.is_from_lms and senders and len(senders) in (1, len(dated)):
            found |= dict.fromkeys(members, [dated[time] for time in sorted(dated)] or senders)
    return found


def record_groups(
    course: Course, assignment: str, placing: Placing, before: Mapping[str, Group]
) -> list[str]:
    """Only a sender makes a group: a sheet's column may just as well name tutorial groups."""
    teams: dict[tuple[str, str], list[str]] = defaultdict(list)
    remarks: list[str] = []
    for student, name in placing.groups.items():
        teams[name, origin_of(placing.addresses[student].sender)].append(student)
    for (name, origin), members in teams.items():
        group = before.get(members[0])
        if not group or (group.name, group.origin, {*group.members}) != (name, origin, {*members}):
            remarks += regroup(course, assignment, members, name, COMMAND, origin)
    taken = {each for team in teams for each in team}
    with naming_holds(course, assignment, remarks):
        for student in sorted(before.keys() - placing.groups.keys()):
            was = before[student]
            is_left_out = was.name in taken or was.origin in taken
            if is_left_out or (student in placing.addresses and was.is_from_lms):
                regroup(course, assignment, [student], "", COMMAND)
                if was.is_from_lms and student not in placing.addresses:
                    _note_loan(course, assignment, student, was)
    return remarks


def _note_loan(course: Course, assignment: str, student: str, former: Group) -> None:
    """They may have left the group, or have been in it only by a wrong worksheet."""
    if current := history_of(course, assignment, student).current:
        data = {"work": current.work, "giver": f"the group {former.name}"}
        add(course, [event("loan", assignment, student, **data)], durably=True)
