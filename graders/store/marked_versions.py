"""Which version of an answer each manual mark and comment was given to.

A mark outlives a resubmission, but waits until it is confirmed or its answer is back. A `record` is
a row of `MARKED_VERSION`, which these functions bring up to the `version` that is being entered.
"""

import hashlib
from collections.abc import Mapping
from typing import Any

from graders.store.results import Result

Row = dict[str, Any]


def mark_is_outdated(record: Row, grade: Row, version: str) -> bool:
    """Formgrader confirms a mark by clearing `needs_manual_grade`; a new mark does as well."""
    mark = grade["manual_score"]
    is_unconfirmed = record["outdated"] == mark and grade["needs_manual_grade"]
    given_to = record["given_to"] if is_unconfirmed else record["version"] or version
    return _compare(record, mark, given_to, version)


def comment_is_earlier(record: Row, comment: Row, version: str, of_mark: Row | None) -> bool:
    """A comment is about the answer that it was written beside, until it is edited.

    One of which nothing was recorded is taken to be as old as its cell's mark.
    """
    said = _digest(comment["manual_comment"]) if comment["manual_comment"] else None
    given_to: str | None = version
    if record["version"]:
        given_to = record["given_to"] if record["outdated"] == said else record["version"]
    elif of_mark and of_mark["outdated"] is not None:
        given_to = of_mark["given_to"]
    return _compare(record, said, given_to, version)


def is_earlier(row: Mapping[str, Any]) -> bool:
    """Whether a grade or a comment, joined to its record, is still about an earlier answer."""
    if row["outdated"] is None:
        return False
    if "manual_comment" in row:
        return bool(row["outdated"] == _digest(row["manual_comment"]))
    return bool(row["outdated"] == row["manual_score"] and row["needs_manual_grade"])


def _compare(record: Row, given: float | str | None, given_to: str | None, now: str) -> bool:
    """Record and return whether a mark or a comment was given to another version than `now`."""
    is_outdated = given is not None and (given_to is None or has_changed(given_to, now))
    record["version"] = now
    record["outdated"], record["given_to"] = (given, given_to) if is_outdated else (None, None)
    return is_outdated


def likeness_of(result: Result, notebook: str, cell: str) -> str | None:
    """The same for answers that can be marked together: empty for a blank one, None for none."""
    if not (own := result.notebooks.get(notebook, {}).get(cell)):
        return None
    if own.score == 0 and not own.extras:  # the grader found nothing, there or anywhere else
        return ""
    # The work may lie elsewhere in the notebook, or in a file that the text only names.
    if not (text := own.answer) or own.untouched or "![" in text or "<img" in text:
        return f"of {result.student}"
    lines = [line.rstrip() for line in text.strip().splitlines()]
    return _digest((lines, own.extras, result.variant) if result.variant else (lines, own.extras))


def is_one_of_a_kind(likeness: str) -> bool:
    """Whether the answer can be marked together only with the other copies of its submission."""
    return likeness.startswith("of ")


def version_of(result: Result, notebook: str, cell: str) -> str:
    """The work that a cell is about, as closely as that is known: `TEXT:EXTRAS:SUBMISSION`.

    On another variant, the same text is other work.
    """
    cells = result.notebooks.get(notebook, {})
    answers = {name: c for name, c in cells.items() if c.answer}
    own = answers.get(cell) or answers.get(cell.removeprefix("test_"))
    text = own.answer if own else [c.answer for c in answers.values()] or result.submission_digest
    extras = [c.extras for c in ([own] if own else cells.values()) if c.extras]
    work = (text, result.variant) if result.variant else text
    return f"{_digest(work)}:{_digest(extras) if extras else ''}:{result.submission_digest[:12]}"


def has_changed(before: str, now: str) -> bool:
    """Which cells count as added depends on the master too, so they change only with the files.

    A version that was recorded as its text alone is compared by that.
    """
    if before == now:
        return False
    text, *rest = (old != new for old, new in zip(before.split(":"), now.split(":"), strict=False))
    return text or (bool(rest) and all(rest))


def _digest(work: object) -> str:
    return hashlib.sha256(ascii(work).encode()).hexdigest()[:16]
