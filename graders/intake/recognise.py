"""Which of an assignment's files an upload holds, if any. It is given no hidden test."""

import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from graders.intake.sent_files import SideFiles, sort_out
from graders.kit.messages import Message, message
from graders.notebook.choose_attempt import choose
from graders.notebook.effort import Effort, blank_by_hand, effort_in
from graders.notebook.expected_cells import Skeleton
from graders.notebook.modules import is_untouched
from graders.notebook.notices import NeedsReview
from graders.notebook.repair import Rebuilt
from graders.notebook.submitted_cells import read_cells
from graders.store.folders import Bounds, Folders

T = TypeVar("T")
MOST_SECONDS = 3
_WRONG_FILE = ("unreadable", "other-assignment", "too-large")


@dataclass(frozen=True)
class Expected:
    """With no `skeletons`, as while the source is being edited, any notebook is taken for the
    likest of those `given` to students."""

    skeletons: Sequence[Skeleton]
    given: Sequence[Path]
    side: SideFiles
    enough: Effort = Effort.ANSWERED
    """A file that has this much work in it is taken, even if an earlier one has more."""

    @classmethod
    def of(cls, skeletons: Sequence[Skeleton], folders: Folders, bounds: Bounds) -> "Expected":
        release = folders.course.folder("release", folders.assignment)
        side = SideFiles(folders.editable, folders.given, bounds)
        return cls(skeletons, sorted(release.glob("*.ipynb")), side)


@dataclass(frozen=True)
class Recognised:
    files: dict[str, Path]
    """By the names that they have in the release."""
    blank: list[tuple[str, str]] = field(default_factory=list)
    """The answers to mark by hand that it leaves blank, each with its notebook's file."""


@dataclass(frozen=True)
class _Notebook:
    file: str
    effort: Effort = Effort.ANSWERED
    blank: list[str] = field(default_factory=list)


class _TooLong(BaseException):
    """No handler of a notebook's damage must catch it."""


class Recogniser:
    """It works in a process of its own, as a file can take far more memory than its size."""

    def recognise(
        self, expected: Expected, sent: Mapping[str, Path], earlier: Mapping[str, Path]
    ) -> Recognised | Message:
        """A message says why it is refused. No file may have less work in it than its namesake
        among the `earlier` ones."""
        return self.within_limits(lambda: _recognised(expected, sent, earlier))

    def within_limits(self, read: Callable[[], T]) -> T | Message:
        try:
            with _time_limit():
                return read()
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
    expected: Expected, sent: Mapping[str, Path], earlier: Mapping[str, Path]
) -> Recognised | Message:
    notebooks, files = sort_out(sent, expected.side)
    by_file = {f"{skeleton.name}.ipynb": skeleton for skeleton in expected.skeletons}
    stubs = {path: stub for k in expected.skeletons for path, stub in k.modules.items()}
    found = _notebooks(expected, notebooks)

    def effort(file: str, path: Path) -> Effort:
        if file in stubs:
            is_blank = is_untouched(stubs[file], path.read_bytes())
            return Effort.BLANK if is_blank else Effort.ANSWERED
        _, rebuilt = next(_rebuilt({file: by_file[file]}, path.read_bytes()), (file, None))
        return effort_in(by_file[file], rebuilt) if rebuilt else Effort.BLANK

    efforts = {file: effort(file, files[file]) for file in stubs if file in files}
    for notebook in found.values():
        if not stubs or by_file[notebook.file].is_to_fill:
            efforts[notebook.file] = notebook.effort
    is_edited = any(file in files for file in {*expected.side.editable} - {*stubs})
    if efforts and not (any(efforts.values()) or is_edited):
        return message("site.blank")
    for file, own in efforts.items():
        if own < expected.enough and file in earlier and effort(file, earlier[file]) > own:
            return message(
                "site.nearly-blank" if len(efforts) == 1 else "site.one-blank", file=file
            )
    files |= {notebook.file: notebooks[name] for name, notebook in found.items()}
    return Recognised(files, [(n.file, id) for n in found.values() for id in n.blank])


def _notebooks(expected: Expected, sent: Mapping[str, Path]) -> dict[str, _Notebook]:
    """Beside one of the assignment's, a stray notebook is left out, and so is a blank twin."""
    found, refusals = {}, []
    for name, path in sent.items():
        try:
            found[name] = _notebook(expected, name, path.read_bytes())
        except NeedsReview as review:
            refusals.append(review)
            if name.rpartition("/")[2] in (given.name for given in expected.given):
                raise
    if refusals and not found:
        raise refusals[0]
    kept: dict[str, _Notebook] = {}
    for file in {notebook.file for notebook in found.values()}:
        twins = [name for name, notebook in found.items() if notebook.file == file]
        worked = [name for name in twins if found[name].effort]
        if len({sent[name].read_bytes() for name in worked}) > 1:
            raise NeedsReview("several-attempts", ", ".join(worked))
        kept |= {name: found[name] for name in (worked or twins)[:1]}
    return kept


def _notebook(expected: Expected, name: str, content: bytes) -> _Notebook:
    skeletons, given = expected.skeletons, expected.given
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
        return _Notebook(file)
    return _Notebook(file, effort_in(by_file[file], rebuilt), blank_by_hand(by_file[file], rebuilt))


def _rebuilt(by_file: dict[str, Skeleton], content: bytes) -> Iterator[tuple[str, Rebuilt | None]]:
    """As each notebook that it may be; None where only grading, or a human, can say more."""
    for file, skeleton in by_file.items():
        try:
            yield file, choose(skeleton, {file: content}, ())
        except NeedsReview as review:
            if review.cause.kind not in _WRONG_FILE:
                yield file, None
