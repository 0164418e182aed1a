"""What Moodle's worksheet says of each hand-in: its time, its deadlines, whether it is a draft."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from graders.errors import ArbresError
from graders.lms.dates import day_comes_first, read_moment
from graders.lms.names import words
from graders.lms.sheets import Sheet

_STATUS = ("Status", "Statut")
_SUBMITTED = ("Last modified (submission)", "Dernière modification (travail remis)")
# The French title has changed from one language pack to the next.
_DUE = ("Due date", "Date limite", "Date de remise", "À remettre jusqu'au", "À rendre jusqu'au")
_SHORT_YEAR = re.compile(r"^(\d\d?[/.]\d\d?[/.])(\d\d)\b")  # as Excel writes it
_LABEL = re.compile(r"^\D*:\s*")  # `Extension granted until: `


@dataclass(frozen=True)
class Deadline:
    due: datetime | None = None
    """Moodle gives it, for everyone, only where someone has an override."""
    extension: datetime | None = None


def hand_in_times(sheet: Sheet, zone: ZoneInfo) -> dict[int, datetime]:
    """By line, for those who have one."""
    return _moments(sheet, sheet.table.texts(_SUBMITTED), zone)


def deadlines(sheet: Sheet, zone: ZoneInfo) -> dict[int, Deadline]:
    """By line. A sheet from which the columns were removed says nothing."""
    table = sheet.table
    if sheet.kind != "moodle" or table.column((*_STATUS, *_DUE)) is None:
        return {}
    statuses = table.texts(_STATUS)
    due = _moments(sheet, table.texts(_DUE), zone)
    extended = _moments(sheet, {line: _extension_in(s) for line, s in statuses.items()}, zone)
    return {line: Deadline(due.get(line), extended.get(line)) for line in sheet.people}


def drafts(sheet: Sheet) -> list[int]:
    """The lines of those who uploaded files and never pressed the button to submit them."""
    statuses = sheet.table.texts(_STATUS)
    return [line for line in sheet.people if _says(statuses[line], "draft", "brouillon")]


def without_work(sheet: Sheet) -> list[int]:
    """The lines that say "No submission"."""
    statuses = sheet.table.texts(_STATUS)
    return [n for n in sheet.people if words(statuses[n])[:1] in (["no"], ["pas"], ["aucun"])]


def on_time(sheet: Sheet) -> list[int]:
    """The lines of those who submitted, and whom Moodle does not call late."""
    statuses = sheet.table.texts(_STATUS)
    return [
        line
        for line in sheet.people
        if _says(statuses[line], "grading", "evaluation")
        and not _says(statuses[line], "late", "retard")
    ]


def _says(status: str, *spellings: str) -> bool:
    return not set(spellings).isdisjoint(words(status))


def _extension_in(status: str) -> str:
    """A status is a list of remarks. That of an extension is the only one to hold a date."""
    for remark in re.split(r" [-\N{EN DASH}](?= |$)", status):
        if _says(remark, "extension", "prolongation") or re.search(r"\d{4}\b.*\d[:h]\d\d", remark):
            return _LABEL.sub("", remark).strip() or remark
    return ""


def _moments(sheet: Sheet, column: Mapping[int, str], zone: ZoneInfo) -> dict[int, datetime]:
    texts = {line: _SHORT_YEAR.sub(r"\g<1>20\2", column[line]) for line in sheet.people}
    order, moments = day_comes_first(texts.values()), {}
    for line, text in texts.items():
        if words(text):
            try:
                moments[line] = read_moment(text, zone, order, strict=False)
            except ArbresError as error:
                raise ArbresError(f"{sheet.table.where(line)}: {error}") from error
    return moments
