"""How long a final run is alone depends on hidden tests, so a practice run must not feel it."""

import pytest

from graders.grading.turns import turn


def test_the_urgent_do_not_wait_for_one_who_is_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("It waited."))
    with turn(alone=True), turn(alone=False, is_urgent=True):
        pass
