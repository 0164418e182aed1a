"""The log of changes, with students by their names and questions by their titles."""

from collections import Counter
from contextlib import suppress

from sqlalchemy import Connection

from graders.errors import ArbresError
from graders.store.events import changes
from graders.store.facts import Event
from graders.store.registered import roster
from graders.web.released import Released


def log_lines(
    db: Connection, released: Released, student: str | None = None, most: int | None = None
) -> list[tuple[Event, str, str]]:
    """Each change, the latest first, with its student's name and its question's title."""
    events, titles = changes(db, released.name, student, most), {}
    names = roster(released.course, sorted({event.student for event in events}))
    with suppress(ArbresError):  # the source is being edited
        uses = Counter(cell for _, cell in released.cell_titles)  # the log names no notebook
        titles = {c: title for (_, c), title in released.cell_titles.items() if uses[c] == 1}
    return [
        (e, names.get(e.student, [e.student])[0], titles.get(e.change.partition(":")[0], ""))
        for e in events
    ]
