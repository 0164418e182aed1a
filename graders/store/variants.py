"""Whose variant is whose. It all comes through the journal, so no restore undoes any of it.

A variant is dealt when it is first served or written, so whoever has one has seen it. Variants are
numbered from 1.
"""

import hmac
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, func, select

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.judge.variants import Variant
from graders.store import journal
from graders.store.archive import Archive, Lost
from graders.store.facts import Event, Facts, Submission, event, facts_of, selection, undone
from graders.store.folders import short_digest
from graders.store.groups import members_of
from graders.store.ledger import add, reading, writing
from graders.store.schema import EVENT
from graders.store.secret import secret_of

T = TypeVar("T")


class Edition(Struct, frozen=True):
    """The variants of an assignment's latest release."""

    values: list[str] = []
    """A digest of the values of each."""
    body: str = ""
    """The digest under which the archive has them."""
    seed: str = ""

    def place_of(self, dealt: int | None) -> int | None:
        return numbered(range(1, len(self.values) + 1), dealt)


def _events(db: Connection, assignment: str, kind: str, student: str | None = "") -> list[Event]:
    found = selection(Event).where(EVENT.c.assignment == assignment, EVENT.c.kind == kind)
    found = found if student is None else found.where(EVENT.c.student == student)
    events = [Event(*row) for row in db.execute(found.order_by(EVENT.c.number))]
    void = undone(_events(db, assignment, "undo", student)) if events and kind == "deal" else ()
    return [each for each in events if each.key not in void]


def edition_of(course: Course, assignment: str) -> Edition:
    with reading(course) as db:
        found = _events(db, assignment, "variants")
    return msgspec.convert(found[-1].data, Edition) if found else Edition()


def variants_of(course: Course, assignment: str) -> list[Variant]:
    """As they were last released, in order."""
    if not (body := edition_of(course, assignment).body):
        return []
    try:
        return msgspec.json.decode(Archive(course).path(body).read_bytes(), type=list[Variant])
    except Lost as error:
        raise ArbresError(
            f"The variants of {assignment} are missing from .arbres/archive/: run "
            f"`arbres release {assignment}`, which draws the same again."
        ) from error


def note_release(course: Course, assignment: str, variants: Sequence[Variant]) -> None:
    body = Archive(course).add(msgspec.json.encode(variants), durably=True) if variants else ""
    before = edition_of(course, assignment)
    seed = seed_of(course, assignment) if variants else before.seed
    if (edition := Edition([short_digest(v.code) for v in variants], body, seed)) != before:
        fields = msgspec.structs.asdict(edition)
        add(course, [event("variants", assignment, "", **fields)], durably=True)


def changed_for(course: Course, assignment: str, variants: Sequence[Variant]) -> list[str]:
    """The students who have seen values that a release of these variants would replace."""
    with reading(course) as db:
        before, deals = edition_of(course, assignment), _events(db, assignment, "deal", None)
    after = Edition([short_digest(variant.code) for variant in variants])
    changed = (
        deal.student
        for deal in deals
        if (old := numbered(before.values, deal.data["number"]))
        and old != numbered(after.values, deal.data["number"])
    )
    return sorted({*changed})


def numbered(variants: Sequence[T], dealt: int | None) -> T | None:
    """The one that a dealt number stands for, even if a release has lowered the count."""
    return variants[(dealt - 1) % len(variants)] if dealt and variants else None


def seed_of(course: Course, assignment: str) -> str:
    """What the variants are drawn from. Once they are released, a new secret does not change it."""
    if kept := edition_of(course, assignment).seed:
        return kept
    return hmac.new(
        secret_of(course).encode(), f"variants {assignment}".encode(), "sha256"
    ).hexdigest()


