"""Taking a notebook from a student, or telling them at once why not.

An upload goes to disk as it comes, and other processes read it: the service never holds one whole.
"""

import asyncio
import errno
import logging
import tempfile
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterable, AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from queue import LifoQueue

from fastapi.concurrency import run_in_threadpool

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.intake.receive import receive
from graders.intake.recognise import Recognised, Recogniser
from graders.kit.messages import Message, message
from graders.records.desks import Desk, desk_of, served
from graders.records.hand_in import HandIn
from graders.records.hand_ins import HandIns
from graders.records.submitted_files import file_digest
from graders.records.windows import Window
from graders.web.edition import Released
from graders.web.refusals import Refusal
from graders.web.site import Site
from graders.web.turns import Job
from graders.web.workers import Worker

PER_MINUTE = 30
_READERS = 3
_LARGE = 2**20  # bytes: the process that has read such a file is replaced, to free its memory
_log = logging.getLogger("arbres")


@dataclass(frozen=True)
class Upload:
    name: str
    path: Path
    received: datetime


@dataclass(frozen=True)
class Receipt:
    id: str
    warning: Message | None


@asynccontextmanager
async def on_disk(name: str, chunks: AsyncIterable[bytes]) -> AsyncIterator[Upload]:
    """It is received when its last byte has come."""
    with tempfile.TemporaryDirectory(prefix="arbres-upload-") as folder:
        with _explaining_disk(), (path := Path(folder) / "upload").open("wb") as file:
            async for chunk in chunks:
                file.write(chunk)
        yield Upload(name, path, datetime.now(UTC))


@contextmanager
def _explaining_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        _log.error("A hand-in was refused: %s", error)
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        raise Refusal(507, "site.disk-full" if is_full else "site.not-saved") from error


class Counter:
    """Where hand-ins are taken, one at a time from each student."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._recent: dict[object, deque[float]] = defaultdict(lambda: deque(maxlen=PER_MINUTE))
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._readers: LifoQueue[Worker] = LifoQueue()
        for _ in range(_READERS):
            self._readers.put(Worker(Recogniser(), 0))

    def count_upload(self, student: str, purpose: str = "hand-in") -> None:
        """Before it is read."""
        recent, now = self._recent[student, purpose], time.monotonic()
        if len(recent) == PER_MINUTE and now - recent[0] < 60:
            raise Refusal(429, "site.too-often", int(61 - (now - recent[0])), most=PER_MINUTE)
        recent.append(now)

    async def take(self, assignment: str, student: str, upload: Upload) -> Receipt:
        async with self._turns[student]:
            return await run_in_threadpool(self._take, assignment, student, upload)

    async def look_at(self, assignment: str, student: str, upload: Upload) -> Message | None:
        """The warning that its receipt would have. Nothing is kept."""
        async with self._turns[student]:
            return (await run_in_threadpool(self._checked, assignment, student, upload))[1]

    def _checked(self, assignment: str, student: str, upload: Upload) -> tuple[str, Message | None]:
        if assignment not in served(self._site.course):
            raise Refusal(404, "site.not-found")
        if not Window(self._site.course, assignment, upload.received).takes_from(student):
            raise Refusal(403, "site.closed")
        released = self._site.released(assignment)
        current = HandIns(released.course, assignment).current(student)
        found = self.recognised(released, upload, [*current.paths.values()] if current else [])
        if not found.blank:
            return found.file, None
        parts = (part for part in released.parts if f"{part.notebook}.ipynb" == found.file)
        titles = [p.section.title.striptags() for p in parts if p.section.cell in found.blank]
        return found.file, message("site.left-blank", titles=titles, count=len(titles))

    def _take(self, assignment: str, student: str, upload: Upload) -> Receipt:
        file, warning = self._checked(assignment, student, upload)
        course, notebooks = self._site.course, self._site.released(assignment).notebooks
        current = (hand_ins := HandIns(course, assignment)).current(student)
        if current and current.digests.get(file) == file_digest(upload.path):
            return Receipt(current.id, warning)  # a double click
        if not attempts_left(course, desk := desk_of(course, assignment), hand_ins.every(student)):
            raise Refusal(429, "site.none-left", count=desk.per_day)
        with _explaining_disk():
            files = {file: upload.path}
            id = receive(course, assignment, student, files, upload.received, notebooks)
        self._site.dispatcher.grade("practice", Job(assignment, student, id))
        self._site.dispatcher.record(assignment, student)
        return Receipt(id, warning)

    def recognised(
        self, released: Released, upload: Upload, earlier: Sequence[Path] = ()
    ) -> Recognised:
        size, most_mb = upload.path.stat().st_size, released.course.limits.submission_mb
        if not size:
            raise Refusal(400, "site.empty-file")
        if size > most_mb * 2**20:
            raise Refusal(413, "site.too-large", mb=most_mb)
        try:
            skeletons = released.visible
        except ArbresError:  # the source is being edited, which must not cost anyone a deadline
            skeletons = []
        given = [released.course.folder("release", released.name) / n for n in released.notebooks]
        reader = self._readers.get()
        try:
            found: Recognised | Message = reader.do(
                "recognise", skeletons, given, upload.name, upload.path, earlier
            )
        finally:
            if size > _LARGE:
                reader.stop()
            self._readers.put(reader)
        if isinstance(found, Message):
            raise Refusal(422, found)
        return found


def attempts_left(course: Course, desk: Desk, hand_ins: list[HandIn]) -> int:
    """Until midnight, in the course's zone."""
    days = [hand_in.time.astimezone(course.zone).date() for hand_in in hand_ins if hand_in.time]
    return max(0, desk.per_day - days.count(datetime.now(course.zone).date()))
