"""The form of a result, without its values: what must be right before a property is asked."""

from __future__ import annotations

import math
import sys
from collections.abc import Collection
from dataclasses import replace
from importlib import import_module
from itertools import count
from typing import Any

from .arranging import INDEX
from .compare import Difference, as_array
from .plain import Opaque, leaves, listed
from .plots import Plot
from .tables import is_frame, is_labelled, is_table

Form = list[Any]
"""A kind, then its details, as JSON data."""


class Misfit(Exception):
    def __init__(self, difference: Difference) -> None:
        self.difference = difference


def form_of(model: Any, lengths: Collection[int]) -> Form:
    """A length is required only if it is among `lengths`, those of the arguments."""

    def length(n: int) -> int | None:
        return n if n in lengths else None

    if isinstance(model, Plot):
        return ["plot"]
    if is_frame(model):
        return ["DataFrame", [length(len(model)), None], False]
    if is_table(model):
        values = as_array(model)
        finite = values.dtype.kind in "biuf" and sys.modules["numpy"].isfinite(values).all()
        shape = [length(len(model)), *[None] * (model.ndim - 1)]
        return ["Series" if is_labelled(model) else "ndarray", shape, bool(finite)]
    if isinstance(model, tuple):
        return ["tuple", [form_of(item, lengths) for item in model]]
    if isinstance(model, list):
        kinds = [form_of(item, ()) for item in model]
        alike = kinds and all(kind == kinds[0] for kind in kinds)
        return ["list", length(len(model)), kinds[0] if alike else ["any"]]
    if isinstance(model, (int, float)) and math.isfinite(model):
        return ["float"]
    return [type(model).__name__ if isinstance(model, (str, dict)) else "any"]


def whole_form(model: Any, ignore: Collection[str] = ()) -> Form:
    """The form of a result that will be compared, whose tables have no other right shape."""
    if isinstance(model, tuple):
        return ["tuple", [whole_form(item, ignore) for item in model]]
    if INDEX in ignore and any(map(is_labelled, leaves(model))):
        return ["any"]  # its keys may be in the index or in columns
    form = form_of(model, ())
    return [form[0], list(model.shape), *form[2:]] if is_table(model) else form


def fitted(got: Any, form: Form) -> Any:
    """`got`, with the model's own types. Raises Misfit if it has another form."""
    kind, *details = form
    if kind in ("ndarray", "Series", "DataFrame"):
        return _as_table(got, kind, *details)
    plain = listed(got) if kind in ("list", "tuple") and is_table(got) else got
    if kind in ("list", "tuple") and isinstance(plain, (list, tuple)):
        forms = details[0] if kind == "tuple" else [details[1]] * (details[0] or len(plain))
        if len(plain) != len(forms):
            raise Misfit(Difference("length", len(plain), len(forms)))
        return (tuple if kind == "tuple" else list)(map(_part, count(), plain, forms))
    fits: Any = {"any": object, "float": (int, float), "str": str, "dict": dict, "plot": Plot}.get(
        kind, ()
    )
    if not isinstance(got, fits) or any(isinstance(leaf, Opaque) for leaf in leaves(got)):
        raise Misfit(Difference("type", got, Opaque(kind)))
    if kind == "float" and not math.isfinite(got):
        raise Misfit(Difference("not-a-number", got))
    return got


def _part(place: int, got: Any, form: Form) -> Any:
    try:
        return fitted(got, form)
    except Misfit as misfit:
        inner = misfit.difference
        raise Misfit(replace(inner, part=f"[{place}]{inner.part}")) from None


def _as_table(got: Any, kind: str, shape: list[int | None], finite: bool) -> Any:
    np = import_module("numpy")
    if (values := as_array(got)) is None or (kind == "DataFrame" and not is_frame(got)):
        raise Misfit(Difference("type", got, Opaque(kind)))
    fits = (wanted in (None, n) for wanted, n in zip(shape, values.shape, strict=True))
    if values.ndim != len(shape) or not all(fits):
        # A free length is the answer's own if that can stay, and else is left unsaid.
        free = values.shape if values.ndim == len(shape) else [Opaque("n")] * len(shape)
        wanted = tuple(own if n is None else n for n, own in zip(shape, free, strict=False))
        raise Misfit(Difference("shape", values.shape, wanted))
    if finite and not (values.dtype.kind in "biuf" and np.isfinite(values).all()):
        for cell in values.flat:
            cell = cell.item() if isinstance(cell, np.generic) else cell
            if not isinstance(cell, (int, float)) or not math.isfinite(cell):
                raise Misfit(Difference("not-a-number", cell))
        values = values.astype(float)
    if kind == "ndarray":
        return values
    return got if is_labelled(got) else import_module("pandas").Series(values)
