"""What several commands say of where the class stands."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from graders.commands.moodle_dates import follow_moodle
from graders.commands.output import counted, say
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.intake.sent_grades import GIVEN_OUT, GivenOut
from graders.records.feedback_zips import drop_outdated_zips
from graders.records.grade_changes import GradeChange, remember_grades, take_changes
from graders.records.standing import Standing, standings
from graders.store.fingerprint import Today
from graders.store.ledger import reading
from graders.store.recorded import recorded


def is_graded(course: Course, assignment: str) -> bool:
    """Whether any work has been, by arbres or by nbgrader."""
    with reading(course) as db:
        return bool(course.in_sight("autograded", assignment) or recorded(db, assignment))


def refuse_other_language(course: Course, assignment: str) -> None:
    if language := Today(course, assignment).other_language:
        raise ArbresError(
            f"{assignment} is in {language}, so arbres has only its grades. For pages, run "
            f"`nbgrader generate_feedback {assignment}`."
        )


def standings_to_send(course: Course, assignment: str) -> list[Standing]:
    """For a command that sends grades out, and holds the course's lock."""
    follow_moodle(course, assignment)  # Formgrader may have changed the due date
    everyone = standings(course, assignment)
    _say_changes(course, assignment, everyone)
    if any(standing.score is not None for standing in everyone):
        GIVEN_OUT.write(course, assignment, GivenOut(ever=True))
    if former := sum(bool(s.stored and s.result and not s.result.basis) for s in everyone):
        say(
            f"An earlier arbres stored {counted(former, 'result')} of {assignment} without a "
            f"record of its checks: if they have changed since, run `arbres grade {assignment}`."
        )
    return everyone


@contextmanager
def following(
    course: Course, assignment: str, first: Callable[[list[Standing]], None] = lambda _: None
) -> Iterator[list[GradeChange]]:
    """Around a change. Afterwards it gives the standings to `first`, and says which grades have
    moved. The list then holds those."""
    changes: list[GradeChange] = []
    if is_graded(course, assignment):
        with course.locked(), suppress(ArbresError):  # the change may be what mends the course
            remember_grades(course, assignment)
    yield changes
    if is_graded(course, assignment):
        with course.locked():
            first(everyone := standings(course, assignment))
            changes += _say_changes(course, assignment, everyone)
        if outdated := sum(bool(standing.outdated_by) for standing in everyone):
            say(f"{counted(outdated, 'grade')} out of date: run `arbres grade {assignment}`.")


def _say_changes(
    course: Course, assignment: str, everyone: Sequence[Standing]
) -> list[GradeChange]:
    for change in (changes := take_changes(course, assignment, everyone)):
        causes = "; ".join(change.causes)
        say(f"Moved: {change.student}, {change.before} -> {change.after} ({causes})")
    for standing in everyone:
        if standing.earlier:
            which = f"{standing.earlier}, in `arbres submissions {assignment} {standing.student}`"
            say(f"An earlier submission of {standing.student} counts for {assignment}: {which}")
    for archive in drop_outdated_zips(course, assignment, everyone):
        say(f"Removed {archive}, which may be out of date: run `arbres feedback {assignment}`.")
    return changes


def say_who(everyone: Sequence[Standing], meanings: Mapping[str, str]) -> None:
    """A line for each status in `meanings`, then the reasons that are known."""
    for status, meaning in meanings.items():
        if theirs := [standing for standing in everyone if standing.status == status]:
            say(f"  {meaning}: {', '.join(standing.student for standing in theirs)}")
            for why in dict.fromkeys(standing.why for standing in theirs if standing.why):
                some = [standing.student for standing in theirs if standing.why == why]
                say(f"    {'All' if len(some) == len(theirs) > 1 else ', '.join(some)}: {why}.")
