"""`arbres export` of several assignments, and `arbres excuse`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path

from graders.commands.deadlines import say_if_untimed
from graders.commands.exporting import refuse_output
from graders.commands.output import counted, say
from graders.commands.private_files import write_privately
from graders.commands.standings import say_who, standings_to_send
from graders.course.folder import Course
from graders.course.term_settings import TermSettings
from graders.errors import ArbresError
from graders.intake.unnamed_senders import unnamed_senders
from graders.records.export import Scale
from graders.records.standing import Standing
from graders.records.term import TermPart, Total, part_of, term_csv, total_of
from graders.store.deadlines import Deadlines
from graders.store.excuses import excused, set_excused
from graders.store.registered import registered, students_of


def export(course: Course, assignments: Sequence[str], output: Path, scale: str | None) -> None:
    for name in assignments:
        course.sources(name)
        if assignments.count(name) > 1:
            raise ArbresError(f"{name} is named twice. To count it more, set c.Term.weights.")
    settings, target = TermSettings.of(course), Scale.parse(scale) if scale else None
    refuse_output(output)
    weighty = sum(settings.weights.get(name, 1) > 0 for name in assignments)
    if weighty <= settings.drop_lowest:
        raise ArbresError(
            f"No assignment would be left: c.Term.weights leaves {weighty} of these, and "
            f"c.Term.drop_lowest is {settings.drop_lowest}. Name more, or change c.Term."
        )
    with course.locked():
        classes = {name: standings_to_send(course, name) for name in assignments}
        parts = _parts(course, classes, settings)
    totals = [total_of(own, settings.drop_lowest) for _, own in sorted(parts.items())]
    write_privately(course, output, term_csv(assignments, totals, target))
    final = sum(total.score is not None for total in totals)
    say(f"Wrote {output}: {counted(final, 'final total')}, {len(totals) - final} without one.")
    _say_rules(assignments, settings)
    for place, name in enumerate(assignments):
        _say_part(name, [total.parts[place] for total in totals])
        say_if_untimed(course, name, [s.result for s in classes[name] if s.result])
    _say_excused(totals)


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


def _say_rules(assignments: Sequence[str], settings: TermSettings) -> None:
    weights = ", ".join(f"{name} {settings.weights.get(name, 1):g}" for name in assignments)
    rule = (
        f"Each assignment's share, weighted: {weights}"
        if settings.weights
        else "The sum of the points"
    )
    if settings.drop_lowest:
        rule += f", less each student's {counted(settings.drop_lowest, 'lowest share')}"
    say(f"  {rule}.")


def _say_part(name: str, parts: Sequence[TermPart]) -> None:
    held = f"Held back by {name}"
    meanings = {
        "not_graded": f"{held}, which is not graded (run `arbres grade {name}`)",
        "needs_review": f"{held}, which needs review",
        "awaiting_mark": f"{held}, which awaits a mark in Formgrader",
        "absent": f'{held}, not handed in (`arbres excuse {name} ID`, or c.Term.absent = "zero")',
    }
    counting = [part for part in parts if part.counts]
    say_who(
        [part.standing for part in counting if part.share is None and not part.remark], meanings
    )
    absences = defaultdict(list)
    for part in (part for part in counting if part.remark):
        absences[held if part.share is None else name, part.remark].append(part.standing.student)
    for (label, remark), students in absences.items():
        say(f"  {label}, not handed in ({remark}): {', '.join(students)}")
    if counting and not any(part.standing.handed_in for part in parts):
        say(f"  Nobody has handed in {name}: has `arbres collect {name}` been run?")


def _say_excused(totals: Sequence[Total]) -> None:
    by_assignment = defaultdict(list)
    for part in (part for total in totals for part in total.parts if part.excused):
        by_assignment[part.assignment].append(part.standing.student)
    for name, students in by_assignment.items():
        say(f"  Excused from {name}: {', '.join(students)}")


def excuse(course: Course, assignment: str, student: str, undo: bool) -> None:
    course.sources(assignment)
    with course.locked():
        was_excused = student in excused(course, assignment)
        if not was_excused:
            _refuse_stranger(course, student)
        if undo and not was_excused:
            raise ArbresError(f"{student} is not excused from {assignment}.")
        set_excused(course, assignment, student, not undo)
    if undo:
        say(f"{assignment} counts again in the term total of {student}.")
    else:
        say(f"{assignment} leaves the term total of {student}, even if it was handed in.")
        say(f"To undo this: `arbres excuse {assignment} {student} --undo`.")


def _refuse_stranger(course: Course, student: str) -> None:
    if student not in (known := students_of(course)):
        close = "".join(f" Is it {meant}?" for meant in get_close_matches(student, known, 1))
        raise ArbresError(f"No student {student!r}: `arbres status` shows the ids.{close}")
