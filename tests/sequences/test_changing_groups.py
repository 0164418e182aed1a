"""Whatever happens to the groups, each student has the draft and the grade that a model gives them,
can recover what they had at each change, and sees nothing that was never theirs."""

from dataclasses import dataclass, field
from itertools import count
from random import Random

import pytest

from graders.actions.grouping import groups_in
from graders.course.folder import Course
from graders.records.history import history_of
from graders.store.backups import latest
from graders.store.drafts import Drafts
from graders.store.inbox import Inbox
from graders.store.ledger import reading
from tests import groups
from tests.groups import POINTS, STUDENTS, TP
from tests.support import arbres
from tests.web.service import Service, form, until


@dataclass
class Person:
    team: set[str]
    draft: str | None = None
    work: tuple[str, str] | None = None
    """The written answer and the code of the submission that counts."""
    mark: float | None = None
    marked: tuple[str, str] | None = None
    """The work to which their latest mark was given."""
    is_adjusted: bool = False
    adjusted: set[tuple[str, str]] = field(default_factory=set)
    """The works for which they have had a mark of their own."""
    known: set[str | None] = field(default_factory=lambda: {None})
    """The texts that they may see."""
    kept: set[str | None] = field(default_factory=set)
    """The drafts that they had when their group changed."""

    strangers: set[str] = field(default_factory=set)
    """The partners whom a move gave them."""
    from_strangers: set[tuple[str, str]] = field(default_factory=set)
    """The works that those handed in."""

    @property
    def grade(self):
        return "awaiting_mark" if self.mark is None else POINTS[self.work[1]] + self.mark


def _earlier_versions(course, student):
    """From the ledger, as the service limits how often a student may read them."""
    with reading(course) as db:
        drafts = Drafts(db, TP, student)
        return {drafts.as_of("n", each.number).texts.get("why") for each in drafts.periods("n")[1:]}


