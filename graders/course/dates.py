"""Dates. nbgrader's own parser takes unknown zones for UTC, and misreads offsets."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from traitlets.config import Config

from graders.errors import ArbresError

TIMESTAMP = "timestamp.txt"
_STAMP = re.compile(r"(\d{4}-\d\d-\d\d[ T][\d:.]+)\s*(\S*)")


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise ArbresError(f"Unknown time zone {name!r}: write it like Europe/Zurich.") from error


def course_zone(config: Config) -> ZoneInfo:
    """The course's time zone, which is nbgrader's `Exchange.timezone`."""
    return zone_named(config.Exchange.get("timezone", "UTC"))


def read_timestamp(text: str, zone: ZoneInfo) -> datetime:
    """The moment in a timestamp.txt, in UTC. Without a zone it is UTC, as in nbgrader."""
    try:
        if not (match := _STAMP.fullmatch(text.strip())):
            raise ValueError(text)
        clock, label = match.groups()
        moment = datetime.fromisoformat(clock + (label if label[:1] in ("+", "-") else ""))
    except ValueError as error:
        raise ArbresError(f"{text!r} is not a timestamp.") from error
    if moment.tzinfo is None:
        # The exchange writes the abbreviation, such as CEST, of the course's zone.
        local = (moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
        named = next((candidate for candidate in local if candidate.tzname() == label), None)
        moment = named or moment.replace(tzinfo=UTC if label in ("", "Z") else zone_named(label))
    return moment.astimezone(UTC)
