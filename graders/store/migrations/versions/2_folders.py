"""Formats 1 and 2 kept their facts in the files of `.arbres/`. They move into the ledger.

Only once the transaction has ended is the journal written, and are the files deleted. This runs
again when a backup of that time is restored: the journal then exists already, and only the backup's
small files are read.
"""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import filelock
import msgspec
from alembic import context, op
from msgspec import structs

from graders.course.folder import Course
from graders.course.layout import STATE, beside
from graders.errors import ArbresError
from graders.lms.layouts import Sender, origin_of
from graders.notebook.choose_attempt import without_checkpoints
from graders.notebook.notices import NeedsReview
from graders.notebook.upgrade import upgrade_declarations
from graders.store import journal
from graders.store.backups import backups
from graders.store.extensions import settle_extensions
from graders.store.facts import Fact, StoredResult, Submission, event, facts_of, new_key
from graders.store.fingerprint import Today
from graders.store.folders import Folders, digest_of_all, short_digest
from graders.store.gradebook import GradeRows
from graders.store.groups import Group, Membership, groups_of, memberships
from graders.store.inbox import Inbox
from graders.store.links import changing_links
from graders.store.losses import secret_in
from graders.store.recorded import recorded, result_of, stored_result, update_recorded
from graders.store.registered import Registered, find_registered
from graders.store.results import Fingerprint, Result, read_result
from graders.store.schema import ADJUSTED, DOCUMENT, EXCUSE
from graders.store.shared_marks import keep_differences

revision, down_revision = "2", "1"

_DOCUMENTS = ("participants", "addresses", "deadlines", "collected", "sent", "reported")
_OBSOLETE = (
    *(*_DOCUMENTS, "marked", "mended", "desks", "zipped", "attempts", "practice", "hooks-owed"),
    *("signed-out", "lti-sent", "*.json", "*.lock"),
)
_KEPT_WORK = ("hand-ins", "replaced")
_FORMER_LOCKS = ("course.lock", "desks.lock", "serve.lock")


def upgrade() -> None:
    course: Course = context.config.attributes["course"]
    db, state = op.get_bind(), course.root / STATE
    kept = (folder.name for place in _KEPT_WORK for folder in (state / place).glob("[!.]*"))
    assignments = sorted({*course.assignments(), *kept})
    _refuse_if_in_use(state)
    upgrade_declarations(course)
    if not journal.path(course).exists():
        for name in assignments:
            for facts in _facts_of(course, name):
                journal.insert(db, facts)
        journal.note_imported(db, 0, b"a line that no journal has, so one is written afterwards")
    else:
        journal.catch_up(course, db)
    _move_documents(course, assignments)
    for registered in filter(None, (find_registered(course, name) for name in assignments)):
        settle_extensions(db, registered)
        _record(course, registered)
        _make_groups(course, registered)
    if (state / "course.lock").exists():
        _shut_out(state)
    if state.is_dir():
        context.config.attributes["afterwards"].append(lambda: _clean_up(course, assignments))


def _refuse_if_in_use(state: Path) -> None:
    for path in filter(Path.is_file, (state / name for name in _FORMER_LOCKS)):
        try:
            filelock.FileLock(path).acquire(timeout=0).lock.release()
        except filelock.Timeout as error:
            raise ArbresError(
                "The course cannot be upgraded while an earlier arbres is at work on it. Stop "
                "its service and its commands, then run this again."
            ) from error


def _shut_out(state: Path) -> None:
    """What format 2 wrote from now on would never be read. It cannot lock a folder, so it stops."""
    for path in (state / name for name in _FORMER_LOCKS):
        if not path.is_dir():
            path.unlink(missing_ok=True)
            path.mkdir()


def _read(course: Course, name: str) -> dict[str, Any] | None:
    """A small file. If it is damaged, or is missing though it was kept, it is a backup's."""
    path, kept = course.root / STATE / name, f"{STATE}/{name}"
    last = next((b for b in backups(course.root) if b.occasion != "before upgrading"), None)
    is_trusted = last and not (last.is_noted or last.occasion.startswith("before restore"))
    copies = [last.folder(course.root) / kept] if last and is_trusted else []
    is_decision = name.startswith(("marked/", "excuses", "chosen"))
    for place in (path, *(copies if is_decision or path.exists() else ())):
        with suppress(OSError, ValueError, RecursionError):
            if isinstance(value := json.loads(place.read_bytes()), dict):
                return value
    if path.exists() and not name.startswith(("marked/", "reported/")):
        raise ArbresError(
            f"The course cannot be upgraded, as {path} is damaged. Put back a copy of your own, "
            "or delete it to go on without it."
        )
    return None


