"""Whether the kernel got an answer from the code that the saved notebook holds.

The cells that were run, and the cells that were saved, are each followed statement by statement,
without running anything, to learn where every name comes from. The two are then compared.
"""

from __future__ import annotations

import builtins
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from .messages import Message, message
from .statements import Statement, guessed_names, statements


@dataclass
class Run:
    """A cell that the kernel was given."""

    code: str
    file_date: int | None
    """The date that the saved notebook had at that time."""
    stopped_at: int | None = None
    """The line of its error, or the line that it has reached."""


@dataclass(frozen=True, eq=False)
class Origin:
    """The statement that last defined or changed a name, and what that statement read."""

    statement: Statement
    inputs: dict[str, Origin]
    found: frozenset[str]
    """Which of the names that the statement needs were defined."""
    digest: int
    cell: Run


@dataclass(frozen=True)
class Difference:
    advice: Message
    is_unsaved: bool = False
    """Whether the kernel is merely ahead of the file."""


Origins = dict[str, Origin]


def difference(
    name: str, answers: Collection[str], runs: Sequence[Run], cells: Sequence[str], date: int
) -> Difference | None:
    """Compare the kernel with the saved cells, for that answer and for all that it uses.

    Like the grader, this accepts the notebook at its end, or just after the answer.
    """
    held: Origins = {}
    for run in runs:
        for statement in statements(run.code) or ():
            if run.stopped_at is None or statement.last_line < run.stopped_at:
                _follow(held, statement, run)
    is_function = name in held and held[name].statement.is_function
    saved: Origins = {}
    just_after: Origins = {}
    texts = []
    for code in cells:
        defines, cell = False, Run(code, date)
        for statement in _saved_statements(code):
            if statement.is_stub and all(n in saved and n in answers for n in statement.binds):
                continue
            _follow(saved, statement, cell)
            texts.append(statement.text)
            defines |= name in statement.binds and (statement.is_function or not is_function)
        if defines:
            just_after = dict(saved)
    comparison = _Comparison(held, texts, date)
    if just_after and not comparison.of(name, just_after):
        return None
    return comparison.of(name, saved)


def _saved_statements(code: str) -> Sequence[Statement]:
    if (parsed := statements(code)) is None:
        return [Statement(code, frozenset(guessed_names(code)), is_function=True)]
    return parsed


def _follow(origins: Origins, statement: Statement, cell: Run) -> None:
    for name in statement.binds if statement.is_repeatable else ():
        last = origins.get(name)
        if last and last.statement.text == statement.text:
            origins[name] = last.inputs.get(name, last)
    inputs = {name: origins[name] for name in _used(statement.reads, origins) if name in origins}
    digest = hash((statement.text, *sorted((name, o.digest) for name, o in inputs.items())))
    origin = Origin(statement, inputs, statement.needs.intersection(origins), digest, cell)
    origins.update(dict.fromkeys(statement.binds, origin))


def _used(first: Iterable[str], origins: Origins) -> list[str]:
    """Return those names, then the names that their functions read, directly or not."""
    names = sorted(first)
    for name in names:
        if origin := origins.get(name):
            read = origin.statement.reads_later.union(
                *(origin.inputs[n].statement.reads_later for n in origin.inputs)
            )
        else:
            read = frozenset(() if hasattr(builtins, name) else ("*",))
        names += sorted(read.difference(names))
    return names


@dataclass(frozen=True)
class _Comparison:
    held: Origins
    texts: list[str]
    """The saved statements, in order."""
    date: int

    def of(self, name: str, saved: Origins) -> Difference | None:
        found = (self._of(n, self.held.get(n), saved.get(n)) for n in _used([name], self.held))
        return next(filter(None, found), None)

    def _of(self, name: str, held: Origin | None, saved: Origin | None) -> Difference | None:
        if held and saved and held.statement.text == saved.statement.text:
            return self._of_inputs(name, held, saved)
        if not held:
            return _run_again("check.not-run", name, saved) if saved else None
        if saved and held.statement.text in self.texts:
            is_below = self.texts.index(saved.statement.text) > self.texts.index(
                held.statement.text
            )
            return _run_again("check.redefined" if is_below else "check.not-run", name, saved)
        if held.cell.file_date == self.date:
            return Difference(message("check.unsaved", name=name), is_unsaved=True)
        if saved:
            return _run_again("check.not-run", name, saved)
        return Difference(message("check.deleted", name=name.replace("*", "import *")))

    def _of_inputs(self, name: str, held: Origin, saved: Origin) -> Difference | None:
        for lost in sorted(held.found - saved.found):
            return self._of(lost, self.held[lost], None)
        if held.digest == saved.digest:
            return None
        for read in sorted({*held.inputs, *saved.inputs}):
            then, wanted = held.inputs.get(read), saved.inputs.get(read)
            if _digest(then) != _digest(wanted):
                if _digest(self.held.get(read)) == _digest(wanted):
                    break
                return self._of(read, then, wanted)
        return _run_again("check.not-run", name, saved)


def _digest(origin: Origin | None) -> int | None:
    return origin.digest if origin else None


def _run_again(advice: str, name: str, saved: Origin) -> Difference:
    line = saved.cell.code.strip().partition("\n")[0][:60].replace("`", "'")
    return Difference(message(advice, name=name, line=line))
