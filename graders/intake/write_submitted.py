"""Putting collected files into `submitted/`: whole, only when they have changed, losing nothing."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from graders.course.folder import Course
from graders.course.layout import beside
from graders.course.state import read_state, write_state
from graders.errors import ArbresError
from graders.files import Files, fill
from graders.lms.archive import CHECKPOINTS
from graders.notebook.notices import NeedsReview
from graders.records.deadlines import course_zone, read_timestamp
from graders.records.submitted_files import RESERVED, TIMESTAMP, digest, read_files

State = Literal["new", "replaced", "unchanged"]


def collected_file(course: Course, assignment: str) -> Path:
    return course.private / "collected" / f"{assignment}.json"


def collected_digests(course: Course, assignment: str) -> dict[str, str]:
    """Of what each student last handed in, before any repair by hand."""
    remedy = (
        "delete it and collect again. A copy that you repaired in submitted/ is then listed as "
        "replaced, and kept in .arbres/replaced/"
    )
    return read_state(collected_file(course, assignment), dict[str, str], remedy)


def collected_time(course: Course, assignment: str, student: str) -> datetime | None:
    stamp = course.folder("submitted", assignment, student) / TIMESTAMP
    with suppress(FileNotFoundError, ArbresError):  # grading reports one that cannot be read
        return read_timestamp(stamp.read_text("utf-8-sig", "replace").strip(), course_zone(course))
    return None


class Inbox:
    """Remembers what it last put in each folder, so that a repair made by hand is not undone."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self._digests = collected_digests(course, assignment)
        self.remarks: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        write_state(collected_file(self._course, self._assignment), self._digests)

    def put(self, student: str, files: Files, time: datetime | None) -> tuple[State, bool]:
        """What became of the submission, and whether its hand-in time is known."""
        folder = self._course.folder("submitted", self._assignment, student)
        try:
            before = read_files(folder, []) if folder.is_dir() else None
        except NeedsReview:
            before = {}
        handed = digest(files)
        same = bool(before) and self._is_known(student, files, before or {})
        if before and same:
            added = {} if handed == self._digests.get(student) else files
            files = {name: data for name, data in added.items() if _is_checkpoint(name)} | before
        if time:
            files = {**files, TIMESTAMP: f"{time:%Y-%m-%d %H:%M:%S} UTC".encode()}
        if before and same and before.items() <= files.items():  # still the same hand-in
            fill(folder, {name: data for name, data in files.items() if name not in before})
        else:
            earlier = collected_time(self._course, self._assignment, student)
            draft = beside(folder, "draft")
            shutil.rmtree(draft, ignore_errors=True)
            fill(draft, files)
            kept = set_aside(self._course, self._assignment, student)
            draft.rename(folder)
            if time and earlier and (remark := self._compare(earlier, time, same)):
                self.remarks.append(f"{student}: {remark} The one before is kept in {kept}.")
            elif earlier and TIMESTAMP not in files and student not in self._digests:
                when = self._course.local_time(earlier)
                self.remarks.append(
                    f"{student}: these files have no time, and replace a hand-in of {when} that "
                    f"did not come from `collect`. That one is kept in {kept}."
                )
        self._digests[student] = handed
        state: State = "unchanged" if files == before else "new" if before is None else "replaced"
        return state, TIMESTAMP in files

    def _is_known(self, student: str, files: Files, before: Files) -> bool:
        """Whether these are the files of the last time, or those files with checkpoints added."""
        theirs = {name: data for name, data in before.items() if name not in RESERVED}
        bare = {name: data for name, data in files.items() if not _is_checkpoint(name)}
        return any(f == theirs or digest(f) == self._digests.get(student) for f in (files, bare))

    def _compare(self, earlier: datetime, time: datetime, same: bool) -> str:
        zone = course_zone(self._course)
        then, now = (f"{moment.astimezone(zone):%Y-%m-%d %H:%M}" for moment in (earlier, time))
        if time < earlier:
            return (
                f"this hand-in, of {now}, is older than the one that it replaces, of {then}. "
                "If the zip or the worksheet is an old one, collect the latest."
            )
        if time == earlier and not same:
            return (
                f"the files differ, but the time is still {now}. Either the worksheet is older "
                "than the zip, or a repair of yours was replaced."
            )
        return f"the files of {then} came again, now dated {now}." if same and now != then else ""

    def withdraw(self, placeholder: str, heirs: Sequence[str]) -> None:
        """Its earlier hand-ins were the heirs' too, and may be the ones that count."""
        attics = {s: _attic(self._course, self._assignment, s) for s in (placeholder, *heirs)}
        for number in _numbers(attics[placeholder]):
            for heir in heirs:
                shutil.copytree(attics[placeholder] / str(number), _next_place(attics[heir]))
        set_aside(self._course, self._assignment, placeholder)
        self._digests.pop(placeholder, None)


def set_aside(course: Course, assignment: str, student: str) -> Path | None:
    """Move what they have in `submitted/` to where it is kept."""
    folder, attic = (
        course.folder("submitted", assignment, student),
        _attic(course, assignment, student),
    )
    return Path(shutil.move(folder, _next_place(attic))) if folder.is_dir() else None


def _attic(course: Course, assignment: str, student: str) -> Path:
    return course.private / "replaced" / assignment / student


def _numbers(attic: Path) -> list[int]:
    return sorted(int(path.name) for path in attic.glob("*") if path.name.isdecimal())


def _next_place(attic: Path) -> Path:
    attic.mkdir(parents=True, exist_ok=True)
    return attic / str(max(_numbers(attic), default=0) + 1)


def _is_checkpoint(name: str) -> bool:
    return name.startswith(f"{CHECKPOINTS}/")
