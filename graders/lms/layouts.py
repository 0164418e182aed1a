"""Whose file is whose, from the way each LMS names the entries of its zip."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Literal

from graders.lms.archive import CHECKPOINTS, Entry, common_folder, holds_work
from graders.lms.names import Person, squashed

_MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d*))?_assignsubmission_[a-z]+_?(?P<file>.*)")
# Canvas writes names in lower case, and its ids do not look like a date.
_CANVAS = re.compile(
    r"(?P<name>[^\s_A-Z]+|LATE_anon)(?:_LATE)?_(?!20\d\d_\d\d?_)(?P<id>\d+)"
    r"_(?P<attachment>\d+)_(?P<file>.+)"
)
_CANVAS_ANONYMOUS = re.compile(
    r"(?:LATE_)?anon_(?P<id>[A-Za-z0-9]{5})_(?P<attachment>\d+)_(?P<file>.+)"
)
_ANONYMOUS = ("participant", "anon", "lateanon")
_SORTING = re.compile(
    r"(en)?retards?|retardataires?|tardifs?|late(submissions?|work)?|(rendus|submissions)(enretard)?"
    r"|rendustardifs|rattrapages?|horsdelai"
)

Parts = tuple[str, ...]


@dataclass(frozen=True)
class Sender:
    layout: Literal["moodle", "canvas", "anonymous", "plain"]
    """Canvas's anonymous ids hold for one assignment, and join to no sheet."""
    person: Person


def origin_of(sender: Sender) -> str:
    """What tells the group that hands in as this sender from the others. Moodle's number is the
    group's, but Canvas's is that of whichever member stands for it."""
    return f"{sender.layout} {sender.person.participant or sender.person.name}"


def by_sender(
    entries: Sequence[Entry], titles: Collection[str], groups: Collection[str] = ()
) -> dict[Sender, list[Entry]]:
    """Each sender's files, under their own names. `titles` are the assignment's names."""
    wrapper = _wrapper(entries, titles)
    numbered = [f"{name}_" for name in set(map(canvas_spelling, groups)) if "_" in name]
    senders = defaultdict(list)
    for entry in entries:
        parts = entry.below(wrapper)
        if parts[0] == CHECKPOINTS:
            continue  # beside the files of the whole class, it is the instructor's
        if group := max(filter(parts[0].startswith, numbered), key=len, default=""):
            parts = (f"{squashed(group)}_{parts[0].removeprefix(group)}", *parts[1:])
        sender, parts = _from_lms(parts) or _plain(parts, titles)
        senders[sender].append(replace(entry, parts=parts))
    return dict(senders)


def _from_lms(parts: Parts) -> tuple[Sender, Parts] | None:
    for depth, part in enumerate(parts):
        rest = parts[depth + 1 :]
        if match := _MOODLE.fullmatch(part):
            person = Person(_named(match["name"]), participant=match["id"] or "")
            return Sender("moodle", person), tuple(filter(None, (match["file"], *rest))) or (part,)
    if len(parts) == 1 and (match := _CANVAS_ANONYMOUS.fullmatch(parts[0])):
        return Sender("anonymous", Person(participant=match["id"])), (match["file"],)
    if len(parts) == 1 and (match := _CANVAS.fullmatch(parts[0])):
        return Sender("canvas", Person(_named(match["name"]), lms_id=match["id"])), (match["file"],)
    return None


def _named(label: str) -> str:
    return "" if squashed(label) in _ANONYMOUS else label


def _plain(parts: Parts, titles: Collection[str]) -> tuple[Sender, Parts]:
    """A folder per student, or a file per student. A folder such as `retards` only sorts them."""
    while len(parts) > 1 and _SORTING.fullmatch(squashed(name_in(parts[0], titles))):
        parts = parts[1:]
    label = parts[0] if len(parts) > 1 else PurePosixPath(parts[0]).stem
    name = "" if label == CHECKPOINTS else name_in(label, titles)
    return Sender("plain", Person(name)), parts[1:] or parts


def name_in(label: str, titles: Collection[str]) -> str:
    """What is left of `TP1_Dupont (2)` without the assignment's name and the copy's number."""
    label = re.sub(r"\s*\(\d+\)$|-Copy\d+$", "", label)
    for title in titles:
        spelt = r"[\s_-]?".join(map(re.escape, re.findall(r"[^\W\d_]+|\d+", title)))
        label = re.sub(rf"(?<![^\W_]){spelt}(?![^\W_])", "", label, flags=re.IGNORECASE)
    return label.strip(" _-.")


def _wrapper(entries: Sequence[Entry], titles: Collection[str]) -> Parts:
    """The folders that enclose the whole class, as opposed to one student's work."""
    works = [entry.parts for entry in entries if holds_work(entry) and not entry.is_checkpoint]
    occupied = {parts[:depth] for parts in works for depth in range(len(parts))}
    saved = {e.parts[: e.parts.index(CHECKPOINTS)] for e in entries if e.is_checkpoint}
    works += [(*folder, "") for folder in saved - occupied]
    shared = common_folder(works)
    if any(map(_MOODLE.fullmatch, shared)):
        return ()
    inner = {(_from_lms(p[len(shared) :]) or _plain(p[len(shared) :], titles))[0] for p in works}
    if sum(s.person != Person() for s in inner) > 1 or any(s.layout != "plain" for s in inner):
        return shared
    return tuple(takewhile(lambda name: not _plain((name, ""), titles)[0].person.name, shared))


def moodle_spelling(name: str) -> str:
    """A group's name as Moodle writes it in a file name."""
    return " ".join(re.sub(r"[&<>\"`|':\\/]", "", name).replace("_", " ").split())


def canvas_spelling(name: str) -> str:
    """A group's name as Canvas writes it in a file name."""
    return re.sub(r"\W", "", re.sub(r"_(\d+)_", r"\1", name).lower())


def canvas_attachment(file: str) -> str:
    """The id of an uploaded file, which is the same once anonymous grading is over."""
    match = _CANVAS_ANONYMOUS.fullmatch(file) or _CANVAS.fullmatch(file)
    return match["attachment"] if match else ""


def moodle_feedback_name(person: Person, page: str) -> str:
    """Moodle splits this on underscores, and matches it by the participant's or group's number."""
    name, page = (re.sub(r"[_/\\\x00-\x1f]", " ", text) for text in (person.name, page))
    name = name.lstrip(".~") or "Participant"  # Moodle skips what looks like a hidden file
    return f"{name}_{person.participant}_assignsubmission_file_{page}.html"
