"""CSV files as people save them: any usual separator, title lines, empty rows, any header case."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bs4.dammit import UnicodeDammit

from graders.errors import ArbresError
from graders.lms.names import squashed

MAX_BYTES = 20 * 2**20
_TITLE_LINES = 30


@dataclass
class Table:
    path: Path
    separator: str
    header: list[str]
    rows: dict[int, list[str]]
    """By line number. Each is as long as the header."""
    assumed: str = ""
    """The encoding, if it had to be assumed."""

    def where(self, line: int) -> str:
        doubt = f" (read as {self.assumed}: give --encoding if it is not)" if self.assumed else ""
        return f"{self.path}{doubt}, line {line}"

    def column(self, names: Iterable[str]) -> int | None:
        """The place of the column that has one of these names, whatever its case and accents."""
        keys = [squashed(title) for title in self.header]
        for key in map(squashed, names):
            if keys.count(key) > 1:
                raise ArbresError(f"{self.path} has two columns {self.header[keys.index(key)]!r}.")
            if key in keys:
                return keys.index(key)
        return None

    def texts(self, names: Iterable[str]) -> dict[int, str]:
        """A column's trimmed cells, by line; all empty if there is no such column."""
        at = self.column(names)
        return {
            line: "" if at is None else " ".join(row[at].split()) for line, row in self.rows.items()
        }

    def maximum(self, line: int, at: int) -> float:
        """A positive number, with a decimal point or comma."""
        text = self.rows[line][at].strip()
        if re.fullmatch(r"\d+([.,]\d+)?", text) and (value := float(text.replace(",", "."))):
            return value
        raise ArbresError(
            f"{self.path}, line {line}: the maximum grade {text!r} is not a positive number. "
            "The assignment must be graded in points."
        )


def decoded(path: Path, encoding: str | None) -> tuple[str, str]:
    """A sheet's text, and its encoding if that had to be assumed."""
    if path.stat().st_size > MAX_BYTES:
        raise ArbresError(f"{path} is over the limit of {MAX_BYTES // 2**20} MB for a sheet.")
    if encoding is None:
        read = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252", "latin-1"])
        used = read.original_encoding or "utf-8"
        return read.unicode_markup or "", "" if used.startswith("utf") else used
    try:
        return path.read_bytes().decode(encoding).removeprefix("\ufeff"), ""
    except LookupError as error:
        raise ArbresError(f"Unknown encoding {encoding!r}: write it like mac-roman.") from error
    except ValueError as error:
        raise ArbresError(f"{path} is not in {encoding}: give another --encoding.") from error


def find_table(path: Path, text: str, is_header: Callable[[set[str]], bool]) -> Table | None:
    """The table under the first row whose squashed titles `is_header` accepts."""
    found = []
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
        )
        try:
            rows = {n: row for n, row in enumerate(reader, 1) if "".join(row).strip()}
        except csv.Error:
            continue
        for line in list(rows)[:_TITLE_LINES]:
            if is_header(set(map(squashed, rows[line]))):
                found.append(
                    Table(path, separator, rows[line], {n: r for n, r in rows.items() if n > line})
                )
                break
    return max(found, key=lambda table: len(table.header), default=None)


def squared(table: Table) -> Table:
    """With every row as long as the header, and no repeat of the header."""
    width = len(table.header)
    for line, row in list(table.rows.items()):
        if any(cell.strip() for cell in row[width:]) or any(
            "\n" in c and c.count(table.separator) >= width for c in row
        ):
            raise ArbresError(
                f"{table.where(line)}: the cells do not fit the header. Check its quotes."
            )
        table.rows[line] = (row + [""] * width)[:width]
        if table.rows[line] == table.header:
            del table.rows[line]
    return table


def csv_bytes(rows: Iterable[Sequence[str]], separator: str = ",") -> bytes:
    """UTF-8 with the byte order mark that Excel needs and both LMSs accept."""
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode("utf-8-sig", "replace")


def as_text(cell: str) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    live = cell.lstrip().startswith(("=", "+", "-", "@")) and cell.strip() != "-"
    return f"'{cell}" if live else cell


def number(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")
