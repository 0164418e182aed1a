"""What an instructor does about the LMS: rights, bindings, and grades that were refused."""

from fastapi import APIRouter, HTTPException, Response

from graders.errors import ArbresError
from graders.store.ledger import reading
from graders.store.links import read_links
from graders.store.lms_accounts import appoint, bound_accounts, unbind
from graders.store.registered import roster
from graders.web.lti.activities import faulty_activities, forget_faulty_activities
from graders.web.lti.deliveries import forget_answers
from graders.web.pages import go_to, page
from graders.web.people import Instructor, InstructorPosting

router = APIRouter(prefix="/course")
_ACCOUNTS = "-", "accounts"  # no assignment has a page of that name
_MOST_LISTED = 50


@router.get("/-/accounts")
def accounts(visit: Instructor, find: str = "") -> Response:
    course, find = visit.course, find.strip()
    with reading(course):
        found, names, faulty = bound_accounts(course), roster(course), faulty_activities(course)
    students = sorted(
        (
            (name, account)
            for account in found
            if account.student
            for name, _ in [names.get(account.student, (account.student, ""))]
            if find.casefold() in f"{account.student} {name}".casefold()
        ),
        key=lambda each: each[1].student,
    )
    return page(
        visit.request,
        "lms_accounts.html",
        staff=sorted((each for each in found if each.staff), key=lambda each: each.staff),
        roles={link.id: link.role for link in read_links(course).links if link.role != "student"},
        students=students[:_MOST_LISTED],
        more=len(students[_MOST_LISTED:]),
        find=find,
        faulty=faulty,
    )


@router.post("/-/accounts")
def change_account(post: InstructorPosting) -> Response:
    match post.text("action"):
        case "unbind":
            unbind(post.course, [post.text("id")])
        case "assistant":
            appoint(post.course, post.text("id"), "assistant")
        case "instructor":
            appoint(post.course, post.text("id"), "instructor")
        case action:
            raise ArbresError(f"There is no action {action!r}.")
    return go_to("course", *_ACCOUNTS)


@router.post("/{tp}/lms")
def try_again(post: InstructorPosting, tp: str) -> Response:
    if tp not in post.site.assignments:
        raise HTTPException(404)
    forget_faulty_activities(post.course, tp)
    forget_answers(post.course, tp)
    post.site.grade_return.resume()
    return go_to("course", tp)
