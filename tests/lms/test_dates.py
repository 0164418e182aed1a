from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graders.errors import ArbresError
from graders.lms.dates import day_comes_first, read_moment

ZURICH = ZoneInfo("Europe/Zurich")


@pytest.mark.parametrize(
    "text",
    [
        "vendredi 15 janvier 2027, 23:59",
        "ven. 15 janv. 2027 à 23h59",
        "Friday, 15 January 2027, 11:59 PM",
        "Friday, January 15, 2027, 11:59 pm",
        "15/01/2027 23:59",
        "1/15/2027 11:59:00 PM",
        "15.01.2027 23:59",
        "2027-01-15T23:59",
        "2027-01-15 23:59:00 +0100",
        "2027-01-15 23:59:00.000 CET",
        "2027-01-15T22:59:00Z",
        "2027-01-15 17:59 America/Toronto",
    ],
)
def test_one_moment_however_it_is_spelt(text):
    assert read_moment(text, ZURICH) == datetime(2027, 1, 15, 22, 59, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/04/2027 12:00", "day or month first"),
        ("2027-10-31 02:30", "clocks change"),
        ("2027-03-28 02:30", "clocks change"),
        ("2027-01-15 23:59 Mars/Olympus", "Unknown time zone"),
        ("2027-01-15", "with a time"),
        ("2027-02-30 10:00", "not a date"),
        ("2027-01-15 13:00 am", "not a date"),
        ("9999-12-31 23:59", "not a date"),
        ("15 jui 2027 10:00", "not a date"),
    ],
)
def test_nothing_is_guessed(text, cause):
    with pytest.raises(ArbresError, match=cause):
        read_moment(text, ZURICH)


def test_one_clear_date_settles_its_column():
    order = day_comes_first(["03/04/2027 12:00", "25/03/2027 08:00"])
    assert read_moment("03/04/2027 12:00", ZURICH, order).month == 4
    order = day_comes_first(["03/04/2027 12:00", "03/25/2027 08:00"])
    assert read_moment("03/04/2027 12:00", ZURICH, order).month == 3


@given(st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1)))
def test_moodles_english_dates_are_read_back(moment):
    moment = moment.replace(second=0, microsecond=0, tzinfo=UTC)
    assert read_moment(f"{moment:%A, %d %B %Y, %I:%M %p}", ZoneInfo("UTC")) == moment


def test_the_exchanges_microseconds_are_kept():
    assert read_moment("2027-01-15 22:59:00.454963 UTC", ZURICH).microsecond == 454963
