"""The three sheets that list a class: Moodle's worksheet, Canvas's gradebook, a plain roster."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from graders.errors import ArbresError
from graders.lms.names import Person, is_safe_id, squashed
from graders.lms.table import Table, decoded, find_table, squared

IDENTIFIER = ("Identifier", "Identifiant")
GRADE = ("Grade", "Note")
_NAME = ("Full name", "Nom complet", "Name", "Student", "Étudiant")
_FIRST = ("First name", "Given name", "Forename", "First", "Prénom", "Prénoms")
_LAST = ("Last name", "Surname", "Family name", "Last", "Nom de famille", "Nom")
_EMAIL = (
    *("Email address", "Adresse de courriel", "Email", "Courriel", "Adresse e-mail", "Mail"),
    *("Adresse mail", "Adresse électronique", "Mél"),
)
GROUP = ("Group", "Groupe", "group_name")
_SECTION = ("Section", "Sections", "Section name")
_OUR_ID = ("Student id",)
_CANVAS_ID = ("canvas_user_id",)

Kind = Literal["moodle", "canvas", "roster"]


@dataclass
class Sheet:
    kind: Kind
    table: Table
    people: dict[int, Person]
    """By line number."""
    notes: list[str] = field(default_factory=list)


def read_sheet(path: Path, encoding: str | None = None) -> Sheet:
    text, assumed = decoded(path, encoding)
    if not (found := _recognised(path, text)):
        doubt = f" It was read as {assumed}: give --encoding if it is not." if assumed else ""
        raise ArbresError(
            f"{path} is not a CSV that lists students. It needs the columns Identifier and Grade "
            "(Moodle), Student and ID (Canvas), or some of id, first name, last name and email."
            + doubt
        )
    kind, table = found
    table.assumed = assumed
    sheet = {"moodle": _moodle, "canvas": _canvas, "roster": _roster}[kind](squared(table))
    if sheet.table.column(_SECTION) is not None:
        sections = sheet.table.texts(_SECTION)
        sheet.people = {n: replace(p, section=sections[n]) for n, p in sheet.people.items()}
    if assumed:
        odd = (person.name for person in sheet.people.values() if not person.name.isascii())
        sheet.notes.append(
            f"{path} is not UTF-8, so {assumed} was assumed. "
            + (f"It then has the name {name}. " if (name := next(odd, "")) else "")
            + "If accents are wrong, run this again with --encoding, such as --encoding mac-roman."
        )
    return sheet


def is_lms_sheet(path: Path) -> bool:
    """Whether it has the header of Moodle's worksheet or of Canvas's gradebook."""
    found = _recognised(path, decoded(path, None)[0])
    return found is not None and found[0] != "roster"


def _recognised(path: Path, text: str) -> tuple[Kind, Table] | None:
    def under(*columns: Sequence[str]) -> Table | None:
        return find_table(
            path, text, lambda titles: all(titles.intersection(map(squashed, c)) for c in columns)
        )

    if table := under(IDENTIFIER, GRADE):
        return "moodle", table
    if table := under(["Student"], ["ID"]):
        return "canvas", table
    table = under(["LastName"], ["FirstName"], ["ID"])  # which a plain roster may have as well
    if table and (points_line(table) or table.column(["SIS Login ID"]) is not None):
        return "canvas", table
    table = under([*_NAME, *_LAST, *_EMAIL, *_OUR_ID, *_CANVAS_ID, "id"])
    return ("roster", table) if table else None


def points_line(table: Table) -> int | None:
    """Where Canvas gives each assignment's maximum."""
    found = (n for n, row in table.rows.items() if "pointspossible" in map(squashed, row))
    return next(found, None)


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
    names, emails, groups = (table.texts(column) for column in (_NAME, _EMAIL, GROUP))
    ids = _ids(table, _OUR_ID)
    people = {
        line: Person(names[line], emails[line], "", ids[line], participant, groups[line])
        for line, participant in _numbered(table, IDENTIFIER, r"(?:participant)?\s*(\d+)").items()
    }
    return Sheet("moodle", table, people)


def _canvas(table: Table) -> Sheet:
    columns = (["Student"], _FIRST, _LAST, ["SIS Login ID"], GROUP)
    names, first, last, logins, groups = map(table.texts, columns)
    people = {}
    for line, lms_id in _numbered(table, ("ID",), r"(\d+)(?:[.,]0+)?").items():
        person = Person("", _email_in(logins[line]), lms_id, group=groups[line])
        apart = person.named(_unquoted(first[line]), _unquoted(last[line]))
        people[line] = _with_canvas_name(apart, names[line])
    return Sheet("canvas", table, people)


def _with_canvas_name(person: Person, text: str) -> Person:
    """Canvas writes `Dupont, Léa`."""
    last, comma, first = (name := _unquoted(text)).partition(", ")
    return person.named(first, last) if comma else replace(person, name=name or person.name)


def _unquoted(text: str) -> str:
    """Canvas writes a name that starts like a formula as `="=name"`."""
    return re.sub(r'^="(.*)"$', r"\1", text)


def _email_in(login: str) -> str:
    return login if "@" in login else ""


def _roster(table: Table) -> Sheet:
    """The CSV of a group set in Canvas is one."""
    columns = (_NAME, _FIRST, _LAST, _EMAIL, ["login_id"], ["lms_user_id", *_CANVAS_ID], GROUP)
    full, first, last, emails, logins, lms_ids, groups = map(table.texts, columns)
    if table.column(_FIRST) is not None and table.column(_LAST) is None:
        last = table.texts(["Name"])
    ids = _ids(table, (*_OUR_ID, "id", *IDENTIFIER))
    people = {
        line: Person(
            full[line],
            _email_in(emails[line]) or _email_in(logins[line]),
            re.sub(r"^(\d+)[.,]0+$", r"\1", lms_ids[line]),
            ids[line],
            group=groups[line],
        )
        for line in table.rows
    }
    for line, person in people.items():
        if last[line] and table.column(_FIRST) is not None:
            people[line] = person.named(first[line], last[line])
        elif alone := first[line] or last[line]:  # such a column may hold the whole name
            people[line] = replace(person, name=alone)
        elif table.column(_CANVAS_ID) is not None:
            people[line] = _with_canvas_name(person, full[line])
    _refuse_two_sections(table, people)
    # A repeated row is one person, unless it has only a name, which two people may share.
    first_lines = {person: line for line, person in reversed(people.items())}
    listed = {
        line: p
        for line, p in people.items()
        if (first_lines[p] == line if p.email + p.lms_id + p.student_id else squashed(p.name))
    }
    return Sheet("roster", table, listed)


def _refuse_two_sections(table: Table, people: dict[int, Person]) -> None:
    first: dict[Person, str] = {}
    for line, section in table.texts(_SECTION).items():
        person = people[line]
        earlier = first.setdefault(person, section)
        if person.email + person.lms_id + person.student_id and squashed(earlier) != squashed(
            section
        ):
            raise ArbresError(
                f"{table.path}, line {line}: {person} is listed in the section {section!r}, and "
                f"above in {earlier!r}. Keep one of these lines."
            )