def _facts_of(course: Course, assignment: str) -> Iterator[list[Fact]]:
    """A student at a time, and then the window."""
    inbox, today, state = Inbox(course, assignment), Today(course, assignment), course.root / STATE
    kept = (
        folder.name for place in _KEPT_WORK for folder in (state / place / assignment).glob("*")
    )
    students = sorted({*course.students("submitted", assignment), *kept})
    for student in students:
        folders = _earlier(course, assignment, student)
        latest = inbox.folder(student)
        folders += filter(Path.is_dir, (latest, beside(latest, "received")))
        submissions = [inbox.archived(student, folder, "folder") for folder in folders]
        if beside(latest, "received").is_dir():  # an upload that a kill had left on its way
            shutil.copytree(beside(latest, "received"), beside(latest, "draft"), dirs_exist_ok=True)
        result = read_result(course.folder("autograded", assignment, student))
        if result and result.student == student and submissions:
            yield [*_with_result(today, submissions, result)]
        else:
            yield [*_distinct(submissions)]
    yield [*_window(course, assignment, students)]


def _earlier(course: Course, assignment: str, student: str) -> list[Path]:
    places = (course.root / STATE / place / assignment / student for place in _KEPT_WORK)
    return [
        folder
        for place in places
        for folder in sorted(place.glob("[0-9]*"), key=lambda f: f.name.partition("-")[0].zfill(9))
    ]


def _distinct(submissions: list[Submission]) -> list[Submission]:
    """Of those that have the same files, the last."""
    last = {each.id: each for each in submissions}
    return [each for each in submissions if last[each.id] is each]


def _with_result(today: Today, submissions: list[Submission], result: Result) -> Iterator[Fact]:
    course, submissions = today.course, _distinct(submissions)
    graded = next((each for each in submissions if each.digest == result.submission_digest), None)
    if not result.basis and _is_of(course, result, submissions[-1]):
        graded = submissions[-1]
    if not graded:  # it was overwritten or lost, and the rule may still make it count
        kept = course.root / STATE / "hand-ins" / result.assignment / result.student
        is_void = any(kept.glob(f"void-*-{result.submission_digest[:16]}"))
        graded = structs.replace(
            submissions[-1],
            key=new_key(),
            id=(id := result.submission_digest[:16]),
            digest=result.submission_digest,
            work=result.submission_digest,
            time=result.submitted_at,
            files={},
            unreadable=("lost", id),
        )
        yield graded
        if is_void or result.cause or not result.basis:
            yield event("ruled-out", result.assignment, result.student, keys=[graded.key])
    yield from submissions
    folder = course.folder("autograded", result.assignment, result.student)
    notebooks = {path.name: path.read_bytes() for path in folder.glob("*.ipynb")}
    stored = stored_result(course, graded, result, notebooks, compared=None)
    fingerprint = msgspec.json.encode(result.basis or _assumed(today, result)).decode()
    yield structs.replace(stored, fingerprint=fingerprint)


def _is_of(course: Course, result: Result, latest: Submission) -> bool:
    """Format 1 left checkpoints out of a digest, and took in the copies of the side files."""
    digests = [latest.files]
    with suppress(NeedsReview):
        folder = course.folder("submitted", result.assignment, result.student)
        digests.append(Folders(course, result.assignment).digests(folder, whole=True))
    known = (digest_of_all(without_checkpoints(each)) for each in digests)
    return result.submission_digest in known or bool(latest.cause and result.cause)


def _assumed(today: Today, result: Result) -> Fingerprint:
    """Format 1 kept no fingerprint. Its results stand until something changes from now on."""
    course = today.course
    with suppress(ArbresError):
        if not (course.root / STATE / "mended" / result.assignment).exists():
            secret = short_digest(secret_in(course.root)) if result.exercises else ""
            return structs.replace(today.fingerprint, secret=secret)
    return Fingerprint(*[""] * len(Fingerprint.__struct_fields__))


def _window(course: Course, assignment: str, students: list[str]) -> Iterator[Fact]:
    if not (desk := _read(course, f"desks/{assignment}.desk")):
        return
    ends = desk.pop("ends", None) or {}
    if desk.get("is_open") and not desk.get("published"):  # it was opened again, to everyone
        ends = {}
    yield event("window", assignment, "", **desk)
    noted = {path.name for path in (course.root / STATE).glob(f"desks/{assignment}.readers/*")}
    for student in students:
        # Who had read the feedback was not recorded: whoever could have is taken to have.
        end = ends.get(student, ends.get(""))
        is_taken = desk.get("is_open") and end and datetime.now(UTC) <= datetime.fromisoformat(end)
        if student in noted or (ends and not is_taken):
            yield event("read", assignment, student, opening=0)


