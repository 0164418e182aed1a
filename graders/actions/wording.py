"""How an action tells what it has done."""

from collections.abc import Callable

Say = Callable[[str], None]
"""It takes one line. A command prints the lines, and a page lists them."""


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
