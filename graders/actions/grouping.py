"""The staff's changes of group, from a sheet or for one student."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from graders.actions.enrolling import place
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.intake.regroup import regroup
from graders.intake.undo_groups import Undoing
from graders.lms.names import squashed
from graders.lms.sheets import GROUP, Sheet
from graders.records.holds import naming_holds
from graders.records.windows import Window, window_of
from graders.store.facts import new_key
from graders.store.groups import Group, groups_of
from graders.store.ledger import reading
from graders.store.lms_accounts import confirm_students
from graders.store.registered import students_of

LONGEST_NAME = 100
_ALONE = ("-", "\N{EN DASH}", "—", "n/a", "#n/a", "none", "aucun", "seul", "seule", "alone")
_NO_GROUP = ("defaultgroup", "groupepardefaut")  # where Moodle puts those who are in none


def groups_in(course: Course, assignment: str) -> list[Group]:
    """By name."""
    with reading(course) as db:
        groups = {*groups_of(db, assignment).values()}
    return sorted(groups, key=lambda group: (len(group.name), group.name, group.members))


def assign(course: Course, assignment: str, names: Mapping[str, str], who: str) -> list[str]:
    """Put each student in the group of that name, or with no name in none. The others stay where
    they are. Returns what the staff should know of it."""
    course.sources(assignment)
    _require_names(names)
    names = {s: "" if _plain(name) in _ALONE else name for s, name in names.items()}
    said: list[str] = []
    with course.locked(), naming_holds(course, assignment, said):
        before, now = window_of(course, assignment), _names(course, assignment)
        spelt = {_plain(name): _tidy(name) for name in names.values()}
        spelt |= {_plain(name): name for name in now.values()}
        wanted = now | {student: spelt[_plain(name)] for student, name in names.items()}
        undoing = Undoing(course, assignment, wanted, who)
        said += undoing.undo()
        now, change = _names(course, assignment), new_key()
        teams: dict[str, list[str]] = defaultdict(list)
        for student, name in wanted.items():
            teams[name].append(student)
        moved = [*names, *(s for s in undoing.students if now.get(s, "") != wanted.get(s, ""))]
        changes = [([s], "") for s in dict.fromkeys(moved) if s in now and not wanted.get(s)]
        asked = dict.fromkeys(filter(None, map(wanted.get, moved)))
        for team in changes + [(teams[name], name) for name in asked]:
            said += regroup(course, assignment, *team, who, part_of=change)
        undoing.finish()
        after = window_of(course, assignment)
        said += [*_running_clocks(before, after), *_shut_out(before, after)]
    return said


def _shut_out(before: Window, after: Window) -> Iterator[str]:
    for student in sorted(after.readers - before.readers):
        if before.awaits(student) and not after.awaits(student):
            yield f"{student} can no longer hand in, as someone in their group read the feedback."


def _running_clocks(before: Window, after: Window) -> Iterator[str]:
    """No change of group moves a clock, though a former partner may have started it."""
    for student, sitting in sorted(after.deadlines.sittings.items()):
        groups = (window.deadlines.groups.get(student) for window in (before, after))
        was, now = (group.members if group else (student,) for group in groups)
        if was != now and not sitting.is_over(after.now):
            bell = after.deadlines.course.local_time(sitting.bell)
            yield f"{student} is writing the exam, and keeps their clock: its bell is at {bell}."


def _names(course: Course, assignment: str) -> dict[str, str]:
    with reading(course) as db:
        return {student: group.name for student, group in groups_of(db, assignment).items()}


def _tidy(name: str) -> str:
    """A spreadsheet may write 1 as 1.0 or as 01."""
    number = re.fullmatch(r"0*([0-9]+)([.,]0+)?", name.strip())
    return number[1] if number else " ".join(name.split())


def _plain(name: str) -> str:
    return _tidy(name).casefold()


def _require_names(names: Mapping[str, str]) -> None:
    for student, name in names.items():
        if len(name) > LONGEST_NAME or not _plain(name).isprintable():
            raise ArbresError(
                f"The group of {student} needs a name of at most {LONGEST_NAME} plain characters."
            )


def assign_from(
    course: Course, assignment: str, sheet: Sheet, who: str, may_add: bool = True
) -> list[str]:
    """As `assign`. A fault in the sheet stops this before any change."""
    course.sources(assignment)
    _require_groups(sheet)
    with course.locked():
        known, (roster, ids) = {*students_of(course)}, place(course, sheet, assignment)
        given = (person.group for person in sheet.people.values())
        names = {s: "" if squashed(g) in _NO_GROUP else g for s, g in zip(ids, given, strict=True)}
        _require_names(names)
        new = ", ".join(student for student in ids if student not in known)
        if new and not may_add:
            raise ArbresError(
                f"Nothing was changed, as the roster lacks {new}. Mend the list, or add them first."
            )
        _require_members_listed(_names(course, assignment), names)
        if new:
            roster.save_students()
            confirm_students(course, ids)
        added = [f"Added to the roster: {new}."] if new else []
        return [*sheet.notes, *added, *assign(course, assignment, names, who)]


def _require_members_listed(now: Mapping[str, str], listed: Mapping[str, str]) -> None:
    """A student who is not listed stays in their group, with whoever takes its name. That is a slip
    if the sheet drops them and numbers the groups anew, or is another section's and starts at 1."""
    unlisted = sorted(now.keys() - listed.keys())
    gains = Counter(_plain(g) for s, g in listed.items() if _plain(g) != _plain(now.get(s, "")))
    left = [student for student in unlisted if gains[_plain(now[student])]]
    merged = {now[student] for student in left if gains[_plain(now[student])] > 1}
    if left and (len(merged) > 1 or len(unlisted) < len(now.keys() & listed.keys())):
        named = ", ".join(f"{student} (group {now[student]})" for student in left)
        raise ArbresError(
            f"Nothing was changed: the list leaves out {named}, and puts others in their group. "
            "List them too, with - for someone who has left, or give the others another name."
        )


def _require_groups(sheet: Sheet) -> None:
    path = sheet.table.path
    if sheet.table.column(GROUP) is None:
        raise ArbresError(f"{path} has no column `group`, to name each student's group.")
    if not sheet.people:
        raise ArbresError(f"{path} lists nobody under its header.")
    seen: dict[str, int] = {}
    for line, person in sheet.people.items():
        known_by = person.student_id or person.email or person.lms_id
        if not (known_by or person.name):
            raise ArbresError(f"{path}, line {line}: it names nobody. Give a name, email or id.")
        if known_by and (first := seen.setdefault(known_by.casefold(), line)) != line:
            raise ArbresError(
                f"{path}, line {line}: {known_by} is also on line {first}. List each student once."
            )
