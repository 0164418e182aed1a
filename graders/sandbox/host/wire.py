"""Messages from the sandbox. Student code can write anything here, so every byte is checked."""

import json
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from graders.kit.plain import Opaque, decode
from graders.sandbox.framing import HEADER

_MAX_KEYS = 2000  # keys chosen to collide make a dict quadratic to build
_SHORT = 6 * _MAX_KEYS  # bytes, which cannot hold that many


class WireError(Exception):
    """The sandbox sent something that is not a message."""


class TooLong(WireError):
    """A message is longer than there is room for."""


class Stream(Struct, tag="stream"):
    name: Literal["stdout", "stderr"]
    text: str


class Rich(Struct, tag="rich"):
    """Displayed data by MIME type; `result` marks the value of a cell's last expression."""

    data: dict[str, str]
    result: bool


class Error(Struct, tag="error"):
    name: str
    message: str
    traceback: list[str]


Output = Stream | Rich | Error


def in_notebook_format(output: Output, count: int) -> dict[str, Any]:
    """An output of the cell that ran as number `count`."""
    if isinstance(output, Stream):
        return {"output_type": "stream", "name": output.name, "text": output.text}
    if isinstance(output, Error):
        named = {"ename": output.name, "evalue": output.message, "traceback": output.traceback}
        return {"output_type": "error", **named}
    shown = {"output_type": "display_data", "data": output.data, "metadata": {}}
    result = {"output_type": "execute_result", "execution_count": count}
    return shown | result if output.result else shown


class Trick(NamedTuple):
    """Something that the student's code did, by which a test may have passed unduly."""

    kind: Literal["changed", "wildcard"]
    subject: str


class Ran(Struct, tag="ran"):
    """A cell has ended."""

    outputs: list[Output]
    tricks: list[Trick] = []


class Called(Struct, tag="called"):
    """A call has ended."""

    value: Any = None
    error: str | None = None
    message: str = ""
    printed: str = ""
    mutated: bool = False
    drive_line: int = 0
    unwatched: str = ""


class Asked(Struct, tag="asked"):
    """A stand-in wants a value: `value` is (arguments, keyword arguments)."""

    name: str
    value: Any


Message = Ran | Called | Asked
_KINDS: dict[str, type[Message]] = {"ran": Ran, "called": Called, "asked": Asked}


def _of_bounded_size(data: dict[str, Any]) -> dict[str, Any]:
    if isinstance(pairs := data.get("dict"), list) and len(pairs) > _MAX_KEYS:
        return {"opaque": "dict"}
    return data


_without_bytes = json.JSONDecoder(object_hook=_of_bounded_size).decode


def _from_json(body: bytearray) -> Any:
    if len(body) < _SHORT:
        try:
            return msgspec.json.decode(body)
        except msgspec.DecodeError:  # it may have a NaN, a lone surrogate or attached bytes
            pass
    end = body.index(0) if 0 in body else len(body)
    text, attached = body[:end].decode(), memoryview(body)[end + 1 :]
    if "\\ud" in text or "\\uD" in text:  # a lone surrogate could not be stored
        text = json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace").decode()
    if end == len(body):
        return _without_bytes(text)

    def with_bytes(data: dict[str, Any]) -> Any:
        nonlocal attached
        if type(length := data.get("bytes")) is int and length >= 0:  # each byte serves once
            taken, attached = attached[:length], attached[length:]
            return taken
        return _of_bounded_size(data)

    return json.loads(text, object_hook=with_bytes)


def _decoded(value: Any) -> Any:
    try:
        return decode(value)
    except ImportError as error:  # only the kernel has pandas, so no right result is of pandas
        return Opaque(str(error.name))


def take_message(buffer: bytearray, max_bytes: int) -> Message | None:
    """Remove and parse the first message of `buffer`; None while it is incomplete."""
    if len(buffer) < HEADER.size:
        return None
    end = HEADER.size + HEADER.unpack_from(buffer)[0]
    if end > max_bytes:
        raise TooLong
    if len(buffer) < end:
        return None
    body = buffer[HEADER.size : end]
    del buffer[:end]
    try:
        data = _from_json(body)
        message: Message = msgspec.convert(data, _KINDS[data["type"]])
        if not isinstance(message, Ran):
            message.value = _decoded(message.value)
    except (ValueError, LookupError, TypeError, RecursionError, msgspec.ValidationError) as error:
        raise WireError(str(error)) from error
    return message
