"""What all requests share, and the watch that keeps it in step with the course's folder."""

import logging
import threading
import time
from pathlib import Path

from fastapi import HTTPException

from graders.course.folder import Course
from graders.course.layout import CHOSEN
from graders.formgrader.upkeep import tidy_up
from graders.intake.receive import finish_receiving
from graders.intake.write_submitted import collected_file
from graders.records.desks import desk_of, served
from graders.records.windows import note_earlier_readers
from graders.web.dispatcher import Dispatcher
from graders.web.edition import Edition, Released, state_of
from graders.web.lti.grade_return import GradeReturn

_log = logging.getLogger("arbres")


class Site:
    def __init__(self, folder: Path, confined: bool, graders: int) -> None:
        self._folder, self._edition = folder, Edition(folder)
        _ = self.course.secret  # drawn now, or drawing it would pass for a change
        self._state = state_of(self.course)
        self._desks: dict[str, tuple[bool, list[int]]] = {}
        self._was_marked = threading.Event()
        self.dispatcher = Dispatcher(folder, confined, graders)
        self.grade_return = GradeReturn(lambda: self.course)

    @property
    def course(self) -> Course:
        return self._edition.course

    def released(self, assignment: str) -> Released:
        if assignment not in self.course.assignments():
            raise HTTPException(404)
        return self._edition.released(assignment)

    def note_change(self) -> None:
        """Of a mark or a deadline, for which a backup may be due."""
        self._was_marked.set()

    def start(self) -> None:
        for assignment in served(self.course):
            finish_receiving(self.course, assignment)
            note_earlier_readers(self.course, assignment)
        self._look()
        self.dispatcher.start()
        self.grade_return.start()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        said = ""
        while True:
            started = time.monotonic()
            try:
                self._look()
                if self.dispatcher.has_recorded() | self._was_marked.is_set():
                    self._was_marked.clear()
                    tidy_up(self.course, "in the service")
                said = ""
            except Exception as error:  # whatever it is, the watch must go on
                if said != str(error):
                    _log.error("%s", said := str(error))
            time.sleep(min(max(0.5, 10 * (time.monotonic() - started)), 5))

    def _look(self) -> None:
        if (state := state_of(self.course)) != self._state:
            self._state, self._desks = state, {}
            self.dispatcher.start_over()
            self._edition = Edition(self._folder)  # if this fails, hand-ins are still taken
        desks = {name: self._desk_state(name) for name in served(self.course)}
        if desks != self._desks:
            changed = [name for name, state in desks.items() if state != self._desks.get(name)]
            self.dispatcher.serve(changed, [name for name, state in desks.items() if state[0]])
            self._desks = desks

    def _desk_state(self, assignment: str) -> tuple[bool, list[int]]:
        """Whether it is open, and when `collect` or a choice last changed what counts."""
        paths = collected_file(self.course, assignment), self.course.root / CHOSEN
        changes = [path.stat().st_mtime_ns for path in paths if path.exists()]
        return desk_of(self.course, assignment).is_open, changes
