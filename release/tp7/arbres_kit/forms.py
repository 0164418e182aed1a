"""Reading the answer to a short question: a number, or letters among some choices."""

from __future__ import annotations

import math
import re
from typing import Any

from .messages import Message, message
from .plain import decode, encode

Answer = float | frozenset[str]


def read_answer(value: Any, choices: str) -> tuple[Answer | None, Message | None]:
    """What `value` means, if that is clear, and a remark if its form should be mended.

    `choices` holds the letters on offer; it is empty when the answer is a number.
    """
    value = decode(encode(sorted(value, key=str) if isinstance(value, set) else value))
    if value is None:
        return None, message("form.blank-letters" if choices else "form.blank-number")
    return _letters(value, choices) if choices else _number(value)


def _number(value: Any) -> tuple[float | None, Message | None]:
    match value:
        case int() | float() if math.isfinite(value) and not isinstance(value, bool):
            return float(value), None
        case tuple((int(whole), int(decimals))) if re.fullmatch(
            r"-?\d+,\d+", f"{whole},{decimals}"
        ):
            meant = f"{whole}.{decimals}"
            return float(meant), message("form.comma", meant=meant, typed=f"{whole},{decimals}")
        case str() if re.fullmatch(r"\s*-?\d+([.,]\d+)?\s*", value):
            meant = value.strip().replace(",", ".")
            return float(meant), message("form.quoted", meant=meant)
    return None, message("form.number")


def _letters(value: Any, choices: str) -> tuple[frozenset[str] | None, Message | None]:
    parts = value if isinstance(value, (list, tuple)) else [value]
    if all(isinstance(part, str) for part in parts):
        letters = frozenset(re.sub(r"\bet\b|\sand\s|[\s,;.()]", "", " ".join(parts).lower()))
        if letters and letters <= set(choices):
            return letters, None
    return None, message("form.letters", choices=", ".join(choices))
