"""Telling a course that has lost its records from one that has none yet.

The latest backup says what there was. Of what it has not seen, the course's other files tell.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Raw, Struct
from sqlalchemy.exc import DatabaseError, OperationalError

from graders.course.backups import ACCEPT, GRADEBOOK, Backup, latest
from graders.course.gradebook_summary import Query, assignment_ids, reading, summarise, writes_to
from graders.course.layout import CHOSEN, EXCUSES, MARKED, SECRET, STATE, Layout
from graders.errors import ArbresError

SECRET_LENGTH = 64
_DECISIONS = {EXCUSES: "the excuses", CHOSEN: "the choices of which submission counts"}


@dataclass(frozen=True)
class Loss:
    path: str
    """In the course, as `arbres restore` takes it."""
    cause: str
    cost: str
    """What going on without it means."""


def losses(course: Layout) -> Iterator[Loss]:
    last = latest(course.root)
    if fault := _gradebook_fault(course, last):
        cause = f"The gradebook ({course.gradebook_file or 'on its server'}) {fault}"
        yield Loss(GRADEBOOK, cause, "those marks, comments and deadlines, and the roster")
    yield from filter(None, [_secret_loss(course, last)])
    for name in last.files if last else ():
        if (name in _DECISIONS or name.startswith(MARKED)) and not (course.root / name).exists():
            yield lost_file(course, name, "is missing")
    if not last and not fault and not (course.root / SECRET).exists():
        with reading(course) as query:
            marked = [name for name in summarise(course, query).marks if _verdicts(course, name)]
        for name in (f"{MARKED}/{assignment}.json" for assignment in marked):
            if not (course.root / name).exists():
                yield lost_file(course, name, "is missing")


def lost_file(course: Layout, name: str, fault: str) -> Loss:
    cost = _DECISIONS.get(name, "the record of which answer each mark was given to")
    return Loss(name, f"{course.root / name} {fault}", cost)


def refusal(course: Layout, loss: Loss) -> ArbresError:
    last = latest(course.root)
    remedy = "There is no backup of it: put back a copy of your own"
    if last and loss.path == GRADEBOOK and (last.folder(course.root) / GRADEBOOK).is_file():
        remedy = (
            f"`arbres restore {last.number}` brings it back as of {course.local_time(last.taken)}, "
            "without what was typed in Formgrader since"
        )
    elif last and loss.path in last.files:
        alone = any((course.root / name).exists() for name in last.files)
        remedy = f"`arbres restore {last.number} {loss.path if alone else STATE}` brings it back"
    return ArbresError(f"{loss.cause}. {remedy}. To go on and give up {loss.cost}, run {ACCEPT}.")


def _gradebook_fault(course: Layout, last: Backup | None) -> str:
    try:
        with reading(course) as query:
            gone = _what_is_gone(course, query, last)
    except OperationalError:
        raise
    except DatabaseError as error:
        return f"is damaged: {error.orig}"
    if not (file := course.gradebook_file) or file.exists():
        return gone and f"has been emptied or replaced: it has lost {gone}"
    cut = Path(str(file).partition("?")[0])  # as nbgrader by itself reads the path
    if not last and cut.is_file() and (course.root / STATE / "course.lock").exists():
        return f"is missing. An earlier arbres may have kept it as '{cut}': if so, move it back"
    return gone and f"is missing, and it held {gone}"


def _what_is_gone(course: Layout, query: Query, last: Backup | None) -> str:
    ids, seen = assignment_ids(query), last.gradebook.ids if last else {}

    def is_gone(name: str) -> bool:
        if last and name in seen:
            if ids.get(name) == seen[name]:
                return name in last.gradebook.marks and not _has_submissions(query, ids[name])
            return last.gradebook.has_entries(name) or bool(course.in_sight("autograded", name))
        return not (last and name in last.given_up) and _was_stored_elsewhere(course, query, name)

    if gone := list(filter(is_gone, course.assignments())):
        return f"the marks and deadlines of {', '.join(gone)}"
    had_roster = last.gradebook.students if last else (course.root / STATE / "collected").exists()
    if had_roster and not query("SELECT id FROM student LIMIT 1"):
        return "the roster"
    is_earlier_copy = last and ids.items() & seen.items() and writes_to(course) < last.writes
    if last and is_earlier_copy and summarise(course, query).digest != last.gradebook.digest:
        return "its latest changes, being an earlier copy"
    return ""


def _was_stored_elsewhere(course: Layout, query: Query, assignment: str) -> bool:
    """Whether the assignment was graded into another gradebook than this one."""
    rows: dict[str, Raw] = {}
    with suppress(OSError, ValueError, msgspec.DecodeError):  # whoever needs it says so
        record = (course.root / MARKED / f"{assignment}.json").read_bytes()
        rows = msgspec.json.decode(record, type=dict[str, Raw])
    if rows:
        return rows.keys().isdisjoint(row for (row,) in query("SELECT id FROM grade"))
    if not (key := assignment_ids(query).get(assignment)):
        return bool(course.in_sight("autograded", assignment))
    # With `.arbres/` in place, results without rows are what a killed `grade` leaves.
    return (
        not (course.root / SECRET).exists()
        and not _has_submissions(query, key)
        and bool(course.in_sight("autograded", assignment))
    )


def _has_submissions(query: Query, assignment_id: str) -> bool:
    return (assignment_id,) in query("SELECT DISTINCT assignment_id FROM submitted_assignment")


def read_secret(course: Layout) -> str | None:
    """None if there is none, and nothing was graded by one."""
    if loss := _secret_loss(course, latest(course.root)):
        raise refusal(course, loss)
    return _text_of(course.root / SECRET) or None


def _text_of(secret: Path) -> str:
    return secret.read_text("utf-8-sig", "replace").strip() if secret.is_file() else ""


def _secret_loss(course: Layout, last: Backup | None) -> Loss | None:
    """Another secret, if it is whole, was put there on purpose: results then go out of date."""
    path = course.root / SECRET
    text, before = _text_of(path), _text_of(last.folder(course.root) / SECRET) if last else ""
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


def _verdicts(course: Layout, assignment: str) -> _Stored | None:
    """Those of one graded copy."""
    for student in sorted(course.in_sight("autograded", assignment)):
        with suppress(OSError, ValueError, msgspec.DecodeError):
            path = course.folder("autograded", assignment, student) / "results.json"
            if (stored := msgspec.json.decode(path.read_bytes(), type=_Stored)).status == "graded":
                return stored
    return None


def has_judged(course: Layout) -> bool:
    """Whether a result rests on the secret. Ordinary test cells do not."""
    return any(
        stored and stored.exercises
        for stored in (_verdicts(course, assignment) for assignment in course.assignments())
    )
