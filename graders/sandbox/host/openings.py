"""The cells with which every copy of a notebook starts, run once for all the copies.

The process that is kept has seen those cells and the source's side files, and nothing else: no
answer, no test and no student's work.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from graders.files import Files
from graders.sandbox.host.refusals import Refusal
from graders.sandbox.host.sandbox import Sandbox
from graders.sandbox.host.session import CellRun, OverBudget, Session
from graders.sandbox.host.snapshot import Snapshot

_MOST_BYTES = 2**30  # of files that the cells make, which are kept in memory


@dataclass(frozen=True)
class Opened:
    snapshot: Snapshot
    runs: list[CellRun]
    refusals: list[Refusal]


def opened(sandbox: Sandbox, kernel: str, cells: Sequence[str], files: Files) -> Opened | None:
    """None if each copy must run these cells itself."""
    if (key := (kernel, *cells)) not in sandbox.openings:
        sandbox.openings[key] = made = _run(sandbox, kernel, cells, files)
        if made:
            sandbox.to_close.append(made.snapshot.process.close)
    found: Opened | None = sandbox.openings[key]
    return found


def _run(sandbox: Sandbox, kernel: str, cells: Sequence[str], files: Files) -> Opened | None:
    earlier = list(sandbox.grounds.refusals)
    sandbox.grounds.refusals.clear()
    try:
        with Session(sandbox, files, kernel=kernel) as session:
            runs = []
            for cell in cells:
                runs.append(session.run(cell))
                if runs[-1].death or runs[-1].error:
                    return None
            snapshot = session.park(_MOST_BYTES)
            return Opened(snapshot, runs, list(session.refusals)) if snapshot else None
    except OverBudget:
        return None
    finally:
        sandbox.grounds.refusals[:] = earlier
