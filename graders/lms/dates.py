"""Dates as Moodle prints them and people type them, in French or English. Nothing is guessed."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from graders.errors import ArbresError
from graders.lms.names import words

_MONTHS = [
    names.split()
    for names in (
        "janvier january", "fevrier february", "mars march", "avril april", "mai may", "juin june",
        "juillet july", "aout august", "septembre september", "octobre october",
        "novembre november", "decembre december",
    )
]  # fmt: skip
_MOMENT = re.compile(
    r"(?P<date>.*?\d)(?:[\s,T]|at|à)+(?P<hour>\d\d?)[:h](?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:\.(?P<fraction>\d+))?)?"
    r"\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?P<zone>\S*)",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b")
_ADVICE = "Write it like 2027-01-15 23:59."


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError, TypeError) as error:
        raise ArbresError(f"Unknown time zone {name!r}: write it like Europe/Zurich.") from error


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What dates such as 15/01/2027 show of a whole column; None if they do not settle it."""
    pairs = [(int(m[1]), int(m[2])) for text in texts if (m := _YEAR_LAST.match(text))]
    orders = {first > 12 for first, second in pairs if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None


def read_moment(
    text: str, zone: ZoneInfo, day_first: bool | None = None, strict: bool = True
) -> datetime:
    """A date and a time, in UTC. It is in `zone` unless it names another, or an offset.

    An hour that a clock change repeats or skips is an error, or without `strict` the earlier one.
    """
    if not (match := _MOMENT.fullmatch(text.strip())):
        raise ArbresError(f"{text!r} is not a date with a time. {_ADVICE}")
    hour, label = int(match["hour"]), match["zone"]
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "p")
    try:
        clock = datetime(
            *_day(match["date"], day_first), hour, int(match["minute"]), int(match["second"] or 0)
        )
        # Formgrader shows a copy as graded only if its time is that of timestamp.txt, exactly.
        clock = clock.replace(microsecond=int((match["fraction"] or "").ljust(6, "0")[:6]))
        if not 1970 <= clock.year < 2200 or (match["half"] and int(match["hour"]) > 12):
            raise ValueError(text)
        if label.startswith(("+", "-", "Z")):
            return datetime.fromisoformat(clock.isoformat() + label).astimezone(UTC)
        readings = [clock.replace(tzinfo=zone, fold=fold) for fold in (0, 1)]
        if label:  # an abbreviation, such as CEST, is understood in the course's zone only
            named = [reading for reading in readings if reading.tzname() == label]
            readings = named or [clock.replace(tzinfo=zone_named(label), fold=f) for f in (0, 1)]
        moments = {reading.astimezone(UTC) for reading in readings}
    except (ValueError, OverflowError) as error:
        raise ArbresError(f"{text!r} is not a date. {_ADVICE}") from error
    if strict and len(moments) > 1:
        raise ArbresError(
            f"{text!r} is ambiguous, as the clocks change then. Add an offset: +01:00."
        )
    return min(moments)


def _day(text: str, day_first: bool | None) -> tuple[int, int, int]:
    if match := _YEAR_FIRST.fullmatch(text):
        return int(match[1]), int(match[2]), int(match[3])
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        if max(first, second) > 12 or first == second:
            day_first = first > 12
        if day_first is None:
            raise ArbresError(f"{text!r} is ambiguous: day or month first? {_ADVICE}")
        return (year, second, first) if day_first else (year, first, second)
    # The month is the last word that starts one: "mar. 2 févr." is a Tuesday in February.
    months = [
        found
        for word in words(text)
        if len(word) > 2
        and (
            found := [
                n for n, names in enumerate(_MONTHS, 1) if any(m.startswith(word) for m in names)
            ]
        )
    ]
    numbers = sorted(map(int, re.findall(r"\d+", text)))
    if not months or len(months[-1]) > 1 or len(numbers) != 2 or numbers[1] < 1000:
        raise ValueError(text)
    return numbers[1], months[-1][0], numbers[0]
