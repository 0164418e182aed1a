"""`arbres export` of several assignments, and `arbres excuse`."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from graders.actions.moving_grades import follow_slip_days, standings_to_send
from graders.actions.term import change_excuse, refuse_dropping_all, term_totals
from graders.actions.wording import counted
from graders.commands.deadlines import say_if_untimed
from graders.commands.exporting import refuse_output
from graders.commands.output import say
from graders.commands.private_files import write_privately
from graders.commands.standings import say_who
from graders.course.folder import Course
from graders.course.term_settings import TermSettings
from graders.errors import ArbresError
from graders.records.export import Scale
from graders.records.term import TermPart, Total, term_csv
from graders.store.events import COMMAND


def export(course: Course, assignments: Sequence[str], output: Path, scale: str | None) -> None:
    for name in assignments:
        course.sources(name)
        if assignments.count(name) > 1:
            raise ArbresError(f"{name} is named twice. To count it more, set c.Term.weights.")
    settings, target = TermSettings.of(course), Scale.parse(scale) if scale else None
    refuse_output(output)
    refuse_dropping_all(assignments, settings)
    with course.locked():
        classes = {name: standings_to_send(course, name, say) for name in assignments}
        totals = term_totals(course, classes, settings)
    write_privately(course, output, term_csv(assignments, totals, target))
    final = sum(total.score is not None for total in totals)
    say(f"Wrote {output}: {counted(final, 'final total')}, {len(totals) - final} without one.")
    _say_rules(assignments, settings)
    for place, name in enumerate(assignments):
        _say_part(name, [total.parts[place] for total in totals])
        say_if_untimed(course, name, [s.result for s in classes[name] if s.result])
    _say_excused(totals)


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
    change_excuse(course, assignment, student, not undo, COMMAND)
    follow_slip_days(course, "", say)
    if undo:
        say(f"{assignment} counts again in the term total of {student}.")
    else:
        say(f"{assignment} leaves the term total of {student}, even if it was handed in.")
        say(f"To undo this: `arbres excuse {assignment} {student} --undo`.")
