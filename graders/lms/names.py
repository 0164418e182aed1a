"""People's names, as they survive file names and spreadsheets."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from itertools import takewhile


@dataclass(frozen=True)
class Person:
    """What a sheet or a file name says of someone. Any field may be empty."""

    name: str = ""
    email: str = ""
    lms_id: str = ""
    """An id that lasts across assignments, as Canvas's does."""
    student_id: str = ""
    participant: str = ""
    """Moodle's number, or Canvas's anonymous id. It holds for one assignment only."""
    group: str = ""
    parts: tuple[str, str] | None = field(default=None, compare=False)
    """The first and the last name, if they were given apart."""
    section: str | None = field(default=None, compare=False)
    """None if the sheet does not say."""

    def named(self, first: str, last: str) -> "Person":
        """With this first and last name, unless both are empty."""
        first, last = " ".join(first.split()), " ".join(last.split())
        name = f"{first} {last}".strip()
        return replace(self, name=name, parts=(first, last)) if name else self

    def __str__(self) -> str:
        details = self.email or self.participant or self.lms_id
        return (
            f"{self.name or 'Participant'} ({details})" if details else self.name or self.student_id
        )


def first_and_last(name: str) -> tuple[str, str]:
    """The likeliest parts of a name that came whole. Some write the last name in capitals."""
    if match := re.fullmatch(r"([^,]+),(?! *(?:Jr|Sr|I+|IV)\.?$)([^,]+)", name):
        return match[2].strip(), match[1].strip()
    parts = name.split(" ")
    leading = list(takewhile(lambda part: part.isupper() and part[1:2].isalpha(), parts))
    if 0 < len(leading) < len(parts) and len(leading[0]) > 2:
        return " ".join(parts[len(leading) :]), " ".join(leading)
    capitals = (n for n in range(len(parts)) if " ".join(parts[n:]).isupper())
    cut = next((n for n in capitals if len(parts[n].strip(".")) > 1), 1) or 1
    if parts[-1] in ("II", "III", "IV"):
        cut = 1
    return " ".join(parts[:cut]), " ".join(parts[cut:])


def words(text: str) -> list[str]:
    """The words of a text, without case or accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))


def squashed(text: str) -> str:
    return "".join(words(text))


def spellings(name: str) -> set[str]:
    """A name without spaces, whichever of its parts comes first. Equal names share one."""
    parts = words(name)
    return {"".join(parts[i:] + parts[:i]) for i in range(len(parts))}


def may_be_one(name: str, other: str) -> bool:
    """Whether nothing tells two names apart. Excel saves a letter that it cannot encode as `?`."""
    return not name or not other or "?" in name + other or bool(spellings(name) & spellings(other))


def differ_in_encoding(name: str, other: str) -> bool:
    """Whether two names in the Latin alphabet differ at most in their accented letters."""
    plain = name.encode("ascii", "ignore")
    return plain == other.encode("ascii", "ignore") and bool(plain.strip())


def slug(text: str) -> str:
    """Text that is safe in a path, a glob, a URL and a command line; it may be empty."""
    return "-".join(filter(None, (re.sub("[^a-z0-9]", "", word) for word in words(text))))[:60]


def is_safe_id(text: str) -> bool:
    return re.fullmatch(r"[A-Za-z0-9][\w.@-]{0,99}", text, re.ASCII) is not None
