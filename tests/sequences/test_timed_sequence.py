"""Sections, slip days, groups, variants and an exam, against a model, on a clock that it moves.

The term starts two days before Zurich changes to summer time. The service's pages run in this
process, on that clock, and `arbres grade` rings the bells. A time is in minutes from the start.
"""

import csv
import math
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest
import time_machine
from fastapi.testclient import TestClient

from graders.course.folder import Course
from graders.records.history import history_of
from graders.records.loans import loans
from graders.records.standing import standings
from graders.records.windows import window_of
from graders.store.ledger import reading
from graders.store.links import read_links
from graders.web.app import application
from graders.web.site import Site
from tests import ordinary
from tests.records.small_course import command
from tests.support import confined
from tests.variants import declaring, n_in

START, ZONE, DAY = datetime(2027, 3, 26, 9, tzinfo=UTC), ZoneInfo("Europe/Zurich"), 24 * 60
HOMEWORK, EXAM, STUDENTS = ("one", "two"), "exam", ("ana", "bob", "eve")
SLIP_DAYS, MINUTES, VARIANTS = 2, 90, 3
PAIR = ("ana", "eve")


def typed(minutes):
    return f"{(START + timedelta(minutes=minutes)).astimezone(ZONE):%Y-%m-%d %H:%M %Z}"


@dataclass
class Model:
    now: float = 0
    sections: dict = field(default_factory=lambda: {"ana": "A", "bob": "A", "eve": "B"})
    dues: dict = field(default_factory=dict)
    """By assignment and section, with "" for the common one."""
    extensions: dict = field(default_factory=dict)
    excused: set = field(default_factory=set)
    spans: dict = field(default_factory=lambda: dict.fromkeys(HOMEWORK, (0, math.inf)))
    counted: dict = field(default_factory=dict)
    """By assignment and student, the points and the time of the last submission."""
    paired: set = field(default_factory=set)
    """The homework on which the pair works together."""
    values: dict = field(default_factory=lambda: defaultdict(dict))
    """By assignment and student, the number that they were given."""
    factors: dict = field(default_factory=dict)
    given: dict = field(default_factory=dict)
    starts: dict = field(default_factory=dict)
    bells: dict = field(default_factory=dict)
    drafts: dict = field(default_factory=dict)
    """By student, the points and the time of each save."""

    def team(self, tp, student):
        return PAIR if tp in self.paired and student in PAIR else (student,)

    def usual_due(self, tp, student):
        return self.dues.get((tp, self.sections[student]), self.dues[tp, ""])

    def due(self, tp, student):
        return max(self.usual_due(tp, student), self.extensions.get((tp, student), -math.inf))

    def takes(self, tp, student):
        own = self.extensions.get((tp, student), 0), self.dues.get((tp, self.sections[student]), 0)
        return self.spans[tp][0] <= self.now <= max(self.spans[tp][1], *own)

    def spend(self, student):
        """The grade of each homework that was handed in, and the slip days that are left."""
        left, grades = SLIP_DAYS, {}
        for tp in sorted(HOMEWORK, key=lambda tp: self.due(tp, student)):
            if (tp, student) in self.counted:
                points, time = self.counted[tp, student]
                days = max(0, math.ceil((time - self.due(tp, student)) / DAY))
                spent = 0 if (tp, student) in self.excused else min(left, days)
                left, grades[tp] = left - spent, points * max(0, 1 - (days - spent) / 4)
        return grades, left

    def grade(self, tp, student):
        if tp in HOMEWORK:
            return self.spend(student)[0].get(tp, "absent")
        if student not in self.bells or self.now <= self.bells[student]:
            return "absent"
        in_time = [points for points, time in self.drafts[student] if time <= self.bells[student]]
        return in_time[-1] if in_time else "absent"


