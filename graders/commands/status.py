"""`arbres status`. It writes nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence

from graders.actions.wording import counted
from graders.commands.output import columns, say
from graders.course.folder import Course
from graders.intake.addresses import ADDRESSES
from graders.intake.write_submitted import collected_time
from graders.records.standing import Standing, standings
from graders.store import excuses
from graders.store.deadlines import Deadlines
from graders.store.registered import find_registered, registered

_ORDER = ("graded", "absent", "awaiting_mark", "needs_review", "not_graded")
_SMALL_CLASS, _SAMPLE = 60, 10


def status(course: Course, assignments: Sequence[str], whole: bool) -> None:
    """Unless `whole`, a large class is cut to a few students of each status."""
    for name in assignments:
        course.sources(name)
    for place, name in enumerate(assignments):
        if place:
            say()
        if find_registered(course, name):
            _say_assignment(course, name, whole)
        else:
            waiting = ", ".join(course.students("submitted", name))
            say(f"{name}: not released.{f' Handed in: {waiting}' if waiting else ''}")
            say(f"Next: arbres release {name}")


def _say_assignment(course: Course, name: str, whole: bool) -> None:
    everyone, excused = standings(course, name), excuses.excused(course, name)
    deadlines = Deadlines.of(course, registered(course, name))
    due, late = deadlines.due, {s.student: _seconds_late(name, s, deadlines) for s in everyone}

    def row(standing: Standing) -> list[str]:
        student, deadline = standing.student, deadlines[standing.student]
        remarks = [
            "excused" * (student in excused),
            f"{late[student] / 3600:.1f} h late" * bool(late[student]),
            counted(standing.slip_days, "slip day") * bool(standing.slip_days),
            f"penalty {standing.penalty:g}" * bool(standing.penalty),
            f"until {course.local_time(deadline)}" if deadline and deadline != due else "",
            standing.why,
        ]
        score = "" if standing.score is None else f"{standing.score:g}/{standing.max_score:g}"
        return [f"  {student}", standing.status, score, "; ".join(filter(None, remarks))]

    tally = Counter[str](standing.status for standing in everyone)
    tally.update(late=sum(map(bool, late.values())), excused=len(excused))
    counts = ", ".join(f"{tally[key]} {key}" for key in (*_ORDER, "late", "excused") if tally[key])
    say(f"{name}{f', due {course.local_time(due)}' if due else ''}: {counts or 'no student yet'}.")
    if everyone:
        rows = sorted(map(row, everyone), key=lambda row: _ORDER.index(row[1]))
        cut = not whole and len(rows) > _SMALL_CLASS
        columns(
            [("  Student", "Status", "Score", "Remarks"), *(_sample(rows, name) if cut else rows)]
        )
    say(f"Next: {_next(course, name, everyone)}")


def _sample(rows: Sequence[list[str]], name: str) -> Iterator[list[str]]:
    """Those with a remark come first."""
    for state in _ORDER:
        theirs = sorted((row for row in rows if row[1] == state), key=lambda row: not row[-1])
        yield from theirs[:_SAMPLE]
        if more := len(theirs[_SAMPLE:]):
            yield [f"  and {more} more", state, "", f"`arbres status {name}` lists them"]


def _seconds_late(name: str, standing: Standing, deadlines: Deadlines) -> float:
    """Also of work that is not graded yet."""
    if standing.handed_in and not standing.result:
        time = collected_time(deadlines.course, name, student := standing.student)
        return deadlines.seconds_late(student, time) if deadlines.is_late(student, time) else 0
    return standing.seconds_late


def _next(course: Course, name: str, everyone: Sequence[Standing]) -> str:
    states = {standing.status for standing in everyone}
    if states <= {"absent"}:
        return f"arbres collect {name} ZIP --worksheet CSV"
    if "not_graded" in states:
        return f"arbres grade {name}"
    if "needs_review" in states:
        return f"mend what needs review (see `arbres report {name}`), then arbres grade {name}"
    if "awaiting_mark" in states:
        return "jupyter lab, and mark the answers in Formgrader"
    export = f"arbres export {name} -o {name}.csv"
    export += " --worksheet CSV" * bool(ADDRESSES.read(course, name))
    graded = {standing.student for standing in everyone if standing.handed_in}
    return (
        export
        if graded <= course.in_sight("feedback", name)
        else f"{export}, then arbres feedback {name}"
    )
