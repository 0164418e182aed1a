"""The status under which a member of staff is told that a change has failed."""

from graders.course.folder import Busy
from graders.records.marks import Conflict


def status_of(error: Exception) -> int:
    if isinstance(error, OSError):
        return 507
    return 409 if isinstance(error, (Conflict, Busy)) else 400
