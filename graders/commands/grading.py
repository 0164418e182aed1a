"""`arbres grade`."""

from collections.abc import Sequence

from graders.actions.moving_grades import following
from graders.actions.wording import counted
from graders.commands.deadlines import say_if_untimed
from graders.commands.output import columns, progress, say
from graders.course.folder import Course
from graders.course.stock_settings import unapplied_notice
from graders.errors import ArbresError
from graders.grading.assignment_plan import load_plan
from graders.grading.recorder import Recorded
from graders.grading.whole_class import Options, grade_class
from graders.records.standing import Standing
from graders.store.groups import groups_of
from graders.store.inbox import Inbox
from graders.store.ledger import reading
from graders.store.recorded import recorded_rows
from graders.store.results import Result
from graders.workspace.bell import Bell


def grade(
    course: Course,
    assignment: str,
    student: str | None = None,
    jobs: int | None = None,
    force: bool = False,
    confined: bool = True,
    ignore_model: bool = False,
    scheduler: str | None = None,
) -> None:
    course.sources(assignment)
    if rung := Bell(course, assignment).ring():
        say(f"Handed in {counted(len(rung), 'draft')}, each as it was at its bell.")
    with reading(course) as db:
        known = [row.student for row in recorded_rows(db, assignment, None)]
        grouped = [*groups_of(db, assignment)]
    inbox = Inbox(course, assignment)
    inbox.take([s for s in known if not inbox.folder(s).is_dir()])  # withdrawn, or on its way
    inbox.take(grouped)  # what was put in one member's folder gives the others theirs
    excluded = course.directory.student_id_exclude.split(",")
    students = [s for s in course.students("submitted", assignment) if s not in excluded]
    if student is not None:
        students = [s for s in students if s == student]
    if not students:
        whose = "" if student is None else f" from {student!r}"
        expected = course.folder("submitted", assignment, student or "STUDENT")
        raise ArbresError(
            f"No submission of {assignment}{whose}: `arbres collect` puts them in {expected}."
        )
    if notice := unapplied_notice(course.config):
        say(notice)
    plan = load_plan(course, assignment, confined or bool(scheduler))  # a cluster always confines
    options = Options(jobs, force, ignore_model or course.ignores_model, scheduler)
    changes: list[Recorded] = []
    held: set[str] = set()

    def tabulate(everyone: Sequence[Standing]) -> None:
        held.update(each.student for each in everyone if each.result and each.problem)
        _tabulate(changes, everyone, held)

    with following(course, assignment, say, tabulate) as moved:
        changes += grade_class(course, plan, students, options, progress, say)
    _summarise(changes, len(moved), held)
    say_if_untimed(course, assignment, [change.result for change in changes])


def _tabulate(changes: list[Recorded], everyone: Sequence[Standing], held: set[str]) -> None:
    now = {standing.student: standing for standing in everyone}
    news = (c for c in changes if c.redone or c.result.cause or c.result.student in held)
    if shown := {change.result.student: change.result for change in news}:
        rows = [(s, _score(result), _remarks(result, now[s])) for s, result in shown.items()]
        columns([("Student", "Automatic", "Remarks"), *rows])
        say()


def _summarise(changes: list[Recorded], moved: int, held: set[str]) -> None:
    if outdated := [change.result.student for change in changes if change.outdated]:
        say(f"Marked by hand before the work changed; confirm in Formgrader: {', '.join(outdated)}")
    redone = sum(change.redone for change in changes)
    review = sum(bool(c.result.cause) or c.result.student in held for c in changes)
    say(
        f"{counted(len(changes), 'submission')}: {redone} done, {len(changes) - redone} unchanged; "
        f"{counted(moved, 'grade')} moved; {review} to review."
    )


def _score(result: Result) -> str:
    return "not graded" if result.score is None else f"{result.score:g}/{result.max_score:g}"


def _remarks(result: Result, standing: Standing) -> str:
    if why := result.cause.english if result.cause else standing.problem:
        return f"needs review: {why}"
    remarks = [
        f"{name}: {verdict.mistake or 'wrong'}"
        for name, verdict in result.exercises.items()
        if verdict.score < verdict.max_score
    ]
    if len(remarks) > 1 and all(r.endswith((": stub", ": unanswered")) for r in remarks):
        remarks = [f"{len(remarks)} exercises left blank"]
    if manual := sum(mark is None for mark in standing.marks.values()):
        remarks.append(f"{counted(manual, 'answer')} for Formgrader")
    return "; ".join(remarks + [notice.english for notice in result.repairs])
