"""What one submission may use."""

from typing import Annotated

from msgspec import Meta, Struct

Seconds = Annotated[float, Meta(gt=0)]
Count = Annotated[int, Meta(ge=1)]


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    """Set as `c.Limits.NAME` in nbgrader_config.py, and explained in docs/sandbox.md."""

    cell_seconds: Seconds = 30
    exercise_seconds: Seconds = 5
    notebook_seconds: Seconds = 1800
    memory_mb: Count = 8192
    output_kb: Count = 1024
    file_mb: Count = 4096
    disk_mb: Count = 8192
    files: Count = 200_000
    processes: Count = 512
    dead_cells: Count = 10
    stand_in_calls: Count = 100_000
    submission_mb: Count = 1024
    submission_files: Count = 100_000
