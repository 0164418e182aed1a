"""Running a source notebook, to learn what its blocks declare. This is a process of its own, so
that nothing which the notebook sets or patches reaches the judge.

`main` is called in a copy of the assignment's folder.
"""

import copy
import linecache
import pickle
import random
import re
import sys
import traceback
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle

from graders.errors import ArbresError
from graders.judge.exercise import DECLARED
from graders.kit.chance import draws_put_back, reseed, take_over
from graders.kit.tables import is_a
from graders.notebook.pickling import with_its_code

_INSTALLS = re.compile(r"^([ \t]*)[%!].*\b(pip3?|conda|mamba|apt|apt-get)\b.*\binstall\b.*", re.M)


@dataclass(frozen=True)
class Step:
    """A block, or the code of a cell around its blocks."""

    place: str
    """The notebook and the cell, in words. It serves as the code's file name."""
    code: str
    is_block: bool = False
    must_work: bool = False


@dataclass
class Outcome:
    declared: list[tuple[str, bytes]] = field(default_factory=list)
    """For each block, its place, and the pickled list of what it declares."""
    problem: str = ""


def _own_modules() -> list[Any]:
    here = str(Path.cwd())
    files = {
        module: vars(module).get("__file__") for module in list(sys.modules.values()) if module
    }
    return [module for module, file in files.items() if str(file).startswith(here)]


def remember(place: str, code: str) -> None:
    """So that `inspect` finds the source of what this code defines."""
    linecache.cache[place] = len(code), None, code.splitlines(keepends=True), place


class Notebook:
    """The names of a notebook, as its cells leave them. Its blocks see them, and change none."""

    def __init__(self) -> None:
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        class Shell(InteractiveShell):
            def enable_matplotlib(self, gui: Any = None) -> Any:
                return None, "agg"

            def enable_gui(self, gui: Any = None) -> None:
                """There is no window."""

        self._shell: Any = Shell.instance(config=Config({"HistoryManager": {"enabled": False}}))
        self.names: dict[str, Any] = self._shell.user_ns
        self._of_blocks: dict[str, tuple[Any, Any]] = {}
        """What each name is to the blocks that set it, and what it then was to the notebook."""

    def run(self, step: Step) -> None:
        if step.is_block:
            self._run_block(step)
            return
        code = self._shell.transform_cell(_INSTALLS.sub(r"\1pass", step.code))
        above = len(step.code) - len(step.code.lstrip("\n"))  # IPython drops those lines
        exec(compile("\n" * above + code, step.place, "exec", dont_inherit=True), self.names)

    def _run_block(self, step: Step) -> None:
        own = {
            n: value for n, (value, then) in self._of_blocks.items() if self.names.get(n) is then
        }
        generators = {n: copy.deepcopy(v) for n, v in self.names.items() if _is_generator(v)}
        scope = (given := self.names | generators) | own
        with draws_put_back():
            exec(compile(step.code, step.place, "exec", dont_inherit=True), scope)
        changed = (name for name, value in scope.items() if given.get(name) is not value)
        self._of_blocks = {name: (scope[name], self.names.get(name)) for name in changed}


def _is_generator(value: object) -> bool:
    return type(value) is random.Random or is_a(value, "numpy.random", "Generator", "RandomState")


def _pickled(items: list[Any]) -> bytes:
    """At once, as later cells may change the values and the functions' globals."""
    for module in _own_modules():
        cloudpickle.register_pickle_by_value(module)
    return with_its_code(items)


def _told(step: Step, error: BaseException) -> str:
    lines = [
        f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == step.place
    ]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    said = str(error) if isinstance(error, ArbresError) else f"{type(error).__name__}: {error}"
    return (
        f"{step.place}{f', line {line}' * bool(line)}: {' '.join(said.split())[:600].rstrip('.')}."
    )


def run(steps: list[Step]) -> Outcome:
    """As in nbgrader, the notebook goes on after an error in a cell that need not work."""
    sys.path.insert(0, str(Path.cwd()))
    notebook, outcome, earlier = Notebook(), Outcome(), ""
    take_over()
    reseed(0)
    for step in steps:
        DECLARED.clear()
        try:
            notebook.run(step)
        except BaseException as error:
            told = _told(step, error)
            if isinstance(error, ModuleNotFoundError):
                told += " Install it beside arbres, which runs the source to read its checks."
            if step.is_block or step.must_work:
                is_unexplained = earlier and not isinstance(error, (ArbresError, SyntaxError))
                return Outcome(problem=f"{told} Before that, {earlier}" if is_unexplained else told)
            earlier = earlier or told
        if DECLARED and not step.is_block:
            return Outcome(
                problem=f"{step.place}: put the declaration in a ### BEGIN CHECKS block."
            )
        try:
            outcome.declared += [(step.place, _pickled(DECLARED))] if DECLARED else []
        except Exception as error:
            remedy = (
                "An exercise cannot keep an open file or a connection: open it in the function."
            )
            return Outcome(problem=f"{_told(step, error)} {remedy}")
    return outcome


def main(job: Path, result: Path) -> None:
    steps, cells = pickle.loads(job.read_bytes())
    for place, code in cells.items():
        remember(place, code)
    warnings.simplefilter("ignore")
    result.write_bytes(pickle.dumps(run(steps)))
