"""The roster and the staff: who is on them, and adding to them."""

import secrets
import threading
from dataclasses import dataclass

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from graders.actions.enrolling import enrol, place, section_moves
from graders.actions.moving_grades import following_sections
from graders.actions.wording import counted
from graders.errors import ArbresError
from graders.lms.sheets import Sheet
from graders.lms.table import csv_bytes
from graders.store.events import log_lastingly
from graders.store.links import issue_links, link_for, read_links
from graders.store.marks import Conflict
from graders.store.registered import roster, students_of
from graders.web.failures import status_of
from graders.web.pages import page
from graders.web.people import Instructor, InstructorPosting, Post, Visit
from graders.web.running.links import go_to_link
from graders.web.running.remedies import for_browser
from graders.web.running.sent_sheets import sheet_of, uploaded_sheet
from graders.web.sections import in_section

router = APIRouter(prefix="/course/-")
_PER_PAGE = 50
_LONGEST_NAME = 60


@dataclass
class Preview:
    sheet: Sheet
    pasted: str
    said: str = ""
    """What came of it, once it has been confirmed."""


class Previewed:
    """The latest sheets that were shown to be confirmed. Nobody leaves a roster once on it."""

    _KEPT = 8

    def __init__(self) -> None:
        self._held: dict[str, Preview] = {}
        self.lock = threading.Lock()

    def keep(self, preview: Preview) -> str:
        with self.lock:
            latest = [*self._held.items(), (key := secrets.token_hex(8), preview)]
            self._held = dict(latest[-self._KEPT :])
        return key

    def get(self, key: str) -> Preview | None:
        return self._held.get(key)


def _previewed(visit: Visit) -> Previewed:
    previewed: Previewed = visit.request.app.state.sheets
    return previewed


@router.get("/students")
def students(visit: Instructor, find: str = "", start: int = 0, sheet: str = "") -> Response:
    return _students_page(visit, {}, find.strip(), max(0, start), _previewed(visit).get(sheet))


def _students_page(
    visit: Visit,
    refused: dict[str, Exception],
    find: str = "",
    start: int = 0,
    preview: Preview | None = None,
) -> Response:
    """`refused` is by the name of the form that was sent."""
    names = roster(visit.course)
    everyone = [
        (id, *names.get(id, (id, "")))
        for id in in_section(visit.request, students_of(visit.course))
    ]
    found = [who for who in everyone if find.casefold() in " ".join(who).casefold()]
    typed = {"pasted": preview.pasted} if preview and not preview.said else {}
    return page(
        visit.request,
        "running/students.html",
        max(map(status_of, refused.values()), default=200),
        is_by_section=True,
        section_path="/course/-/students",
        count=len(everyone),
        listed=found[start : start + _PER_PAGE],
        paging={"find": find, "start": start, "size": _PER_PAGE, "total": len(found)},
        staff=[(k.id, k.role) for k in read_links(visit.course).links if k.role != "student"],
        refused={form: for_browser(error) for form, error in refused.items()},
        typed=visit.form if isinstance(visit, Post) else typed,
        said=preview.said if preview else "",
    )


@router.post("/students")
def add_student(post: InstructorPosting) -> Response:
    row = [post.text(name) for name in ("first", "last", "email", "id")]
    content = csv_bytes([["First name", "Last name", "Email", "Student id"], row])
    try:
        if row[2] and "@" not in row[2]:
            raise ArbresError(f"{row[2]!r} is not an email address.")
        if not (sheet := sheet_of(content, "The form")).people:
            raise ArbresError("Give at least a name, an email or an id.")
        (student,), *_ = _enrol(post, sheet)
    except ArbresError as error:
        said = str(error).replace("The form, line 2", "Not added")
        return _students_page(post, {"one": ArbresError(said)})
    return go_to_link(student, "student")


@router.post("/roster")
def preview_roster(post: InstructorPosting) -> Response:
    is_pasted, pasted = "pasted" in post.form, str(post.form.get("pasted", ""))
    try:  # the text is not trimmed, since a tab at either end stands for an empty cell
        sheet = sheet_of(pasted.encode(), "The list") if is_pasted else uploaded_sheet(post)
        if not sheet.people:
            raise ArbresError(f"{sheet.table.path} lists nobody under its header.")
        placed, ids = place(post.course, sheet)
    except ArbresError as error:
        return _students_page(post, {"pasted" if is_pasted else "file": error})
    known = {*students_of(post.course)}
    return page(
        post.request,
        "running/roster.html",
        key=_previewed(post).keep(Preview(sheet, pasted)),
        new=[placed.students[id] for id in ids if id not in known],
        known=len(known.intersection(ids)),
        notes=[*map(for_browser, sheet.notes)],
        moves=section_moves(post.course, placed),
    )


@router.post("/roster/confirm")
def confirm_roster(post: InstructorPosting) -> Response:
    previewed = _previewed(post)
    with previewed.lock:
        if not (preview := previewed.get(key := post.text("key"))):
            lost = Conflict("The service no longer has that list, and added nobody. Send it again.")
            return _students_page(post, {"file": lost})
        if not preview.said:
            _, new, moves = _enrol(post, preview.sheet)
            preview.said = " ".join([f"Added {counted(len(new), 'student')}.", *moves])
    return RedirectResponse(f"/course/-/students?sheet={key}", 303)


def _enrol(post: Post, sheet: Sheet) -> tuple[list[str], list[str], list[str]]:
    """Return the ids that the sheet lists, those of them that are new, and its moves of section."""
    with post.course.locked():
        known, grades = {*students_of(post.course)}, list[str]()
        with following_sections(post.course, grades.append):
            ids, moves = enrol(post.course, sheet)
        if moves := moves + grades:
            log_lastingly(post.course, post.id, f"changed the roster: {' '.join(moves)}")
        issue_links(post.course)
        if new := [id for id in ids if id not in known]:
            who = new[0] if len(new) == 1 else counted(len(new), "student")
            log_lastingly(post.course, post.id, f"added {who} to the roster")
    return ids, new, moves


@router.post("/assistants")
def add_assistant(post: InstructorPosting) -> Response:
    course, name = post.course, post.text("assistant")
    roles = {link.role for link in read_links(course).links if link.id == name}
    try:
        if not (name and name.isprintable() and len(name) <= _LONGEST_NAME):
            raise ArbresError(f"Give the assistant a name of at most {_LONGEST_NAME} characters.")
        if roles - {"assistant"} or name in students_of(course):
            raise ArbresError(
                f"A student or an instructor is already {name!r}: choose another name."
            )
    except ArbresError as error:
        return _students_page(post, {"assistant": error})
    if not roles:
        link_for(course, name, "assistant")
        log_lastingly(course, post.id, f"added the assistant {name}")
    return go_to_link(name, "assistant")
