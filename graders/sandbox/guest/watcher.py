"""Seeing the tricks by which the student's code could make an ordinary test pass.

It runs beside that code, so it sees the usual tricks, and not one that was written to fool it.
"""

from __future__ import annotations

import builtins
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

from graders.sandbox.guest.authors import Authors
from graders.sandbox.guest.changes import BARS, Change, Changes, hooks
from graders.sandbox.guest.wildcards import Results
from graders.sandbox.watch import Watch

globals()["__builtins__"] = dict(vars(builtins))  # a notebook may change them

Tricks = list[tuple[str, str]]


class Watcher:
    def __init__(self, shell: Any) -> None:
        self._shell, self._authors = shell, Authors()
        self._changes: list[Change] = []
        self._last: Changes | None = None
        self._lasting: list[str] = []
        """What the student has changed for good, such as a whole module."""

    def run(self, source: str, room: int, watch: Watch | None) -> tuple[list[Any], Tricks]:
        """A cell's outputs, and the tricks: for a test, all in force; else those against bars."""
        if not watch:
            self._last = None
            return self._shell.run(source, room), []
        tricks: Tricks = []
        results = Results(self._authors, watch.mocks)
        with ExitStack() as after:
            with _noting_failure(tricks):
                after.enter_context(self._watching(source, watch, results, tricks))
            with results.gathered() if watch.results else nullcontext():
                outputs = self._shell.run(source, room)
        return outputs, tricks

    @contextmanager
    def _watching(
        self, source: str, watch: Watch, results: Results, tricks: Tricks
    ) -> Iterator[None]:
        shell, authors = self._shell, self._authors
        authors.start(watch.side_modules)
        if watch.is_test:
            tricks += self._in_force(watch)
        else:
            authors.cells.add(shell.execution_count)
        self._last = changes = Changes(shell, authors, watch, self._last)
        shown = shell.ast_node_interactivity
        sys.meta_path.insert(1, changes)  # after the finder that bars
        yield
        with _noting_failure(tricks):
            sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not changes]
            self._keep(changes.made("" if watch.is_test else source))
            self._lasting += changes.replaced_modules(watch.is_test)
            if watch.is_test:
                tricks += self._in_force(watch)
                for name in sorted(watch.variables) if watch.results else ():
                    results.keep(shell.user_ns.get(name))
                tricks += [("wildcard", name) for name in filter(None, [results.wildcard()])]
                return
            if shell.ast_node_interactivity == "none" != shown:  # partial credit is a cell's value
                self._lasting.append("IPython.ast_node_interactivity")
            subjects = sorted(change.subject for change in self._changes)
            tricks += [("changed", subject) for subject in subjects if subject.startswith(BARS)]

    def _keep(self, changes: list[Change]) -> None:
        """What was the student's own from the start, as in their module, is theirs to change."""
        for change in changes:
            is_again = any(earlier.new is change.old for earlier in self._changes)
            if is_again or change.code or not self._authors.is_theirs(change.old):
                self._changes.append(change)

    def _in_force(self, watch: Watch) -> Tricks:
        used = (c for c in self._changes if c.place.label or c.name in watch.helpers)
        standing = (change.subject for change in used if change.stands())
        subjects = (*standing, *self._lasting, *hooks(self._shell, self._authors))
        return [("changed", subject) for subject in sorted(subjects)]


@contextmanager
def _noting_failure(tricks: Tricks) -> Iterator[None]:
    """A cell that has broken the watch must neither die of it, nor go unseen."""
    try:
        yield
    except MemoryError:
        return
    except Exception as error:
        tricks.append(("changed", f"Python itself ({type(error).__name__})"))
