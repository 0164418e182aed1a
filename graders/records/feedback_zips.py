"""The feedback zips on disk, which must not outlive the grades that they hold."""

import glob
import zipfile
from collections.abc import Sequence
from pathlib import Path

from graders.course.folder import Course
from graders.records.standing import Standing
from graders.store.folders import short_digest


def feedback_zips(course: Course, assignment: str) -> list[Path]:
    return sorted((course.root / "reports").glob(f"{glob.escape(assignment)}-feedback*.zip"))


def zip_comment(everyone: Sequence[Standing]) -> bytes:
    """A digest of all that the pages say, which their zip carries."""
    shown = [
        (s.student, s.status, s.marks, s.comments, s.penalty, s.seconds_late)
        + ((s.result.submission_digest, s.result.checks_digest) if s.result else ())
        + tuple(s.earlier_comments.items())
        + ((s.slip_days,) if s.slip_days else ())
        for s in everyone
        if s.handed_in
    ]
    return short_digest(shown).encode()


def drop_outdated_zips(course: Course, assignment: str, everyone: Sequence[Standing]) -> list[Path]:
    """Returns those that were removed."""
    outdated = [
        p for p in feedback_zips(course, assignment) if _comment(p) != zip_comment(everyone)
    ]
    for path in outdated:
        path.unlink()
    return outdated


def _comment(path: Path) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment
    except zipfile.BadZipFile:
        return b""
