"""What a sandbox may use and what it must not see."""

import struct
from typing import Annotated

from msgspec import Meta, Struct

HEADER = struct.Struct("!I")
"""Each message between host and guest starts with its length."""

Seconds = Annotated[float, Meta(gt=0)]
Count = Annotated[int, Meta(ge=1)]


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    """Set as `c.Limits.NAME` in nbgrader_config.py, and explained in docs/sandbox.md."""

    cell_seconds: Seconds = 30
    exercise_seconds: Seconds = 5
    memory_mb: Count = 1024
    output_kb: Count = 1024
    file_mb: Count = 16
    files: Count = 64
    processes: Count = 16
    dead_cells: Count = 10
    stand_in_calls: Count = 100_000


class Policy(Struct, frozen=True):
    """How to build a template. The sandbox can see all of this, so it holds nothing secret."""

    limits: Limits = Limits()
    confined: bool = True
    hidden: tuple[str, ...] = ()
    """Paths to keep unreadable, even if they lie under a system folder."""
    barred: tuple[str, ...] = ()
    """Top-level packages that cannot be imported or read."""
    preload: tuple[str, ...] = ()
    """Modules to import once, in the template."""
    library: dict[str, bytes] = {}
    """Read-only files, by relative path, that come first on the import path."""
    language: str = "fr"
    """Of the little that the guest writes into outputs and errors."""
