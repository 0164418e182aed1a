"""Handing in the drafts of the students whose time is over.

The service does it within seconds, and `arbres grade` does it if the service has not. It reads
students' code, so the web process leaves it to a worker.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import asdict

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import fill
from graders.intake.recognise import Expected, Recogniser
from graders.kit.messages import Message
from graders.notebook.effort import Effort
from graders.notebook.expected_cells import Skeleton
from graders.records.history import History, history_of
from graders.records.left_out import LeftOut, bells_with_left_out
from graders.records.released_cells import load_skeletons
from graders.records.windows import Window, window_of
from graders.store.drafts import DraftsAtBell
from graders.store.facts import Event, event
from graders.store.folders import Folders
from graders.store.inbox import Inbox
from graders.store.ledger import add, reading, writing
from graders.store.sittings import SETTLING
from graders.workspace.lost_answers import files_sent, lost_answers
from graders.workspace.paper import Papers
from graders.workspace.unsent import drafts_in_time, receive_unsent, unsent_files


def bells_to_ring(window: Window) -> dict[str, datetime]:
    sittings = window.deadlines.sittings.items()
    return {
        s: own.bell for s, own in sittings if not own.is_rung and own.is_over(window.now - SETTLING)
    }


class Bell:
    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._name = course, assignment
        self._folders = Folders(course, assignment)
        self._inbox = Inbox(course, assignment, self._folders)
        self._papers = Papers(course, assignment)

    def ring(self, students: Sequence[str] | None = None) -> list[str]:
        """Returns those whose draft was handed in. Each bell is read again under its student's
        lock, as more time may come meanwhile."""
        with reading(self._course):
            if not (due := bells_to_ring(window_of(self._course, self._name, students))):
                return []
            with writing(self._course):
                pass  # the last saves have now been written
            return [s for s in sorted(due) if (students is None or s in students) and self._ring(s)]

    def _ring(self, student: str) -> bool:
        course, name = self._course, self._name
        with self._inbox.lock(student), reading(course) as db:
            window = window_of(course, name, [student])
            if not (bell := bells_to_ring(window).get(student)):
                return False
            self._inbox.take([student])
            history = history_of(course, name, student)
            if not (papers := self._papers.of(student)):
                raise ArbresError(f"The drafts wait for release/: run `arbres release {name}`.")
            drafts = drafts_in_time(db, window, name, student)
            end = drafts.bell or bell
            if files := self._with_work(student, unsent_files(papers, drafts, history), history):
                receive_unsent(self._folders, student, files, end, history, "bell")
            said = "time over: " + ("the draft was handed in" if files else "nothing to hand in")
            doubts = self._left_out(student, end) if files_sent(history) else []
            add(course, [*doubts, event("bell", name, student, "bell", said, bell=bell)])
        return bool(files)

    @cached_property
    def _skeletons(self) -> list[Skeleton]:
        return load_skeletons(self._course, self._name)

    def _skeletons_of(self, student: str) -> list[Skeleton]:
        variant = self._papers.variant_of(student)
        return [k.with_variant(variant) if variant else k for k in self._skeletons]

    def _left_out(self, student: str, bell: datetime) -> list[Event]:
        """The events that hold the grade, if their submission now drops answers of theirs."""
        self._inbox.take([student])
        history, papers = history_of(self._course, self._name, student), self._papers.of(student)
        pairs = [(papers[k.name], k) for k in self._skeletons_of(student) if k.name in papers]
        with reading(self._course) as db:
            drafts = DraftsAtBell(db, self._name, student, bell)
            questions = [*lost_answers(pairs, drafts, history, self._inbox)]
        if not (questions and (current := history.current)):
            return []
        if current.route == "staff" and bells_with_left_out(history):
            return []  # the staff have already settled it, with this notebook
        data = asdict(LeftOut(current.id, questions, bell))
        return [event("left-out", self._name, m, **data) for m in history.members or [student]]

    def _with_work(
        self, student: str, files: Mapping[str, bytes], history: History
    ) -> dict[str, bytes]:
        """A blank file replaces no real work. One that cannot be read is for grading to judge, and
        so is a written answer with no code: the student is no longer there to be told."""
        if not files:
            return {}
        earlier = self._inbox.paths_unless_lost(history.current)
        expected = Expected.of(self._skeletons_of(student), self._folders, self._folders.bounds)
        expected = replace(expected, enough=Effort.NO_CODE)
        with TemporaryDirectory() as folder:
            fill(Path(folder), files)
            sent = {name: Path(folder, name) for name in files}
            found = Recogniser().recognise(expected, sent, earlier)
        if not isinstance(found, Message) or found.id not in _BLANK:
            return dict(files)
        others = {n: c for n, c in files.items() if n != found.values.get("file", n)}
        return self._with_work(student, others, history) if len(others) < len(files) else {}


_BLANK = ("site.blank", "site.nearly-blank", "site.one-blank")


class Bells:
    """What a worker of the service holds, for as long as the course does not change."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._bells: dict[str, Bell] = {}

    def ring(self, assignment: str, students: Sequence[str]) -> list[str]:
        if assignment not in self._bells:
            self._bells[assignment] = Bell(Course.open(self._folder), assignment)
        return self._bells[assignment].ring(students)

    def close(self) -> None:
        """It holds nothing open."""
