"""Who is who: nbgrader's student table, and each assignment's Moodle participant numbers."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from sqlalchemy import select

from graders.course.folder import Course
from graders.lms.names import (
    Person,
    differ_in_encoding,
    first_and_last,
    is_safe_id,
    may_be_one,
    slug,
    spellings,
    squashed,
    words,
)
from graders.store.documents import Document
from graders.store.gradebook import Rows
from graders.store.ledger import reading, writing
from graders.store.registered import STUDENT
from graders.store.sections import set_sections

Key = TypeVar("Key")


class Unplaced(Exception):
    """Someone cannot be matched without a guess."""


PARTICIPANTS = Document("participants", dict[str, Person])
"""Those whom Moodle has numbered for an assignment, by number, each with a student id."""


class Roster:
    """Changes stay in memory until `save`."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self.participants = PARTICIPANTS.read(course, assignment)
        self._numbered = {person.student_id for person in self.participants.values()}
        self.blind = {n: p.student_id for n, p in self.participants.items() if not p.name}
        """The ids given to the numbers that were collected without a name."""
        self.namesakes: list[str] = []
        """The newcomers who have the name of someone who was on the roster before."""
        self.students: dict[str, Person] = {}
        self.sections: dict[str, str] = {}
        """Those that the sheet gives, by student."""
        self._index: dict[tuple[str, str], set[str]] = defaultdict(set)
        with reading(course) as db:
            for row in db.execute(select(STUDENT)):
                name = " ".join(filter(None, (row.first_name, row.last_name)))
                self._keep(Person(name, row.email or "", row.lms_user_id or "", row.id))
        self.handed_in = set(course.students("submitted", assignment))
        for student in sorted(self.handed_in):
            self._keep(self.students.get(student, Person(student_id=student)))

    def _keep(self, student: Person) -> None:
        self.students[student.student_id] = student
        keys = [
            ("id", student.student_id.casefold()),
            ("email", student.email.casefold()),
            ("lms", student.lms_id),
        ]
        keys += [("name", spelling) for spelling in spellings(student.name or student.student_id)]
        keys += [("word", word) for word in words(student.name)]
        for key in keys:
            if key[1]:
                self._index[key].add(student.student_id)

    def identify(self, people: Mapping[Key, Person]) -> dict[Key, str | Unplaced]:
        """The id of each of some distinct people. Newcomers are added."""
        sure = {key: self._by_identifier(person) for key, person in people.items()}
        taken = {student for found in sure.values() for student in found}
        # Everyone is looked up before anyone is added, so that namesakes stay apart.
        found = {key: sure[key] or self._by_name(person) - taken for key, person in people.items()}
        claims = Counter(student for candidates in found.values() for student in candidates)
        before = set(self.students)
        ids: dict[Key, str | Unplaced] = {}
        for key, candidates in found.items():
            if len(candidates) > 1 or any(claims[student] > 1 for student in candidates):
                ids[key] = _ambiguous(
                    candidates, "give a sheet with a column 'Student id' that says which"
                )
            elif other := self._someone_else(people[key]):
                ids[key] = Unplaced(
                    f"the id {other.student_id} is already that of {other}, and not of "
                    f"{people[key]}: give each student an id of their own. To rename a student, "
                    "use `nbgrader db student add`"
                )
            else:
                ids[key] = student = self._record(people[key], next(iter(candidates), None))
                if student not in before and self.called(people[key].name) & before:
                    self.namesakes.append(student)
        return ids

    def _someone_else(self, person: Person) -> Person | None:
        """The student who has this person's id, if neither the name nor the email is the same."""
        for id in self._index["id", person.student_id.casefold()]:
            known = self.students[id]
            is_named_so = (
                may_be_one(known.name, person.name)
                or differ_in_encoding(known.name, person.name)
                or {*words(known.name)} <= {*words(person.name)}
                or {*words(person.name)} <= {*words(known.name)}
            )
            if not (is_named_so or id in self._index["email", person.email.casefold()]):
                return known
        return None

    def called(self, name: str) -> set[str]:
        return {student for key in spellings(name) for student in self._index["name", key]}

    def knows_as(self, label: str) -> set[str]:
        """Those whose id or email this is."""
        return self._index["id", label.casefold()] or self._index["email", label.casefold()]

    def is_renumbered(self, people: Collection[Person]) -> bool:
        """Whether these are mostly the people already collected, each under another number."""
        if any(person.participant in self.participants for person in people):
            return False
        again = [person for person in people if self.called(person.name) & self._numbered]
        return len(again) > max(1, len(people) / 2)

    def by_label(self, label: str, may_add: bool) -> str:
        """The student meant by the name of a plain file or folder."""
        if not squashed(label):
            raise Unplaced("its name does not say whose it is: rename it after the student")
        found = self.knows_as(label) or self.called(label)
        if len(found) == 1:
            return next(iter(found))
        if found := found or set.intersection(*(self._index["word", w] for w in words(label))):
            raise _ambiguous(found, "rename it with the student's id")
        if not may_add:
            raise Unplaced("it matches nobody on the roster")
        return self._record(Person(label, student_id=label if is_safe_id(label) else ""), None)

    def _by_identifier(self, person: Person) -> set[str]:
        if person.student_id:
            known_as = self._index["id", person.student_id.casefold()]
            return known_as or self._index["email", person.email.casefold()] or {person.student_id}
        found = self._index["email", person.email.casefold()] | self._index["lms", person.lms_id]
        known = self.participants.get(person.participant)
        if not found and known and may_be_one(known.name, person.name):
            return {known.student_id}
        if not (found or known or person.name):  # the record of the numbers may have been lost
            return {f"participant-{person.participant}"} & self.handed_in
        return found

    def _by_name(self, person: Person) -> set[str]:
        """Namesakes, less those whom another email, LMS id or number shows to be someone else."""
        named = (self.students[student] for student in self.called(person.name))
        return {
            student.student_id
            for student in named
            if not (person.email and student.email)
            and not (person.lms_id and student.lms_id)
            and not (person.participant and student.student_id in self._numbered)
        }

    def _record(self, person: Person, student: str | None) -> str:
        student = student or person.student_id or self._new_id(person)
        known = self.students.get(student, Person(student_id=student))
        # Canvas's file names run the name together, and Excel may have lost a letter of it.
        whole = " " in known.name and "?" not in known.name
        name = known.name if whole else person.name or known.name
        parts = person.parts if spellings(name) & spellings(person.name) else None
        kept = Person(name, person.email or known.email, person.lms_id or known.lms_id, student)
        self._keep(kept.named(*parts or known.parts or ("", "")))
        if person.section is not None:
            self.sections[student] = person.section
        if person.participant:
            self.participants[person.participant] = Person(
                person.name, student_id=student, participant=person.participant, group=person.group
            )
        return student

    def _new_id(self, person: Person) -> str:
        blind = (
            f"participant-{person.participant}"
            if person.participant
            else f"student-{person.lms_id}"
        )
        stem = slug(person.name) or slug(person.email.partition("@")[0]) or slug(blind)
        options: Iterable[str] = itertools.chain(
            [stem], (f"{stem}-{n}" for n in itertools.count(2))
        )
        return next(option for option in options if not self._index["id", option])

    def add_anonymous(self, code: str) -> str:
        """A student of whom only Canvas's anonymous id is known. Its case matters."""
        return self._record(Person(student_id=self._new_id(Person(f"anon {code}"))), None)

    def respell(self, student: str, name: str) -> None:
        """Mend the accents of a name that was once read in the wrong encoding."""
        known = self.students[student]
        if differ_in_encoding(known.name, name):
            self._keep(replace(known, name=name, parts=None))

    def forget_all_numbers(self) -> None:
        self.participants, self._numbered, self.blind = {}, set(), {}

    def forget_numbers(self, students: Collection[str]) -> None:
        kept = self.participants.items()
        self.participants = {n: person for n, person in kept if person.student_id not in students}

    def save(self) -> None:
        PARTICIPANTS.write(self._course, self._assignment, self.participants)
        self.save_students()

    def save_students(self) -> None:
        with writing(self._course) as db:
            table = Rows(STUDENT, db.execute(select(STUDENT)).mappings(), "id")
            for student in self.students.values():
                row = table.row(student.student_id)
                stored = " ".join(filter(None, (row["first_name"], row["last_name"])))
                if student.parts or student.name != stored:
                    parts = student.parts or first_and_last(student.name)
                    row["first_name"], row["last_name"] = parts
                row["email"], row["lms_user_id"] = student.email or None, student.lms_id or None
            table.save(db, "first_name", "last_name", "email", "lms_user_id")
            if self.sections:
                set_sections(db, self.sections)


def _ambiguous(candidates: Iterable[str], remedy: str) -> Unplaced:
    return Unplaced(f"it could be {' or '.join(sorted(candidates)[:5])}, or a namesake: {remedy}")
