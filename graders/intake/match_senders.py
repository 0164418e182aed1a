"""Which students each sender in an archive stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from graders.intake.addresses import Address
from graders.intake.plain_labels import lookalikes, shared_folders
from graders.intake.roster import Roster, Unplaced
from graders.lms.archive import Entry, holds_work, is_notebook
from graders.lms.layouts import (
    Sender,
    canvas_attachment,
    canvas_spelling,
    moodle_spelling,
    origin_of,
)
from graders.lms.names import Person, may_be_one, spellings, squashed, words
from graders.lms.sheets import Sheet
from graders.store.groups import Group

Found = list[str | Unplaced]


@dataclass
class Placing:
    files: dict[str, list[Entry]] = field(default_factory=dict)
    """By student id."""
    lines: dict[str, int] = field(default_factory=dict)
    """Each student's line in the sheet."""
    addresses: dict[str, Address] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)
    """By student, the name of the group as which they handed in."""
    members: dict[str, list[str]] = field(default_factory=dict)
    """The students behind each id that was made for a group or a blind number, without a sheet."""
    problems: list[str] = field(default_factory=list)


def place(
    senders: Mapping[Sender, list[Entry]],
    roster: Roster,
    sheet: Sheet | None,
    titles: Sequence[str],
    earlier: Mapping[str, Address],
    groups: Mapping[str, Group],
) -> Placing:
    match = _Matcher(senders, roster, sheet, titles, earlier, groups)
    placing = Placing(lines={s: line for line, s in match.listed.items() if isinstance(s, str)})
    # Notebooks first, so that a student's other files find the student already known.
    for sender in sorted(senders, key=lambda sender: not any(map(holds_work, senders[sender]))):
        entries = senders[sender]
        try:
            found = match.students(sender)
        except Unplaced as reason:
            found = [reason]
        if students := [student for student in found if isinstance(student, str)]:
            stand_ins = match.placeholders(sender) - placing.lines.keys() - set(students)
            placing.members |= dict.fromkeys(stand_ins, students)
        main = max(entries, key=lambda entry: (is_notebook(entry.origin), holds_work(entry)))
        for student in students:
            placing.files.setdefault(student, []).extend(entries)
            if sender.layout != "plain":
                placing.addresses[student] = Address(sender, main.origin)
            if sender in match.groups:
                line = placing.lines.get(student)
                listed = sheet.people[line].group if sheet and line is not None else ""
                placing.groups[student] = listed or groups[student].name
        what = str(sender.person) if sender.layout != "plain" else sender.person.name
        placing.problems += [
            f"{what or '/'.join(entries[0].parts)}: {reason}"
            for reason in found
            if isinstance(reason, Unplaced)
        ]
    return placing


