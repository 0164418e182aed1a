"""Whose file is whose, from the way each LMS names the entries of its zip."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Literal

from graders.lms.archive import Entry, common_folder, holds_work
from graders.lms.names import Person, squashed

_MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d*))?_assignsubmission_[a-z]+_?(?P<file>.*)")
# Canvas writes names in lower case, and its ids do not look like a date.
_CANVAS = re.compile(
    r"(?P<name>[^\s_A-Z]+|LATE_anon)(?:_LATE)?_(?!20\d\d_\d\d?_)(?P<id>\d+)_\d+_(?P<file>.+)"
)
_ANONYMOUS = ("participant", "anon", "lateanon")


@dataclass(frozen=True)
class Sender:
    layout: Literal["moodle", "canvas", "plain"]
    person: Person


def by_sender(entries: Sequence[Entry], titles: Collection[str]) -> dict[Sender, list[Entry]]:
    """Each sender's files, under their own names. `titles` are the assignment's names."""
    wrapper = _wrapper(entries, titles)
    senders = defaultdict(list)
    for entry in entries:
        parts = entry.below(wrapper)
        sender, parts = _from_lms(parts) or _plain(parts, titles)
        senders[sender].append(replace(entry, parts=parts))
    return dict(senders)


def _from_lms(parts: tuple[str, ...]) -> tuple[Sender, tuple[str, ...]] | None:
    for depth, part in enumerate(parts):
        rest = parts[depth + 1 :]
        if match := _MOODLE.fullmatch(part):
            person = Person(_named(match["name"]), participant=match["id"] or "")
            return Sender("moodle", person), tuple(filter(None, (match["file"], *rest))) or (part,)
    if len(parts) == 1 and (match := _CANVAS.fullmatch(parts[0])):
        return Sender("canvas", Person(_named(match["name"]), lms_id=match["id"])), (match["file"],)
    return None


def _named(label: str) -> str:
    return "" if squashed(label) in _ANONYMOUS else label


def _plain(parts: tuple[str, ...], titles: Collection[str]) -> tuple[Sender, tuple[str, ...]]:
    """A folder per student, or a file per student."""
    label = parts[0] if len(parts) > 1 else PurePosixPath(parts[0]).stem
    return Sender("plain", Person(name_in(label, titles))), parts[1:] or parts


def name_in(label: str, titles: Collection[str]) -> str:
    """What is left of `TP1_Dupont (2)` without the assignment's name and the copy's number."""
    label = re.sub(r"\s*\(\d+\)$|-Copy\d+$", "", label)
    for title in titles:
        spelt = r"[\s_-]?".join(map(re.escape, re.findall(r"[^\W\d_]+|\d+", title)))
        label = re.sub(rf"(?<![^\W_]){spelt}(?![^\W_])", "", label, flags=re.IGNORECASE)
    return label.strip(" _-.")


def _wrapper(entries: Sequence[Entry], titles: Collection[str]) -> tuple[str, ...]:
    """The folders that enclose the whole class, as opposed to one student's work."""
    works = [entry.parts for entry in entries if holds_work(entry)]
    shared = common_folder(works)
    if any(map(_MOODLE.fullmatch, shared)):
        return ()
    inner = {(_from_lms(p[len(shared) :]) or _plain(p[len(shared) :], titles))[0] for p in works}
    if sum(s.person != Person() for s in inner) > 1 or any(s.layout != "plain" for s in inner):
        return shared
    return tuple(takewhile(lambda name: not _plain((name, ""), titles)[0].person.name, shared))


def moodle_feedback_name(person: Person, page: str) -> str:
    """Moodle splits this on underscores, and matches it by the participant's number."""
    name, page = (re.sub(r"[_/\\\x00-\x1f]", " ", text) for text in (person.name, page))
    return f"{name or 'Participant'}_{person.participant}_assignsubmission_file_{page}.html"
