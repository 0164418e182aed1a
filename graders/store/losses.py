"""Telling a course that has lost its records from one that has none yet.

The latest backup says what there was. Of what it has not seen, the course's other files tell.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from graders.course.folder import Course
from graders.course.layout import SECRET, STATE
from graders.errors import ArbresError
from graders.store import journal
from graders.store.backups import GRADEBOOK, Backup, latest
from graders.store.connection import Unavailable
from graders.store.copies import ACCEPT
from graders.store.schema import REVISION
from graders.store.summary import Query, Summary, querying, summarise

SECRET_LENGTH = 64
_REGISTERED = """SELECT name, id, EXISTS (
    SELECT 1 FROM submitted_assignment s WHERE s.assignment_id = a.id) FROM assignment a"""
_ANY_OF = "SELECT 1 FROM {} WHERE assignment = :name"
_found_whole: dict[Path, object] = {}
"""For each course, what its gradebook looked like when it was last found to lack nothing."""


class Newer(ArbresError):
    """The course has been migrated by a later release."""


@dataclass(frozen=True)
class Loss:
    path: str
    """In the course, as `arbres restore` takes it."""
    cause: str
    cost: str
    """What going on without it means."""


def refuse_losses(course: Course) -> None:
    for loss in losses(course):
        raise refusal(course, loss)


def losses(course: Course) -> Iterator[Loss]:
    last = latest(course.root)
    if fault := _gradebook_fault(course, last):
        cause = f"The gradebook ({course.gradebook_file or 'on its server'}) {fault}"
        cost = "those marks, comments, rubrics, second looks and deadlines, and the roster"
        yield Loss(GRADEBOOK, cause, cost)
    yield from filter(None, [secret_loss(course, last)])


def refusal(course: Course, loss: Loss) -> ArbresError:
    last = latest(course.root)
    remedy = "There is no backup of it: put back a copy of your own"
    if last and loss.path == GRADEBOOK and (last.folder(course.root) / GRADEBOOK).is_file():
        remedy = (
            f"`arbres restore {last.number}` brings it back as of {course.local_time(last.taken)}, "
            "without what was typed in Formgrader or the service since"
        )
    elif last and loss.path in last.files:
        remedy = f"`arbres restore {last.number} {loss.path}` brings it back"
    return ArbresError(f"{loss.cause}. {remedy}. To go on and give up {loss.cost}, run {ACCEPT}.")


def _gradebook_fault(course: Course, last: Backup | None) -> str:
    try:
        with querying(course) as query:
            _refuse_newer(query)
            state = (
                last,
                query(_REGISTERED),
                noted_backup(query),
                query("SELECT 1 FROM student LIMIT 1"),
            )
            if _found_whole.get(course.root) == state:
                return ""
            gone = _what_is_gone(course, query, last)
    except Unavailable as error:
        if not error.is_damaged:
            raise
        return f"is damaged: {error.cause}"
    if not (file := course.gradebook_file) or file.exists():
        _found_whole[course.root] = None if gone else state
        return gone and f"has been emptied or replaced: it has lost {gone}"
    cut = Path(str(file).partition("?")[0])  # as nbgrader by itself reads the path
    if not last and cut.is_file() and (course.root / STATE).is_dir():
        return f"is missing. An earlier arbres may have kept it as '{cut}': if so, move it back"
    return gone and f"is missing, and it held {gone}"


def _refuse_newer(query: Query) -> None:
    for (revision,) in query("SELECT version_num FROM {}", "arbres_version"):
        if not (revision.isdecimal() and int(revision) <= int(REVISION)):
            raise Newer(
                "This course was stored by a newer arbres, and nothing was changed: upgrade arbres."
            )


def noted_backup(query: Query) -> int | None:
    """The number of the latest backup that the gradebook knows of; None before it is migrated."""
    return next((number for (number,) in query("SELECT backup FROM {}", "arbres_state")), None)


def _what_is_gone(course: Course, query: Query, last: Backup | None) -> str:
    registered = {name: (id, has_entries) for name, id, has_entries in query(_REGISTERED)}
    seen = last.gradebook if last else Summary()

    def is_gone(name: str) -> bool:
        id, has_entries = registered.get(name, (None, False))
        if name in seen.ids and seen.ids[name] != id:
            return seen.has_entries(name) or bool(course.in_sight("autograded", name))
        if has_entries or (last and name in last.given_up):
            return False
        was_recorded = f"{_ANY_OF} AND result IS NOT NULL LIMIT 1"
        if name in seen.marks or query(was_recorded, "arbres_recorded", name=name):
            return True
        # Beside their submissions, graded folders without entries are what a killed `grade` leaves.
        is_known = name in seen.ids or query(f"{_ANY_OF} LIMIT 1", "arbres_recorded", name=name)
        return not (id and is_known) and bool(course.in_sight("autograded", name))

    if gone := list(filter(is_gone, course.assignments())):
        return f"the marks and deadlines of {', '.join(gone)}"
    had_roster = seen.students if last else journal.size(course) and not registered
    if had_roster and not query("SELECT 1 FROM student LIMIT 1"):
        return "the roster"
    is_the_same = any(seen.ids.get(name) == id for name, (id, _) in registered.items())
    is_earlier = last and last.is_noted and is_the_same and (noted_backup(query) or 0) < last.number
    if is_earlier and summarise(course, query).digest != seen.digest:
        return "its latest changes, being an earlier copy"
    return ""


def secret_in(root: Path) -> str:
    path = root / SECRET
    return path.read_text("utf-8-sig", "replace").strip() if path.is_file() else ""


def secret_loss(course: Course, last: Backup | None) -> Loss | None:
    """Another secret, if it is whole, was put there on purpose: results then go out of date."""
    path = course.root / SECRET
    text, before = secret_in(course.root), secret_in(last.folder(course.root)) if last else ""
    is_garbled = "\N{REPLACEMENT CHARACTER}" in text or not "".join(text.split()).isprintable()
    is_cut = len(text) < SECRET_LENGTH and before.startswith(text)
    if text and (text == before or not (is_garbled or is_cut)):
        return None
    if not (last and last.judged) and not has_judged(course):
        return None
    fault = "is damaged" if text else "is empty" if path.is_file() else "is missing"
    cause = f"The course's secret ({path}) {fault}, and work was graded on its hidden cases"
    return Loss(SECRET, cause, "those cases, which may move grades")


class _Stored(Struct):
    status: str
    exercises: dict[str, Raw]


def _verdicts(course: Course, assignment: str) -> _Stored | None:
    """The verdicts of any one graded submission."""
    for student in sorted(course.in_sight("autograded", assignment)):
        with suppress(OSError, ValueError, msgspec.DecodeError):
            path = course.folder("autograded", assignment, student) / "results.json"
            if (stored := msgspec.json.decode(path.read_bytes(), type=_Stored)).status == "graded":
                return stored
    return None


def has_judged(course: Course) -> bool:
    """Whether a result rests on the secret. Ordinary test cells do not."""
    return any(
        stored and stored.exercises
        for stored in (_verdicts(course, assignment) for assignment in course.assignments())
    )
