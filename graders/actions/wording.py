"""How an action tells what it has done."""

from collections.abc import Callable, Sequence

Say = Callable[[str], None]
"""It takes one line. A command prints the lines, and a page lists them."""
_NAMED = 10


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def named(students: Sequence[str]) -> str:
    more = f" and {len(students) - _NAMED} more" if students[_NAMED:] else ""
    return ", ".join(students[:_NAMED]) + more