class _Matcher:
    def __init__(
        self,
        senders: Mapping[Sender, list[Entry]],
        roster: Roster,
        sheet: Sheet | None,
        titles: Sequence[str],
        earlier: Mapping[str, Address],
        known: Mapping[str, Group],
    ) -> None:
        self._known = {s: group for s, group in known.items() if s in roster.students}
        self._senders, self._roster, self._sheet = senders, roster, sheet
        self._earlier = {s: sent for s, sent in earlier.items() if s in roster.students}
        self._people = sheet.people if sheet else {}
        self._numbers = {p.participant: line for line, p in self._people.items() if p.participant}
        self._members: dict[str, list[int]] = {}
        self.listed = roster.identify(self._people)
        for line, person in self._people.items():
            if person.group:
                self._members.setdefault(person.group, []).append(line)
            if sheet and not sheet.table.assumed and isinstance(student := self.listed[line], str):
                roster.respell(student, person.name)
        self.groups = {sender: found for sender in senders if (found := self._group(sender))}
        alone = [sender for sender in senders if sender not in self.groups]
        direct = ("canvas",) if self._numbers else ("canvas", "moodle")
        self._settled = roster.identify({s: s.person for s in alone if s.layout in direct})
        self._settled |= shared_folders(senders, roster, titles)
        self._settled |= {} if sheet else lookalikes(senders, roster)

    def students(self, sender: Sender) -> Found:
        if sender in self.groups:
            return self.groups[sender]
        if sender in self._settled:
            return [self._settled[sender]]
        if sender.layout == "moodle":
            return [self.listed[self._line(sender.person)]]
        if sender.layout == "anonymous":
            return [self._anonymous(sender)]
        may_add = not self._sheet and any(map(holds_work, self._senders[sender]))
        return [self._roster.by_label(sender.person.name, may_add)]

    def placeholders(self, sender: Sender) -> set[str]:
        """The ids that were made for this group or this blind number, before names were known."""
        roster = self._roster
        if sender.layout == "canvas":
            return {s for s in self._same_upload(sender) if not roster.students[s].lms_id}
        if sender.layout != "moodle" or not self._people:
            return set()
        if sender in self.groups:
            return roster.called(sender.person.name) & roster.handed_in
        blind = roster.blind.get(sender.person.participant, "")
        return {blind} if blind in roster.handed_in and not roster.students[blind].name else set()

    def _group(self, sender: Sender) -> Found:
        """Its members, by its name: a group's number is not a participant's. Without groups in the
        sheet, they are those of the last time."""
        name = sender.person.name
        if sender.layout not in ("moodle", "canvas") or not name:
            return []
        if not self._members:
            return [s for s, group in self._known.items() if group.origin == origin_of(sender)]
        if sender.layout == "canvas":
            alike = [g for g in self._members if squashed(canvas_spelling(g)) == squashed(name)]
            ids = {g: {self._people[line].lms_id for line in self._members[g]} for g in alike}
            exact = [group for group in alike if sender.person.lms_id in ids[group]]
        else:
            alike = [g for g in self._members if words(name) in map(words, (g, moodle_spelling(g)))]
            exact = [group for group in alike if moodle_spelling(group) == moodle_spelling(name)]
        namesakes = [s for s in self._senders if s.layout == "moodle" and s.person.name == name]
        if len(found := exact or alike) > 1 or (found and len(namesakes) > 1):
            return [Unplaced("several groups have this name: rename one, and download again")]
        return [self.listed[line] for group in found for line in self._members[group]]

    def _line(self, sender: Person) -> int:
        if (line := self._numbers.get(sender.participant)) is None:
            raise Unplaced("not in the worksheet. Is it the worksheet of this assignment?")
        listed = self._people[line]
        if sender.name and listed.group and not listed.name:
            raise Unplaced("the worksheet has no such group. Download it again")
        prefixed = squashed(sender.name).endswith(tuple(spellings(listed.name)))
        if not prefixed and not may_be_one(listed.name, sender.name):
            raise Unplaced(f"the worksheet gives this number to {listed.name}")
        return line

    def _anonymous(self, sender: Sender) -> str:
        known = [student for student, sent in self._earlier.items() if sent.sender == sender]
        known += self._same_upload(sender)
        return known[0] if known else self._roster.add_anonymous(sender.person.participant)

    def _same_upload(self, sender: Sender) -> list[str]:
        """Those for whom one of these very files was collected from Canvas."""
        ids = {canvas_attachment(entry.origin) for entry in self._senders[sender]} - {""}
        return [
            student
            for student, sent in self._earlier.items()
            if {sent.sender.layout, sender.layout} == {"canvas", "anonymous"}
            and canvas_attachment(sent.file) in ids
        ]


def unknown_groups(
    sent: Mapping[str, Address], people: Mapping[str, Person], groups: Mapping[str, Group]
) -> list[str]:
    """A remark for each file that Canvas names after someone else than the student with its id."""
    return [
        f"{address.file} seems to be a group's, but only {student} is known to be in it. To grade "
        "the other members, collect again with the group set's CSV as --worksheet."
        for student, address in sent.items()
        if address.sender.layout == "canvas"
        and student not in groups
        and student in people
        and not may_be_one(address.sender.person.name, people[student].name)
    ]
