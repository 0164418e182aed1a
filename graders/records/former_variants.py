"""Work that may answer another variant than it is graded on, after a change of group or variant."""

from collections.abc import Iterator

from sqlalchemy import Connection

from graders.course.folder import Course
from graders.records.history import History, histories_having
from graders.store.connection import Students
from graders.store.facts import Submission, results_of
from graders.store.groups import Membership
from graders.store.ledger import reading
from graders.store.recorded import recorded, result_of
from graders.store.results import Result
from graders.store.variants import edition_of, ever_dealt


def former_variants(
    course: Course, db: Connection, assignment: str, only: Students
) -> Iterator[tuple[str, str]]:
    """Work that seems to answer a variant which they, or a partner, were given too."""
    if not edition_of(course, assignment).values:
        return
    histories = histories_having(db, assignment, only, "group", "variant-choice")
    teams = {student: _team(student, history) for student, history in histories.items()}
    dealt = ever_dealt(course, assignment, set().union(*teams.values())) if teams else {}
    seen = {student: {n for m in team for n in dealt[m]} for student, team in teams.items()}
    if not (students := [student for student in seen if len(seen[student]) > 1]):
        return
    shown = recorded(db, assignment, students)
    for student in filter(shown.__contains__, students):
        history, result = histories[student], result_of(course, shown[student])
        sent = history.sent_as(shown[student].submission)
        chosen = (each.data for each in history.facts.events if each.kind == "variant-choice")
        is_open = result and sent and {"id": sent.id, "number": result.variant} not in chosen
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
