import pytest

from tests.sandbox.notebooks import SHORT, change_policy
from tests.support import Grading


@pytest.fixture(scope="session")
def strict(released):
    """Grades under short limits, so that a hang costs little."""
    with Grading(released("tp1")) as grading:
        yield change_policy(grading, SHORT)
