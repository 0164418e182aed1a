"""An LMS's sheet with our grades in it, as its import wants it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from graders.errors import ArbresError
from graders.lms.names import squashed, words
from graders.lms.sheets import GRADE, IDENTIFIER, Sheet, points_line
from graders.lms.table import Table, as_text, csv_bytes, number

_MAXIMUM = ("Maximum grade", "Note maximale")
_CHANGEABLE = ("Grade can be changed", "La note peut être modifiée")
_MOODLE_READS = (*IDENTIFIER, "Last modified (grade)", "Dernière modification (note)")
_CANVAS_READS = ("ID", "SIS User ID", "SIS Login ID", "Root Account")
_CANVAS_IDENTITY = ("Student", "LastName", "FirstName", *_CANVAS_READS, "Integration ID", "Section")


@dataclass(frozen=True)
class Filled:
    content: bytes
    written: dict[int, str]
    """The grades, by line."""
    withdrawn: dict[int, str]
    """What the LMS has, or was sent, where there is no final grade now."""


def filled(
    sheet: Sheet, shares: Mapping[int, float | None], column: str, sent: Mapping[int, str]
) -> Filled:
    """The sheet with each line's share of its maximum as the grade; None empties the grade.

    `column` names Canvas's column, and `sent` are the grades that earlier sheets gave.
    Whatever the LMS would skip in silence goes to `sheet.notes`.
    """
    table = sheet.table
    at = table.column(GRADE) if sheet.kind == "moodle" else _canvas_column(table, column)
    assert at is not None
    locked = table.texts(_CHANGEABLE)
    written, emptied = {}, {}
    for line, who in sheet.people.items():
        share, before = shares.get(line), table.rows[line][at].strip()
        if line not in shares and not _is_ours(before, sent.get(line, "")):
            continue
        if before.upper() in ("EX", "N/A"):
            sheet.notes.append(f"{who} is marked {before}, which was kept.")
        elif share is None:
            emptied[line] = before or sent.get(line, "")
        else:
            maximum, point = _maximum(sheet, line, at)
            written[line] = number(min(max(share, 0), 1) * maximum).replace(".", point)
            if not 0 <= share <= 1:
                sheet.notes.append(
                    f"{who} is outside 0 to {maximum:g}, and was brought to the limit."
                )
            if squashed(locked[line]) in ("no", "non"):
                sheet.notes.append(f"{who} has a locked grade, which Moodle will not change.")
    content = _upload(sheet, at, dict.fromkeys(emptied, "") | written)
    return Filled(content, written, {line: grade for line, grade in emptied.items() if grade})


def _is_ours(shown: str, sent: str) -> bool:
    """Whether someone who has no work any more still has our grade, not one typed in the LMS."""
    with suppress(ValueError):
        return float((shown or sent).replace(",", ".")) == float(sent.replace(",", "."))
    return False


def _upload(sheet: Sheet, at: int, grades: Mapping[int, str]) -> bytes:
    """Cells that the import reads stay as they are, and the others become text."""
    table = sheet.table
    if sheet.kind == "moodle":
        kept = list(range(len(table.header)))
        comments = [t for t in table.header if re.search("feedback|comment", squashed(t))]
        read = {at, *(_places(table, (*_MOODLE_READS, *comments)))}
    else:  # Canvas applies every column, so a stale one would undo newer grades
        kept = sorted({at, *_places(table, _CANVAS_IDENTITY)})
        read = {at, *_places(table, _CANVAS_READS)}
    rows = [[table.header[i] for i in kept]]
    for line, row in table.rows.items():
        cells = [*row[:at], grades.get(line, row[at]), *row[at + 1 :]]
        rows.append([cells[i] if i in read else as_text(cells[i]) for i in kept])
    # Moodle takes commas by default. Canvas reads its own export's separator and decimal mark.
    return csv_bytes(rows, ";" if sheet.kind == "canvas" and table.separator == ";" else ",")


def _places(table: Table, titles: tuple[str, ...]) -> list[int]:
    wanted = set(map(squashed, titles))
    return [at for at, title in enumerate(table.header) if squashed(title) in wanted]


def _maximum(sheet: Sheet, line: int, at: int) -> tuple[float, str]:
    """The maximum for a line, and the decimal mark to write."""
    table = sheet.table
    if sheet.kind == "moodle":
        if (column := table.column(_MAXIMUM)) is None:
            raise ArbresError(f"{table.path} has no column {_MAXIMUM[0]!r} or {_MAXIMUM[1]!r}.")
        return table.maximum(line, column), "."
    if (points := points_line(table)) is None:
        raise ArbresError(
            f"{table.path} has no row 'Points Possible'. Export it from Canvas again."
        )
    return table.maximum(points, at), "," if "," in table.rows[points][at] else "."


def _canvas_column(table: Table, name: str) -> int:
    """Canvas titles an assignment's column like `TP 1 : Coupures (1234)`."""
    titles = {at: re.sub(r"\(\d+\)\s*$", "", title) for at, title in enumerate(table.header)}
    exact = [
        at for at in titles if squashed(name) in (squashed(titles[at]), squashed(table.header[at]))
    ]
    found = exact or [
        at
        for at, title in titles.items()
        if title != table.header[at] and squashed(name) in _runs(words(title))
    ]
    if len(found) != 1:
        listed = ", ".join(table.header[at] for at in found or titles)
        raise ArbresError(
            f"{table.path} has no single column for {name}. Give --column, among: {listed}."
        )
    return found[0]


def _runs(parts: list[str]) -> set[str]:
    return {"".join(parts[i:j]) for j in range(len(parts) + 1) for i in range(j)}
