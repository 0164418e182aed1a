"""Saying which grades have moved, after a change and before they are sent out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from graders.actions.wording import Say, counted
from graders.course.folder import Course
from graders.course.term_settings import slip_days
from graders.errors import ArbresError
from graders.intake.moodle_deadlines import MoodleDeadlines
from graders.intake.sent_grades import GIVEN_OUT, GivenOut
from graders.lms.moodle_status import Deadline
from graders.records.feedback_zips import drop_outdated_zips
from graders.records.grade_changes import GradeChange, remember_grades, take_changes
from graders.records.refresh import refresh_penalties
from graders.records.standing import Standing, standings
from graders.records.windows import window_of
from graders.store.ledger import reading
from graders.store.recorded import recorded
from graders.store.sections import section_dues, sections_of
from graders.store.windows import window_settings


def is_graded(course: Course, assignment: str) -> bool:
    """Whether any work has been, by arbres or by nbgrader."""
    with reading(course) as db:
        return bool(course.in_sight("autograded", assignment) or recorded(db, assignment))


def follow_moodle(
    course: Course, assignment: str, say: Say, newer: Mapping[str, Deadline] | None = None
) -> None:
    """Those that were collected, and any later ones in `newer`. The caller holds the lock."""
    remember_grades(course, assignment)
    moodle = MoodleDeadlines(course, assignment)
    moodle.take(newer or {}, may_shorten=False)
    moodle.apply()
    for remark in moodle.remarks:
        say(remark)


def standings_to_send(course: Course, assignment: str, say: Say) -> list[Standing]:
    """For a caller that sends grades out, and holds the course's lock."""
    follow_moodle(course, assignment, say)  # Formgrader may have changed the due date
    everyone = standings(course, assignment)
    _say_changes(course, assignment, everyone, say)
    note_given_out(course, assignment, everyone)
    is_exam = window_settings(course, assignment).is_exam
    if is_exam and (writing := window_of(course, assignment).still_writing):
        say(f"Still writing {assignment}, so their grades are not settled: {', '.join(writing)}.")
    if swapped := [s.student for s in everyone if s.result and s.result.values_of]:
        say(
            f"The work of {', '.join(swapped)} held another variant's values than it is graded "
            f"on. If they were sent the wrong handout, run `arbres submissions {assignment} ID "
            "--variant N`."
        )
    if former := sum(bool(s.stored and s.result and not s.result.basis) for s in everyone):
        say(
            f"An earlier arbres stored {counted(former, 'result')} of {assignment} without a "
            f"record of its checks: if they have changed since, run `arbres grade {assignment}`."
        )
    return everyone


@contextmanager
def following(
    course: Course,
    assignment: str,
    say: Say,
    first: Callable[[list[Standing]], None] = lambda _: None,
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
            changes += _say_changes(course, assignment, everyone, say)
        if outdated := sum(bool(standing.outdated_by) for standing in everyone):
            say(f"{counted(outdated, 'grade')} out of date: run `arbres grade {assignment}`.")
    follow_slip_days(course, assignment, say)


@contextmanager
def following_sections(course: Course, say: Say) -> Iterator[None]:
    """Around a change that may move students to another section, and so to other due dates."""
    with reading(course) as db:
        before, names = sections_of(db), course.assignments()
        has_section_dues = any(section_dues(db, name) for name in names)
    for name in (name for name in names if has_section_dues and is_graded(course, name)):
        with course.locked(), suppress(ArbresError):
            remember_grades(course, name)
    yield
    with reading(course) as db:
        is_changed = has_section_dues and sections_of(db) != before
    moved: list[str] = []
    _follow(course, names if is_changed else [], moved.append)
    for line in moved:
        say(f"{line}.")
    if moved:
        say("A section's dates apply to past work too: an extension keeps a student's former date.")


def follow_slip_days(course: Course, changed: str, say: Say) -> None:
    """What one assignment spends or frees moves the penalties of the others."""
    others = [name for name in course.assignments() if name != changed] if slip_days(course) else []
    _follow(course, others, say)


def _follow(course: Course, assignments: Sequence[str], say: Say) -> None:
    for name in (name for name in assignments if is_graded(course, name)):
        with course.locked(), suppress(ArbresError):  # its own commands say what is wrong with it
            for change in take_changes(course, name, refresh_penalties(course, name)):
                say(f"Moved in {name}: {change}")


def _say_changes(
    course: Course, assignment: str, everyone: Sequence[Standing], say: Say
) -> list[GradeChange]:
    for change in (changes := take_changes(course, assignment, everyone)):
        say(f"Moved: {change}")
    for standing in everyone:
        if standing.earlier:
            which = f"{standing.earlier}, in `arbres submissions {assignment} {standing.student}`"
            say(f"An earlier submission of {standing.student} counts for {assignment}: {which}")
    for archive in drop_outdated_zips(course, assignment, everyone):
        say(f"Removed {archive}, which may be out of date: run `arbres feedback {assignment}`.")
    return changes


def note_given_out(course: Course, assignment: str, everyone: Sequence[Standing]) -> None:
    if any(standing.score is not None for standing in everyone):
        GIVEN_OUT.write(course, assignment, GivenOut(ever=True))
