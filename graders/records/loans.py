"""Submissions that came from a former partner, and are held until the staff say whose they are.

A student is *lent* what their group handed in before they joined it, what a partner uploaded to an
LMS, and what comes from partners whom a move by the staff gave them, as that may be a mistake,
even through the draft after they have parted. It counts for as long as they work with one of its
givers. Even first partners may be a mistake, so what one of them handed in does not pass over the
work of those whom they have left.
"""

from collections.abc import Iterator, Mapping

from sqlalchemy import Connection

from graders.records.history import History, histories_having
from graders.store.connection import Students
from graders.store.facts import Event, Facts, Submission, event
from graders.store.groups import Membership, memberships
from graders.store.recorded import recorded

WITHDRAW = "delete their folders in submitted/ and autograded/, and run `arbres grade`"


def lending(
    assignment: str, work: str, taker: str, group: Mapping[str, History]
) -> Iterator[Event]:
    """The events that say whose a work is, for a member of the `group` who is given it."""
    having = [s for s, history in group.items() if any(row.work == work for row in history.rows)]
    for holder in () if taker in having else having:
        for giver in group[holder].givers(work, "upload"):
            yield event("upload", assignment, taker, work=work, giver=giver)
        for giver in group[holder].givers(work, "loan") or [holder]:
            yield event("loan", assignment, taker, work=work, giver=giver)


def sending(new: Submission, sender: str, facts: Facts, is_draft: bool) -> Iterator[Event]:
    """The events that say whose a member's `new` submission is, as `sender` hands it in."""
    if not (own := Membership.after(facts.events)):
        return
    whose = new.assignment, new.student
    givers = [*own.hosts, *own.lenders] if is_draft else []
    if own.group.members[1:] and new.route in ("upload", "workspace"):
        yield event("upload", *whose, work=new.work, giver=sender)
        givers = [sender] if sender in own.strangers else givers
    yield from (event("loan", *whose, work=new.work, giver=giver) for giver in givers)


def loans(db: Connection, assignment: str, only: Students = None) -> dict[str, str]:
    """Why each is held whose submission came from someone with whom they no longer work."""
    histories = histories_having(db, assignment, only, "loan") | _parted(db, assignment, only)
    found = {}
    shown = recorded(db, assignment, [*histories]) if histories else {}
    for student, history in histories.items():
        counted = history.sent_as(shown[student].submission) if student in shown else None
        is_chosen = history.current and history.current.id == history.chosen
        in_use = [
            None if is_chosen or counted not in history.eligible else counted,
            history.current,
        ]
        for submission in filter(None, in_use if history.current else []):
            if giver := former_giver(history, submission) or _rival_sender(history, submission):
                found[student] = (
                    f"their submission came from {giver}, and they no longer work together: "
                    f"if it is theirs too, run `arbres submissions {assignment} {student} --count "
                    f"{submission.id}`; if not, choose another, or {WITHDRAW}"
                )
    return found


def left_behind(db: Connection, assignment: str) -> dict[str, str]:
    """For each member of a group whose submission a former partner handed in, that partner."""
    return {
        student: sender
        for student, history in _parted(db, assignment, None).items()
        if history.members and history.current
        if (sender := _gone(history, history.current, "upload"))
    }


def _parted(db: Connection, assignment: str, only: Students) -> dict[str, History]:
    """Those who have parted from someone with whom they had a submission."""
    students = [
        student
        for student, own in memberships(db, assignment, only).items()
        if {*own.handed_in_with} - {*own.group.members}
    ]
    return histories_having(db, assignment, students, "upload") if students else {}


def former_giver(history: History, submission: Submission) -> str:
    return _gone(history, submission, "loan")


def _rival_sender(history: History, submission: Submission) -> str:
    """Who handed it in and is gone, if those who remain have handed in other work."""
    senders = {sender for each in history.beside(submission) for sender in history.senders_of(each)}
    has_rival = senders & {submission.student, *history.members}
    return _gone(history, submission, "upload") if has_rival else ""


def _gone(history: History, submission: Submission, kind: str) -> str:
    """Someone whom the events of this `kind` name as its source, if none of those is in the group.
    Nobody, once the staff have chosen it since they parted, or an LMS says whose it is."""
    if (joined := Membership.after(history.facts.events)) and joined.group.is_from_lms:
        return ""
    givers: list[str] = []
    members: list[str] = []
    for each in history.facts.events:
        if each.kind == "group":
            members = each.data["group"]["members"]
        elif each.kind == kind and each.data["work"] == submission.work:
            givers.append(each.data["giver"])
        elif each.kind == "choice" and givers and {*givers}.isdisjoint(members):
            chosen = history.as_sent(each.data["id"])
            givers = [] if chosen and chosen.work == submission.work else givers
    return "" if not givers or {*givers} & {submission.student, *history.members} else givers[0]
