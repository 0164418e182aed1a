"""Reading the answer to a short question: a number, or letters among some choices."""

from __future__ import annotations

import math
import re
from typing import Any

from .plain import decode, encode

Answer = float | frozenset[str]

_COMMA = "En Python, un nombre décimal s'écrit avec un point, pas avec une virgule"


def read_answer(value: Any, choices: str) -> tuple[Answer | None, str | None]:
    """What `value` means, if that is clear, and a French remark if its form should be mended.

    `choices` holds the letters on offer; it is empty when the answer is a number.
    """
    value = decode(encode(sorted(value, key=str) if isinstance(value, set) else value))
    if value is None:
        number = "un nombre sans unité (pour les décimales, un point et non une virgule)"
        form = "des lettres entre guillemets" if choices else number
        return None, (
            "Cette question est restée sans réponse. Dans sa cellule, gardez le nom de la variable "
            f"et le signe `=`, et remplacez `None` par {form}."
        )
    return _letters(value, choices) if choices else _number(value)


def _number(value: Any) -> tuple[float | None, str | None]:
    match value:
        case int() | float() if math.isfinite(value) and not isinstance(value, bool):
            return float(value), None
        case tuple((int(whole), int(decimals))) if re.fullmatch(
            r"-?\d+,\d+", f"{whole},{decimals}"
        ):
            meant = f"{whole}.{decimals}"
            return float(meant), f"{_COMMA} : écrivez `{meant}` et non `{whole},{decimals}`."
        case str() if re.fullmatch(r"\s*-?\d+([.,]\d+)?\s*", value):
            meant = value.strip().replace(",", ".")
            return float(meant), f"Écrivez `{meant}`, sans guillemets ni virgule."
    return None, "La réponse attendue est un nombre, écrit comme `12` ou `1.25`."


def _letters(value: Any, choices: str) -> tuple[frozenset[str] | None, str | None]:
    parts = value if isinstance(value, (list, tuple)) else [value]
    if all(isinstance(part, str) for part in parts):
        letters = frozenset(re.sub(r"\bet\b|[\s,;.()]", "", " ".join(parts).lower()))
        if letters and letters <= set(choices):
            return letters, None
    return None, (
        f"La réponse attendue est faite de lettres parmi {', '.join(choices)}, "
        'entre guillemets : `"x"` pour un seul choix, `"xy"` pour plusieurs.'
    )
