"""The status under which a member of staff is told that a change has failed."""

from graders.course.folder import Busy
from graders.store.connection import Unavailable
from graders.store.marks import Conflict


def status_of(error: Exception) -> int:
    if isinstance(error, OSError):
        return 507
    if isinstance(error, Unavailable):
        return 503
    return 409 if isinstance(error, (Conflict, Busy)) else 400
