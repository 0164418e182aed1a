"""Which students each sender in an archive stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import PurePosixPath

from graders.intake.roster import Roster, Unplaced
from graders.lms.archive import Entry, holds_work
from graders.lms.layouts import Sender, name_in
from graders.lms.names import Person, may_be_one, spellings, squashed, words
from graders.lms.sheets import Sheet


@dataclass
class Placing:
    files: dict[str, list[Entry]] = field(default_factory=dict)
    """By student id."""
    lines: dict[str, int] = field(default_factory=dict)
    """Each student's line in the sheet."""
    heirs: dict[str, list[str]] = field(default_factory=dict)
    """The students behind each id that was made for a group or a blind number, without a sheet."""
    problems: list[str] = field(default_factory=list)


def place(
    senders: Mapping[Sender, list[Entry]],
    roster: Roster,
    sheet: Sheet | None,
    titles: Sequence[str],
) -> Placing:
    placing = Placing()
    listed = roster.identify(sheet.people) if sheet else {}
    placing.lines = {student: line for line, student in listed.items() if isinstance(student, str)}
    worksheet = _Worksheet(sheet.people) if sheet and sheet.kind == "moodle" else None
    through_sheet = {s for s in senders if worksheet and s.layout == "moodle"}
    direct = roster.identify(
        {s: s.person for s in senders if s.layout != "plain" and s not in through_sheet}
    )
    lookalikes = {} if sheet else _lookalikes(senders, roster)
    # Notebooks first, so that a student's other files find the student already known.
    for sender in sorted(senders, key=lambda sender: not any(map(holds_work, senders[sender]))):
        entries = senders[sender]
        try:
            if worksheet and sender in through_sheet:
                found = [listed[line] for line in worksheet.lines(sender.person)]
                if heirs := [student for student in found if isinstance(student, str)]:
                    earlier = worksheet.placeholders(sender.person, roster) - placing.lines.keys()
                    placing.heirs |= dict.fromkeys(earlier, heirs)
            elif sender in direct:
                found = [direct[sender]]
            elif sender in lookalikes:
                raise Unplaced(
                    f"it and {lookalikes[sender]} may be one student or two: put them in one "
                    "folder, or give a roster and name them by id"
                )
            else:
                _refuse_shared_folder(sender.person.name, entries, roster, titles)
                may_add = not sheet and any(map(holds_work, entries))
                found = [roster.by_label(sender.person.name, may_add)]
        except Unplaced as reason:
            found = [reason]
        for student in found:
            if isinstance(student, str):
                placing.files.setdefault(student, []).extend(entries)
            else:
                what = str(sender.person) if sender.layout != "plain" else sender.person.name
                placing.problems.append(f"{what or '/'.join(entries[0].parts)}: {student}")
    return placing


def _lookalikes(senders: Mapping[Sender, list[Entry]], roster: Roster) -> dict[Sender, str]:
    """Plain names that differ only in order or spacing, as Thomas Martin and Martin Thomas do."""
    spelt: dict[str, list[Sender]] = {}
    for sender, entries in senders.items():
        if sender.layout == "plain" and any(map(holds_work, entries)):
            for spelling in spellings(sender.person.name):
                spelt.setdefault(spelling, []).append(sender)
    return {
        one: other.person.name
        for alike in spelt.values()
        for one, other in permutations(alike, 2)
        if words(one.person.name) != words(other.person.name)
        and not roster.knows_as(one.person.name)
    }


def _refuse_shared_folder(
    label: str, entries: Sequence[Entry], roster: Roster, titles: Sequence[str]
) -> None:
    """A folder such as `TD1` or `retards` holds students' files, and is not a student."""
    if roster.knows_as(label) or roster.called(label):
        return
    names = {name_in(PurePosixPath(e.parts[0]).stem, titles) for e in entries if holds_work(e)}
    theirs = [name for name in names if name and set(words(name)).isdisjoint(words(label))]
    if len(theirs) == len(names) and (len(theirs) > 1 or any(map(roster.called, theirs))):
        raise Unplaced(
            "it seems to hold several students' work: collect that folder by itself, "
            "or, if it is one student's, give a roster"
        )


class _Worksheet:
    def __init__(self, people: Mapping[int, Person]) -> None:
        self._people = people
        self._numbers = {person.participant: line for line, person in people.items()}
        self._groups: dict[tuple[str, ...], list[int]] = {}
        for line, person in people.items():
            if person.group:
                self._groups.setdefault(tuple(words(person.group)), []).append(line)

    def placeholders(self, sender: Person, roster: Roster) -> set[str]:
        """The ids that collecting without a sheet has made for this group or this blind number."""
        if tuple(words(sender.name)) in self._groups:
            return roster.called(sender.name) & roster.handed_in
        student = roster.blind.get(sender.participant, "")
        return (
            {student}
            if student in roster.handed_in and not roster.students[student].name
            else set()
        )

    def lines(self, sender: Person) -> list[int]:
        """A group's number is not a participant's, so groups are looked for first, by name."""
        if members := self._groups.get(tuple(words(sender.name))):
            return members
        if (line := self._numbers.get(sender.participant)) is None:
            raise Unplaced("not in the worksheet. Is it the worksheet of this assignment?")
        name = self._people[line].name
        prefixed = squashed(sender.name).endswith(tuple(spellings(name)))
        if not prefixed and not may_be_one(name, sender.name):
            raise Unplaced(f"the worksheet gives this number to {name}")
        return [line]
