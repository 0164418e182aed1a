"""The three sheets that list a class: Moodle's worksheet, Canvas's gradebook, a plain roster."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from graders.errors import ArbresError
from graders.lms.dates import day_comes_first, read_moment
from graders.lms.names import Person, is_safe_id, squashed, words
from graders.lms.table import Table, csv_bytes, number, read_table

_IDENTIFIER = ("Identifier", "Identifiant")
_GRADE = ("Grade", "Note")
_MAXIMUM = ("Maximum grade", "Note maximale")
_CHANGEABLE = ("Grade can be changed", "La note peut être modifiée")
_SUBMITTED = ("Last modified (submission)", "Dernière modification (travail remis)")
_NAME = ("Full name", "Nom complet", "Name", "Student", "Étudiant")
_FIRST = ("First name", "Prénom")
_LAST = ("Last name", "Surname", "Nom de famille", "Nom")
_EMAIL = ("Email address", "Adresse de courriel", "Email", "Courriel", "Adresse e-mail", "Mail")
_GROUP = ("Group", "Groupe")
_OUR_ID = ("Student id",)
_SHORT_YEAR = re.compile(r"^(\d\d?[/.]\d\d?[/.])(\d\d)\b")  # as Excel writes it


@dataclass
class Sheet:
    kind: Literal["moodle", "canvas", "roster"]
    table: Table
    people: dict[int, Person]
    """By line number."""
    notes: list[str] = field(default_factory=list)


def read_sheet(path: Path) -> Sheet:
    def has(titles: set[str], *columns: tuple[str, ...]) -> bool:
        return all(titles.intersection(map(squashed, names)) for names in columns)

    if table := read_table(path, lambda titles: has(titles, _IDENTIFIER, _GRADE)):
        return _moodle(table)
    if table := read_table(path, lambda titles: has(titles, ("Student",), ("ID",))):
        return _canvas(table)
    if table := read_table(
        path, lambda titles: has(titles, (*_NAME, *_LAST, *_EMAIL, *_OUR_ID, "id"))
    ):
        return _roster(table)
    raise ArbresError(
        f"{path} is not a CSV that lists students. It needs the columns Identifier and Grade "
        "(Moodle), Student and ID (Canvas), or some of id, first name, last name and email."
    )


def _ids(table: Table, names: tuple[str, ...]) -> dict[int, str]:
    ids = table.texts(names)
    for line, given in ids.items():
        if given and not is_safe_id(given):
            raise ArbresError(
                f"{table.path}, line {line}: the id {given!r} cannot name a folder. "
                "Use letters without accents, digits, and . _ - @"
            )
    return ids


def _numbered(table: Table, column: tuple[str, ...], pattern: str) -> dict[int, str]:
    """The number in each row's identifier. Rows that have none, such as a total, list nobody."""
    numbers: dict[int, str] = {}
    seen: set[str] = set()
    for line, text in table.texts(column).items():
        if match := re.fullmatch(pattern, text, re.IGNORECASE):
            if match[1] in seen:
                raise ArbresError(f"{table.path}, line {line}: {text} is listed twice.")
            numbers[line] = match[1]
            seen.add(match[1])
        elif any(character.isdigit() for character in text):
            raise ArbresError(f"{table.path}, line {line}: {text!r} is not an identifier.")
    if not numbers:
        raise ArbresError(f"{table.path} lists no student in its column {column[0]}.")
    return numbers


def _moodle(table: Table) -> Sheet:
    names, emails, groups = (table.texts(column) for column in (_NAME, _EMAIL, _GROUP))
    ids = _ids(table, _OUR_ID)
    people = {
        line: Person(names[line], emails[line], "", ids[line], participant, groups[line])
        for line, participant in _numbered(table, _IDENTIFIER, r"(?:participant)?\s*(\d+)").items()
    }
    return Sheet("moodle", table, people)


