"""The small course with its real service, and the checks that compare it with the model."""

import itertools
import os
import signal
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest
from nbgrader.api import Gradebook

from graders.course.folder import Course
from graders.records.history import history_of
from graders.records.standing import standings
from tests.records import small_course
from tests.records.small_course import ANSWERS, STUDENTS, TP
from tests.sequences.model import Decisions, Model, Submission
from tests.support import as_bytes, configure, confined
from tests.web.service import PATIENCE, Service, links

FEEDBACK = f"/tp/{TP}/feedback/n"


class Term:
    def __init__(self, folder, attempts):
        self.root = small_course.make(folder / "course", attempts)
        configure(self.root, "c.Arbres.timezone = 'UTC'")
        self.course = Course.open(self.root)
        self.model = Model(attempts, Decisions(due=12), {student: [] for student in STUDENTS})
        self.start = datetime.now(UTC).replace(second=0, microsecond=0, tzinfo=None)
        self.revoked = []
        """The token and the cookies of each link that was ended."""
        self.tick = itertools.count(1).__next__
        self.command("release", TP)
        self.command("due", TP, self.date(self.model.decisions.due))
        self.command("open", TP)
        self.service = Service(self.root, links(self.root, "--assistant", "ada"), "--jobs", "1")
        self._visitors = {}

    def moment(self, hours):
        return self.start + timedelta(hours=hours)

    def date(self, hours):
        return f"{self.moment(hours):%Y-%m-%dT%H:%M}"

    def command(self, *args):
        unconfined = ["--no-sandbox"] if args[0] == "grade" and not confined() else []
        small_course.command(self.root, *args, *unconfined)

    def killed(self, renames, *args):
        """The command dies just before it puts a file in place for the nth time."""
        if child := os.fork():
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (0, -signal.SIGKILL)
            return
        count = itertools.count(1)

        def watch(event, _):
            if event == "os.rename" and next(count) == renames:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(watch)
            self.command(*args)
            os._exit(0)
        finally:
            os._exit(1)

    def gradebook(self):
        """As Formgrader opens it."""
        return Gradebook(f"sqlite:///{self.root}/gradebook.db")

    @property
    def is_served(self):
        return self.service.process.returncode is None

    def visitor(self, who):
        """A service that was killed is started again."""
        if not self.is_served:
            self.service.start()
        if (key := (self.service.url, self.service.tokens[who])) not in self._visitors:
            self._visitors[key] = self.service.visitor(who)
        return self._visitors[key]

    def kill_service(self):
        if self.is_served:
            self.service.kill()
        while self._visitors:
            self._visitors.popitem()[1].close()
        assert "Traceback" not in (log := self.service.log.read_text()), log

    def draft(self, code, why):
        """A notebook whose bytes are those of no other."""
        notebook = small_course.copy_with(self.root, ANSWERS[code], why)
        notebook.metadata.serial = self.tick()
        return as_bytes(notebook)

    def took(self, student, content, code, why, time, id=None):
        """Tell the model of a submission. Without a receipt, it must be the only new one."""
        known = self.model.submissions[student]
        if not id:
            (id,) = {s.id for s in history_of(self.course, TP, student).rows} - {
                s.id for s in known
            }
        known.append(submission := Submission(id, content, code, why, time))
        print(f"    {student}: {submission}")
        return submission

    def _deserved(self, student):
        """The grade or the status, the submission that counts, and its automatic points."""
        grade, counted = self.model.deserved(student), self.model.counted(student)
        points = None if grade == "needs_review" else self.model.automatic(counted)
        return pytest.approx(grade, abs=0.011), counted.id, points

    def _given(self):
        """As `_deserved`, for each student who has a result."""
        given = {}
        for own in (each for each in standings(self.course, TP) if each.result):
            automatic = [own.marks["n", cell] for cell in ("test_twice", "probe")]
            points = None if own.status == "needs_review" else sum(automatic)
            grade = own.status if own.score is None else own.score
            given[own.student] = grade, own.submission.id, points
        return given

    def nothing_is_wrong(self):
        """This holds at every moment, though a grade may still be on its way."""
        given = self._given()
        assert given == {student: self._deserved(student) for student in given}, self.model
        if self.is_served:
            self.nothing_is_disclosed()
        return given

    def nothing_is_disclosed(self):
        for student in STUDENTS:
            if not self.model.shows_feedback(student):
                assert self.visitor(student).get(FEEDBACK).status_code == 403, self.model
        for token, cookies in self.revoked:
            with self.service.visitor() as former:
                assert former.get(f"/link/{token}").status_code == 401
                former.cookies.update(cookies)
                assert former.get("/").status_code == 401

    def settle(self):
        """Every grade comes: from the service, unasked, or from `grade` if the service is dead."""
        if not self.is_served:
            self.command("grade", TP, "--jobs", 1)
        deadline = time.monotonic() + PATIENCE / 2
        while self.is_served and len(self._given()) < len(STUDENTS) and time.monotonic() < deadline:
            time.sleep(0.1)
        self.all_are_graded()

    def all_are_graded(self):
        why = {each.student: each.why for each in standings(self.course, TP)}
        assert {*self.nothing_is_wrong()} == {*STUDENTS}, (why, self.service.log.read_text())

    def export_agrees(self):
        self.command("export", TP, "-o", path := self.root.parent / "grades.csv")
        assert small_course.exported(path) == {s: self._deserved(s)[0] for s in STUDENTS}

    def nbgrader_agrees(self):
        """Its tables give the final grades, and `autograded/` has the notebooks to mark."""
        with self.gradebook() as gradebook:
            for student in STUDENTS:
                assert (self.root / "autograded" / student / TP / "n.ipynb").is_file()
                entry, deserved = (
                    gradebook.find_submission(TP, student),
                    self.model.deserved(student),
                )
                assert entry.needs_manual_grade == isinstance(deserved, str)
                if not entry.needs_manual_grade:
                    grade = entry.score - entry.late_submission_penalty
                    assert grade == self._deserved(student)[0]

    def receipts_hold(self):
        for student, submissions in self.model.submissions.items():
            for each in submissions:
                sent = self.visitor(student).get(f"/tp/{TP}/attempts/{each.id}/file")
                assert (sent.status_code, sent.content) == (200, each.content), each
