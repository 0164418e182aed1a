"""Taking files from a student, or telling them at once why not.

An upload goes to disk as it comes, and other processes read it: the service never holds one whole.
"""

import asyncio
import errno
import logging
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from queue import LifoQueue
from typing import Any

from fastapi.concurrency import run_in_threadpool

from graders.errors import ArbresError
from graders.intake.receive import receive
from graders.intake.recognise import Expected, Recognised
from graders.kit.messages import Message, message
from graders.store.drafts import Drafts
from graders.store.facts import Route, Submission
from graders.store.folders import file_digest
from graders.store.ledger import reading
from graders.web.guard import MOST_MB
from graders.web.own_work import OwnWork, own_work
from graders.web.rates import Rate
from graders.web.refusals import Refusal
from graders.web.released import Released
from graders.web.site import Site
from graders.web.turns import Job
from graders.web.workers import Worker
from graders.workspace.loading import Reader

PER_MINUTE = 30
_READERS = 3
_LARGE = 2**20  # bytes: the process that has read such a file is replaced, to free its memory
_log = logging.getLogger("arbres")


@dataclass(frozen=True)
class Upload:
    files: dict[str, Path]
    received: datetime
    route: Route = "upload"


@dataclass(frozen=True)
class Receipt:
    id: str
    warning: Message | None


@asynccontextmanager
async def on_disk(sent: Sequence[tuple[str, AsyncIterable[bytes]]]) -> AsyncIterator[Upload]:
    """It is received when its last byte has come."""
    with tempfile.TemporaryDirectory(prefix="arbres-upload-") as folder:
        files = {}
        for number, (name, chunks) in enumerate(sent):
            files[name] = Path(folder, str(number))
            with _explaining_disk(), files[name].open("wb") as file:
                async for chunk in chunks:
                    file.write(chunk)
        yield Upload(files, datetime.now(UTC))


@contextmanager
def _explaining_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        _log.error("A submission was refused: %s", error)
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        raise Refusal(507, "site.disk-full" if is_full else "site.not-saved") from error


def _outdoes_draft(work: OwnWork, sent: Submission, upload: Upload, names: Iterable[str]) -> bool:
    """Whether, in an exam, the same files come again so that the bell does not take the draft."""
    if upload.route == "upload" and work.window.sitting(work.student) and {*sent.names} <= {*names}:
        with suppress(ArbresError), reading(work.released.course) as db:
            changes = Drafts(db, work.tp, work.student).changed().values()
            return any(not sent.time or sent.time < time for time in changes)
    return False


class Uploads:
    """Takes each student's uploads one at a time, in the order in which they were received."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._rate = Rate(PER_MINUTE, "site.too-often")
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._readers: LifoQueue[Worker] = LifoQueue()
        for _ in range(_READERS):
            self._readers.put(Worker(Reader(), 0))

    def count_upload(self, student: str, purpose: str = "submission") -> None:
        """Before it is read."""
        self._rate.count((student, purpose))

    async def take(self, assignment: str, student: str, upload: Upload) -> Receipt:
        async with self._turns[student]:
            return await run_in_threadpool(self._take, assignment, student, upload)

    async def look_at(self, assignment: str, student: str, upload: Upload) -> Message | None:
        """The warning that its receipt would have. Nothing is kept."""
        async with self._turns[student]:
            return await run_in_threadpool(self._look_at, assignment, student, upload)

    def _look_at(self, assignment: str, student: str, upload: Upload) -> Message | None:
        with own_work(self._site, student, assignment) as work:
            return self._checked(work, upload)[1]

    def _checked(self, work: OwnWork, upload: Upload) -> tuple[dict[str, Path], Message | None]:
        if not replace(work.window, now=upload.received).takes_from(work.student):
            raise Refusal(403, work.why_withheld or "site.closed")
        released = work.released
        earlier = released.inbox.paths_unless_lost(work.history.current)
        found = self.recognised(released, upload, earlier)
        files, folders = found.files, released.today.folders
        if lacking := [name for name in released.to_hand_in if name not in {*files, *earlier}]:
            # As from nbgrader's exchange, a file that need not be edited comes as it was released.
            given = released.course.folder("release", released.name)
            files |= {n: given / n for n in {*lacking} & {*folders.editable} - {*folders.modules}}
            if folders.editable:
                return files, message("site.lacking", names=[f"`{name}`" for name in lacking])
        if not found.blank:
            return files, None
        placed = {(f"{part.notebook}.ipynb", part.section.cell): part for part in released.parts}
        titles = [
            placed[blank].section.title.striptags() for blank in found.blank if blank in placed
        ]
        return files, message("site.left-blank", titles=titles, count=len(titles))

    def _take(self, assignment: str, student: str, upload: Upload) -> Receipt:
        released = self._site.released(assignment)
        with ExitStack() as held:
            with _explaining_disk():
                held.enter_context(released.inbox.lock(student))
            work = held.enter_context(own_work(self._site, student, assignment))
            files, warning = self._checked(work, upload)
            current = work.history.current
            is_same = current and all(
                current.files.get(n) == file_digest(p) for n, p in files.items()
            )
            is_held = is_same and released.inbox.holds_work(student, work.history.rows)
            if current and is_held and not _outdoes_draft(work, current, upload, files):
                return Receipt(current.id, warning)  # a double click
            if (
                current
                and (current.route, upload.route) == ("bell", "workspace")
                and current.time
                and current.time > upload.received
            ):
                return Receipt(current.id, warning)  # the bell has just taken the same draft
            if not work.attempts_left:
                raise Refusal(429, "site.none-left", count=work.window.settings.per_day)
            with _explaining_disk():
                sent = files, upload.received, [*released.notebooks, *released.to_hand_in]
                id = receive(
                    released.course, assignment, student, *sent, work.history, upload.route
                )
        self._site.dispatcher.grade("practice", Job(assignment, student, id))
        self._site.dispatcher.record(assignment, student)
        return Receipt(id, warning)

    def recognised(
        self, released: Released, upload: Upload, earlier: Mapping[str, Path]
    ) -> Recognised:
        size = sum(path.stat().st_size for path in upload.files.values())
        most_mb = released.course.limits.submission_mb
        if not size:
            raise Refusal(400, "site.empty-file")
        if size > most_mb * 2**20:
            raise Refusal(413, "site.too-large", mb=most_mb)
        try:
            skeletons = released.visible
        except ArbresError:  # the source is being edited, which must not cost anyone a deadline
            skeletons = []
        folders = released.today.folders
        # Unpacked, a zip is held to the limit of an upload, the files that were given aside.
        room = folders.bounds.bytes - max(0, most_mb - MOST_MB) * 2**20
        expected = Expected.of(skeletons, folders, replace(folders.bounds, bytes=room))
        found: Recognised = self.read(size, "recognise", expected, upload.files, earlier)
        return found

    def read(self, size: int, method: str, *arguments: object) -> Any:
        """Call a method of `Reader` on files of that `size`."""
        reader = self._readers.get()
        try:
            found = reader.do(method, *arguments)
        finally:
            if size > _LARGE:
                reader.stop()
            self._readers.put(reader)
        if isinstance(found, Message):
            raise Refusal(422, found)
        return found
