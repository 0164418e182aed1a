"""`submitted/`, the inbox. What people put there is imported, and it shows the latest submission.

Deleting a student's folder, there and in `autograded/`, withdraws their work.

A submission is written whole beside the student's folder, then to the journal, and is only then
moved into place. So after a kill the ledger has it or has never heard of it, and `take` moves it.
In a group, each member has a submission of their own, and one write to the journal adds them all.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from msgspec import structs

from graders.course.folder import Course
from graders.course.layout import beside
from graders.errors import ArbresError
from graders.files import fill, flush, with_mode
from graders.notebook.notices import NeedsReview
from graders.store import journal
from graders.store.archive import Archive, Lost
from graders.store.facts import (
    Event,
    Facts,
    Route,
    Submission,
    by_student,
    event,
    facts_of,
    new_key,
)
from graders.store.folders import (
    RESERVED,
    TIMESTAMP,
    Folders,
    digest_of_all,
    file_digest,
    short_digest,
    time_in,
)
from graders.store.groups import members_in, with_partners
from graders.store.ledger import add, reading

_BATCH = 50
_PATIENCE_SECONDS = 1

Known = Sequence[Submission]
"""A student's submissions in the ledger, the oldest first."""


class Inbox:
    def __init__(self, course: Course, assignment: str, folders: Folders | None = None) -> None:
        self._course, self._assignment = course, assignment
        self._folders, self._archive = folders or Folders(course, assignment), Archive(course)

    def folder(self, student: str) -> Path:
        return self._course.folder("submitted", self._assignment, student)

    @contextmanager
    def lock(self, *students: str) -> Iterator[None]:
        """It is held while their folders are imported or replaced. It covers their partners, and
        keeps their groups from changing. Everyone takes the locks in one order."""
        wanted = {*students}
        while True:
            locks = [self._course.lock(f"student-{short_digest(s)}") for s in sorted(wanted)]
            is_nested = all(lock.is_locked for lock in locks)
            with ExitStack() as held:
                for lock in locks:
                    held.enter_context(lock)
                if is_nested or wanted >= (members := {*self.members(students)}):
                    yield
                    return
            wanted |= members

    def members(self, students: Sequence[str]) -> list[str]:
        """These students and their partners. It needs no database."""
        with suppress(ArbresError), reading(self._course, _PATIENCE_SECONDS) as db:
            return with_partners(db, self._assignment, students)
        facts = self._from_journal(students)
        return sorted({*students, *(m for s in students for m in members_in(facts[s].events))})

    def facts(self, students: Sequence[str]) -> Mapping[str, Facts]:
        """Their submissions and events. It needs no database."""
        with suppress(ArbresError), reading(self._course, _PATIENCE_SECONDS) as db:
            journal.catch_up(self._course, db)
            return facts_of(db, self._assignment, students, [Submission, Event])
        return self._from_journal(students)

    def _from_journal(self, students: Sequence[str]) -> Mapping[str, Facts]:
        facts = journal.facts_about(self._course, *students)
        return by_student(fact for fact in facts if fact.assignment == self._assignment)

    def known(self, student: str) -> Known:
        with reading(self._course) as db:
            facts = facts_of(db, self._assignment, [student], [Submission, Event])
        return facts[student].submissions

    def holds_work(self, student: str, known: Known) -> bool:
        return self.folder(student).is_dir() or self._is_on_its_way(student, known)

    def has_news(self, student: str, known: Known) -> bool:
        """Whether their folder holds something else than the latest of `known`."""
        if not (folder := self.folder(student)).is_dir() or self._is_on_its_way(student, known):
            return False
        return not (known and _is_same(self.describe(student, folder), known[-1]))

    def _is_on_its_way(self, student: str, known: Known) -> bool:
        draft = beside(self.folder(student), "draft")
        return bool(known and draft.is_dir() and _is_same(self.describe(student, draft), known[-1]))

    def take(self, students: Sequence[str]) -> None:
        """Import what is new in their folders and their partners', or that a folder is gone."""
        with reading(self._course) as db:
            students = with_partners(db, self._assignment, students)
            facts = facts_of(db, self._assignment, students, [Submission, Event])
        changed = [
            student
            for student in sorted(students)
            if self.has_news(student, known := facts[student].submissions)
            or self._is_on_its_way(student, known)
            or self._withdrawal(student, facts[student])
        ]
        for batch in (changed[at : at + _BATCH] for at in range(0, len(changed), _BATCH)):
            with self.lock(*batch), reading(self._course) as db:
                journal.catch_up(self._course, db)  # an upload may have come before the lock
                members = with_partners(db, self._assignment, batch)
                facts = facts_of(db, self._assignment, members, [Submission, Event])
                found = [new for student in members if (new := self._take(student, facts[student]))]
                self._pass_round(found, facts)
                journal.catch_up(self._course, db)

    def _pass_round(self, found: list[Submission], facts: Mapping[str, Facts]) -> None:
        """What was put in a member's folder is the group's, if its order can be told."""
        for members in {members_in(facts[each.student].events) for each in found} - {()}:
            theirs = [*{e.id: e for e in found if e.student in members}.values()]
            times = {each.time for each in theirs if each.time}
            if len(theirs) in (1, len(times)) and not any(each.cause for each in theirs):
                theirs.sort(key=lambda each: each.time.timestamp() if each.time else 0)
                having = {each.student for each in found if len(theirs) == 1}
                self.give({member: theirs for member in members if member not in having})

    def _withdrawal(self, student: str, facts: Facts) -> Event | None:
        """The event to add if their work has just been withdrawn, or put back as it was."""
        known, last = facts.submissions, facts.withdrawal
        keys = last.data["keys"] if last else []
        if last and known and known[-1].key in keys:
            if not self.folder(student).is_dir() or self.has_news(student, known):
                return None
            keys, before = last.data["before"], []
        else:
            graded = self._course.folder("autograded", self._assignment, student)
            if not known or self.holds_work(student, known) or graded.is_dir():
                return None
            keys, before = [each.key for each in known], keys
        return event("withdrawal", self._assignment, student, keys=keys, before=before)

    def _take(self, student: str, facts: Facts) -> Submission | None:
        """Returns what was new in their folder."""
        if withdrawal := self._withdrawal(student, facts):
            journal.append(self._course, [withdrawal])
        elif self._is_on_its_way(student, known := facts.submissions):
            self._move_in(student)
        elif self.has_news(student, known):
            new = self.archived(student, self.folder(student), "folder")
            journal.append(self._course, [new])
            return new
        return None

    def edit(self, student: str, hook: Callable[[], None]) -> None:
        """Let a hook change the student's folder. What it leaves keeps the submission's id."""
        with self.lock(student):
            self.take([student])
            hook()
            if self.has_news(student, known := self.known(student)):
                edited = self.archived(student, self.folder(student), "hook")
                add(self._course, [structs.replace(edited, id=known[-1].id)])

    def put(
        self,
        files: Mapping[str, bytes | Path],
        route: Route,
        facts: Mapping[str, Facts],
        durably: bool = False,
    ) -> dict[str, Submission]:
        """Add a submission for each student of `facts`, or for none. It needs no database."""
        with self.lock(*facts):
            for student, own in facts.items():
                self._take(student, own)
                if own.submissions and self.folder(student).is_dir():
                    self.archived(student, self.folder(student), "folder")  # it may have been lost
            with self._replacing(dict.fromkeys(facts, files), durably) as drafts:
                new = {s: self.archived(s, draft, route, durably) for s, draft in drafts.items()}
                journal.append(self._course, [*new.values()], durably)
        return new

    def give(self, gifts: Mapping[str, Sequence[Submission]], events: Sequence[Event] = ()) -> None:
        """Add copies of others' submissions to each student's, at once with the `events`. Hold the
        lock, and `take` first."""
        copies = [structs.replace(e, key=new_key(), student=s) for s in gifts for e in gifts[s]]
        latest = {student: self.files(own[-1]) for student, own in gifts.items() if own}
        with self._replacing(latest, durably=True):
            journal.append(self._course, [*events, *copies], durably=True)

    def take_back(self, latest: Mapping[str, Submission | None], events: Sequence[Event]) -> None:
        """Make each student's folder show their `latest` submission, or remove it, with the
        `events` that undo the later ones. Hold the lock, and `take` first."""
        files = {student: self.files(own) for student, own in latest.items() if own}
        for student in latest.keys() - files.keys():
            # First, or after a kill what it holds would be imported as their own.
            if (folder := self.folder(student)).exists():
                self.discard(student, old := beside(folder, "old"))
                self.discard(student, folder.rename(old))
            graded = self._course.folder("autograded", self._assignment, student)
            shutil.rmtree(graded, ignore_errors=True)
        with self._replacing(files, durably=True):
            journal.append(self._course, events, durably=True)

    @contextmanager
    def _replacing(
        self, files: Mapping[str, Mapping[str, bytes | Path]], durably: bool
    ) -> Iterator[dict[str, Path]]:
        """Write each student's files beside their folder, and move them in afterwards."""
        drafts = {student: beside(self.folder(student), "draft") for student in files}
        try:
            for student, draft in drafts.items():
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir(parents=True)
                fill(draft, files[student])
                if durably:
                    flush(*draft.iterdir(), draft, draft.parent, draft.parent.parent)
            yield drafts
        except OSError:
            for draft in drafts.values():
                shutil.rmtree(draft, ignore_errors=True)
            raise
        for student in drafts:
            with suppress(OSError):  # it is received: `take` tries again, and names the fault
                self._move_in(student)

    def bring_back(self, submission: Submission) -> None:
        """Put a student's latest submission in their folder, which is missing."""
        with self.lock(submission.student):
            fill(beside(self.folder(submission.student), "draft"), self.paths(submission))
            self._move_in(submission.student)

    def _move_in(self, student: str) -> None:
        folder = self.folder(student)
        self.discard(student, old := beside(folder, "old"))
        if folder.exists():
            folder.rename(old)
        beside(folder, "draft").rename(folder)
        self._course.share(folder)
        self.discard(student, old)

    def discard(self, student: str, folder: Path) -> None:
        """Delete the files that the archive or the release has. Others go to `.arbres/replaced`."""
        release = self._course.folder("release", self._assignment)
        for parent, _, names in () if folder.is_symlink() else os.walk(folder, topdown=False):
            for path in (Path(parent, name) for name in names):
                given = release / path.relative_to(folder)
                with suppress(OSError):
                    digest = file_digest(path) if path.is_file() and not path.is_symlink() else ""
                    if digest and (digest in self._archive or digest == file_digest(given)):
                        path.unlink()
            with suppress(OSError):  # something is left in it
                Path(parent).rmdir()
        if folder.exists():
            place = self._course.private / "replaced" / self._assignment / student
            place.mkdir(parents=True, exist_ok=True)
            shutil.move(folder, place / f"left-{datetime.now():%Y-%m-%d}-{new_key()[:6]}")

    def describe(self, student: str, folder: Path, route: Route = "folder") -> Submission:
        """The submission that a folder holds. Nothing is written."""
        try:
            files, cause = self._folders.digests(folder), None
        except NeedsReview as review:
            files, cause = {}, (review.cause.kind, review.cause.subject)
            with suppress(OSError):
                files = {TIMESTAMP: file_digest(folder / TIMESTAMP)}
        digest = digest_of_all(files)
        work = digest_of_all({name: own for name, own in files.items() if name not in RESERVED})
        time, who = time_in(folder, self._course.zone), (self._assignment, student)
        return Submission(new_key(), *who, digest[:16], digest, work, route, time, files, [], cause)

    def archived(
        self, student: str, folder: Path, route: Route, durably: bool = False
    ) -> Submission:
        """As `describe`, once its files are in the archive."""
        while True:
            found = self.describe(student, folder, route)
            if found.files == {n: self._archive.add(folder / n, durably) for n in found.files}:
                runnable = [name for name in found.files if (folder / name).stat().st_mode & 0o100]
                return structs.replace(found, executables=runnable)

    def path(self, submission: Submission, name: str) -> Path:
        return self._archive.path(submission.files[name], self.folder(submission.student) / name)

    def paths(self, submission: Submission) -> dict[str, Path]:
        return {name: self.path(submission, name) for name in submission.files}

    def paths_unless_lost(self, submission: Submission | None) -> dict[str, Path]:
        """Those of the student's own files, to compare newer work with."""
        with suppress(Lost):
            return {n: self.path(submission, n) for n in submission.names} if submission else {}
        return {}

    def files(self, submission: Submission) -> dict[str, bytes]:
        files = {name: path.read_bytes() for name, path in self.paths(submission).items()}
        return files | {name: with_mode(files[name], 0o100755) for name in submission.executables}


def _is_same(found: Submission, known: Submission) -> bool:
    return (found.digest, found.time, found.cause) == (known.digest, known.time, known.cause)


def timestamp(time: datetime | None) -> dict[str, bytes]:
    """The file by which nbgrader dates a submission."""
    return {TIMESTAMP: f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode()} if time else {}
