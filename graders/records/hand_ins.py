"""Every hand-in of a student, and the one that counts under `c.Arbres.attempts`."""

import shutil
import uuid
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import fill
from graders.notebook.choose_attempt import without_checkpoints
from graders.notebook.notices import NeedsReview, Notice
from graders.records.change_log import log
from graders.records.choices import Choice, choices, set_choice
from graders.records.deadlines import course_zone
from graders.records.hand_in import HandIn, id_of, timestamp_in
from graders.records.lateness import Lateness, hand_in_time
from graders.records.own_tables import transaction
from graders.records.results import Attempt, Result
from graders.records.submitted_files import (
    Submissions,
    digest_of_all,
    digests_of,
)

_POLICIES = ("last", "last-on-time", "best")


class HandIns:
    """The latest is in `submitted/`. `collect` and `grade` keep the earlier ones in `.arbres/`."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self._submissions = Submissions(course, assignment)
        self._zone = course_zone(course)

    @cached_property
    def _policy(self) -> str:
        """It is read late, so that a mistake in it costs no student their hand-in."""
        if (policy := self._course.config.Arbres.get("attempts", "last")) not in _POLICIES:
            raise ArbresError(
                f"c.Arbres.attempts is {policy!r}: write {' or '.join(map(repr, _POLICIES))}."
            )
        return str(policy)

    @cached_property
    def _lateness(self) -> Lateness:
        return Lateness(self._course, self._assignment)

    @cached_property
    def _choices(self) -> dict[str, Choice]:
        return choices(self._course).get(self._assignment, {})

    def latest(self, student: str) -> HandIn:
        return self.read(self._course.folder("submitted", self._assignment, student))

    def read(self, folder: Path) -> HandIn:
        try:
            digests = self._submissions.digests(folder)
        except NeedsReview as review:
            return self._unreadable(folder, review.cause)
        return HandIn(folder, digests, hand_in_time(timestamp_in(folder), self._zone))

    def _unreadable(self, folder: Path, cause: Notice) -> HandIn:
        stamp = timestamp_in(folder)
        return HandIn(folder, digests_of(stamp), hand_in_time(stamp, self._zone), cause)

    def is_kept(self, student: str, hand_in: HandIn) -> bool:
        return any(kept.name.endswith(f"-{hand_in.id}") for kept in self._kept("hand-ins", student))

    def _kept(self, place: str, student: str) -> list[Path]:
        folders = (self._course.private / place / self._assignment / student).glob("[0-9]*")
        return sorted(folders, key=lambda folder: folder.name.partition("-")[0].zfill(9))

    def keep(self, student: str, latest: HandIn) -> HandIn:
        """nbgrader's `collect` overwrites `submitted/`, and so may the instructor.

        Returns the copy that is kept, which nothing changes, unless `latest` cannot be read.
        """
        if latest.cause:
            return latest
        with self._course.lock("hand-ins"):
            kept = self._kept("hand-ins", student)
            if kept and (last := self.read(kept[-1])).digest == latest.digest:
                return last
            draft = self._course.private / "hand-ins" / self._assignment / student / "draft"
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            fill(draft, {name: latest.folder / name for name in latest.digests})
            for name in latest.digests:  # a script may have to be executable
                (draft / name).chmod((latest.folder / name).stat().st_mode & 0o777 | 0o600)
            number = int(kept[-1].name.partition("-")[0]) + 1 if kept else 1
            return self.read(draft.rename(draft.with_name(f"{number}-{self.read(draft).id}")))

    def every(self, student: str) -> list[HandIn]:
        """Oldest first."""
        latest = self.latest(student)
        return self._all(student, latest if latest.folder.is_dir() else None)

    def current(self, student: str) -> HandIn | None:
        """What a new upload adds to: the latest, unless the staff have chosen another since."""
        every, choice = self.every(student), self._choices.get(student)
        if choice and all(hand_in.id in choice.among for hand_in in every):
            every = [hand_in for hand_in in every if hand_in.id == choice.id] or every
        return every[-1] if every else None

    def find(self, student: str, id: str) -> HandIn | None:
        for folder in self._kept("hand-ins", student):
            if folder.name.endswith(f"-{id}") and (found := self.read(folder)).id == id:
                return found
        return next((hand_in for hand_in in self.every(student) if hand_in.id == id), None)

    def choose(self, student: str, id: str | None, who: str) -> None:
        """With None, the course's rule decides again. The caller holds the course's lock."""
        among = [hand_in.id for hand_in in self.every(student)]
        if id and id not in among:
            raise ArbresError(
                f"{student} has no submission {id!r}: "
                f"`arbres submissions {self._assignment} {student}` lists them."
            )
        if id:
            self.keep(student, self.latest(student))
        set_choice(self._course, self._assignment, student, Choice(id, among) if id else None)
        vars(self).pop("_choices", None)
        with transaction(self._course) as db:
            said = f"chose the hand-in {id}" if id else "left it to the rule which hand-in counts"
            log(db, who, self._assignment, student, said)

    def chosen(self, student: str) -> str | None:
        """The id that the staff chose."""
        return choice.id if (choice := self._choices.get(student)) else None

    def rule_out(self, student: str, work: str | None = None) -> None:
        """Earlier hand-ins, or those of that `work`, rested on a fact that is now corrected."""
        for folder in self._kept("hand-ins", student) + self._kept("replaced", student):
            if work in (None, self.read(folder).work):
                folder.rename(folder.with_name(f"void-{uuid.uuid4().hex[:6]}-{folder.name}"))

    def refuse_lost(self, before: Result) -> None:
        """What was graded is kept, so the hand-in that counted cannot be missing."""
        if self._policy == "last" or not before.basis or before.cause or before.is_chosen:
            return
        student, known = before.student, before.submission_digest
        folder = self._course.private / "hand-ins" / self._assignment / student
        if not any(folder.glob(f"*-{id_of(known)}")) and all(
            hand_in.digest != known for hand_in in self.every(student)
        ):
            raise ArbresError(
                f"The hand-in of {student} that counted is missing from {folder}. Put it "
                "back, or collect the earlier zip again and then the latest. To go on without it, "
                "pass --force."
            )

    def _all(self, student: str, latest: HandIn | None) -> list[HandIn]:
        earlier = map(self.read, self._kept("hand-ins", student) + self._kept("replaced", student))
        distinct: dict[str, HandIn] = {}
        for hand_in in filter(None, (*earlier, latest)):
            distinct.pop(hand_in.digest, None)
            distinct[hand_in.digest] = hand_in
        others = [hand_in for hand_in in distinct.values() if hand_in is not latest]
        # Work that was first collected without its time is not a hand-in of its own.
        timed = {hand_in.work for hand_in in distinct.values() if hand_in.time}
        others = [hand_in for hand_in in others if hand_in.time or hand_in.work not in timed]
        others.sort(key=lambda hand_in: hand_in.time.timestamp() if hand_in.time else 0)
        return [*others, latest] if latest else others

    def to_grade(self, student: str, latest: HandIn) -> list[HandIn]:
        """Those among which the one that counts lies."""
        choice = self._choices.get(student)
        if self._policy == "last" and not choice:
            return [latest]
        hand_ins = every = self._all(student, latest)
        if choice:
            if not (chosen := [hand_in for hand_in in every if hand_in.id == choice.id]):
                return [self._unreadable(latest.folder, Notice("chosen-is-lost", choice.id))]
            hand_ins = chosen + [hand_in for hand_in in every if hand_in.id not in choice.among]
        if self._policy == "last-on-time":
            on_time = [h for h in every if self._lateness.is_on_time(student, h.time)]
            if on_time:  # then no late one counts, but for one that the staff chose
                hand_ins = [h for h in hand_ins if h in on_time] or hand_ins[:1]
        return hand_ins if self._policy == "best" else hand_ins[-1:]

    def overtaking(self, student: str, hand_in: HandIn) -> datetime | None:
        """The time of other work that is dated later and could count, as after an old zip."""
        time, choice = hand_in.time, self._choices.get(student)
        others = (h for h in self.every(student) if not (choice and h.id in choice.among))
        later = [
            h.time for h in others if time and h.time and h.time > time and h.work != hand_in.work
        ]
        if self._policy == "last-on-time" and self._lateness.is_on_time(student, time):
            later = [moment for moment in later if self._lateness.is_on_time(student, moment)]
        return max(later, default=None)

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
        if result.is_chosen != (self.chosen(result.student) == hand_in.id):
            return False
        if result.basis:
            return (result.submission_digest, result.submitted_at) == (hand_in.digest, hand_in.time)
        known = result.submission_digest
        if hand_in.cause or known == digest_of_all(without_checkpoints(hand_in.digests)):
            return True
        try:  # format 1 also digested the copies of the source's side files
            whole = self._submissions.digests(hand_in.folder, whole=True)
            return known == digest_of_all(without_checkpoints(whole))
        except NeedsReview as review:
            return result.cause == review.cause
