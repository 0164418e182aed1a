"""The instructor's page on an assignment's groups."""

from collections.abc import Callable, Sequence

from fastapi import APIRouter, Response

from graders.actions.grouping import LONGEST_NAME, assign, assign_from, groups_in
from graders.errors import ArbresError
from graders.intake.pairing import LARGEST, group_size, set_group_size
from graders.intake.roster import Roster
from graders.store.groups import STAFF, STUDENTS
from graders.store.ledger import writing
from graders.store.registered import registered, roster, students_of
from graders.store.shared_marks import share
from graders.web.failures import status_of
from graders.web.one_student import Theirs
from graders.web.pages import page, url
from graders.web.people import Instructor, InstructorPosting, Post, Visit
from graders.web.running.remedies import for_browser
from graders.web.running.sent_sheets import sheet_of, uploaded_sheet
from graders.web.sections import in_section

router = APIRouter(prefix="/course/{tp}")


@router.get("/groups")
def groups(visit: Instructor, tp: str) -> Response:
    return _page(visit, tp)


def _page(
    visit: Visit, tp: str, said: Sequence[str] = (), refused: ArbresError | None = None
) -> Response:
    released, known = visit.site.released(tp), roster(visit.course)
    names = {student: known.get(student, (student,))[0] for student in students_of(visit.course)}
    found = groups_in(visit.course, tp)
    grouped = {member for group in found for member in group.members}
    shown = {*in_section(visit.request, names)}
    return page(
        visit.request,
        "groups.html",
        status_of(refused) if refused else 200,
        tp=released.name,
        is_by_section=True,
        section_path=url("course", tp, "groups"),
        groups=[group for group in found if shown.intersection(group.members)],
        group_names=[group.name for group in found],
        origins={STAFF: "The staff", STUDENTS: "The students"},
        names=names,
        alone=[student for student in names if student in shown and student not in grouped],
        size=group_size(visit.course, tp),
        largest=LARGEST,
        longest=LONGEST_NAME,
        said=[*map(for_browser, said)],
        refused=refused and for_browser(refused),
        typed=visit.form if refused and isinstance(visit, Post) else {},
    )


def _changed(post: Post, tp: str, change: Callable[[], list[str]]) -> Response:
    post.site.released(tp)
    try:
        remarks = change()
    except ArbresError as error:
        return _page(post, tp, refused=error)
    post.site.dispatcher.record(tp)
    return _page(post, tp, ["Saved.", *remarks])


@router.post("/groups/sheet")
def send_sheet(post: InstructorPosting, tp: str) -> Response:
    def change() -> list[str]:
        pasted = str(post.form.get("pasted", ""))  # a tab at either end stands for an empty cell
        is_pasted = "pasted" in post.form
        sheet = sheet_of(pasted.encode(), "The list") if is_pasted else uploaded_sheet(post)
        return assign_from(post.course, tp, sheet, post.id, may_add=False)

    return _changed(post, tp, change)


@router.post("/groups/move")
def move(post: InstructorPosting, tp: str) -> Response:
    def change() -> list[str]:
        known, typed = Roster(post.course, tp), post.text("student")
        if len(found := known.knows_as(typed) or known.called(typed)) != 1:
            raise ArbresError(f"Not moved: {typed!r} is not one student's id, email or name.")
        return assign(post.course, tp, dict.fromkeys(found, post.text("group")), post.id)

    return _changed(post, tp, change)


@router.post("/groups/size")
def set_size(post: InstructorPosting, tp: str) -> Response:
    def change() -> list[str]:
        typed = post.text("size")
        most = int(typed) if typed.isdecimal() and len(typed) < 9 else 0
        set_group_size(post.course, tp, most, post.id)
        return []

    return _changed(post, tp, change)


@router.post("/students/{student}/group-marks")
def give_marks_to_group(post: InstructorPosting, case: Theirs) -> Response:
    with writing(post.course) as db:
        share(db, registered(post.course, case.tp), [case.student], post.id)
    return case.back()
