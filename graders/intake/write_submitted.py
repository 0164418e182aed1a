"""Adding collected files to the ledger: only when they have changed, and never undoing a repair."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Literal, Self

from msgspec import structs

from graders.course.folder import Course
from graders.files import Files
from graders.lms.archive import CHECKPOINTS
from graders.notebook.notices import NeedsReview
from graders.records.history import History
from graders.store import journal
from graders.store.documents import Document
from graders.store.facts import BY_THE_STUDENT, Submission, event, facts_of, new_key
from graders.store.folders import RESERVED, TIMESTAMP, digest, read_files, time_in
from graders.store.inbox import Inbox
from graders.store.ledger import reading

State = Literal["new", "replaced", "unchanged"]

COLLECTED = Document("collected", dict[str, str])
"""The digest of what `collect` last got from each student, before any repair by hand."""


def collected_time(course: Course, assignment: str, student: str) -> datetime | None:
    return time_in(course.folder("submitted", assignment, student), course.zone)


class Collection:
    """One run of `collect`."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self._inbox, self._digests = Inbox(course, assignment), COLLECTED.read(course, assignment)
        self.remarks: list[str] = []

    def __enter__(self) -> Self:
        self._inbox.take(self._course.students("submitted", self._assignment))
        with reading(self._course) as db:
            self._facts = facts_of(db, self._assignment, None)
        for student, facts in self._facts.items():
            routes = [
                each.route for each in facts.submissions if each.route not in ("folder", "hook")
            ]
            if routes and routes[-1] in BY_THE_STUDENT:  # that is no repair of what was collected
                self._digests.pop(student, None)
        return self

    def __exit__(self, *_: object) -> None:
        COLLECTED.write(self._course, self._assignment, self._digests)

    def put(self, student: str, files: Files, time: datetime | None) -> tuple[State, bool]:
        """What became of the submission, and whether its time is known."""
        folder, facts = self._inbox.folder(student), self._facts[student]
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
        if files != before:
            earlier = collected_time(self._course, self._assignment, student)
            facts.submissions.append(self._inbox.put(files, "collect", {student: facts})[student])
            kept = f"is kept: see `arbres submissions {self._assignment} {student}`."
            if time and earlier and (remark := self._compare(earlier, time, same)):
                self.remarks.append(f"{student}: {remark} The one before {kept}")
            elif earlier and TIMESTAMP not in files and student not in self._digests:
                self.remarks.append(
                    f"{student}: these files have no time, and replace a submission of "
                    f"{self._course.local_time(earlier)} that did not come from `collect`. "
                    f"That one {kept}"
                )
        self._digests[student] = handed
        state: State = "unchanged" if files == before else "new" if before is None else "replaced"
        return state, TIMESTAMP in files

    def has(self, student: str, files: Files) -> bool:
        """Whether these files were once theirs."""
        return digest(files) in (each.work for each in self._facts[student].submissions)

    def note_senders(self, student: str, sent: Mapping[str, Files]) -> None:
        """What a partner uploaded is theirs only while they work together: see `records.loans`."""
        noted = {e.data["work"] for e in self._facts[student].events if e.kind == "loan"}
        noted.add(digest(sent.get(student, {})))
        givers = {work: s for s, files in sent.items() if (work := digest(files)) not in noted}
        for work, giver in givers.items():
            loan = event("loan", self._assignment, student, work=work, giver=giver)
            journal.append(self._course, [loan])

    def _is_known(self, student: str, files: Files, before: Files) -> bool:
        """Whether these are the files of the last time, or those files with checkpoints added."""
        theirs = {name: data for name, data in before.items() if name not in RESERVED}
        bare = {name: data for name, data in files.items() if not _is_checkpoint(name)}
        return any(f == theirs or digest(f) == self._digests.get(student) for f in (files, bare))

    def _compare(self, earlier: datetime, time: datetime, same: bool) -> str:
        zone = self._course.zone
        then, now = (f"{moment.astimezone(zone):%Y-%m-%d %H:%M}" for moment in (earlier, time))
        if time < earlier:
            return (
                f"this submission, of {now}, is older than the one that it replaces, of {then}. "
                "If the zip or the worksheet is an old one, collect the latest."
            )
        if time == earlier and not same:
            return (
                f"the files differ, but the time is still {now}. Either the worksheet is older "
                "than the zip, or a repair of yours was replaced."
            )
        return f"the files of {then} came again, now dated {now}." if same and now != then else ""

    def rule_out(self, student: str, applies: Callable[[Submission, Submission], bool]) -> None:
        """Earlier submissions that rested on a fact which is now corrected can count no more.

        `applies` is asked of each, with the latest."""
        *earlier, latest = self._facts[student].submissions
        if keys := [each.key for each in earlier if applies(each, latest)]:
            journal.append(self._course, [event("ruled-out", self._assignment, student, keys=keys)])

    def share(self, placeholder: str, members: Sequence[str]) -> None:
        """Its earlier submissions were its members' too, and may be the ones that count."""
        for member in members:
            *own, latest = self._facts[member].submissions
            shared = History(self._facts[placeholder]).submissions
            known = {*(each.id for each in own), latest.id}
            if new := [
                e for e in shared if e.id not in known and (e.time or e.work != latest.work)
            ]:
                copies = [structs.replace(e, key=new_key(), student=member) for e in (*new, latest)]
                journal.append(self._course, copies)
        self._inbox.discard(placeholder, self._inbox.folder(placeholder))
        self._digests.pop(placeholder, None)


def _is_checkpoint(name: str) -> bool:
    return name.startswith(f"{CHECKPOINTS}/")
