"""The answers that would be lost at the bell, for a student who handed in files."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from graders.notebook.choose_attempt import choose
from graders.notebook.effort import answers_in
from graders.notebook.expected_cells import Skeleton
from graders.notebook.notices import NeedsReview
from graders.records.history import History
from graders.store.drafts import DraftsAtBell
from graders.store.facts import Submission
from graders.store.inbox import Inbox
from graders.workspace.paper import Paper


def files_sent(history: History) -> list[Submission]:
    """The submissions that did not come from the draft."""
    sent = filter(None, (history.as_sent(each.id) for each in history.eligible))
    return [each for each in sent if not each.is_draft]


def lost_answers(
    papers: Sequence[tuple[Paper, Skeleton]], drafts: DraftsAtBell, history: History, inbox: Inbox
) -> Iterator[str]:
    """The questions that their submission leaves blank, though the draft or a file answers them.
    If it is the draft, also those on which it differs from the last file, and may be the older: a
    notebook from the staff has the time of what it replaced, and not its own."""
    if not (files := files_sent(history)) or not (current := history.current):
        return

    def answers(skeleton: Skeleton, submission: Submission) -> dict[str, list[str]]:
        path = inbox.paths_unless_lost(submission).get(f"{skeleton.name}.ipynb")
        return _answers(skeleton, path.read_bytes()) if path else {}

    for paper, skeleton in papers:
        own, in_files = answers(skeleton, current), [answers(skeleton, each) for each in files]
        in_draft = _answers(skeleton, paper.notebook(paper.texts_of(drafts.read(paper.name))))
        lost = {*in_draft}.union(*in_files) - own.keys()
        if current.is_draft:
            sent = None if files[-1].route == "staff" else files[-1].time
            revised = _after(drafts.times(paper.name), sent)
            lost |= {id for id, words in in_files[-1].items() if own.get(id) != words} - revised
        yield from (slot.grade_id for slot in skeleton.slots if slot.grade_id in lost)


def _answers(skeleton: Skeleton, notebook: bytes) -> dict[str, list[str]]:
    with suppress(NeedsReview):
        if rebuilt := choose(skeleton, {f"{skeleton.name}.ipynb": notebook}, ()):
            return {id: text.split() for id, text in answers_in(skeleton, rebuilt).items()}
    return {}


def _after(times: dict[str, datetime], moment: datetime | None) -> set[str]:
    return {key for key, time in times.items() if moment and time > moment}
