"""What is said to students: an id and its values, worded from the catalogue of a language."""

from __future__ import annotations

import gettext
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from .typography import french_spacing

LOCALE = Path(__file__).with_name("locale")
DOMAIN = "arbres"
"""The catalogue that travels with a release."""
OTHER_DOMAINS = {
    "notice": "notices",
    "copy": "notices",
    "page": "pages",
    "site": "pages",
    "team": "pages",
    "work": "workspace",
    "exam": "workspace",
}
"""The catalogues that only the platform needs, by the first word of an id."""
_PROSE = ("hint", "label", "what")
"""The values that hold an instructor's sentence, which is typeset as shown and stored as typed."""


@dataclass(frozen=True)
class Message:
    """A value is text, a number, a Message, or a list of those. `count` chooses the plural."""

    id: str
    values: dict[str, Any] = field(default_factory=dict)


def message(id: str, /, **values: Any) -> Message:
    return Message(id, values)


def verbatim(text: str) -> Message:
    """Code, or the instructor's own words."""
    return message("text.verbatim", text=text)


def languages() -> list[str]:
    return sorted(folder.name for folder in LOCALE.iterdir() if folder.is_dir())


@cache
def _catalogue(language: str, family: str) -> gettext.NullTranslations:
    return gettext.translation(OTHER_DOMAINS.get(family, DOMAIN), LOCALE, [language])


@dataclass(frozen=True)
class Words:
    """Words messages in one language: `words(a_message)`, or `words("an.id", value=...)`."""

    language: str

    def __call__(self, said: Message | str, /, **values: Any) -> str:
        key, values = (said, values) if isinstance(said, str) else (said.id, said.values)
        catalogue, count = _catalogue(self.language, key.partition(".")[0]), values.get("count")
        text = catalogue.gettext(key) if count is None else catalogue.ngettext(key, key, count)
        if text == key:
            raise LookupError(f"The catalogue {self.language} has no message {key}.")
        worded = {name: self._worded(value) for name, value in values.items()}
        prose = {name: self.typeset(str(worded[name])) for name in _PROSE if name in worded}
        return text.format_map(worded | prose)

    def typeset(self, prose: str) -> str:
        """With the non-breaking spaces of the language, outside code and maths."""
        return french_spacing(prose) if self.language == "fr" else prose

    def number(self, value: float) -> str:
        """With two decimals at most."""
        text = f"{round(value, 2) + 0:g}"
        return text.replace(".", self("text.decimal-point")).replace("-", "−")

    def _worded(self, value: Any) -> Any:
        match value:
            case Message():
                return self(value)
            case dict():  # a Message, as JSON gives it back
                return self(Message(**value))
            case float():
                return self.number(value)
            case [only]:
                return self._worded(only)
            case [*first, last]:
                listed = ", ".join(str(self._worded(item)) for item in first)
                return self("text.and", first=listed, last=last)
        return value
