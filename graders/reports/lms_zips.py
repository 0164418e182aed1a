"""The feedback pages as the zips that Moodle and Canvas take back."""

import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from graders.course.folder import Course
from graders.files import Files, write_atomically
from graders.intake.addresses import ADDRESSES, Address
from graders.intake.roster import PARTICIPANTS
from graders.intake.write_submitted import COLLECTED, collected_time
from graders.lms.archive import is_notebook, is_zip
from graders.lms.layouts import Sender, moodle_feedback_name, origin_of
from graders.lms.names import Person
from graders.records.feedback_zips import zip_comment
from graders.records.standing import Standing
from graders.reports.feedback import Feedback
from graders.store.groups import groups_of
from graders.store.ledger import reading

_DIFFER = "one file would reach the whole group, and their marks, comments or penalties differ"
_DEFAULT_GROUP = "Moodle's default group cannot receive a file"
_NO_NUMBER = "Moodle reads a group's number, which is not known: collect its zip with --worksheet"
_NO_ADDRESS = "the work did not come from the LMS's zip"


@dataclass
class Zips:
    written: dict[str, Path] = field(default_factory=dict)
    """By the name of the LMS."""
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The students, by reason."""
    may_be_groups: bool = False


def write_zips(
    course: Course,
    assignment: str,
    everyone: Sequence[Standing],
    pages: Mapping[str, Sequence[Path]],
    writer: Feedback,
) -> Zips:
    """`pages` are by student. There is no zip unless the work was collected from an LMS."""
    zips, handed_in = Zips(), {s.student: s for s in everyone if s.handed_in}
    recipients = _recipients(course, assignment, handed_in, zips)
    entries: dict[str, dict[str, bytes]] = defaultdict(dict)
    for address, students in recipients:
        person, members = address.sender.person, [handed_in[student] for student in students]
        if address.sender.layout == "moodle" and not person.participant:
            zips.left_out[_DEFAULT_GROUP] += students
        elif any(_shown(member) != _shown(members[0]) for member in members):
            zips.left_out[_DIFFER] += students
        else:
            theirs = (
                _group_pages(writer, members)
                if len(members) > 1
                else {page.name: page.read_bytes() for page in pages[students[0]]}
            )
            if address.sender.layout == "moodle":
                entries["Moodle"] |= _for_moodle(person, theirs, course.words("page.file"))
            else:
                entries["Canvas"] |= _for_canvas(address.file, theirs)
    paths = [course.root / "reports" / f"{assignment}-feedback{end}.zip" for end in ("", "-canvas")]
    zips.written = dict(zip(sorted(entries, reverse=True), paths, strict=False))
    for lms, path in zips.written.items():
        write_atomically(path, _zipped(entries[lms], zip_comment(everyone)))
    for path in paths[len(entries) :]:
        path.unlink(missing_ok=True)
    return zips


def _recipients(
    course: Course, assignment: str, students: Collection[str], zips: Zips
) -> list[tuple[Address, list[str]]]:
    """Each file's address, and the students whom the LMS will give it to."""
    sent = ADDRESSES.read(course, assignment)
    numbered = {p.student_id: p for p in PARTICIPANTS.read(course, assignment).values()}
    by_number = {s: person for s, person in numbered.items() if s in students and s not in sent}
    with reading(course) as db:
        origins = {group.origin for group in groups_of(db, assignment).values()}
    in_groups = any(
        a.sender.layout == "moodle" and origin_of(a.sender) in origins for a in sent.values()
    )
    zips.may_be_groups = not sent and _has_twins(course, assignment, by_number)
    sent |= {s: Address(Sender("moodle", person), "") for s, person in by_number.items()}
    members: dict[Sender, list[str]] = defaultdict(list)
    for student in (s for s in dict.fromkeys([*numbered, *students]) if s in students and sent):
        if not (address := sent.get(student)):
            zips.left_out[_NO_ADDRESS].append(student)
        elif address.sender.person.group or (
            in_groups and origin_of(address.sender) not in origins
        ):
            zips.left_out[_NO_NUMBER].append(student)
        else:
            members[address.sender].append(student)
    return [(sent[theirs[0]], theirs) for theirs in members.values()]


def _has_twins(course: Course, assignment: str, students: Collection[str]) -> bool:
    """The same files at the same minute: all that shows of a group if no address was recorded."""
    digests = COLLECTED.read(course, assignment) if students else {}
    times = {s: collected_time(course, assignment, s) for s in students if s in digests}
    works = [(digests[student], time) for student, time in times.items() if time]
    return len(set(works)) < len(works)


def _shown(standing: Standing) -> object:
    work = standing.result and standing.result.notebooks
    comments = standing.comments, standing.earlier_comments
    return standing.status, standing.marks, comments, standing.penalty, work


def _group_pages(writer: Feedback, members: Sequence[Standing]) -> Files:
    names = ", ".join(member.name for member in members)
    return writer.pages(replace(min(members, key=lambda m: m.seconds_late), name=names))


def _for_moodle(person: Person, pages: Files, title: str) -> Files:
    return {
        moodle_feedback_name(
            person, f"{title}-{Path(name).stem}" if len(pages) > 1 else title
        ): page
        for name, page in pages.items()
    }


def _for_canvas(file: str, pages: Files) -> Files:
    """Canvas shows the file under the name of the student's upload, so it must be of that kind."""
    if is_zip(file):
        return {file: _zipped(pages)}
    if not is_notebook(file):
        return {f"{PurePosixPath(file).stem}.html": b"".join(pages.values())}
    outputs = [
        {"output_type": "display_data", "metadata": {}, "data": {"text/html": page.decode()}}
        for page in pages.values()
    ]
    cell: dict[str, object] = {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {},
        "source": "",
        "outputs": outputs,
    }
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}
    return {file: json.dumps(notebook, ensure_ascii=False).encode()}


def _zipped(files: Files, comment: bytes = b"") -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.comment = comment
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
