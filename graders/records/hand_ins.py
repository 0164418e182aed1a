"""Every hand-in of a student, and the one that counts under `c.Arbres.attempts`."""

import shutil
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import fill
from graders.notebook.choose_attempt import without_checkpoints
from graders.notebook.notices import NeedsReview, Notice
from graders.records.deadlines import course_zone
from graders.records.lateness import Lateness, hand_in_time
from graders.records.results import Attempt, Result
from graders.records.submitted_files import RESERVED, TIMESTAMP, Submissions, digest

_POLICIES = ("last", "last-on-time", "best")


def id_of(digest: str) -> str:
    return digest[:16]


@dataclass(frozen=True)
class HandIn:
    folder: Path
    files: dict[str, bytes]
    time: datetime | None
    cause: Notice | None
    """Why it cannot be read. `files` then holds its timestamp at most."""

    @cached_property
    def digest(self) -> str:
        return digest(self.files)

    @property
    def id(self) -> str:
        return id_of(self.digest)

    @cached_property
    def work(self) -> str:
        return digest({name: data for name, data in self.files.items() if name not in RESERVED})


class HandIns:
    """The latest is in `submitted/`. `collect` and `grade` keep the earlier ones in `.arbres/`."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self._submissions = Submissions(course, assignment)
        self._zone = course_zone(course)
        self._policy = course.config.Arbres.get("attempts", "last")
        if self._policy not in _POLICIES:
            raise ArbresError(
                f"c.Arbres.attempts is {self._policy!r}: write {' or '.join(map(repr, _POLICIES))}."
            )

    @cached_property
    def _lateness(self) -> Lateness:
        return Lateness(self._course, self._assignment)

    def latest(self, student: str) -> HandIn:
        return self.read(self._course.folder("submitted", self._assignment, student))

    def read(self, folder: Path) -> HandIn:
        try:
            files, cause = self._submissions.read(folder), None
        except NeedsReview as review:
            files, cause = _timestamp_in(folder), review.cause
        return HandIn(folder, files, hand_in_time(files, self._zone), cause)

    def _kept(self, place: str, student: str) -> list[Path]:
        folders = (self._course.private / place / self._assignment / student).glob("[0-9]*")
        return sorted(folders, key=lambda folder: folder.name.partition("-")[0].zfill(9))

    def keep(self, student: str, latest: HandIn) -> Path | None:
        """nbgrader's `collect` overwrites `submitted/`, and so may the instructor.

        Returns where it is kept, unless it cannot be read.
        """
        if latest.cause:
            return None
        with self._course.lock("hand-ins"):
            kept = self._kept("hand-ins", student)
            if kept and kept[-1].name.endswith(f"-{latest.id}"):
                return kept[-1]
            draft = self._course.private / "hand-ins" / self._assignment / student / "draft"
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            fill(draft, latest.files)
            number = int(kept[-1].name.partition("-")[0]) + 1 if kept else 1
            return draft.rename(draft.with_name(f"{number}-{latest.id}"))

    def times(self, student: str) -> dict[str, datetime | None]:
        """Of those that are kept, by id, oldest first. No notebook is read."""
        return {
            folder.name.partition("-")[2]: hand_in_time(_timestamp_in(folder), self._zone)
            for folder in self._kept("hand-ins", student)
        }

    def find(self, student: str, id: str) -> HandIn | None:
        for folder in self._kept("hand-ins", student):
            if folder.name.endswith(f"-{id}") and (found := self.read(folder)).id == id:
                return found
        return next((h for h in self._all(student, self.latest(student)) if h.id == id), None)

    def rule_out(self, student: str, work: str | None = None) -> None:
        """Earlier hand-ins, or those of that `work`, rested on a fact that is now corrected."""
        for folder in self._kept("hand-ins", student) + self._kept("replaced", student):
            if work in (None, self.read(folder).work):
                folder.rename(folder.with_name(f"void-{uuid.uuid4().hex[:6]}-{folder.name}"))

    def refuse_lost(self, before: Result) -> None:
        """What was graded is kept, so the hand-in that counted cannot be missing."""
        if self._policy == "last" or not before.basis or before.cause:
            return
        student, known = before.student, before.submission_digest
        folder = self._course.private / "hand-ins" / self._assignment / student
        if not any(folder.glob(f"*-{id_of(known)}")) and all(
            hand_in.digest != known for hand_in in self._all(student, self.latest(student))
        ):
            raise ArbresError(
                f"The hand-in of {student} that counted is missing from {folder}. Put it "
                "back, or collect the earlier zip again and then the latest. To go on without it, "
                "pass --force."
            )

    def _all(self, student: str, latest: HandIn) -> list[HandIn]:
        """Oldest first."""
        earlier = map(self.read, self._kept("hand-ins", student) + self._kept("replaced", student))
        distinct: dict[str, HandIn] = {}
        for hand_in in (*earlier, latest):
            distinct.pop(hand_in.digest, None)
            distinct[hand_in.digest] = hand_in
        *others, _ = distinct.values()
        # Work that was first collected without its time is not a hand-in of its own.
        timed = {hand_in.work for hand_in in distinct.values() if hand_in.time}
        others = [hand_in for hand_in in others if hand_in.time or hand_in.work not in timed]
        return [*sorted(others, key=lambda h: h.time.timestamp() if h.time else 0), latest]

    def to_grade(self, student: str, latest: HandIn) -> list[HandIn]:
        """Those among which the one that counts lies."""
        if self._policy == "last":
            return [latest]
        hand_ins = self._all(student, latest)
        if self._policy == "best":
            return hand_ins
        on_time = [h for h in hand_ins if self._lateness.is_on_time(student, h.time)]
        return on_time[-1:] or [latest]

    def best(
        self, student: str, hand_ins: Sequence[HandIn], attempts: Sequence[Attempt], most: float
    ) -> int:
        """Its place, penalties counted. Of equals the later wins. So does a latest hand-in that
        needs review, for as long as it might be the best: it is counted as worth the `most`."""
        if len(hand_ins) == 1:
            return 0

        def worth(place: int) -> tuple[float, bool, int]:
            points = attempts[place].points
            if (unread := points is None) and place < len(hand_ins) - 1:
                return -1, False, place
            points = most if points is None else points
            penalty = self._lateness.penalty(student, hand_ins[place].time, points)
            return round(points - penalty, 6), not unread, place

        return max(range(len(hand_ins)), key=worth)

    def counted(self, result: Result) -> HandIn | None:
        """The hand-in of which `result` is, if that is the one that counts today."""
        hand_ins = self.to_grade(result.student, self.latest(result.student))
        if len(hand_ins) > 1:
            known = {attempt.digest: attempt for attempt in result.attempts}
            if any(hand_in.digest not in known for hand_in in hand_ins):
                return None
            attempts = [known[hand_in.digest] for hand_in in hand_ins]
            hand_ins = [hand_ins[self.best(result.student, hand_ins, attempts, result.max_score)]]
        return hand_ins[0] if self._is_of(result, hand_ins[0]) else None

    def _is_of(self, result: Result, hand_in: HandIn) -> bool:
        if hand_in.cause and hand_in.cause != result.cause:
            return False
        if result.basis:
            return (result.submission_digest, result.submitted_at) == (hand_in.digest, hand_in.time)
        if hand_in.cause or result.submission_digest == digest(without_checkpoints(hand_in.files)):
            return True
        try:  # format 1 also digested the copies of the source's side files
            whole = self._submissions.read(hand_in.folder, whole=True)
            return result.submission_digest == digest(without_checkpoints(whole))
        except NeedsReview as review:
            return result.cause == review.cause


def _timestamp_in(folder: Path) -> dict[str, bytes]:
    try:
        with (folder / TIMESTAMP).open("rb") as file:
            return {TIMESTAMP: file.read(1000)}
    except OSError:
        return {}
