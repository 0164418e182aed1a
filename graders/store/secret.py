"""The course's secret, from which the hidden cases derive."""

import secrets

from graders.course.folder import Course
from graders.files import write_atomically
from graders.store.backups import latest
from graders.store.losses import SECRET_LENGTH, refusal, secret_in, secret_loss


def known_secret(course: Course) -> str | None:
    """None if there is none yet, and nothing was graded by one. Nothing is written."""
    if loss := secret_loss(course, latest(course.root)):
        raise refusal(course, loss)
    return secret_in(course.root) or None


def secret_of(course: Course) -> str:
    """It is drawn on first use."""
    with course.lock("keys"):
        return known_secret(course) or draw_secret(course)


def draw_secret(course: Course) -> str:
    secret = secrets.token_hex(SECRET_LENGTH // 2)
    write_atomically(course.private / "secret", f"{secret}\n".encode())
    return secret
