"""A hand-in that is cut short, at each of its steps."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

import pytest
from graders.records.hand_ins import HandIns

from graders.course.folder import Course
from graders.intake.receive import finish_receiving, receive
from tests.support import submit

EARLY, LATE = (datetime(2027, 1, day, tzinfo=UTC) for day in (1, 2))


@pytest.mark.parametrize("fault", [SystemExit, OSError], ids=["kill", "full disk"])
def test_either_hand_in_stands_whole_and_the_earlier_is_kept(course, monkeypatch, fault):
    opened, outcomes = Course.open(course), set()
    for step in count():
        student, steps = f"s{step}", count()
        first = receive(opened, "tp1", student, {"tp1.ipynb": b"early"}, EARLY)

        def failing(call, step=step, steps=steps):
            def called(*args):
                if next(steps) == step:
                    raise fault
                return call(*args)

            return called

        with monkeypatch.context() as patched, suppress(fault):
            for name in ("rename", "fsync"):
                patched.setattr(os, name, failing(getattr(os, name)))
            receive(opened, "tp1", student, {"tp1.ipynb": b"late"}, LATE)
            break
        finish_receiving(opened, "tp1")
        hand_ins = HandIns(opened, "tp1")
        latest = hand_ins.latest(student)
        outcomes.add((latest.files["tp1.ipynb"], latest.time))
        assert hand_ins.find(student, first).files["tp1.ipynb"] == b"early"
    assert step > 5 and outcomes == {(b"early", EARLY), (b"late", LATE)}


def test_a_folder_that_came_another_way_is_kept_whole(course):
    submit(course, "ana", b"theirs").with_name(".git").mkdir()
    receive(Course.open(course), "tp1", "ana", {"tp1.ipynb": b"new"}, LATE)
    assert sorted(p.name for p in (course / ".arbres/replaced/tp1/ana/1").iterdir()) == [
        ".git",
        "tp1.ipynb",
    ]