def _canvas(table: Table) -> Sheet:
    names, logins = table.texts(["Student"]), table.texts(["SIS Login ID"])
    people = {}
    for line, lms_id in _numbered(table, ("ID",), r"(\d+)(?:[.,]0+)?").items():
        name = " ".join(reversed(names[line].split(", ", 1)))
        people[line] = Person(name, logins[line] if "@" in logins[line] else "", lms_id)
    return Sheet("canvas", table, people)


def _roster(table: Table) -> Sheet:
    full, first, last, emails = (table.texts(column) for column in (_NAME, _FIRST, _LAST, _EMAIL))
    if table.column(_FIRST) is not None and table.column(_LAST) is None:
        last = table.texts(["Name"])
    ids, lms_ids = _ids(table, (*_OUR_ID, "id", *_IDENTIFIER)), table.texts(["lms_user_id"])
    people = {
        line: Person(
            f"{first[line]} {last[line]}".strip() or full[line],
            emails[line],
            lms_ids[line],
            ids[line],
        )
        for line in table.rows
    }
    return Sheet("roster", table, {line: p for line, p in people.items() if p != Person()})


def hand_in_times(sheet: Sheet, zone: ZoneInfo) -> dict[int, datetime]:
    """By line, for those who have one. Only Moodle's worksheet gives any."""
    texts = {
        line: _SHORT_YEAR.sub(r"\g<1>20\2", text)
        for line, text in sheet.table.texts(_SUBMITTED).items()
        if line in sheet.people
    }
    order, times = day_comes_first(texts.values()), {}
    for line, text in texts.items():
        if words(text):
            try:
                times[line] = read_moment(text, zone, order, strict=False)
            except ArbresError as error:
                raise ArbresError(f"{sheet.table.path}, line {line}: {error}") from error
    return times


def filled(sheet: Sheet, shares: Mapping[int, float | None], column: str) -> bytes:
    """The sheet with each line's share of its maximum as the grade; None empties the grade.

    `column` names Canvas's column. Whatever the LMS would skip in silence goes to `sheet.notes`.
    """
    table = sheet.table
    if sheet.kind == "roster":
        raise ArbresError(f"{table.path} is neither a Moodle worksheet nor a Canvas gradebook.")
    at = table.column(_GRADE) if sheet.kind == "moodle" else _canvas_column(table, column)
    assert at is not None
    rows = {line: list(row) for line, row in table.rows.items()}
    locked = table.texts(_CHANGEABLE)
    for line, share in shares.items():
        who = sheet.people[line]
        if rows[line][at].strip().upper() in ("EX", "N/A"):
            sheet.notes.append(f"{who} is marked {rows[line][at]}, which was kept.")
        elif share is None:
            if rows[line][at].strip():
                sheet.notes.append(
                    f"{who} has no final grade, so the sheet's {rows[line][at]} was removed."
                )
            rows[line][at] = ""
        else:
            maximum, point = _maximum(sheet, line, at)
            rows[line][at] = number(min(max(share, 0), 1) * maximum).replace(".", point)
            if not 0 <= share <= 1:
                sheet.notes.append(
                    f"{who} is outside 0 to {maximum:g}, and was brought to the limit."
                )
            if squashed(locked[line]) in ("no", "non"):
                sheet.notes.append(f"{who} has a locked grade, which Moodle will not change.")
    # Moodle takes commas by default. Canvas reads its own export's separator and decimal mark.
    separator = ";" if sheet.kind == "canvas" and table.separator == ";" else ","
    return csv_bytes([table.header, *rows.values()], separator)


def _maximum(sheet: Sheet, line: int, at: int) -> tuple[float, str]:
    """The maximum for a line, and the decimal mark to write."""
    table = sheet.table
    if sheet.kind == "moodle":
        if (column := table.column(_MAXIMUM)) is None:
            raise ArbresError(f"{table.path} has no column {_MAXIMUM[0]!r} or {_MAXIMUM[1]!r}.")
        return table.maximum(line, column), "."
    for points, row in table.rows.items():
        if points not in sheet.people and any(squashed(cell) == "pointspossible" for cell in row):
            return table.maximum(points, at), "," if "," in row[at] else "."
    raise ArbresError(f"{table.path} has no row 'Points Possible'. Export it from Canvas again.")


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
