"""Adding up the term, and excusing a student from a part of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from difflib import get_close_matches

from graders.course.folder import Course
from graders.course.term_settings import TermSettings
from graders.errors import ArbresError
from graders.intake.unnamed_senders import unnamed_senders
from graders.records.standing import Standing
from graders.records.term import TermPart, Total, part_of, total_of
from graders.store.deadlines import Deadlines
from graders.store.events import log
from graders.store.excuses import excused, set_excused
from graders.store.ledger import writing
from graders.store.registered import registered, students_of


def refuse_dropping_all(assignments: Sequence[str], settings: TermSettings) -> None:
    weighty = sum(settings.weights.get(name, 1) > 0 for name in assignments)
    if weighty <= settings.drop_lowest:
        raise ArbresError(
            f"No assignment would be left: c.Term.weights leaves {weighty} of these, and "
            f"c.Term.drop_lowest is {settings.drop_lowest}. Name more, or change c.Term."
        )


def term_totals(
    course: Course, classes: Mapping[str, list[Standing]], settings: TermSettings
) -> list[Total]:
    """`classes` are the standings in each assignment. The totals are in the order of the ids."""
    parts = _parts(course, classes, settings)
    return [total_of(own, settings.drop_lowest) for _, own in sorted(parts.items())]


def _parts(
    course: Course, classes: Mapping[str, list[Standing]], settings: TermSettings
) -> dict[str, list[TermPart]]:
    """By student. Whoever is known to one assignment has a part in each."""
    known = {s.student: s for everyone in classes.values() for s in everyone}
    handed_in = (s.submitted_at for everyone in classes.values() for s in everyone)
    now = max([datetime.now(UTC), *filter(None, handed_in)])  # this machine's clock may be behind
    excuses, parts = {name: excused(course, name) for name in classes}, defaultdict(list)
    unnamed = {
        name: sorted({*unnamed_senders(course, name, everyone)} - excuses[name])
        for name, everyone in classes.items()
    }
    for name, everyone in classes.items():
        theirs, released = {s.student: s for s in everyone}, registered(course, name)
        deadlines, max_score = Deadlines.of(course, released), released.max_score
        for student, who in known.items():
            may_come = ""
            if (deadline := deadlines[student]) and deadline > now:
                may_come = f"may hand in until {course.local_time(deadline)}"
            elif unnamed[name]:
                may_come = f"may be behind {unnamed[name][0]}: collect {name} with --worksheet"
            elif any(student in senders for senders in unnamed.values()):
                may_come = "may be a group or a blind number"
            standing = theirs.get(student) or Standing(student, who.name, who.email, max_score)
            is_excused = student in excuses[name]
            parts[student].append(part_of(name, standing, settings, is_excused, may_come))
    return parts


def change_excuse(
    course: Course, assignment: str, student: str, is_excused: bool, who: str
) -> None:
    course.sources(assignment)
    with course.locked():
        was_excused = student in excused(course, assignment)
        if not was_excused:
            refuse_stranger(course, student)
        if not (is_excused or was_excused):
            raise ArbresError(f"{student} is not excused from {assignment}.")
        if is_excused != was_excused:
            with writing(course) as db:
                set_excused(course, assignment, student, is_excused)
                log(db, who, assignment, student, "excused" if is_excused else "no longer excused")


def refuse_stranger(course: Course, student: str) -> None:
    if student not in (known := students_of(course)):
        close = "".join(f" Is it {meant}?" for meant in get_close_matches(student, known, 1))
        raise ArbresError(f"No student {student!r}: `arbres status` shows the ids.{close}")
