"""A student's group: who is in it, and inviting, accepting and leaving."""

from dataclasses import dataclass, field

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from graders.intake import pairing
from graders.kit.messages import Message
from graders.store.groups import members_of
from graders.store.ledger import reading
from graders.store.registered import roster
from graders.store.variants import edition_of
from graders.web.own_work import OwnWork, own_work
from graders.web.pages import url
from graders.web.people import StudentPosting
from graders.web.refusals import Refusal

router = APIRouter(prefix="/tp")
_LONGEST = 320


@dataclass
class OwnGroup:
    partners: list[str]
    """Their names."""
    most: int
    has_new_variant: bool
    """Whether a change of group has replaced the variant that they had seen."""
    why_fixed: Message | None = None
    is_fixed_once_seen: bool = False
    """Whether the assignment has variants, or is an exam."""
    is_late_for_partner: bool = False
    """Whether handing in now would be on time for them, but not for everyone in their group."""
    feedback_waits: bool = False
    """Whether it is published, and they would see it but for a partner who can still hand in."""
    sent: list[str] = field(default_factory=list)
    """The guests of their invitations, each as they named them."""
    received: dict[str, dict[str, str]] = field(default_factory=dict)
    """By host, the name of each member of the group that invites them."""


def own_group(work: OwnWork) -> OwnGroup | None:
    """None if they work alone, and students form no groups."""
    course, tp, student = work.released.course, work.tp, work.student
    with reading(course) as db:
        most = pairing.group_size(course, tp)
        own = OwnGroup(partners_of(work), most, work.history.has_changed_variant)
        if own.most > 1:
            own.why_fixed = pairing.why_fixed(course, db, tp, student)
            has_variants = bool(edition_of(course, tp).values)
            own.is_fixed_once_seen = has_variants or work.window.settings.is_exam
        for each in pairing.invitations(db, tp, student) if own.most > 1 else ():
            if len(members := members_of(db, tp, each.host)) >= own.most:
                continue
            if each.host == student:
                own.sent.append(each.typed)
            else:
                names = roster(course, members)
                own.received[each.host] = {m: names.get(m, (m,))[0] for m in members}
    window, members = work.window, work.history.members
    late = {member for member in members if window.deadlines.is_late(member, window.now)}
    own.is_late_for_partner = bool(late) and student not in late and window.takes_from(student)
    is_due = window.settings.published and not (window.holds_feedback or window.awaits(student))
    own.feedback_waits = bool(members) and is_due and not window.shows_feedback(student)
    may_form = own.most > 1 and not own.why_fixed
    return own if own.partners or own.has_new_variant or own.received or may_form else None


def partners_of(work: OwnWork) -> list[str]:
    """Their names."""
    others = [member for member in work.history.members if member != work.student]
    names = roster(work.released.course, others) if others and work.entry else {}
    return [names.get(other, (other,))[0] for other in others]


@router.post("/{tp}/group")
def change(post: StudentPosting, tp: str) -> Response:
    with own_work(post.site, post.id, tp) as work:  # they may not see the assignment yet
        concerned = {post.id, *work.history.members}
    course, action, other = post.course, post.text("action"), post.text("other")[:_LONGEST]
    try:
        if action == "invite":
            pairing.invite(course, tp, post.id, other)
        elif action == "withdraw":
            pairing.drop_invitation(course, tp, host=post.id, typed=other)
        elif action == "decline":
            pairing.drop_invitation(course, tp, host=other, guest=post.id)
        elif action == "accept":
            pairing.accept(course, tp, post.id, other, post.text("members").split("/"))
        elif action == "leave":
            pairing.leave(course, tp, post.id)
        else:
            raise Refusal(400, "site.bad-request")
    except pairing.Barred as barred:
        raise Refusal(409, barred.message) from None
    for student in concerned if action in ("accept", "leave") else ():
        post.site.dispatcher.record(tp, student)
    return RedirectResponse(f"/#{url(tp)[1:]}", 303)
