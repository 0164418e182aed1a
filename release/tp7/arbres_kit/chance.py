"""Chance that the same seed makes the same: the global generators, and unseeded new ones."""

from __future__ import annotations

import hashlib
import itertools
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

_STOCK_SEED = random.Random.seed
_source = [0, itertools.count()]


def _entropy(bits: int) -> int:
    seed, turns = _source
    digest = hashlib.sha256(f"{seed}/{next(turns)}".encode()).digest()  # type: ignore[call-overload]
    return int.from_bytes(digest, "big") % (1 << bits)


def _seed(self: random.Random, a: Any = None, version: int = 2) -> None:
    _STOCK_SEED(self, _entropy(128) if a is None else a, version)


def _numpy_random() -> Any:
    return sys.modules.get("numpy") and (
        sys.modules.get("numpy.random") or import_module("numpy.random")
    )


def take_over() -> Callable[[], None]:
    """From now on, a generator without a seed takes one from `reseed`'s. Returns the undoing."""
    places: list[tuple[Any, str, Any]] = [(random.Random, "seed", _seed)]
    places.append((random, "seed", _seed.__get__(random.random.__self__)))  # type: ignore[attr-defined]
    if drawing := _numpy_random():
        places.append((drawing.bit_generator, "randbits", _entropy))
    before = [(owner, name, getattr(owner, name)) for owner, name, _ in places]

    def put(entries: list[tuple[Any, str, Any]]) -> None:
        for owner, name, value in entries:
            setattr(owner, name, value)

    put(places)
    return lambda: put(before)


def reseed(seed: int) -> None:
    _source[:] = seed, itertools.count()
    random.seed(seed)
    if drawing := _numpy_random():
        drawing.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    undo = take_over()
    try:
        reseed(seed)
        yield
    finally:
        undo()


@contextmanager
def draws_put_back() -> Iterator[None]:
    """So that a self-check does not change what the notebook draws next."""
    kept = [(random.setstate, random.getstate())]
    if drawing := _numpy_random():
        kept.append((drawing.set_state, drawing.get_state()))
    try:
        yield
    finally:
        for restore, state in kept:
            restore(state)
