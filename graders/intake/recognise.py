"""Which of an assignment's notebooks an upload is, if any. It is given no hidden test."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from graders.kit.messages import Message, message
from graders.notebook.choose_attempt import choose
from graders.notebook.effort import Effort, blank_by_hand, effort_in
from graders.notebook.expected_cells import Skeleton
from graders.notebook.notices import NeedsReview
from graders.notebook.repair import Rebuilt
from graders.notebook.submitted_cells import read_cells

MOST_SECONDS = 3
_WRONG_FILE = ("unreadable", "other-assignment", "too-large")


@dataclass(frozen=True)
class Recognised:
    file: str
    """The name that it has in the release."""
    blank: list[str] = field(default_factory=list)
    """The answers to mark by hand that it leaves blank."""


class _TooLong(BaseException):
    """No handler of a notebook's damage must catch it."""


class Recogniser:
    """It works in a process of its own, as a file can take far more memory than its size."""

    def recognise(
        self,
        skeletons: Sequence[Skeleton],
        given: Sequence[Path],
        name: str,
        path: Path,
        earlier: Sequence[Path] = (),
    ) -> Recognised | Message:
        """A message says why it is refused. It must not have less work in it than its namesake
        among the `earlier` files. With no `skeletons`, as while the source is being edited, any
        notebook is taken for the likest of those `given` to students."""
        try:
            with _time_limit():
                return _recognised(skeletons, given, name, path.read_bytes(), earlier)
        except NeedsReview as review:
            return message("site.wrong-file", why=review.cause.message)
        except _TooLong:
            return message("site.too-long-to-read", seconds=MOST_SECONDS)

    def close(self) -> None:
        """It keeps nothing."""


@contextmanager
def _time_limit() -> Iterator[None]:
    def stop(*_: object) -> None:
        raise _TooLong

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _recognised(
    skeletons: Sequence[Skeleton],
    given: Sequence[Path],
    name: str,
    content: bytes,
    earlier: Sequence[Path],
) -> Recognised | Message:
    texts = {cell.source.strip() for cell in read_cells(name, content, "")[0]}
    by_file = {f"{skeleton.name}.ipynb": skeleton for skeleton in skeletons}
    found = dict(_rebuilt(by_file, content)) if by_file else dict.fromkeys(p.name for p in given)
    if not found:
        raise NeedsReview("other-assignment", name)

    def likeness(file: str) -> tuple[int, bool]:
        paths = (path for path in given if path.name == file and len(found) > 1)
        cells = (cell for path in paths for cell in read_cells(file, path.read_bytes(), "")[0])
        return sum(cell.source.strip() in texts for cell in cells), file == name

    if not (rebuilt := found[file := max(found, key=likeness)]):
        return Recognised(file)
    if not (effort := effort_in(by_file[file], rebuilt)):
        return message("site.blank")
    for path in (path for path in earlier if path.name == file and effort < Effort.ANSWERED):
        _, before = next(_rebuilt({file: by_file[file]}, path.read_bytes()), (file, None))
        if before and effort_in(by_file[file], before) > effort:
            return message("site.nearly-blank")
    return Recognised(file, blank_by_hand(by_file[file], rebuilt))


def _rebuilt(by_file: dict[str, Skeleton], content: bytes) -> Iterator[tuple[str, Rebuilt | None]]:
    """As each notebook that it may be; None where only grading, or a human, can say more."""
    for file, skeleton in by_file.items():
        try:
            yield file, choose(skeleton, {file: content}, ())
        except NeedsReview as review:
            if review.cause.kind not in _WRONG_FILE:
                yield file, None
