"""What is marked as hidden in a file beside the notebooks never reaches a student."""

import json

import pytest

from graders.authoring.handout import download
from graders.authoring.release import release
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import fill
from tests.ordinary import TP
from tests.records import small_course
from tests.support import configure, refusal, run

MARKED = "def f():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION\n"


@pytest.fixture
def root(tmp_path):
    return small_course.make(tmp_path / "course")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tools.R", MARKED.encode()),
        ("lib/query.sql", b"-- begin hidden tests\r\nSELECT 1;"),
        ("guide.txt", "=== BEGIN MARK SCHEME ===".encode("utf-16")),
        ("old/n.ipynb", json.dumps({"cells": [{"source": MARKED}]}).encode()),
        ("own.py", b"# CORRIGE\nx = 1"),
    ],
)
def test_a_release_is_refused_and_names_the_file(root, name, content):
    configure(root, "c.ClearHiddenTests.begin_test_delimeter = 'CORRIGE'")
    fill(root / "source" / TP, {name: content})
    with pytest.raises(ArbresError, match=f"{name} has the marker .* Move that part"):
        release(Course.open(root), TP)
    assert not (root / "release" / TP / name).exists()


def test_prose_and_ignored_files_are_no_markers(root):
    prose = b"# Begin solution of the system here\n"
    fill(root / "source" / TP, {"a.py": prose, ".ipynb_checkpoints/n.ipynb": MARKED.encode()})
    release(Course.open(root), TP)
    assert (root / "release" / TP / "a.py").read_bytes() == prose


@pytest.mark.long
def test_a_release_that_was_made_earlier_is_not_handed_out(root):
    for step in ("source", "release"):
        fill(root / step / TP, {"tools.R": MARKED.encode()})
    with pytest.raises(ArbresError, match=r"tools\.R has the marker"):
        download(Course.open(root), TP)
    assert all("tools.R has the marker" in refusal(root, c, TP) for c in ("handout", "open"))
    refused = run(root, "nbgrader", "generate_assignment", TP, "--force", ok=False)
    assert "tools.R has the marker" in refused.stderr
