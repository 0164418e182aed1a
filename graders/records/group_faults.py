"""Why the members of a group cannot be said to have one grade. Each cause holds their grades."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from graders.course.folder import Course
from graders.records.history import History
from graders.store.connection import Students
from graders.store.deadlines import Deadlines
from graders.store.facts import Event, StoredResult, Submission, facts_of
from graders.store.groups import Group, groups_of
from graders.store.recorded import recorded, recorded_rows
from graders.store.registered import Registered
from graders.store.shared_marks import adjusted_among, disputes
from graders.store.variants import dealt_in

_CHOOSE = "choose the group's submission on the page of a member who has it"
_LEFT_OUT = (
    "a member of their group has a submission that they lack, which may be a former group's: if "
    f"it is this one's, {_CHOOSE}"
)
_OTHER_WORK = f"the members of their group have different submissions: {_CHOOSE}"
_FORMER_WORK = (
    f"their group has only submissions from before it was formed: if one is theirs, {_CHOOSE}; if "
    "not, delete that member's folders in submitted/ and autograded/"
)
_OTHER_VARIANT = (
    "their group's submission is graded on different variants: on a member's page, choose the "
    "variant that it answers"
)
_OTHER_RESULT = (
    f"their group's submission has different results: {_CHOOSE}, or run `arbres grade --force`"
)
_OTHER_MARKS = (
    "in {}, the members of their group have different marks or comments: on a member's page, give "
    "theirs to the group, or keep it for that member only"
)


@dataclass(frozen=True)
class _Member:
    history: History
    result: StoredResult | None
    """The one that is recorded, unless a fact has come since."""

    @property
    def counted(self) -> Submission | None:
        key = self.result and self.result.submission
        return next((self.sent(row) for row in self.history.rows if row.key == key), None)

    def sent(self, submission: Submission) -> Submission:
        return self.history.as_sent(submission.id) or submission


def differing_marks(
    db: Connection, assignment: Registered, groups: Mapping[str, Group]
) -> dict[str, str]:
    return {s: _OTHER_MARKS.format(cell) for s, cell in disputes(db, assignment, groups).items()}


def group_faults(
    course: Course, db: Connection, assignment: Registered, only: Students = None
) -> dict[str, str]:
    """By student, for at least these."""
    if not (groups := groups_of(db, name := assignment.name, only)):
        return {}
    faults = differing_marks(db, assignment, groups)
    facts, shown = facts_of(db, name, [*groups], [Submission, Event]), recorded(db, name, [*groups])
    settled = {row.student for row in recorded_rows(db, name, [*groups]) if not row.has_news}
    latest = {s: facts[s].submissions[-1].key for s in groups if facts[s].submissions}
    apart = adjusted_among(db, [*latest.values()])
    for group in {*groups.values()}:
        histories = {s: History(facts[s]) for s in group.members if s in latest}
        members = {
            student: _Member(history, shown.get(student) if student in settled else None)
            for student, history in histories.items()
            if latest[student] not in apart and not history.is_withdrawn
        }
        if members:
            faults |= dict.fromkeys({*group.members} - {*latest}, _LEFT_OUT)
        if members and (fault := _fault(course, assignment, members)):
            faults |= dict.fromkeys(members, fault)
    return faults


def _fault(course: Course, assignment: Registered, members: Mapping[str, _Member]) -> str:
    counted = {student: own for student, member in members.items() if (own := member.counted)}
    works = {submission.work for submission in counted.values()}
    latest = {member.sent(member.history.eligible[-1]).work for member in members.values()}
    if not all(member.history.current for member in members.values()):
        return _OTHER_WORK if len(latest) > 1 else _FORMER_WORK
    if len(latest) > 1 and (len(works) > 1 or len(counted) < len(members)):
        return _OTHER_WORK
    if len(works) > 1:  # which only a deadline of one's own explains
        deadlines = Deadlines.of(course, assignment, [*counted])
        cases = {(deadlines[student], own.work) for student, own in counted.items()}
        return _OTHER_WORK if len(cases) > len({deadline for deadline, _ in cases}) else ""
    if len({dealt_in(members[s].history.facts.events, own) for s, own in counted.items()}) > 1:
        return _OTHER_VARIANT
    results = {(r.checks, r.cause, r.points) for m in members.values() if (r := m.result)}
    return _OTHER_RESULT if len(results) > len({checks for checks, _, _ in results}) else ""
