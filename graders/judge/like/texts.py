"""Text like the examples': the same format, words and alphabet."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from random import Random

WORD = re.compile(r"[^\W\d_]+")
_PIECE = re.compile(r"[^\W\d_]+|[0-9]+|.", re.DOTALL)
_DAYS = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d-%m-%Y", "%d.%m.%Y", "%d/%m/%y")
_DATES = (
    *(day + time for day in _DAYS for time in ("", " %H:%M", " %H:%M:%S", "T%H:%M:%S")),
    *("%Y-%m", "%H:%M", "%H:%M:%S"),
)


def _moment(text: str, form: str) -> datetime | None:
    with suppress(ValueError):
        if (moment := datetime.strptime(text, form)).strftime(form) == text:
            return moment
    return None


def _is_digits(piece: str) -> bool:
    return piece.isascii() and piece.isdigit()


def _layout(pieces: Sequence[str]) -> str:
    return "".join("0" if _is_digits(p) else "a" if p.isalpha() else p for p in pieces)


def cased_as(model: str, word: str) -> str:
    if model.isupper() and len(model) > 1:
        return word.upper()
    return word.capitalize() if model[0].isupper() else word.lower()


class Texts:
    """A word is a label, such as a mode or a column's name, unless it `is_free`."""

    def __init__(self, values: Sequence[str], is_item: bool, is_free: bool, is_loose: bool) -> None:
        self.seen = list(dict.fromkeys(values))
        self._is_item = is_item
        sample = self.seen[:50]
        self._forms = [f for f in _DATES if all(_moment(text, f) for text in sample)]
        self._pieces: dict[tuple[str, int], list[str]] = defaultdict(list)
        for pieces in map(_PIECE.findall, self.seen):
            for position, piece in enumerate(pieces):
                self._pieces[_layout(pieces), position].append(piece)
        self._has_layout = len(self.seen) > 1 and len({key for key, _ in self._pieces}) == 1
        words = [WORD.findall(text) for text in self.seen]
        self._words = [word for each in words for word in each]
        self._fewest = min(map(len, words)) if len(words) > 1 else max(3, len(words[0]) // 2)
        self._symbols = "".join(self.seen)
        self.alphabet = sorted({*"".join(self._words).lower()})
        has_digits = any(map(_is_digits, self._symbols))
        repeats = len(values) >= 1.5 * len(self.seen)
        is_open = is_free or (is_item and (is_loose or has_digits or max(map(len, words)) > 2))
        self.is_labels = (repeats and (is_item or len(self.seen) == 1)) or not is_open
        self.is_labels &= not (self._forms and len(self.seen) > 1)
        self.is_prose = not (self.is_labels or has_digits or self._has_layout_of_words)

    @property
    def _has_layout_of_words(self) -> bool:
        return self._has_layout and len(self._words) > len(self.seen)

    def draw(self, random: Random, old: str) -> str:
        if self.is_labels:
            return random.choice(self.seen) if self._is_item else old
        if self._forms:
            return self._date(random, old)
        pieces = _PIECE.findall(old)
        layout = _layout(pieces)
        if "0" in layout:
            return "".join(
                self._number(random, self._pieces.get((layout, n), [piece]))
                if _is_digits(piece)
                else piece
                for n, piece in enumerate(pieces)
            )
        if "a" not in layout:
            return "".join(random.sample(old, len(old)))
        if layout.count("a") == 1:
            return WORD.sub(lambda found: self._word(random, found[0]), old)
        if self._has_layout:
            return "".join(random.choice(self._pieces[layout, n]) for n in range(len(pieces)))
        if " " not in layout and "\n" not in layout:  # such as an address, whose end has a meaning
            return WORD.sub(lambda found: self._word(random, found[0]), old, count=1)
        new = WORD.sub(lambda found: cased_as(found[0], random.choice(self._words)), old)
        for _ in range(random.randint(0, max(0, layout.count("a") - self._fewest))):
            new = re.sub(r" [^\W\d_]+(?= )", "", new, count=1)
        return new

    def _word(self, random: Random, old: str) -> str:
        lengths = [len(word) for word in self._words]
        length = random.choice([len(old), random.randint(min(lengths), max(lengths))])
        letters = random.choices(self.alphabet, k=length)
        models = old + old[-1] * length
        return "".join(map(cased_as, models, letters))

    def _number(self, random: Random, seen: list[str]) -> str:
        if {*self._symbols} <= {"0", "1"}:
            old = random.choice(seen)
            return old[0] + "".join(random.choices("01", k=len(old) - 1))
        low, high = min(map(int, seen)), max(map(int, seen))
        low = max(low // 2, min(low, 10 ** (len(str(low)) - 1))) if len(seen) == 1 else low
        return str(random.randint(low, high)).zfill(min(map(len, seen)))

    def _date(self, random: Random, old: str) -> str:
        form = self._forms[0]
        moments = [m for text in self.seen[:50] if (m := _moment(text, form))]
        first, last = min(moments), max(moments)
        if first == last:
            first -= timedelta(20, 3600) if "%Y" in form.upper() else timedelta(0, 3600)
        new = (first + (last - first) * random.random()).strftime(form)
        return new if all(_moment(new, other) for other in self._forms) else old

    def __str__(self) -> str:
        kind = "dates" if self._forms else "text"
        return f"{kind} like {self.seen[0]!r:.30}"