class Steps:
    def __init__(self, root, clock, client, random):
        self.root, self.clock, self.client, self.random = root, clock, client, random
        self.model, self.serial = Model(), 0
        self.tokens = tokens_of(root)
        for tp in HOMEWORK:
            self._due(tp, "", self._soon())
            command(root, "open", tp)
        self.model.spans[EXAM] = start, end = DAY + 14 * 60, DAY + 16 * 60 + 30  # across the change
        window = "--from", typed(start), "--until", typed(end)
        command(root, "open", EXAM, *window, "--minutes", MINUTES)

    def _ask(self, student, method, path, **body):
        headers = {"Authorization": f"Bearer {self.tokens[student]}"}
        return self.client.request(method, f"/api/{path}", json=body, headers=headers)

    def _soon(self):
        return int(self.model.now) + self.random.choice((-2, -1, 0, 0, 1)) * DAY + 90

    def _sign_in(self, student):
        self.client.get(f"/link/{self.tokens[student]}", follow_redirects=False)

    def _value(self, student, tp):
        """As their copy has it. Once seen it stays, and it is their group's."""
        self._sign_in(student)
        if not (copy := self.client.get(f"/tp/{tp}/handout")).is_success:
            return 0
        n = n_in(copy.text)
        for member in self.model.team(tp, student):
            assert self.model.values[tp].setdefault(member, n) == n
        return n

    def _save(self, student, tp):
        """Their own number, or a neighbour's."""
        self.serial += 1
        own = self._value(student, tp) or self.model.values[tp].get(student)
        x = self.random.choice([own or 1, self.random.choice([1, *self.model.values[tp].values()])])
        version = self._ask(student, "GET", f"{tp}/draft").json().get("version", 0)
        cells = {"answer": f"x = {x}  # {self.serial}"}
        saved = self._ask(student, "PUT", f"{tp}/draft", version=version, cells=cells)
        return 8 if x == own else 4, saved

    def _due(self, tp, section, due):
        command(self.root, "due", tp, typed(due), *(["--section", section] if section else []))
        self.model.dues[tp, section] = due

    def wait(self, minutes):
        self.model.now += minutes
        self.clock.move_to(START + timedelta(minutes=self.model.now))

    def hand_in(self, student, tp):
        points, saved = self._save(student, tp)
        self.wait(0.01)
        sent = self._ask(student, "POST", f"{tp}/draft/attempts")
        assert sent.is_success == self.model.takes(tp, student), sent.text
        assert saved.is_success == (self.model.now >= self.model.spans[tp][0])
        for member in self.model.team(tp, student) if sent.is_success else ():
            self.model.counted[tp, member] = points, self.model.now
        self._confirm_loans(tp)

    def pair_or_part(self, student, tp):
        """Two who have handed in different work would be held, so they stay apart."""
        model, works = self.model, {self.model.counted.get((tp, s)) for s in PAIR} - {None}
        if tp not in model.paired and (len(works) > 1 or model.now < model.spans[tp][0]):
            return
        model.paired ^= {tp}
        name = "pair" if tp in model.paired else ""
        (sheet := self.root.parent / "groups.csv").write_text(
            "\n".join(["id,group", *(f"{member},{name}" for member in PAIR)])
        )
        command(self.root, "groups", tp, sheet)
        assert not self._confirm_loans(tp) or (not name and works)
        if name:
            having = [s for s in PAIR if (tp, s) in model.counted] or PAIR
            before = {s: model.values[tp].pop(s, None) for s in PAIR}
            kept = {before[s] for s in having} - {None}
            assert self._value(PAIR[0], tp) in kept or not kept
            model.counted |= {(tp, member): work for member in PAIR for work in works}
            self._save(PAIR[1], tp)[1].raise_for_status()  # or parting would undo this

    def _confirm_loans(self, tp):
        """For those who have what a former partner handed in, or wrote in their draft."""
        with reading(course := Course.open(self.root)) as db:
            held = loans(db, tp)
        for member in held:
            assert member in PAIR and tp not in self.model.paired
            counted = history_of(course, tp, member).current.id
            command(self.root, "submissions", tp, member, "--count", counted)
        return held

    def release_again(self, student, tp):
        command(self.root, "release", self.random.choice((tp, EXAM)))

    def take_a_newcomer(self, student, tp):
        enrol(self.root, {(newcomer := f"new{len(self.tokens)}"): "A"})
        self.tokens = tokens_of(self.root)
        self._value(newcomer, tp)

    def move_a_due_date(self, student, tp):
        sections = ["", self.model.sections[student]]
        self._due(tp, self.random.choice(sections), self._soon())

    def extend(self, student, tp):
        until = self.model.usual_due(tp, student) + self.random.choice((60, DAY))
        command(self.root, "extend", tp, student, typed(until))
        self.model.extensions[tp, student] = until

    def change_section(self, student, tp):
        self.model.sections[student] = self.random.choice("AB")
        enrol(self.root, self.model.sections)

    def excuse(self, student, tp):
        undo = ["--undo"] if (tp, student) in self.model.excused else []
        command(self.root, "excuse", tp, student, *undo)
        self.model.excused ^= {(tp, student)}

    def schedule(self, student, tp):
        start = int(self.model.now) + self.random.choice((-60, 120))
        self.model.spans[tp] = start, end = start, start + self.random.choice((600, 3 * DAY))
        command(self.root, "open", tp, "--from", typed(start), "--until", typed(end))

    def _usual_bell(self, student):
        common = min(self.model.starts[student] + MINUTES, self.model.spans[EXAM][1])
        return common + MINUTES * (self.model.factors.get(student, 1) - 1)

    def start(self, student, tp):
        model, (start, end) = self.model, self.model.spans[EXAM]
        if student not in model.starts and start <= model.now <= end:
            model.starts[student], model.drafts[student] = model.now, []
            model.bells[student] = self._usual_bell(student)
        is_writing = model.now <= model.bells.get(student, -1)
        assert self._ask(student, "POST", f"{EXAM}/start").is_success == is_writing

    def write(self, student, tp):
        points, saved = self._save(student, EXAM)
        assert saved.is_success == (self.model.now <= self.model.bells.get(student, -1))
        if student in self.model.starts:
            self.model.drafts[student].append((points, self.model.now))

    def accommodate(self, student, tp):
        model, factor = self.model, self.random.choice((1, 1.5, 2))
        command(self.root, "accommodate", student, "--time", factor)
        is_change, model.factors[student] = factor != model.factors.get(student, 1), factor
        if student in model.bells and is_change:
            wanted = self._usual_bell(student) + model.given.get(student, 0)
            if max(wanted, model.bells[student]) > model.now:
                model.bells[student] = max(wanted, model.now)

    def give_time(self, student, tp):
        if student in self.model.bells:
            until = int(max(self.model.now, self.model.bells[student])) + 30
            command(self.root, "extend", EXAM, student, typed(until))
            self.model.bells[student] = until
            self.model.given[student] = until - self._usual_bell(student)

    def check(self):
        course, model = Course.open(self.root), self.model
        window = window_of(course, EXAM)
        bells = {
            s: (own.bell - START) / timedelta(minutes=1)
            for s, own in window.deadlines.sittings.items()
        }
        assert bells == pytest.approx(model.bells)
        assert len({*model.values[EXAM].values()}) == len(model.values[EXAM])
        for student in STUDENTS:
            is_writing = model.now <= model.bells.get(student, -1)
            assert self._ask(student, "GET", f"{EXAM}/draft").is_success == is_writing
            self._sign_in(student)
            assert f"You have {model.spend(student)[1]} slip day" in self.client.get("/").text

    def check_grades(self):
        self.wait(0.1)
        course, model = Course.open(self.root), self.model
        for tp in (*HOMEWORK, EXAM):
            if any(model.grade(tp, student) != "absent" for student in STUDENTS):
                command(self.root, "grade", tp, "--jobs", 1)
        for tp in (*HOMEWORK, EXAM):
            over = [s for s in STUDENTS if tp != EXAM or model.now > model.bells.get(s, -1)]
            given = {s.student: s.score for s in standings(course, tp) if s.score is not None}
            deserved = {s: model.grade(tp, s) for s in over if model.grade(tp, s) != "absent"}
            assert {s: given[s] for s in over if s in given} == deserved, (tp, model)