def dealt_in(events: Iterable[Event], submission: Submission | None = None) -> int | None:
    """The number that a student's events deal them. A `submission` keeps the number that they had
    when it came, so it has none if it came before they saw any."""
    deals = [each.data for each in events if each.kind == "deal"]
    numbers = [d["number"] for d in deals if not (submission and submission.id in d["after"])]
    return int(numbers[-1]) if numbers else None


def variant_of(course: Course, assignment: str, student: str) -> int | None:
    """None until they have seen one."""
    with reading(course) as db:
        dealt = dealt_in(_events(db, assignment, "deal", student))
        return edition_of(course, assignment).place_of(dealt) if dealt else None


def seen_by(course: Course, assignment: str) -> dict[str, int]:
    """The variant of each student who has seen one."""
    with reading(course) as db:
        edition, deals = edition_of(course, assignment), _events(db, assignment, "deal", None)
    places = {each.student: edition.place_of(each.data["number"]) for each in deals}
    return {student: place for student, place in places.items() if place}


def ever_dealt(course: Course, assignment: str, students: Iterable[str]) -> dict[str, set[int]]:
    """All the variants that each may have seen, even under a change of group that was undone."""
    deals = select(EVENT.c.student, EVENT.c.data["number"].as_integer()).where(
        EVENT.c.assignment == assignment, EVENT.c.kind == "deal"
    )
    found: dict[str, set[int]] = {student: set() for student in students}
    with reading(course) as db:
        edition = edition_of(course, assignment)
        for student, dealt in db.execute(deals) if edition.values else ():
            if student in found:
                found[student].add(edition.place_of(dealt) or 1)
    return found


def deal(course: Course, assignment: str, students: Iterable[str]) -> dict[str, int]:
    """Return the variant of each of these students and of their partners, or nothing if the
    assignment has none. Call it before anything of a variant is served or written.

    Those who have none get their group's, or else one of the least dealt. Nobody's is changed.
    """
    with writing(course) as db:
        journal.catch_up(course, db)
        if not (edition := edition_of(course, assignment)).values:
            return {}
        load, places, new = _load(db, assignment, edition), {}, {}
        for team in dict.fromkeys(members_of(db, assignment, student) for student in students):
            had = {s: edition.place_of(dealt_in(_events(db, assignment, "deal", s))) for s in team}
            least = min(load.values())
            fresh = secrets.choice([number for number in load if load[number] == least])
            number = next(filter(None, had.values()), fresh)
            for student, own in had.items():
                places[student] = own or number
                if not own:
                    new[student] = number
                    load[number] += 1
        if new:
            facts = facts_of(db, assignment, [*new], [Submission])
            ids = {student: [each.id for each in facts[student].submissions] for student in new}
            deals = [event("deal", assignment, s, number=new[s], after=ids[s]) for s in new]
            add(course, deals)
    return places


def deals_for(
    assignment: str, student: str, facts: Facts, given: Mapping[str, int | None], then: int | None
) -> Iterator[Event]:
    """The events by which submissions that a student gets from a partner keep their variants,
    which are `given` by id, and by which the student `then` has their group's."""
    ids, events = {*(each.id for each in facts.submissions), *given}, list(facts.events)
    for id, number in [*given.items(), ("", then)]:
        deals = (each.data for each in events if each.kind == "deal")
        if number and [d["number"] for d in deals if id not in d["after"]][-1:] != [number]:
            events.append(
                event("deal", assignment, student, number=number, after=sorted(ids - {id}))
            )
            yield events[-1]


def _load(db: Connection, assignment: str, edition: Edition) -> Counter[int]:
    """How often each variant has been dealt."""
    deals = select(EVENT.c.data["number"].as_integer().label("dealt")).where(
        EVENT.c.assignment == assignment, EVENT.c.kind == "deal"
    )
    dealt = deals.subquery().c.dealt
    load = Counter(dict.fromkeys(range(1, len(edition.values) + 1), 0))
    for number, times in db.execute(select(dealt, func.count()).group_by(dealt)):
        load[edition.place_of(number) or 1] += times
    return load
