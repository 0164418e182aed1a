"""An LMS's zip, or a folder, to `submitted/`. Files keep their bytes; only their names change."""

import io
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.intake.addresses import ADDRESSES
from graders.intake.lms_groups import record_groups, senders_for
from graders.intake.match_senders import place, unknown_groups
from graders.intake.moodle_deadlines import MoodleDeadlines
from graders.intake.roster import Roster
from graders.intake.sheet_shares import draft_remarks, gone_remarks
from graders.intake.write_submitted import Collection
from graders.lms.archive import (
    CHECKPOINTS,
    Entry,
    common_folder,
    holds_work,
    is_notebook,
    is_zip,
    opened,
    zip_listing,
)
from graders.lms.layouts import by_sender, origin_of
from graders.lms.moodle_status import deadlines, hand_in_times
from graders.lms.names import Person
from graders.lms.sheets import read_sheet
from graders.store.documents import Document
from graders.store.facts import BY_THE_STUDENT
from graders.store.folders import RESERVED, Bounds, Folders
from graders.store.groups import Group, groups_of
from graders.store.ledger import reading
from graders.store.placeholders import give_marks

MAX_NESTING = 2
_ZONE = Document("zone", dict[str, str])


@dataclass
class Collected:
    new: list[Person] = field(default_factory=list)
    replaced: list[Person] = field(default_factory=list)
    unchanged: list[Person] = field(default_factory=list)
    absent: list[Person] = field(default_factory=list)
    untimed: int = 0
    namesakes: list[str] = field(default_factory=list)
    withdrawn: dict[str, list[str]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def collect(
    course: Course,
    assignment: str,
    path: Path,
    worksheet: Path | None,
    encoding: str | None = None,
    renumber: bool = False,
) -> Collected:
    """A fault in the sheet, our records or the archive as a whole stops this before any write."""
    notebooks = [source.stem for source in course.sources(assignment)]
    sheet = read_sheet(worksheet, encoding) if worksheet else None
    times = hand_in_times(sheet, course.zone) if sheet else {}
    dates = deadlines(sheet, course.zone) if sheet else {}
    if course.root.is_relative_to(path.resolve()):
        raise ArbresError(f"{path} holds the course itself. Name the folder of the submissions.")
    if path.resolve().is_relative_to(course.root / course.directory.submitted_directory):
        raise ArbresError(f"{path} is where collected work goes: run `arbres grade {assignment}`.")
    with opened(path) as listing, course.locked():
        if not listing.entries:
            raise ArbresError(f"{path} holds no file to collect. {' '.join(listing.refused[:1])}")
        roster, sent = Roster(course, assignment), ADDRESSES.read(course, assignment)
        collection, moodle = Collection(course, assignment), MoodleDeadlines(course, assignment)
        titles = [assignment, *notebooks]
        groups = [person.group for person in sheet.people.values()] if sheet else []
        senders = by_sender(listing.entries, titles, groups)
        if renumber:
            roster.forget_all_numbers()
        if roster.is_renumbered([s.person for s in senders if s.layout == "moodle"]):
            raise ArbresError(
                f"{path} gives other numbers to the students already collected for {assignment}, "
                "so it comes from another Moodle assignment. If the earlier zip was the wrong "
                "one, run this again with --renumber."
            )
        placing = place(senders, roster, sheet, titles, sent, before := _groups(course, assignment))
        done = Collected(problems=listing.refused + placing.problems, namesakes=roster.namesakes)
        if placing.files:  # or the sheet may well be the wrong one
            roster.forget_numbers(placing.members)
            roster.save()
            bounds = Folders(course, assignment).bounds
            rezoned = times and _rezoned(course, assignment)
            with collection, reading(course):  # the journal is imported once, afterwards
                sent_at = {s: times.get(placing.lines.get(s, 0)) for s in placing.files}
                sources = senders_for(placing, before, sent_at)
                for student, (*others, last) in sorted(sources.items()):
                    earlier = {s: _files(placing.files[s], bounds, notebooks)[0] for s in others}
                    files, problems = _files(placing.files[last], bounds, notebooks)
                    if others or last != student:
                        collection.note_senders(student, earlier | {last: files})
                    for other, theirs in earlier.items():
                        if not collection.has(student, theirs):
                            collection.put(student, theirs, sent_at[other])
                    state, timed = collection.put(student, files, time := sent_at[last])
                    was, now = before.get(student), placing.addresses.get(student)
                    if was and now and was.is_from_lms and was.origin != origin_of(now.sender):
                        collection.rule_out(student, lambda *_: True)  # they were another group's
                    elif renumber:
                        collection.rule_out(
                            student, lambda each, _: each.route not in BY_THE_STUDENT
                        )
                    elif rezoned and time:
                        collection.rule_out(student, lambda each, latest: each.work == latest.work)
                    getattr(done, state).append(roster.students[student])
                    done.untimed += not timed
                    done.problems += [f"{student}: {problem}" for problem in problems]
                for placeholder, members in placing.members.items():
                    collection.share(placeholder, [m for m in members if m in placing.files])
                    give_marks(course, assignment, placeholder, members)
                    moodle.pass_on(placeholder, members)
                    sent.pop(placeholder, None)
            ADDRESSES.write(course, assignment, sent | placing.addresses)
            collection.remarks += record_groups(course, assignment, placing, before)
            moodle.take({s: dates[n] for s, n in placing.lines.items() if dates}, may_shorten=True)
            moodle.apply()
    done.withdrawn = placing.members
    if sheet:
        placed = {line: s for s, line in placing.lines.items() if s in placing.files}
        done.remarks = sheet.notes + draft_remarks(sheet, placed)
        done.remarks += gone_remarks(
            course, assignment, sheet, {n: s for s, n in placing.lines.items()}
        )
    done.remarks += moodle.remarks + collection.remarks
    done.remarks += unknown_groups(placing.addresses, roster.students, _groups(course, assignment))
    present = {*course.students("submitted", assignment), *placing.files, *placing.members}
    done.absent = [person for key, person in sorted(roster.students.items()) if key not in present]
    return done


def _groups(course: Course, assignment: str) -> dict[str, Group]:
    with reading(course) as db:
        return groups_of(db, assignment)


def _rezoned(course: Course, assignment: str) -> bool:
    """Whether the last worksheet's times were read in another zone. Today's is noted."""
    before = _ZONE.read(course, assignment)
    _ZONE.write(course, assignment, now := {"key": course.zone.key})
    return before not in ({}, now)


def _files(
    entries: Sequence[Entry], bounds: Bounds, notebooks: Sequence[str]
) -> tuple[dict[str, bytes], list[str]]:
    """One student's, and what went wrong."""
    problems: list[str] = []
    try:
        return _canonical(_unpacked(entries, bounds, problems), notebooks), problems
    except ArbresError as error:
        # It must come up for review, rather than keep an earlier version's grade.
        note = f"{error}\n".encode(errors="replace")
        return {"not-collected.txt": note}, [*problems, f"not collected: {error}"]


def _within_limits(entries: Sequence[Entry], most: Bounds) -> None:
    if len(entries) > most.files or sum(entry.size for entry in entries) > most.bytes:
        raise ArbresError(f"it is over the limit of {most.files} files or {most.bytes // 2**20} MB")


def _unpacked(entries: Sequence[Entry], bounds: Bounds, problems: list[str]) -> list[Entry]:
    """Open the student's own zips. One that is refused stays as it is, for a human to look at."""
    _within_limits(entries, bounds)
    kept: list[Entry] = []
    pending = [(entry, 0) for entry in reversed(entries)]
    while pending:
        entry, depth = pending.pop()
        name = entry.parts[-1]
        if is_zip(name):
            try:
                if depth == MAX_NESTING:
                    raise ArbresError(f"it lies over {MAX_NESTING} zips deep")
                inner = zip_listing(io.BytesIO(entry.read()), "it")
                if inner.refused:
                    raise ArbresError(inner.refused[0])
                _within_limits([*kept, *(e for e, _ in pending), *inner.entries], bounds)
            except ArbresError as error:
                problems.append(f"{name} was not opened: {error}")
            else:
                if any(map(holds_work, inner.entries)):
                    pending += [
                        (replace(e, parts=entry.parts[:-1] + e.parts), depth + 1)
                        for e in inner.entries
                    ]
                    continue
        kept.append(entry)
    return kept


def _canonical(entries: Sequence[Entry], notebooks: Sequence[str]) -> dict[str, bytes]:
    """Lift the notebooks out of wrapping folders, and give a lone one the expected name."""
    found = [entry for entry in entries if is_notebook(entry.parts[-1]) and not entry.is_checkpoint]
    saved = [e.parts[: e.parts.index(CHECKPOINTS) + 1] for e in entries if e.is_checkpoint]
    wrapper = common_folder([entry.parts for entry in found] or saved)
    files: dict[str, bytes] = {}
    folders: set[str] = set()
    for entry in sorted(entries, key=lambda entry: -len(entry.parts)):
        path = PurePosixPath(*entry.below(wrapper))
        if entry.is_checkpoint:
            path = PurePosixPath(CHECKPOINTS, path.name)
        elif found == [entry] and len(notebooks) == 1:
            path = PurePosixPath(f"{notebooks[0]}.ipynb")
        if path.parts[0] in RESERVED or any(str(parent) in files for parent in path.parents):
            path = PurePosixPath(f"student-{path}")
        options = itertools.chain(
            [path], (path.with_stem(f"{path.stem}-{n}") for n in itertools.count(2))
        )
        files[next(n for n in map(str, options) if n not in files and n not in folders)] = (
            entry.read()
        )
        folders.update(map(str, path.parents))
    return files
