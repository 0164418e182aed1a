"""When a backup is taken, and of what."""

import atexit
import threading
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from graders.course.folder import Course
from graders.course.layout import SECRET
from graders.errors import ArbresError
from graders.store import backups
from graders.store.backups import Backup, digest_of
from graders.store.connection import Unavailable, connected
from graders.store.losses import has_judged, noted_backup, refuse_losses
from graders.store.schema import STATE
from graders.store.summary import Summary, querying, summarise

PAUSE_SECONDS = 300
_waiting: dict[Path, threading.Timer] = {}
_scheduling = threading.Lock()


def back_up(course: Course, occasion: str) -> None:
    """Only if something has changed. A course that has lost something is refused."""
    with course.lock("backups"):
        refuse_losses(course)
        last, now = backups.latest(course.root), _described(course, occasion)
        if not last:
            is_changed = bool(now.files) or now.gradebook != Summary()
        else:
            same_secret = now.files.get(SECRET) == last.files.get(SECRET)
            is_changed = not same_secret or now.gradebook != last.gradebook
            judged = now.judged or (last.judged and same_secret)
            now = replace(
                now, era=last.era + (SECRET in last.files and not same_secret), judged=judged
            )
        if is_changed:
            _shelve(course, now)
            backups.rotate(course.root)


def back_up_soon(course: Course, occasion: str) -> None:
    """For what is done a click at a time: now, or at the end of the pause that follows a backup,
    or when this process ends. It never fails."""

    def take() -> None:
        with _scheduling:
            _waiting.pop(course.root, None)
        with suppress(ArbresError, OSError):  # the next command says what is wrong
            back_up(course, occasion)

    last = backups.latest(course.root)
    since = abs((datetime.now(UTC) - last.taken).total_seconds()) if last else PAUSE_SECONDS
    if since >= PAUSE_SECONDS:
        take()
        return
    with _scheduling:
        if course.root not in _waiting:
            _waiting[course.root] = timer = threading.Timer(PAUSE_SECONDS - since, take)
            timer.daemon = True
            timer.start()


@atexit.register
def _take_waiting_backups() -> None:
    for timer in list(_waiting.values()):
        timer.function()


def set_aside(course: Course, occasion: str, faulty: bool = False) -> Backup:
    """The course as it is, damage included. The caller holds the lock of the backups."""
    last = backups.latest(course.root)
    now = replace(_described(course, occasion, faulty), era=last.era if last else 0)
    if last and now == replace(last, number=now.number, taken=now.taken):
        return last  # what failed after that one is being tried again
    return _shelve(course, now)


def start_afresh(course: Course, occasion: str) -> None:
    """From now on, the course as it is lacks nothing. The caller holds the lock of the backups."""
    last = backups.latest(course.root)
    _shelve(course, replace(_described(course, occasion), era=last.era + 1 if last else 0))
    backups.rotate(course.root)


def _described(course: Course, occasion: str, faulty: bool = False) -> Backup:
    summary, files = Summary(), backups.state_files(course.root)
    with suppress(*[Unavailable] if faulty else []), querying(course) as query:
        summary = summarise(course, query)
    unknown = (name for name in course.assignments() if name not in summary.ids)
    return Backup(
        number=backups.next_number(course.root),
        taken=datetime.now(UTC),
        occasion=occasion,
        faulty=faulty,
        gradebook=summary,
        given_up=[name for name in unknown if course.in_sight("autograded", name)],
        judged=has_judged(course),
        files={name: digest_of(path.read_bytes()) for name, path in files.items()},
    )


def _shelve(course: Course, backup: Backup) -> Backup:
    if not backup.faulty:
        with querying(course) as query:
            backup = replace(backup, is_noted=noted_backup(query) is not None)
        if backup.is_noted:
            with connected(course) as db:
                db.execute(STATE.update().values(backup=backup.number))
    files = backups.state_files(course.root)
    backups.shelve(course, backup, {name: path.read_bytes() for name, path in files.items()})
    return backup
