"""What a student has typed in the workspace, and not handed in."""

import hashlib
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import pairwise, takewhile
from pathlib import Path

from sqlalchemy import Connection

from graders.intake.receive import receive
from graders.records.history import History
from graders.records.windows import Window
from graders.store.drafts import FILE, Drafts, DraftsAtBell
from graders.store.facts import Route, Submission
from graders.store.folders import Folders
from graders.workspace.paper import Paper


def drafts_in_time(db: Connection, window: Window, assignment: str, student: str) -> Drafts:
    """Without what was saved after their bell, or after they had seen the feedback. Time that was
    taken back unused lets in no such save."""
    if not (end := window.end_of_work(student)):
        return Drafts(db, assignment, student)
    drafts, sitting = DraftsAtBell(db, assignment, student, end), window.sitting(student)
    undone = sitting.taken_back if sitting else None
    if undone and all(time < undone.time for time in drafts.changed().values()):
        return DraftsAtBell(db, assignment, student, undone.bell)
    return drafts


def unsent_files(papers: Mapping[str, Paper], drafts: Drafts, history: History) -> dict[str, bytes]:
    """Those that differ from the submission's, and were changed after it got its own.

    A draft that is older than a file which was handed in since is left behind, and not unsent.
    Nor is one that was handed in as it is, though the staff have since chosen another submission.
    """
    if not (changed := drafts.changed()) or _was_handed_in(history, max(changed.values())):
        return {}
    later = {
        name
        for name, key in _sources(papers)
        if key in changed and not _is_after(first_with(history, name), changed[key])
    }
    held, unsent = history.current.files if history.current else {}, {}
    for paper in papers.values() if later else ():
        texts = paper.texts_of(drafts.read(paper.name))
        blank, typed = paper.files_of({}), paper.files_of(texts)
        for name in later & typed.keys():
            digest = hashlib.sha256(typed[name]).hexdigest()
            if typed[name] != blank[name] and digest != held.get(name):
                unsent[name] = typed[name]
    return unsent


def receive_unsent(
    folders: Folders,
    student: str,
    files: Mapping[str, bytes],
    time: datetime,
    history: History,
    route: Route,
) -> str:
    """Hand them in for the student. As in an upload, a file that need not be edited comes as it
    was released, and the others are carried over."""
    course, assignment = folders.course, folders.assignment
    release, held = (
        course.folder("release", assignment),
        history.current.files if history.current else {},
    )
    unedited = {*folders.editable} - {*folders.modules} - {*held}
    whole: dict[str, bytes | Path] = {name: release / name for name in unedited}
    expected = [*(path.name for path in release.glob("*.ipynb")), *folders.editable]
    whole |= files
    return receive(
        course, assignment, student, whole, time, expected, history, route, is_draft=True
    )


def _sources(papers: Mapping[str, Paper]) -> Iterator[tuple[str, str]]:
    """Each file's name, with that under which `Drafts.changed` knows it."""
    for paper in papers.values():
        yield f"{paper.name}.ipynb", paper.name
        yield from ((name, FILE + name) for name in paper.files)


def _was_handed_in(history: History, last_change: datetime) -> bool:
    own = {each.id for each in history.of_the_group}
    times = (r.time for r in history.rows if r.id in own and r.is_draft)
    return any(time and time >= last_change for time in times)


def _is_after(submission: Submission | None, moment: datetime) -> bool:
    return bool(submission and submission.time and submission.time > moment)


def first_with(history: History, name: str) -> Submission | None:
    """The submission that brought the file which the current one has under that name, or sent it
    again with all the others."""
    if not (current := history.current) or name not in current.files:
        return None
    rows = [row for row in history.rows if row.route != "hook"]
    earlier = reversed(rows[: rows.index(current) + 1] if current in rows else [current])
    having = [*takewhile(lambda row: row.files.get(name) == current.files[name], earlier)]
    again = (row for row, before in pairwise(having) if row.work == before.work)
    return next((row for row in again if row.route == "upload"), having[-1])
