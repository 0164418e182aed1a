"""`arbres submissions`: a student's submissions, and which of them counts."""

from graders.commands.output import columns, say
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import fill
from graders.intake.choices import choose, choose_variant
from graders.records.history import Rule, history_of
from graders.records.standing import standings
from graders.store.archive import Lost
from graders.store.deadlines import Deadlines
from graders.store.events import COMMAND
from graders.store.facts import Submission
from graders.store.inbox import Inbox
from graders.store.registered import registered

BY_RULE = "rule"


def submissions(
    course: Course, assignment: str, student: str, count: str | None, variant: int | None
) -> None:
    course.sources(assignment)
    inbox = Inbox(course, assignment)
    inbox.take([student] if student in course.students("submitted", assignment) else [])
    if not history_of(course, assignment, student).rows:
        raise ArbresError(
            f"{student!r} has handed in nothing for {assignment}: `arbres status` shows the ids."
        )
    if count:
        choose(course, assignment, student, None if count == BY_RULE else count, COMMAND)
    if variant is not None:
        id = _counted(course, assignment, student).id
        choose_variant(course, assignment, student, id, variant, COMMAND)
        say(f"The submission {id} is graded on variant {variant}.")
    history, (standing,) = (
        history_of(course, assignment, student),
        standings(course, assignment, [student]),
    )
    rows = [["Id", "Handed in", "", "Files"]]
    for each in history.submissions:
        time = course.local_time(each.time) if each.time else "undated"
        remarks = ["held" if standing.is_held else "counts"] * (each == standing.submission)
        remarks += ["chosen"] * (each.id == history.chosen)
        is_own = each in history.of_the_group
        remarks += ["withdrawn" if is_own else "set aside"] * (
            not is_own or each not in history.eligible
        )
        remarks += [f"from {sender}" for sender in history.senders_of(each)]
        rows.append([each.id, time, ", ".join(remarks), _copied(course, inbox, each)])
    columns(rows)
    choosing = f"arbres submissions {assignment} {student} --count ID"
    if not standing.handed_in:
        say(f"Their work has left submitted/, so none counts. To bring it back: {choosing}")
    elif standing.is_held:
        say(f"Their grade is held: {standing.problem}.")
    elif not standing.result:
        say(f"Next: arbres grade {assignment}")
    elif not count and len(rows) > 2:
        say(f"To choose the one that counts: {choosing}")


def _counted(course: Course, assignment: str, student: str) -> Submission:
    history, released = history_of(course, assignment, student), registered(course, assignment)
    rule = Rule(Deadlines.of(course, released, [student]), released.max_score)
    return counted.submission if (counted := rule.counted(history)) else rule.rivals(history)[-1]


def _copied(course: Course, inbox: Inbox, submission: Submission) -> str:
    """A folder in which to look at its files. Nothing reads it, and it can be deleted."""
    folder = course.private / "copies" / submission.assignment / submission.student / submission.id
    try:
        fill(folder, inbox.paths(submission))
    except Lost:
        return "lost"
    return submission.cause.english if submission.cause else str(folder)
