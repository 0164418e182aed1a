import shutil

import pytest

from tests.ordinary import answer, check, make

_ANSWER = "def f(x):\n    ### BEGIN SOLUTION\n    return x+1\n    ### END SOLUTION"


@pytest.fixture(scope="session")
def _small_course(tmp_path_factory):
    cells = [
        answer(_ANSWER, "ans"),
        check("assert f(1)==2", "t1"),
        check("assert f(2)==3", "t2", 2),
    ]
    return make(
        tmp_path_factory.mktemp("lms") / "course",
        {"ps": cells},
        "c.AssignLatePenalties.plugin_class = 'graders.records.deadlines.LatePenalty'",
        "c.LatePenalty.percent_per_day = 10",
        "c.Arbres.timezone = 'Europe/Zurich'",
    )


@pytest.fixture
def course(_small_course, tmp_path):
    """With the assignment `ps`, out of 3, which the notebooks in tests/data/moodle answer."""
    return shutil.copytree(_small_course, tmp_path / "course")
