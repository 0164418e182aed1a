"""The feedback zips on disk, which must not outlive the grades that they hold."""

import glob
from collections.abc import Sequence
from pathlib import Path

from graders.course.folder import Course
from graders.files import write_atomically
from graders.records.standing import Standing
from graders.records.submitted_files import short_digest


def feedback_zips(course: Course, assignment: str) -> list[Path]:
    return sorted((course.root / "reports").glob(f"{glob.escape(assignment)}-feedback*.zip"))


def drop_outdated_zips(course: Course, assignment: str, everyone: Sequence[Standing]) -> list[Path]:
    """Whatever zip is left, or written next, is of `everyone`. Returns those that were removed."""
    shown = [
        (s.student, s.status, s.marks, s.comments, s.penalty, s.seconds_late)
        + ((s.result.submission_digest, s.result.checks_digest) if s.result else ())
        + tuple(s.earlier_comments.items())
        for s in everyone
        if s.handed_in
    ]
    path, state = course.private / "zipped" / assignment, short_digest(shown).encode()
    if path.is_file() and path.read_bytes() == state:
        return []
    for archive in (outdated := feedback_zips(course, assignment)):
        archive.unlink()
    write_atomically(path, state)
    return outdated
