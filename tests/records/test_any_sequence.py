"""Whatever happened before, a grade that leaves is the one that today's facts deserve."""

import itertools
import os
import shutil
import signal
import sys
import tempfile
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from graders.cli import app
from tests.records import small_course
from tests.records.small_course import ANSWERS, DUE, STUDENTS, TP, exported, from_moodle

students = st.sampled_from(sorted(STUDENTS))
then_grade = st.sampled_from([True, True, False])


def command(root, *args):
    with chdir(root):
        app(list(map(str, args)), standalone_mode=False)


def killed(root, renames, *args):
    """The command dies just before it puts a file in place for the nth time."""
    if child := os.fork():
        ended = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert ended in (0, -signal.SIGKILL)
        return
    count = itertools.count(1)

    def watch(event, _):
        if event == "os.rename" and next(count) == renames:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(watch)
        command(root, *args)
        os._exit(0)
    finally:
        os._exit(1)


@dataclass(frozen=True)
class HandIn:
    answer: str
    day: int
    why: str


class Term(RuleBasedStateMachine):
    """It keeps the facts, and works out from them alone what each student deserves."""

    @initialize(attempts=st.sampled_from(["last", "last-on-time", "best"]))
    def start(self, attempts):
        self.folder = Path(tempfile.mkdtemp())
        self.attempts, self.checks, self.due = attempts, {"edge": -1, "probe": 5}, 15
        self.hand_ins = {student: [] for student in STUDENTS}
        self.extended, self.marks = {}, {}
        self.root = small_course.make(self.folder / "course", attempts)
        command(self.root, "due", TP, DUE)
        self.hand_in("ana", "positive", 0, "Because.", None, False)
        self.hand_in("bob", "small", 1, "", None, True)

    def grade(self, wanted=True):
        if wanted:
            command(self.root, "grade", TP, "--jobs", 1)
            assert "not_graded" not in self.export(self.root).values()

    def export(self, root):
        command(root, "export", TP, "-o", self.folder / "out.csv")
        return exported(self.folder / "out.csv")

    @rule(
        student=students,
        answer=st.sampled_from(sorted(ANSWERS)),
        wait=st.integers(1, 2),
        why=st.sampled_from(["", "Because.", "It doubles."]),
        renames=st.none() | st.integers(1, 4),
        grade=then_grade,
    )
    def hand_in(self, student, answer, wait, why, renames, grade):
        earlier = self.hand_ins[student]
        if (day := wait + (earlier[-1].day if earlier else 14)) <= 31:
            collect = from_moodle(self.root, student, answer, day, why)
            if renames:
                killed(self.root, renames, *collect)
            command(self.root, *collect)
            earlier.append(HandIn(answer, day, why))
        self.grade(grade)

    @rule(edge=st.sampled_from([-1, 1]), probe=st.sampled_from([5, 5000]), grade=then_grade)
    def mend_a_check(self, edge, probe, grade):
        self.checks = {"edge": edge, "probe": probe}
        small_course.write_checks(self.root, **self.checks)
        command(self.root, "release", TP)
        self.grade(grade)

    @rule(student=students, points=st.sampled_from([0, 0.5, 2]))
    def mark(self, student, points):
        self.grade(self.export(self.root)[student] == "not_graded")
        if why := self.counted(student).why:
            small_course.mark(self.root, student, points)
            self.marks[student] = why, points

    @rule(student=students, day=st.sampled_from([17, 20]), grade=then_grade)
    def extend(self, student, day, grade):
        command(self.root, "extend", TP, student, f"2027-01-{day} 12:00")
        self.extended[student] = day
        self.grade(grade)

    @rule(day=st.integers(13, 16))
    def move_the_due_date(self, day):
        command(self.root, "due", TP, f"2027-01-{day} 12:00")
        self.due = day

    @rule(renames=st.integers(1, 9))
    def kill_a_regrade(self, renames):
        killed(self.root, renames, "grade", TP, "--jobs", 1, "--force")

    def kept(self, student, hand_in):
        """The share of the points that the delay leaves."""
        return min(1, max(0, 1 - (hand_in.day - self.extended.get(student, self.due)) / 4))

    def automatic(self, hand_in):
        wrong_edge = hand_in.answer == "positive" and self.checks["edge"] < 0
        wrong_probe = hand_in.answer == "small" and self.checks["probe"] > 1000
        return 8 - 2 * wrong_edge - 4 * wrong_probe

    def counted(self, student):
        latest_first = self.hand_ins[student][::-1]
        if self.attempts == "best":
            worth = lambda h: (self.automatic(h) + 2 * bool(h.why)) * self.kept(student, h)  # noqa: E731
            return max(latest_first, key=worth)
        on_time = [h for h in latest_first if self.kept(student, h) == 1]
        return (on_time if on_time and self.attempts == "last-on-time" else latest_first)[0]

    def deserved(self, student):
        counted = self.counted(student)
        marked, points = self.marks.get(student, ("", 0))
        if counted.why != marked and counted.why:
            return "awaiting_mark"
        exact = (self.automatic(counted) + points * bool(counted.why)) * self.kept(student, counted)
        return pytest.approx(exact, abs=0.011)

    @invariant()
    def a_grade_that_leaves_is_deserved(self):
        for student, given in self.export(self.root).items():
            if given not in ("not_graded", "awaiting_mark") or student not in self.marks:
                assert given in ("not_graded", self.deserved(student))

    def teardown(self):
        try:
            if not sys.exception():
                self.a_fresh_course_agrees()
        finally:
            shutil.rmtree(self.folder)

    def a_fresh_course_agrees(self):
        fresh = small_course.make(self.folder / "fresh", self.attempts, **self.checks)
        command(fresh, "due", TP, f"2027-01-{self.due} 12:00")
        for student, hand_ins in self.hand_ins.items():
            for h in hand_ins:
                command(fresh, *from_moodle(fresh, student, h.answer, h.day, h.why))
        for student, day in self.extended.items():
            command(fresh, "extend", TP, student, f"2027-01-{day} 12:00")
        command(fresh, "grade", TP, "--jobs", 1)
        self.grade()
        for student, (why, points) in self.marks.items():
            for root in (fresh, self.root):  # a mark that a resubmission outdated is given again
                if self.counted(student).why in (why, ""):
                    small_course.mark(root, student, points * bool(self.counted(student).why))
        assert self.export(self.root) == self.export(fresh)


@pytest.mark.parametrize(
    ("terms", "steps"),
    [pytest.param(3, 10, marks=pytest.mark.long), pytest.param(30, 20, marks=pytest.mark.slow)],
)
def test_any_sequence_gives_the_deserved_grades_or_a_status(terms, steps):
    run_state_machine_as_test(
        Term,
        settings=settings(
            max_examples=terms,
            stateful_step_count=steps,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
