"""Printing. Names and messages come from students, so they are never read as markup."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

import typer
from rich.console import Console
from rich.progress import track

from graders.errors import ArbresError
from graders.files import as_typed

T = TypeVar("T")


def say(text: str = "") -> None:
    """Print one line, with control characters made harmless."""
    print("".join(character if character.isprintable() else "?" for character in as_typed(text)))


def columns(rows: Sequence[Sequence[str]]) -> None:
    """Print aligned rows. The last column is free text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())


def progress(items: Iterable[T], total: int, label: str = "Grading") -> Iterable[T]:
    console = Console(stderr=True)
    hidden = not total or not console.is_terminal
    return track(items, label, total, console=console, transient=True, disable=hidden)


def ask(warning: str) -> None:
    """Go on only if the person at the terminal agrees."""
    if not sys.stdin.isatty():
        raise ArbresError(f"{warning} Nothing was changed: to go on, pass --yes.")
    if not typer.confirm(f"{warning} Go on?"):
        raise ArbresError("Nothing was changed.")
