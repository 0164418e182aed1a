"""An upload that is cut short, at each of its steps."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

import pytest

from graders.course.folder import Course
from graders.intake.receive import receive
from graders.records.history import history_of
from graders.store.inbox import Inbox
from tests.support import submit

EARLY, LATE = (datetime(2027, 1, day, tzinfo=UTC) for day in (1, 2))


@pytest.mark.parametrize("fault", [SystemExit, OSError], ids=["kill", "full disk"])
def test_either_submission_stands_whole_and_the_earlier_is_kept(course, monkeypatch, fault):
    opened, outcomes = Course.open(course), set()
    inbox = Inbox(opened, "tp1")
    for step in count():
        student, steps, receipt = f"s{step}", count(), None
        first = receive(opened, "tp1", student, {"tp1.ipynb": b"early"}, EARLY)

        def failing(call, step=step, steps=steps):
            def called(*args):
                if next(steps) == step:
                    raise fault
                return call(*args)

            return called

        with monkeypatch.context() as patched, suppress(fault):
            for name in ("rename", "replace", "fsync"):
                patched.setattr(os, name, failing(getattr(os, name)))
            receipt = receive(opened, "tp1", student, {"tp1.ipynb": b"late"}, LATE)
        inbox.take([student])
        history = history_of(opened, "tp1", student)
        content = inbox.files(latest := history.submissions[-1])["tp1.ipynb"]
        outcomes.add((content, latest.time))
        assert (inbox.folder(student) / "tp1.ipynb").read_bytes() == content
        assert inbox.files(history.find(first))["tp1.ipynb"] == b"early"
        if receipt or fault is OSError:  # a refused upload never counts
            assert latest.id == (receipt or first)
        if next(steps) <= step:
            break
    assert step > 5 and outcomes == {(b"early", EARLY), (b"late", LATE)}


def test_a_folder_that_came_another_way_is_kept_whole(course):
    submit(course, "ana", b"theirs").with_name("notes.pyc").write_text("in no submission")
    receive(opened := Course.open(course), "tp1", "ana", {"tp1.ipynb": b"new"}, LATE)
    before, _ = history_of(opened, "tp1", "ana").submissions
    assert Inbox(opened, "tp1").files(before) == {"tp1.ipynb": b"theirs"}
    assert [path.name for path in course.glob(".arbres/replaced/tp1/ana/*/*")] == ["notes.pyc"]
