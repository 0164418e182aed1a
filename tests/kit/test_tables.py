"""Arrays, series and frames: there and back, compared, and pasted."""

import contextlib
import datetime
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graders.kit.compare import Tolerance, difference, is_changed, same
from graders.kit.plain import decode, encode, identity, packed
from graders.kit.showing import literal

FRAME = pd.DataFrame(
    {
        "x": [1.5, np.nan, -np.inf],
        "n": np.array([1, 2, 3], "i1"),
        "nullable": pd.array([1, None, 3], "Int64"),
        "flag": pd.array([True, None, False], "boolean"),
        "text": ["é", None, "c"],
        "mixed": pd.array([1, "b", datetime.date(2027, 1, 2)], object),
        "size": pd.Categorical(["s", None, "l"], ["s", "m", "l"], ordered=True),
        "day": pd.to_datetime(["2027-01-01", None, "2027-03-01"]),
        "local": pd.to_datetime(["2027-01-01"] * 3).tz_localize("Europe/Zurich"),
        "wait": pd.to_timedelta([1, None, 3], "h"),
        "month": pd.period_range("2027-01", periods=3, freq="M"),
        "bin": pd.cut([1, 5, 9], [0, 4, 10]),
    },
    index=pd.Index([7, 3, 3], name="id"),
)
TABLES = {
    "float32": np.array([[0.1, np.nan], [np.inf, 2]], "f4"),
    "strided": np.arange(24).reshape(2, 3, 4)[:, ::2].T,
    "empty": np.zeros((0, 3)),
    "text": np.array(["a", "été"]),
    "flags": np.array([True, False]),
    "dates": np.array(["2027-01-01", "NaT"], "M8[D]"),
    "frame": FRAME,
    "no rows": FRAME.iloc[:0, :3],
    "grouped": FRAME.groupby(["size", "n"], observed=True)[["x"]].agg(["sum", "max"]),
    "series": pd.Series([1.0, 2], pd.date_range("2027-01-01", periods=2), name="v"),
}


def assert_identical(got, table):
    if isinstance(table, np.ndarray):
        np.testing.assert_array_equal(got, table, strict=True)
    else:
        check = pd.testing.assert_frame_equal if table.ndim == 2 else pd.testing.assert_series_equal
        check(got, table, **{"check_freq": False})


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_table_crosses_both_ways_as_plain_data_and_can_be_pasted(table):
    sent = packed((table,))
    assert b"pandas" not in sent and b"numpy" not in sent
    for got in (decode(json.loads(json.dumps(encode(table)))), pickle.loads(sent)[0]):
        assert_identical(got, table)
        assert same(got, table) and not is_changed(got, table) and identity(got) == identity(table)
    assert same(eval(literal(table), {"np": np, "pd": pd, "datetime": datetime}), table)


def places(data, path=()):
    yield path
    if isinstance(data, (list, dict)):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield from places(data[key], (*path, key))


_ODD = [None, -1, 0, 2**40, 10**30, 1.5, True, "", "O", "U", "<f8", "|V8", "AAAA", "dateutil/x"]
_ODD += [[], [0, 10**9], [[1], [2]], {}, {"range": [[None], 0, 10**12, 1]}, {"missing": "NA"}]


@settings(max_examples=400)
@given(st.sampled_from(list(TABLES)), st.data())
def test_a_damaged_table_is_refused_or_is_a_small_table(name, data):
    box = [json.loads(json.dumps(encode(TABLES[name])))]
    *path, last = data.draw(st.sampled_from(list(places(box))[1:]))
    holder = box
    for key in path:
        holder = holder[key]
    holder[last] = data.draw(st.sampled_from(_ODD))
    with contextlib.suppress(ValueError):
        value = decode(box[0])
        assert len(identity(value)) < 10_000
        assert same(value, TABLES[name]) in (True, False)


def test_comparison_does_not_broadcast_and_follows_numpy_on_tolerance():
    column = np.array([[1.0], [1.0], [1.0]])
    for got in (np.ones(3), 1.0, np.ones((1, 1)), np.ones((3, 3)), [1, 1, 1], "111", None):
        assert not same(got, column) and not same((got,), (column,))
    assert not same(np.ones(1), 1.0) and not same([np.ones((1, 1))], [np.ones(1)])
    assert same([[1], [True], [1.0]], column) and same(column, column.tolist())
    special = [np.nan, np.inf, -np.inf]
    assert same(special, list(map(float, map(str, special)))) and same(special, np.array(special))
    assert not any(
        same(np.array([a]), np.array([b])) for a, b in ((np.inf, 1e308), (1e308, np.inf))
    )
    exact = np.random.default_rng(0).normal(size=50)
    for noise in (1e-7, 1e-5, 1e-3):
        near, close = exact + noise, np.allclose(exact + noise, exact, 1e-4, 1e-6)
        assert same(near, exact, Tolerance(1e-4, 1e-6)) == close
        assert same(near.tolist(), exact.tolist(), Tolerance(1e-4, 1e-6)) == close


def test_the_first_difference_is_the_one_that_a_person_would_name():
    frame = FRAME[["x", "n", "text"]]
    for got, kind in (
        (frame.drop(columns="n"), "missing-column"),
        (frame.assign(more=1), "extra-column"),
        (frame[["n", "x", "text"]], "column-order"),
        (frame.iloc[1:], "shape"),
        (frame.reset_index(drop=True), "index"),
        (frame.fillna({"x": 0}), "cell"),
        (frame.to_numpy(), "type"),
    ):
        assert difference(got, frame).kind == kind
    assert difference(frame.astype({"n": float, "text": "category"}), frame) is None
    assert difference(frame.assign(n=[1, 2, 0], text="c"), frame).at == (0, 2)
