"""Running a source notebook, to learn what its blocks declare. This is a process of its own, so
that nothing which the notebook sets or patches reaches the judge.

`main` is called in a copy of the assignment's folder.
"""

import copy
import gc
import hashlib
import importlib
import linecache
import os
import pickle
import random
import re
import signal
import sys
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle

from graders.errors import ArbresError
from graders.judge.exercise import DECLARED, DeclarationError
from graders.judge.variants import IMPOSED, MADE, Variant
from graders.kit.chance import draws_put_back, reseed, take_over
from graders.kit.tables import is_a
from graders.notebook import other_ties
from graders.notebook.pickling import with_its_code

_INSTALLS = re.compile(r"^([ \t]*)[%!].*\b(pip3?|conda|mamba|apt|apt-get)\b.*\binstall\b.*", re.M)
_IMPORTS = re.compile(r"^(?:from|import) +(\w[\w.]*)", re.M)


@dataclass(frozen=True)
class Step:
    """A block, or the code of a cell around its blocks."""

    place: str
    """The notebook and the cell, in words. It serves as the code's file name."""
    code: str
    is_block: bool = False
    must_work: bool = False
    has_variants: bool = False


@dataclass(frozen=True)
class Job:
    steps: list[Step]
    cells: dict[str, str]
    """The text of each, by its place."""
    seconds: float
    """For each run."""
    codes: Sequence[str] = ("",)
    """The variants on which to run it. An empty one stands for the sample values."""
    seed: str = ""
    """With one, the variants are drawn from it."""
    breaks_ties_otherwise: bool = False


@dataclass
class Outcome:
    declared: list[tuple[str, bytes, list[str]]] = field(default_factory=list)
    """For each block: its place, the pickled list of what it declares, and a digest of each."""
    drawn: list[Variant] = field(default_factory=list)
    problem: str = ""
    passed_over: str = ""
    """The first error of a cell that need not work."""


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

    def __init__(self, breaks_ties_otherwise: bool) -> None:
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
        self._rewrite = other_ties.rewritten if breaks_ties_otherwise else str
        if breaks_ties_otherwise:
            self.names[other_ties.HELPER] = other_ties.other_way

    def run(self, step: Step) -> None:
        if step.is_block:
            self._run_block(step)
            return
        code = self._shell.transform_cell(_INSTALLS.sub(r"\1pass", step.code))
        above = len(step.code) - len(step.code.lstrip("\n"))  # IPython drops those lines
        self._execute("\n" * above + code, step, self.names)

    def _execute(self, code: str, step: Step, scope: dict[str, Any]) -> None:
        MADE.clear()
        exec(compile(self._rewrite(code), step.place, "exec", dont_inherit=True), scope)
        if len(MADE) != step.has_variants:
            raise DeclarationError("Write Variants(...) once, in a ### BEGIN CHECKS block.")

    def _run_block(self, step: Step) -> None:
        own = {
            n: value for n, (value, then) in self._of_blocks.items() if self.names.get(n) is then
        }
        generators = {n: copy.deepcopy(v) for n, v in self.names.items() if _is_generator(v)}
        scope = (given := self.names | generators) | own
        with draws_put_back():
            self._execute(step.code, step, scope)
        for variants in MADE:  # the only names that a block gives to the notebook
            self.names.update(variants.values)
            given |= variants.values
        changed = (name for name, value in scope.items() if given.get(name) is not value)
        self._of_blocks = {name: (scope[name], self.names.get(name)) for name in changed}


def _is_generator(value: object) -> bool:
    return type(value) is random.Random or is_a(value, "numpy.random", "Generator", "RandomState")


def _pickled(items: list[Any], with_digests: bool) -> tuple[bytes, list[str]]:
    """At once, as later cells may change the values and the functions' globals."""
    for module in _own_modules():
        cloudpickle.register_pickle_by_value(module)
    whole = with_its_code(items)
    alone = (with_its_code([item]) if with_digests and items[1:] else whole for item in items)
    return whole, [hashlib.sha256(content).hexdigest() for content in alone]


