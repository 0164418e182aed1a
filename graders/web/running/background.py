"""Releases and checks, which run the course's code, and so have a process of their own.

What they found is kept in memory. A release that a kill has cut short can be started again.
"""

import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from graders.actions.backups import backed_up
from graders.actions.checking import check_one
from graders.actions.releasing import release_with_remarks
from graders.authoring.proof import Proof
from graders.authoring.variants import SeenVariants
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.store.events import log
from graders.store.ledger import writing
from graders.web.released import state_of
from graders.web.site import Site
from graders.web.workers import Worker

Step = Literal["release", "check"]
_NICENESS = 10  # as the final runs, below what students wait for


@dataclass(frozen=True)
class _Work:
    folder: Path
    confined: bool

    def release(self, assignment: str, who: str, agreed: str) -> tuple[list[str], str]:
        """Returns its remarks, or the warning about variants at which it stopped. `agreed` is the
        one to which the instructor has said yes."""

        def ask(warning: str) -> None:
            if warning != agreed:
                raise SeenVariants(warning)

        said: list[str] = []
        with backed_up(Course.open(self.folder), f"release {assignment}", said.append) as course:
            try:
                remarks = release_with_remarks(course, assignment, said.append, ask)
            except SeenVariants as warning:
                return [], str(warning)
            with writing(course) as db:
                log(db, who, assignment, "", "released")
        return [*remarks, *said], ""

    def check(self, assignment: str) -> tuple[Proof, list[str]]:
        said: list[str] = []
        proof, _ = check_one(Course.open(self.folder), assignment, self.confined, said.append)
        return proof, said

    def close(self) -> None:
        """Each method ends what it starts."""


@dataclass
class Run:
    """A release and then its check, or a check alone."""

    step: Step | None
    """The one that is under way."""
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    agreed: str = ""
    question: str = ""
    """The warning about variants at which the release has stopped."""
    released: datetime | None = None
    checked: datetime | None = None
    checked_state: object = None
    remarks: list[str] = field(default_factory=list)
    proof: Proof | None = None
    failures: dict[Step, str] = field(default_factory=dict)


class Background:
    def __init__(self, site: Site) -> None:
        self._site, self._starting = site, threading.Lock()
        self._turns = {"release": threading.Lock(), "check": threading.Lock()}
        self.latest: dict[str, Run] = {}

    def start(self, assignment: str, first: Step, who: str, after: str, agrees: bool) -> bool:
        """`after` is the id of the run that the page showed. If another has been started since,
        by a double click or in another tab, nothing is started. `agrees` answers its question."""
        with self._starting:
            if (last := self.latest.get(assignment)) and (last.step or last.id != after):
                return False
            self.latest[assignment] = run = Run(first)
            run.agreed = last.question if last and agrees else ""
        threading.Thread(target=self._run, args=[run, assignment, who], daemon=True).start()
        return True

    def _run(self, run: Run, assignment: str, who: str) -> None:
        try:
            if run.step == "release":
                run.remarks, run.question = self._do("release", assignment, who, run.agreed)
                if run.question:
                    return
                with suppress(ArbresError):  # the check will say what is wrong
                    self._site.look_at_files()
                run.released, run.step = datetime.now(UTC), "check"
            run.checked_state = state_of(self._site.course, assignment)
            proof, said = self._do("check", assignment)
            run.proof, run.remarks, run.checked = proof, run.remarks + said, datetime.now(UTC)
        except (ArbresError, OSError) as error:
            run.failures[run.step or "check"] = str(error)
        finally:
            run.step = None

    def _do(self, step: Step, *arguments: str) -> Any:
        """The process is a new one, so that it imports the course's modules as they now are."""
        with self._turns[step]:
            worker = Worker(_Work(self._site.folder, self._site.confined), _NICENESS)
            try:
                return worker.do(step, *arguments)
            finally:
                worker.stop()