class Steps:
    def __init__(self, service, random):
        self._service, self._root, self._random = service, service.folder, random
        self._people = {student: Person({student}) for student in STUDENTS}
        self._texts = (f"Text {n}." for n in count())
        self._marks = (n / 64 for n in count(1))
        self._senders, self._owners, self._confirmed = {}, {}, set()
        self._sign_in()

    def _sign_in(self):
        self._as = {who: self._service.visitor(who) for who in (*STUDENTS, "instructor")}

    def _team(self, student):
        return [self._people[member] for member in sorted(self._people[student].team)]

    def _part(self, student):
        for person in self._team(student):
            person.kept |= {person.draft} if len(person.team) > 1 else set()
            person.team = person.team - {student}
            person.strangers -= {student}
        self._people[student].team, self._people[student].strangers = {student}, set()

    def _join(self, student, host):
        self._part(student)
        joiner, group = self._people[student], self._people[host]
        team = {*group.team, student}
        for member in team:
            self._people[member].kept.add(self._people[member].draft)
            self._people[member].team = team
        joiner.draft, joiner.is_adjusted = group.draft, False
        joiner.known.add(group.draft)

    def _move(self, student, name):
        boss = self._as["instructor"]
        boss.submit(form(boss.page(f"/course/{TP}/groups"), "/move"), student=student, group=name)

    def _name_of(self, host):
        found = groups_in(Course.open(self._root), TP)
        return next((group.name for group in found if host in group.members), None)

    def _wait(self):
        until(lambda: "not_graded" not in groups.grades(self._root).values())

    def _confirm_loans(self):
        """Whoever has left all those who handed their work in is held, and none of those is."""
        for student, person in self._people.items():
            owners, loan = self._owners.get(person.work, person.team), (student, person.work)
            if person.work in person.from_strangers:
                owners = {self._senders[person.work]}
            if groups.grades(self._root).get(student) != "needs_review":
                assert owners & person.team or loan in self._confirmed, student
                continue
            assert student not in owners or self._senders[person.work] not in person.team
            self._confirm(student)

    def _confirm(self, student):
        current = history_of(Course.open(self._root), TP, student).current
        arbres(self._root, "submissions", TP, student, "--count", current.id)
        arbres(self._root, "grade", TP)
        person = self._people[student]
        self._confirmed |= {(member, person.work) for member in person.team}
        self._wait()

    def _check(self, is_settled):
        if is_settled:
            graded = {s: person.grade for s, person in self._people.items() if person.work}
            self._wait()
            self._confirm_loans()
            assert groups.grades(self._root) == graded
        course = Course.open(self._root)
        histories = {student: history_of(course, TP, student) for student in STUDENTS}
        for student, person in self._people.items():
            assert groups.draft(self._as[student])["cells"].get("why") == person.draft, student
            earlier = {None, person.draft, *_earlier_versions(course, student)}
            assert person.kept <= earlier <= person.known, student
            for row in histories[student].rows:
                sent = Inbox(course, TP).files(row)["n.ipynb"].decode()
                assert any(text in sent for text in person.known - {None}), student
            assert len({len(histories[member].attempts) for member in person.team}) == 1

    def type(self, student):
        groups.type_in(self._as[student], text := next(self._texts)).raise_for_status()
        for person in self._team(student):
            person.draft = text
            person.known.add(text)

    def upload(self, student):
        work = next(self._texts), self._random.choice([*POINTS])
        self._as[student].hand_in(groups.notebook(self._root, *work), TP).raise_for_status()
        self._senders[work], self._owners[work] = student, self._people[student].team
        for person in self._team(student):
            person.work, person.mark = work, None
            person.from_strangers |= {work} if student in person.strangers else set()
            person.known.add(work[0])

    def mark(self, student, is_alone=False):
        if not self._people[student].work:
            self.upload(student)
        self._check(is_settled=True)
        self._give_mark(student, is_alone)

    def _give_mark(self, student, is_alone=False):
        own, points = self._people[student], next(self._marks)
        own.is_adjusted |= is_alone and len(own.team) > 1
        own.adjusted |= {own.work} if own.is_adjusted else set()
        groups.mark(self._as["instructor"], student, points, own.is_adjusted and len(own.team) > 1)
        for person in self._team(student):
            if person is own or not (own.is_adjusted or person.is_adjusted):
                person.mark, person.marked = points, person.work

    def adjust(self, student):
        self.mark(student, is_alone=True)

    def be_moved(self, student):
        if not (others := sorted({*STUDENTS} - self._people[student].team)):
            return self.be_left_alone(student)
        host = self._people[name := self._random.choice(others)]
        if (
            self._senders.get(host.work) not in host.team
        ):  # or the members would be held until they hand in
            self.upload(name)
        self._check(is_settled=True)
        called = self._name_of(name) or f"of-{name}-{self._random.random()}"
        self._move(name, called)
        self._move(student, called)
        shared = [person.mark for person in self._team(name) if not person.is_adjusted]
        joiner = self._people[student]
        self._join(student, name)
        for person in self._team(student):
            person.strangers |= joiner.team - {student} if person is joiner else {student}
        works = [*self._senders]
        joiner.work = host.work
        if any(text in joiner.known for text, _ in works[works.index(host.work) + 1 :]):
            self._confirm(student)  # a later work is set aside, which may hold the group
        joiner.known.add(host.work[0])
        if host.work in joiner.adjusted:  # that mark may have come back
            self._wait()
            self._give_mark(student, is_alone=True)
        elif joiner.marked == host.work:  # they are back with a mark, which may be in dispute
            self._wait()
            self._give_mark(student)
        elif (mark := next(iter(shared), None)) is None:
            joiner.mark = None
        else:
            joiner.mark, joiner.marked = mark, host.work
        return self.type(student)  # or the next change would undo this one

    def be_moved_by_mistake(self, student):
        other = self._random.choice(sorted({*STUDENTS} - {student}))
        self._check(is_settled=True)
        right = {each: self._name_of(each) or "" for each in STUDENTS}
        groups.regroup(self._root, **dict.fromkeys((student, other), right[other] or "wrong"))
        self._wait()
        groups.regroup(self._root, **right)

    def be_left_alone(self, student):
        self._check(is_settled=True)
        groups.regroup(self._root, **{student: ""})
        self._part(student)
        self.type(student)

    def be_left_alone_across_a_restore(self, student):
        arbres(self._root, "due", TP, f"{self._random.randint(2040, 2099)}-01-01 12:00")
        backup = latest(self._root).number
        self.be_left_alone(student)
        assert "Groups are left as they are" in arbres(self._root, "restore", backup)

    def kill_the_service(self, _):
        self._service.kill()
        self._service.start()
        self._sign_in()

    def _pair_up(self, host, guest):
        groups.invite(self._as[host], guest)
        groups.accept(self._as[guest])
        self._join(guest, host)

    def _leave(self, student):
        groups.leave(self._as[student])
        self._part(student)


@pytest.mark.parametrize(
    ("seed", "repeats"),
    [
        pytest.param(1, 1, marks=pytest.mark.long),
        *(pytest.param(seed, 6, marks=pytest.mark.slow) for seed in (2, 3)),
    ],
)
def test_any_change_of_group_loses_nothing_and_discloses_nothing(tmp_path, seed, repeats):
    random, (root, tokens) = Random(seed), groups.make(tmp_path / "course")
    arbres(root, "open", TP)
    arbres(root, "groups", TP, "--size", 2)
    names = [name for name in vars(Steps) if not name.startswith("_")]
    names += ["type", "upload", "mark", "be_moved", "be_moved"] * repeats
    random.shuffle(names)
    with Service(root, tokens, "--jobs", "1") as service:
        steps, (one, two, three, four) = Steps(service, random), random.sample(STUDENTS, 4)
        for student in STUDENTS:
            steps.type(student)
        steps._pair_up(one, two)
        steps._pair_up(three, four)
        steps.upload(random.choice(STUDENTS))
        steps._leave(random.choice(STUDENTS))
        for name in names:
            print(f"{name}({(student := random.choice(STUDENTS))})")
            getattr(steps, name)(student)
            steps._check(is_settled=random.random() < 0.5)
        steps._check(is_settled=True)