def tokens_of(root):
    return {link.id: link.token for link in read_links(Course.open(root)).links}


def enrol(root, sections):
    with (roster := root.parent / "roster.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([("ID", "Section"), *sections.items()])
    command(root, "links", "-o", root.parent / "links.csv", "--roster", roster)


def make(root):
    cells = [
        ordinary.answer("### BEGIN SOLUTION\nx = n\n### END SOLUTION"),
        ordinary.check("assert x > 0", "some", 4),
        ordinary.check("assert x == n", "all", 4),
    ]
    root.mkdir()
    for tp in (*HOMEWORK, EXAM):
        given = "n = 2" if tp == "one" else declaring(count=VARIANTS)
        ordinary.write([ordinary.new_code_cell(given), *cells], root / "source" / tp / "n.ipynb")
    (root / "nbgrader_config.py").write_text(
        "from graders.course.settings import use_arbres\nuse_arbres(c)\n"
        f"c.Arbres.sandbox = {confined()}\nc.Arbres.language = 'en'\n"
        f"c.Arbres.timezone = {ZONE.key!r}\n"
        f"c.LatePenalty.percent_per_day = 25\nc.Term.slip_days = {SLIP_DAYS}\n"
    )
    command(root, "release")
    enrol(root, Model().sections)
    return root


SITTING = ["start", "write", "write", "write", "accommodate", "give_time"]
COURSE = ["hand_in"] * 4 + ["move_a_due_date", "extend", "change_section", "excuse", "schedule"]
COURSE += ["hand_in", "pair_or_part", "pair_or_part", "release_again", "take_a_newcomer"]


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(1, marks=pytest.mark.long),
        *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 8)),
    ],
)
def test_any_timed_sequence_ends_in_the_deserved_grades(tmp_path, seed):
    root, random = make(tmp_path / "course"), Random(seed)
    client = TestClient(application(Site(root, confined(), 1, None)))
    with time_machine.travel(START, tick=False) as clock:
        steps = Steps(root, clock, client, random)
        while (now := steps.model.now) < 4 * DAY:
            is_exam_time = -200 < now - steps.model.spans[EXAM][1] < 150
            name = random.choice(SITTING if is_exam_time else COURSE + SITTING[:2])
            if not steps.model.bells and 0 < now - steps.model.spans[EXAM][0] < 150:
                name = "start"
            student, tp = random.choice(STUDENTS), random.choice(HOMEWORK)
            print(f"{now:.2f}: {name}({student}, {tp})")
            getattr(steps, name)(student, tp)
            until_exam = steps.model.spans[EXAM][1] - 199 - now
            pause = random.uniform(1, 15 if is_exam_time else 240)
            steps.wait(until_exam if 0 < until_exam < pause else pause)
            steps.check()
            if random.random() < 0.1:
                steps.check_grades()
        steps.check_grades()
        assert steps.model.bells and steps.model.counted
