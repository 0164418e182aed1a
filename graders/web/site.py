"""What all requests share, and the watch that keeps it in step with the course's folder."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import HTTPException

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.formgrader.upkeep import tidy_up
from graders.grading.executors import cores
from graders.grading.on_demand import Settings
from graders.store import journal
from graders.store.connection import last_change
from graders.store.deadlines import keep_deadlines
from graders.store.ledger import reading
from graders.store.secret import secret_of
from graders.store.windows import served
from graders.web.dispatcher import Dispatcher
from graders.web.exams.gate import Windows
from graders.web.exams.ringer import Ringer
from graders.web.lti.grade_return import GradeReturn
from graders.web.released import Released, state_of
from graders.web.workspace.chapter import chapter_of
from graders.web.workspace.run_queue import RunQueue
from graders.web.workspace.shared_writes import SharedWrites

T = TypeVar("T")
_WHILE_TYPING = 3  # seconds between two looks at the ledger, which each saved draft changes
_log = logging.getLogger("arbres")


class Site:
    def __init__(self, folder: Path, confined: bool, workers: int, scheduler: str | None) -> None:
        self.folder, self._looking = folder, threading.Lock()
        self._open()
        with suppress(ArbresError):  # drawn now, or drawing it would pass for a change
            secret_of(self.course)
        self._files, self._ledger = state_of(self.course), object()
        self.dispatcher = Dispatcher(folder, confined, workers, scheduler)
        self.confined = confined
        self.grade_return = GradeReturn(lambda: self.course, self.dispatcher)
        self.runs = RunQueue(Settings(folder, confined, None), min(workers, cores() + 1))
        self.writes = SharedWrites(lambda: self.course)
        self.windows = Windows(lambda: self.course)
        self.ringer = Ringer(folder, lambda: self.course, self.dispatcher, self.windows)
        self._looked, self._few = 0.0, CapacityLimiter(2)

    def _open(self) -> None:
        course = Course.open(self.folder)
        self.course, self.assignments = (
            course,
            {n: Released(course, n) for n in course.assignments()},
        )

    async def in_turn(self, work: Callable[..., T], *arguments: object) -> T:
        """For what a whole class asks at once. More threads would only hold each other up."""
        return await to_thread.run_sync(work, *arguments, limiter=self._few)

    def released(self, assignment: str) -> Released:
        if not (found := self.assignments.get(assignment)):
            raise HTTPException(404)
        return found

    def title_of(self, assignment: str) -> str:
        """Its name, while its source cannot be read."""
        with suppress(ArbresError, KeyError):
            return self.assignments[assignment].title
        return assignment

    def start(self) -> None:
        self.dispatcher.start()
        self.grade_return.start()
        self.runs.start()
        self.ringer.start()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        said = ""
        while True:
            started = time.thread_time()
            try:
                self.look_at_files()
                self._look_at_ledger()
                said = ""
            except Exception as error:  # whatever it is, the watch must go on
                if said != str(error):
                    _log.error("%s", said := str(error))
            time.sleep(min(max(0.5, 10 * (time.thread_time() - started)), 5))

    def look_at_files(self) -> None:
        """Whoever has changed them may call this, so that the next page need not wait."""
        with self._looking:
            if (state := state_of(self.course)) != self._files:
                self._files, self._ledger = state, object()
                self.dispatcher.start_over()
                self.runs.start_over()
                self._open()  # if this fails, submissions are still taken

    def _look_at_ledger(self) -> None:
        """Whoever has written to it, the recorder looks for work, and a backup is due."""
        if self.writes.latest > self._looked > time.monotonic() - _WHILE_TYPING:
            return
        self._looked = time.monotonic()
        with self._looking:
            state = last_change(course := self.course), journal.size(course)
            if state == self._ledger:
                return
            with reading(course):
                windows = served(course)
                keep_deadlines(course, windows)
            self.dispatcher.serve([*windows], [name for name in windows if windows[name].is_open])
            self._ledger = state
        tidy_up(course, "in the service")
        for name, window in windows.items():
            if window.is_exam and window.is_open and window.phase() != "over":
                self._prepare(self.released(name))

    def _prepare(self, exam: Released) -> None:
        """Do now what a class that starts together would otherwise wait for."""
        self.runs.expect_all(exam.name)
        for variant in exam.variants or [exam]:
            for notebook in variant.papers:
                chapter_of(variant, notebook)
