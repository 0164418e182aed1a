"""Which students each sender in an archive stands for."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from graders.course.roster import Roster, Unplaced
from graders.lms.archive import Entry, holds_work
from graders.lms.layouts import Sender
from graders.lms.names import Person, spellings, squashed
from graders.lms.sheets import Sheet


@dataclass
class Placing:
    files: dict[str, list[Entry]] = field(default_factory=dict)
    """By student id."""
    lines: dict[str, int] = field(default_factory=dict)
    """Each student's line in the sheet."""
    problems: list[str] = field(default_factory=list)


def place(senders: Mapping[Sender, list[Entry]], roster: Roster, sheet: Sheet | None) -> Placing:
    placing = Placing()
    listed = roster.identify(sheet.people) if sheet else {}
    placing.lines = {student: line for line, student in listed.items() if isinstance(student, str)}
    worksheet = _Worksheet(sheet.people) if sheet and sheet.kind == "moodle" else None
    through_sheet = {s for s in senders if worksheet and s.layout == "moodle"}
    direct = roster.identify(
        {s: s.person for s in senders if s.layout != "plain" and s not in through_sheet}
    )
    # Notebooks first, so that a student's other files find the student already known.
    for sender in sorted(senders, key=lambda sender: not any(map(holds_work, senders[sender]))):
        entries = senders[sender]
        try:
            if worksheet and sender in through_sheet:
                found = [listed[line] for line in worksheet.lines(sender.person)]
            elif sender in direct:
                found = [direct[sender]]
            else:
                found = [
                    roster.by_label(sender.person.name, not sheet and any(map(holds_work, entries)))
                ]
        except Unplaced as reason:
            found = [reason]
        for student in found:
            if isinstance(student, str):
                placing.files.setdefault(student, []).extend(entries)
            else:
                what = str(sender.person) if sender.layout != "plain" else sender.person.name
                placing.problems.append(f"{what or '/'.join(entries[0].parts)}: {student}")
    return placing


class _Worksheet:
    def __init__(self, people: Mapping[int, Person]) -> None:
        self._people = people
        self._numbers = {person.participant: line for line, person in people.items()}
        self._groups: dict[str, list[int]] = {}
        for line, person in people.items():
            if person.group:
                self._groups.setdefault(squashed(person.group), []).append(line)

    def lines(self, sender: Person) -> list[int]:
        """A group's number is not a participant's, so groups are looked for first, by name."""
        if members := self._groups.get(squashed(sender.name)):
            return members
        if (line := self._numbers.get(sender.participant)) is None:
            raise Unplaced("not in the worksheet. Is it the worksheet of this assignment?")
        name = self._people[line].name
        if name and sender.name and not squashed(sender.name).endswith(tuple(spellings(name))):
            raise Unplaced(f"the worksheet gives this number to {name}")
        return [line]