def _told(step: Step, error: BaseException) -> str:
    lines = [
        f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == step.place
    ]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    said = str(error) if isinstance(error, ArbresError) else f"{type(error).__name__}: {error}"
    return (
        f"{step.place}{f', line {line}' * bool(line)}: {' '.join(said.split())[:600].rstrip('.')}."
    )


def _go_on(notebook: Notebook, steps: list[Step], outcome: Outcome, job: Job) -> Outcome:
    """As in nbgrader, the notebook goes on after an error in a cell that need not work."""
    for step in steps:
        if outcome.problem:
            break
        DECLARED.clear()
        try:
            notebook.run(step)
            if job.seed and step.has_variants:
                outcome.drawn = MADE[0].drawn(job.seed)
        except BaseException as error:
            told, earlier = _told(step, error), outcome.passed_over
            if isinstance(error, ModuleNotFoundError):
                told += " Install it beside arbres, which runs the source to read its checks."
            if step.is_block or step.must_work or (MADE and not step.has_variants):
                is_unexplained = earlier and not isinstance(error, (ArbresError, SyntaxError))
                return Outcome(problem=f"{told} Before that, {earlier}" if is_unexplained else told)
            outcome.passed_over = earlier or told
        if DECLARED and not step.is_block:
            return Outcome(
                problem=f"{step.place}: put the declaration in a ### BEGIN CHECKS block."
            )
        try:
            if DECLARED:
                outcome.declared.append((step.place, *_pickled(DECLARED, bool(job.codes[1:]))))
        except Exception as error:
            remedy = (
                "An exercise cannot keep an open file or a connection: open it in the function."
            )
            return Outcome(problem=f"{_told(step, error)} {remedy}")
    return outcome


def run(job: Job) -> Iterator[Outcome]:
    """An outcome for each variant. They share the cells above the one that declares them, and so
    their folder too: the outcomes stop short at one that writes a file."""
    sys.path.insert(0, str(Path.cwd()))
    notebook, steps = Notebook(job.breaks_ties_otherwise), job.steps
    take_over()
    reseed(0)
    cut = next((at for at, step in enumerate(steps) if step.has_variants), len(steps))
    shared = _go_on(notebook, steps[:cut], Outcome(), job)
    if not job.codes[1:]:
        IMPOSED[:] = filter(None, job.codes)
        yield _go_on(notebook, steps[cut:], shared, job)
    elif hasattr(os, "fork"):
        _import_libraries(steps[cut:])
        files = _files()
        gc.freeze()  # or each fork would copy the memory that it looks through
        for code in job.codes:
            IMPOSED[:] = [code] if code else []
            outcome = _in_a_fork(notebook, steps[cut:], shared, job)
            if _files() != files:
                return
            yield outcome


def _import_libraries(steps: list[Step]) -> None:
    """Once, and not in each fork."""
    local = {path.stem for path in Path.cwd().iterdir()}
    for module in (module for step in steps for module in _IMPORTS.findall(step.code)):
        if module.partition(".")[0] not in local:
            with suppress(Exception), draws_put_back():
                importlib.import_module(module)


def _files() -> dict[Path, int]:
    paths = (path for path in Path.cwd().rglob("*") if "__pycache__" not in path.parts)
    return {path: path.lstat().st_mtime_ns for path in paths if not path.is_dir()}


def _in_a_fork(notebook: Notebook, steps: list[Step], shared: Outcome, job: Job) -> Outcome:
    state, (reader, writer) = random.getstate(), os.pipe()
    if not (child := os.fork()):
        try:
            signal.alarm(int(job.seconds) + 1)
            random.setstate(state)  # Python seeds it again in a fork
            with os.fdopen(writer, "wb") as pipe:
                pickle.dump(_go_on(notebook, steps, shared, job), pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as answer:
        content = answer.read()
    os.waitpid(child, 0)
    stopped = Outcome(problem=f"The source stopped Python, or ran for over {job.seconds:g} s.")
    return pickle.loads(content) if content else stopped


def main(asked: Path, result: Path) -> None:
    job: Job = pickle.loads(asked.read_bytes())
    for place, code in job.cells.items():
        remember(place, code)
    warnings.simplefilter("ignore")
    result.write_bytes(pickle.dumps(list(run(job))))
