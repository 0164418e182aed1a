"""The answers that would be lost at the bell, for a student who used both a file and the page."""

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


def last_file(history: History) -> Submission | None:
    """The last submission that the bell did not make, unless it came from the page."""
    sent = filter(None, (history.as_sent(each.id) for each in reversed(history.eligible)))
    last = next((each for each in sent if each.route != "bell"), None)
    return last if last and last.route != "workspace" else None


def answers_left_out(
    papers: Sequence[tuple[Paper, Skeleton]], drafts: DraftsAtBell, history: History, inbox: Inbox
) -> Iterator[str]:
    """The questions on which the later of the two, which is now their submission, has not outdone
    the other: it leaves them blank, or is the draft and has a text from before the file."""
    if not (file := last_file(history)) or not (current := history.current):
        return
    paths = inbox.paths_unless_lost(file)
    for paper, skeleton in papers:
        if (name := f"{paper.name}.ipynb") not in paths:
            continue
        typed = paper.notebook(paper.texts_of(drafts.read(paper.name)))
        with suppress(NeedsReview):  # grading names that cause
            in_file = _answers(skeleton, paths[name].read_bytes())
            in_draft = _answers(skeleton, typed)
            if current.files.get(name) == file.files[name]:
                yield from (id for id in in_draft if id not in in_file)
            else:
                revised = _after(drafts.times(paper.name), file.time) & in_draft.keys()
                differing = (id for id, words in in_file.items() if in_draft.get(id) != words)
                yield from (id for id in differing if id not in revised)


def _answers(skeleton: Skeleton, notebook: bytes) -> dict[str, list[str]]:
    rebuilt = choose(skeleton, {f"{skeleton.name}.ipynb": notebook}, ())
    answers = answers_in(skeleton, rebuilt) if rebuilt else {}
    return {id: text.split() for id, text in answers.items()}


def _after(times: dict[str, datetime], moment: datetime | None) -> set[str]:
    return {key for key, time in times.items() if moment and time > moment}
