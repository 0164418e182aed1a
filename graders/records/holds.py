"""The grades that a change of group or of variant leaves in doubt, which wait for the staff."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import takewhile

from sqlalchemy import Connection, select

from graders.course.folder import Course
from graders.records.group_faults import group_faults
from graders.records.history import History
from graders.store.connection import Students
from graders.store.facts import Event, Submission, facts_of, results_of
from graders.store.groups import Membership
from graders.store.ledger import reading
from graders.store.recorded import recorded, result_of
from graders.store.registered import Registered
from graders.store.results import Result
from graders.store.schema import EVENT
from graders.store.variants import edition_of, ever_dealt


def holds(
    course: Course, db: Connection, assignment: Registered, only: Students = None
) -> dict[str, str]:
    """Their causes, by student, for at least these."""
    name, faults = assignment.name, group_faults(course, db, assignment, only)
    has_variants = bool(edition_of(course, name).values)
    moved = _having(db, name, only, "group", "variant-choice") if has_variants else {}
    return loans(db, name, only) | faults | dict(_former_variants(course, db, name, moved))


def may_be_held(history: History) -> bool:
    """A change of group that was undone leaves only its undoing among the facts."""
    return any(each.kind in ("group", "undo", "variant-choice") for each in history.facts.events)


def _having(db: Connection, assignment: str, only: Students, *kinds: str) -> dict[str, History]:
    """The students who have an event of one of these kinds."""
    theirs = select(EVENT.c.student).filter_by(assignment=assignment).where(EVENT.c.kind.in_(kinds))
    found = {*db.scalars(theirs)}
    students = sorted(found if only is None else found.intersection(only))
    facts = facts_of(db, assignment, students, [Submission, Event]) if students else {}
    return {student: History(facts[student]) for student in students}


def loans(db: Connection, assignment: str, only: Students = None) -> dict[str, str]:
    """Why each is held whose submission came from someone with whom they no longer work."""
    histories, found = _having(db, assignment, only, "loan"), {}
    shown = recorded(db, assignment, [*histories]) if histories else {}
    for student, history in histories.items():
        key = shown[student].submission if student in shown else ""
        counted = [history.as_sent(row.id) for row in history.rows if row.key == key]
        counted = [each for each in counted if each in history.eligible]
        for submission in filter(None, [*counted, history.current] if history.current else []):
            if giver := _former_giver(history, submission):
                found[student] = (
                    f"their submission was handed in by {giver}, and they no longer work together: "
                    f"if it is theirs too, run `arbres submissions {assignment} {student} --count "
                    f"{submission.id}`; if not, choose another, or delete their folders in "
                    "submitted/ and autograded/"
                )
    return found


def _former_giver(history: History, submission: Submission) -> str:
    """Nobody, once the staff have chosen or an LMS says whose the work is."""
    if (joined := Membership.after(history.facts.events)) and joined.group.is_from_lms:
        return ""
    since = takewhile(lambda each: each.kind != "choice", reversed(history.facts.events))
    givers = [
        e.data["giver"] for e in since if e.kind == "loan" and e.data["work"] == submission.work
    ]
    return "" if not givers or {*givers} & {submission.student, *history.members} else givers[0]


@contextmanager
def naming_loans(course: Course, assignment: str, remarks: list[str]) -> Iterator[None]:
    """Around a change of groups. The grades that it holds are added to the `remarks`."""
    with reading(course) as db:
        before = loans(db, assignment)
    yield
    with reading(course) as db:
        after = loans(db, assignment)
    remarks += [f"The grade of {s} is held: {after[s]}." for s in after if s not in before]


def _former_variants(
    course: Course, db: Connection, assignment: str, histories: Mapping[str, History]
) -> Iterator[tuple[str, str]]:
    """Work that seems to answer a variant which they, or a partner, were given too."""
    teams = {student: _team(student, history) for student, history in histories.items()}
    dealt = ever_dealt(course, assignment, set().union(*teams.values())) if teams else {}
    seen = {student: {n for m in team for n in dealt[m]} for student, team in teams.items()}
    if not (students := [student for student in seen if len(seen[student]) > 1]):
        return
    shown = recorded(db, assignment, students)
    for student in filter(shown.__contains__, students):
        history, result = histories[student], result_of(course, shown[student])
        id = next((row.id for row in history.rows if row.key == shown[student].submission), "")
        chosen = (each.data for each in history.facts.events if each.kind == "variant-choice")
        is_open = result and id and {"id": id, "number": result.variant} not in chosen
        if result and is_open and (sign := _sign(result, seen[student])):
            cause = (
                f"their work {sign}, which they or a partner were given, but is graded on variant "
                f"{result.variant}: choose its variant on their page, or run "
                f"`arbres submissions {assignment} {student} --variant N`"
            )
            yield student, cause


def likely_variants(course: Course, submission: Submission, history: History) -> list[int]:
    """Those that the work may answer. Its feedback would show any other to the wrong student."""
    assignment, team = submission.assignment, _team(submission.student, history)
    with reading(course) as db:
        graded = history.find(submission.id) or submission
        stored = results_of(db, [graded]).get(graded.key)
        if not history.variant_of(submission):
            return [*range(1, len(edition_of(course, assignment).values) + 1)]
        numbers = set().union(*ever_dealt(course, assignment, team).values())
    if stored and (result := result_of(course, stored)):
        numbers = numbers.union(*(result.right_for or {}).values(), [result.values_of or 0]) - {0}
    return sorted(numbers)


def _team(student: str, history: History) -> set[str]:
    """With their partners, and those whose work they have shared."""
    joined = Membership.after(history.facts.events)
    former = [*joined.typed_with, *joined.handed_in_with] if joined else []
    return {student, *history.members, *former}


def _sign(result: Result, seen: set[int]) -> str:
    if result.values_of in seen:
        return f"holds the values of variant {result.values_of}"
    for name, numbers in (result.right_for or {}).items():
        for number in sorted(seen.intersection(numbers)):
            return f"has an answer to {name} that is right for variant {number}"
    return ""