def _move_documents(course: Course, assignments: list[str]) -> None:
    db, zones = op.get_bind(), _read(course, "zones.json") or {}
    documents = {(a, k): _read(course, f"{k}/{a}.json") for a in assignments for k in _DOCUMENTS}
    documents |= {(name, "zone"): {"key": zone} for name, zone in zones.items()}
    documents["", "libraries"] = _read(course, "libraries.json")
    for (assignment, kind), value in documents.items():
        if value:
            db.execute(DOCUMENT.insert().values(assignment=assignment, kind=kind, value=value))
    for assignment, students in (_read(course, "excuses.json") or {}).items():
        for student in set(students):
            db.execute(EXCUSE.insert().values(assignment=assignment, student=student))
    for assignment, choices in (_read(course, "chosen.json") or {}).items():
        journal.insert(db, [event("choice", assignment, s, **own) for s, own in choices.items()])


def _record(course: Course, assignment: Registered) -> None:
    """Note which result the gradebook shows, and which answer each mark was given to."""
    db, marked = op.get_bind(), _read(course, f"marked/{assignment.name}.json")
    rows, shown = GradeRows(db, assignment, None), {}
    for student, facts in facts_of(db, assignment.name, None, [StoredResult]).items():
        stored = next((each for each in facts.results.values() if each.compared is None), None)
        stored = stored or list(facts.results.values())[-1]
        entry = rows.entry(student)
        for row in (*entry.grades.values(), *entry.comments.values()):
            record = (marked or {}).get(row["id"])
            if marked is None and row.get("needs_manual_grade"):  # it still awaits confirmation
                record = ["unknown", row["manual_score"]]
            if isinstance(record, list):
                rows.version(row).update(
                    zip(("version", "outdated", "given_to"), record, strict=False)
                )
        if result := result_of(course, stored):
            rows.enter(result)
            shown[student] = {"result": stored.key, "has_news": False}
    rows.save()
    update_recorded(db, assignment.name, shown)


def _make_groups(course: Course, assignment: Registered) -> None:
    """Format 2 knew a group only as the sender of its members' work, and marked them one by one."""
    db, name, teams = op.get_bind(), assignment.name, defaultdict(list)
    facts, joined = facts_of(db, name, None, [Submission]), memberships(db, name)
    for student, address in sorted((_read(course, f"addresses/{name}.json") or {}).items()):
        if address.get("is_group") and facts[student].submissions and student not in joined:
            teams[msgspec.convert(address["sender"], Sender)].append(student)
    listed = (_read(course, f"participants/{name}.json") or {}).values()
    names = {person.get("student_id"): person.get("group") for person in listed}
    for sender, members in teams.items():
        called = names.get(members[0]) or sender.person.name
        group = Group(new_key(), tuple(members), called, origin_of(sender))
        own = {m: msgspec.to_builtins(Membership(group, drafts=[m])) for m in members}
        journal.insert(db, [event("group", name, member, **own[member]) for member in members])
    keep_differences(db, assignment, groups := groups_of(db, name))
    shown = recorded(db, name)
    works = {each.key: each.work for own in facts.values() for each in own.submissions}
    for group in {*groups.values()}:
        latest = {m: facts[m].submissions[-1] for m in group.members if facts[m].submissions}
        counted = {(works[r.submission], r.cause, r.points) for m in latest if (r := shown.get(m))}
        if len(counted) > 1 or len({each.work for each in latest.values()}) > 1:
            db.execute(ADJUSTED.insert(), [{"id": each.key} for each in latest.values()])
    settled = (member for members in teams.values() for member in members if member in shown)
    update_recorded(db, name, {member: {"has_news": False} for member in settled})


def _clean_up(course: Course, assignments: list[str]) -> None:
    state = course.root / STATE
    if hasattr(os, "sync") and any((state / place).is_dir() for place in _KEPT_WORK):
        os.sync()  # the archive is about to have the only copies
    for assignment in assignments:
        inbox = Inbox(course, assignment)
        for place in _KEPT_WORK:
            for folder in sorted((state / place / assignment).glob("*/*")):
                inbox.discard(folder.parent.name, folder)
    for parent, _, _ in (step for p in _KEPT_WORK for step in os.walk(state / p, topdown=False)):
        with suppress(OSError):  # it holds files that are in no submission
            Path(parent).rmdir()
    if ended := list(state.glob("signed-out/*")):
        with changing_links(course) as links:
            links.signed_out |= {path.name: path.stat().st_mtime + 120 * 86400 for path in ended}
    for path in (path for pattern in _OBSOLETE for path in state.glob(pattern)):
        if path.name not in _FORMER_LOCKS:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
