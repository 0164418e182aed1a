"""Whatever comes back from the sandbox is plain data or an error of one kind."""

import contextlib
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graders.kit.plain import Opaque, decode, encode
from graders.sandbox.framing import HEADER
from graders.sandbox.host.wire import Ran, WireError, take_message
from tests.sandbox.notebooks import CHANNEL, lost, said, starting_with, with_cells

WORDS = st.sampled_from(["tuple", "dict", "opaque", "type", "stream", "stdout", "\ud800"])
TEXT = WORDS | st.text(st.characters(), max_size=5)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.just(10**400) | TEXT
JSON = st.recursive(
    SCALARS, lambda x: st.lists(x, max_size=3) | st.dictionaries(WORDS, x, max_size=2)
)
OUTPUT = st.fixed_dictionaries({"type": WORDS, "name": WORDS, "text": SCALARS})
MESSAGES = st.fixed_dictionaries(
    {"type": st.sampled_from(["ran", "called", "asked"]) | JSON, "value": JSON, "name": TEXT},
    optional={"outputs": st.lists(OUTPUT, max_size=2), "error": SCALARS},
)
KEYS = st.integers(-(10**30), 10**30) | st.floats(allow_nan=False) | st.text(max_size=5)
PLAIN = st.recursive(KEYS, lambda x: st.lists(x) | st.tuples(x, x) | st.dictionaries(KEYS, x))


def frame(body):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return HEADER.pack(len(body)) + body


def is_plain(value):
    if type(value) is dict:
        return is_plain(list(value.items()))
    if type(value) in (list, tuple):
        return all(map(is_plain, value))
    return type(value) in (int, float, str, bool, type(None), Opaque)


def check(data):
    with contextlib.suppress(WireError):
        if message := take_message(bytearray(data), 2**20):
            assert isinstance(message, Ran) or is_plain(message.value)
            msgspec.json.encode([getattr(message, f, "") for f in ("outputs", "error", "name")])


@given(st.binary() | st.binary().map(frame) | MESSAGES.map(frame))
def test_any_bytes_are_a_message_or_a_wire_error(data):
    check(data)


@given(MESSAGES, st.integers(4), st.integers(0, 255))
def test_a_corrupted_message_too(message, position, byte):
    data = bytearray(frame(message))
    data[position % len(data)] = byte
    check(data)


@given(JSON)
def test_any_json_is_plain_data_or_a_value_error(data):
    with contextlib.suppress(ValueError):
        assert is_plain(decode(data))


@given(PLAIN, st.integers(0))
def test_plain_data_arrives_whole_however_it_is_cut(value, cut):
    data = frame({"type": "called", "value": encode(value)})
    buffer = bytearray(data[: cut % len(data)])
    assert take_message(buffer, 2**20) is None
    buffer += data[len(buffer) :]
    assert take_message(buffer, 2**20).value == value
    assert not buffer


@pytest.mark.parametrize(
    "value",
    [
        b"[" * 10**5,
        b"[" * 200 + b"]" * 200,
        b"9" * 10**5,
        b'{"dict":[[[],1]]}',
        b'"' + bytes(2**20),
    ],
    ids=["bottomless", "deep", "long number", "unhashable key", "too long"],
)
def test_extreme_values_are_refused(value):
    with pytest.raises(WireError):
        take_message(bytearray(frame(b'{"type":"called","value":%s}' % value)), 2**20)


def test_a_dict_of_colliding_keys_is_not_built():
    value = {"dict": [[i * (2**61 - 1), 0] for i in range(5000)]}
    message = take_message(bytearray(frame({"type": "called", "value": value})), 2**20)
    assert message.value == Opaque("dict")


FORGED = [
    b"\xff" * 64,
    frame(b"\x80\x04N."),
    frame({"type": "called", "score": 4, "value": True}),
    frame({"type": "asked", "name": "etape_adaboost", "value": {"tuple": [{"tuple": []}, []]}}),
    frame({"type": "called", "error": "\ud800" * 999}),
]


@pytest.mark.parametrize("data", [*FORGED, frame({"type": "ran", "outputs": []})], ids=range(6))
def test_a_function_that_forges_frames_earns_nothing(strict, data):
    answer = starting_with("etape_adaboost", f"channel.sendall({data!r})\nreturn")
    result = strict(with_cells(CHANNEL, etape_adaboost=answer))
    assert lost(result) == {"etape_adaboost": 0}
    assert result.to_json()


def test_a_scratch_cell_that_forges_frames_is_stopped(strict):
    cells = [f"{CHANNEL}channel.sendall({data!r})" for data in FORGED]
    assert said(strict, *cells) == ["MemoryError", *["SystemExit"] * 4]


def test_the_bytes_of_a_table_follow_its_message_and_serve_only_once():
    def taken(*lengths):
        arrays = [{"array": ["<i2", [2], {"bytes": length}]} for length in lengths]
        body = json.dumps({"type": "called", "value": arrays}).encode() + b"\0\1\0\2\0"
        return take_message(bytearray(HEADER.pack(len(body)) + body), 1000).value

    assert taken(4)[0].tolist() == [1, 2]
    for lengths in ((4, 4), (2,), (-4,), (True,)):
        with pytest.raises(WireError):
            taken(*lengths)
