"""The names of plain files and folders that cannot be taken for a student's without a guess."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import permutations
from pathlib import PurePosixPath

from graders.intake.roster import Roster, Unplaced
from graders.lms.archive import Entry, holds_work
from graders.lms.layouts import Sender, name_in
from graders.lms.names import spellings, squashed, words

_SECTION = re.compile(r"(td|tp|lab|groupe?|section|classe?) ?(\d+|[a-z])")
_OF_WORK = re.compile(
    r"(devoir|rendu|travail|exercice|exercise|notebook|solution|r.ponse|answer|final|version"
    r"|copie|copy|untitled|sanstitre|homework|assignment|submission|projet|project|work|main).*"
    r"|t[pd]|lab|hw|mon|my"
)


def lookalikes(senders: Mapping[Sender, list[Entry]], roster: Roster) -> dict[Sender, Unplaced]:
    """Names that differ only in order or spacing, as Thomas Martin and Martin Thomas do."""
    spelt: dict[str, list[Sender]] = {}
    for sender, entries in senders.items():
        if sender.layout == "plain" and any(map(holds_work, entries)):
            for spelling in spellings(sender.person.name):
                spelt.setdefault(spelling, []).append(sender)
    return {
        one: Unplaced(
            f"it and {other.person.name} may be one student or two: put them in one "
            "folder, or give a roster and name them by id"
        )
        for alike in spelt.values()
        for one, other in permutations(alike, 2)
        if words(one.person.name) != words(other.person.name)
        and not roster.knows_as(one.person.name)
    }


def shared_folders(
    senders: Mapping[Sender, list[Entry]], roster: Roster, titles: Sequence[str]
) -> dict[Sender, Unplaced]:
    """A folder such as `TD1` holds students' files, and is not a student."""
    inside = {
        sender: {name_in(PurePosixPath(entry.parts[0]).stem, titles) for entry in works}
        for sender, entries in senders.items()
        if (works := [e for e in entries if holds_work(e) and not e.is_checkpoint])
        and sender.layout == "plain"
    }
    uses = Counter(name for names in inside.values() for name in names)
    lone_files = sum(names == {sender.person.name} for sender, names in inside.items())
    found = {}
    for sender, names in inside.items():
        label = sender.person.name
        if not label or roster.knows_as(label) or roster.called(label):
            continue
        if not all(name and set(words(name)).isdisjoint(words(label)) for name in names):
            continue
        first, *others = sorted(names)
        among_files = 2 * lone_files > len(inside) and len(senders[sender][0].parts) == 1
        if others or roster.called(first) or roster.knows_as(first):
            whose = "several students'" if others else "another student's"
        elif uses[first] == 1 and _names_someone_else(first, label, among_files):
            whose = "another student's"
        else:
            continue
        found[sender] = Unplaced(
            f"it seems to hold {whose} work ({', '.join(sorted(names)[:5])}): collect that folder "
            "by itself, or, if it is one student's, give a roster"
        )
    return found


def _names_someone_else(name: str, folder: str, among_files: bool) -> bool:
    """Whether `oublis/Carl.ipynb` is Carl's, as `ana/devoir.ipynb` is not a student Devoir's."""
    if any(_OF_WORK.fullmatch(word) or not word.isalpha() for word in words(name)):
        return False
    if squashed(name) in squashed(folder) or squashed(folder) in squashed(name):
        return False
    common_noun = folder.islower() and squashed(folder).isalpha() and name.istitle()
    return among_files or common_noun or bool(_SECTION.fullmatch(" ".join(words(folder))))
