"""When a backup is taken, and of what."""

import json
import sqlite3
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace
from sqlalchemy.exc import DatabaseError

from graders.course import backups
from graders.course.backups import Backup, digest_of
from graders.course.folder import Course
from graders.course.gradebook_summary import Summary, reading, summarise, writes_to
from graders.course.layout import SECRET
from graders.course.losses import has_judged
from graders.errors import ArbresError

FAILURES = (OSError, sqlite3.Error, DatabaseError)
_PAUSE = timedelta(minutes=5)


def back_up(course: Course, occasion: str) -> None:
    """Only if something has changed. A course that has lost something is refused."""
    with course.lock("backups"):
        course.refuse_losses()
        last, files = backups.latest(course.root), _present_files(course)
        for name in [name for name in files if _is_damaged(name, files[name], last)]:
            del files[name]
            if last and name in last.files:
                with suppress(ArbresError):
                    files[name] = last.read(course.root, name)
        now = _described(course, occasion, files)
        now = _following(last, now) if last else now
        if _contents(now) != (_contents(last) if last else ({}, Summary(), now.writes)):
            _shelve(course, now, files)
            backups.rotate(course.root)


def _following(last: Backup, now: Backup) -> Backup:
    same_secret = now.files.get(SECRET) == last.files.get(SECRET)
    return replace(
        now,
        era=last.era + (not same_secret),
        judged=now.judged or (last.judged and same_secret),
        writes=min(now.writes, last.writes) if now.gradebook == last.gradebook else now.writes,
    )


def _contents(backup: Backup) -> tuple[object, ...]:
    return backup.files, backup.gradebook, backup.writes


def back_up_now_and_then(course: Course, occasion: str) -> None:
    """For what is done a click at a time. It never fails, and does nothing for a few minutes after
    a backup."""
    with suppress(ArbresError, *FAILURES):
        last = backups.latest(course.root)
        if not last or abs(datetime.now(UTC) - last.taken) >= _PAUSE:
            back_up(course, occasion)


def set_aside(course: Course, occasion: str, faulty: bool) -> Backup:
    """The course as it is, damage included. The caller holds the lock of the backups."""
    last, files = backups.latest(course.root), _present_files(course)
    now = replace(_described(course, occasion, files, faulty), era=last.era if last else 0)
    _shelve(course, now, files)
    return now


def start_afresh(course: Course, occasion: str) -> None:
    """From now on, the course as it is lacks nothing. The caller holds the lock of the backups."""
    last, files = backups.latest(course.root), _present_files(course)
    now = _described(course, occasion, files)
    _shelve(course, replace(now, era=last.era + 1 if last else 0), files)
    backups.rotate(course.root)


def _present_files(course: Course) -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in backups.state_files(course.root).items()}


def _is_damaged(name: str, content: bytes, last: Backup | None) -> bool:
    if not name.endswith(".json") or (last and last.files.get(name) == digest_of(content)):
        return False
    try:
        return not isinstance(json.loads(content), dict)
    except (ValueError, RecursionError):
        return True


def _described(
    course: Course, occasion: str, files: dict[str, bytes], faulty: bool = False
) -> Backup:
    writes, summary = writes_to(course), Summary()
    with suppress(*[DatabaseError] if faulty else []), reading(course) as query:
        summary = summarise(course, query)
    unknown = (name for name in course.assignments() if name not in summary.ids)
    return Backup(
        number=backups.next_number(course.root),
        taken=datetime.now(UTC),
        occasion=occasion,
        faulty=faulty,
        gradebook=summary,
        writes=writes,
        given_up=[name for name in unknown if course.in_sight("autograded", name)],
        judged=has_judged(course),
        files={name: digest_of(content) for name, content in files.items()},
    )


def _shelve(course: Course, backup: Backup, files: dict[str, bytes]) -> None:
    backups.shelve(course.root, backup, files, course.gradebook_file, course.private_mode)
