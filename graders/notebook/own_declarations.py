"""The exercises that an assignment's notebooks declare, with their model answers as references."""

import inspect
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from graders.course.access import readable_state
from graders.course.folder import Course
from graders.course.stock_settings import concealed_regions
from graders.files import copied_files, with_mode
from graders.judge.exercise import DeclarationError, Exercise, Item, Mistake
from graders.judge.variants import Variant
from graders.kit.own_figures import no_windows
from graders.notebook import syntax
from graders.notebook.blocks import blocks_in, is_paired, parts_of
from graders.notebook.kit_code import kit_code
from graders.notebook.master import DISPLAY_ONLY, SKIP, is_code_answer, read_source
from graders.notebook.scratch_folder import ScratchFolder
from graders.notebook.self_checks import assignment_code, taken_from_kit
from graders.notebook.source_run import Job, Outcome, Step, remember
from graders.notebook.variant_cells import declares_variants

_START = (
    "import sys; sys.path.pop(0); from pathlib import Path; "
    "from graders.notebook.source_run import main; main(*map(Path, sys.argv[1:]))"
)
_ENVIRONMENT = {
    "NBGRADER_EXECUTION": "autograde",
    "MPLBACKEND": "agg",
    "PYTHONHASHSEED": "0",
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
}
_WALL_FACTOR = 5  # of the notebook's limit, which counts CPU time

Declared = dict[str, dict[str, Item]]
"""By notebook, then by name."""


@dataclass
class _Found:
    """What the source gave in one state of its files."""

    state: object
    files: list[Path]
    declared: dict[str, Declared | str] = field(default_factory=dict)
    """By the code of the variant."""
    drawn: dict[str, list[Variant]] = field(default_factory=dict)
    """By seed."""


_latest: dict[Path, _Found] = {}


def _found(course: Course, assignment: str) -> _Found:
    """The source is run again only if one of its files, or the course's data, has changed."""
    folder = course.folder("source", assignment)
    ignored = [*course.directory.ignore, ".git", ".venv", "venv"]
    files = list(filter(Path.is_file, copied_files(folder, ignored, follow_links=True)))
    found = ((path, path.stat()) for path in files)
    state = [(p, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p, s in found], readable_state(course)
    if folder not in _latest or _latest[folder].state != state:
        _latest[folder] = _Found(state, files)
    return _latest[folder]


def declared_in_source(course: Course, assignment: str) -> Declared:
    """With variants, on their sample values."""
    (declared,) = declared_on(course, assignment, [""])
    if isinstance(declared, str):
        raise DeclarationError(declared)
    return declared


def declared_on(course: Course, assignment: str, codes: Sequence[str]) -> list[Declared | str]:
    """What the source declares on each variant's code, or why it fails there. Variants that are
    asked for together share the very object of a declaration that is the same for them."""
    found = _found(course, assignment)
    if not found.declared.keys() >= {*codes}:
        asked = list(dict.fromkeys(codes))
        found.declared |= zip(asked, _run(course, assignment, found.files, asked), strict=True)
    return [found.declared[code] for code in codes]


def with_other_ties(course: Course, assignment: str, codes: Sequence[str]) -> list[Declared | str]:
    """As `declared_on`, with each tie broken the other way."""
    files = _found(course, assignment).files
    return _run(course, assignment, files, codes, breaks_ties_otherwise=True)


def drawn_in_source(course: Course, assignment: str, seed: str) -> list[Variant]:
    if seed not in (found := _found(course, assignment)).drawn:
        scratch, runs = _prepared(course, assignment, found.files, only_draws=True)
        for path, job in runs.items():
            (outcome,) = _outcomes(scratch, path, replace(job, seed=seed))
            if outcome.problem:
                raise DeclarationError(outcome.problem)
            found.drawn[seed] = outcome.drawn
    return found.drawn.get(seed, [])


def _prepared(
    course: Course, assignment: str, paths: list[Path], only_draws: bool = False
) -> tuple[ScratchFolder, dict[Path, Job]]:
    """A folder, and the notebooks to run there in turn."""
    source = course.folder("source", assignment)
    notebooks = {path: read_source(path) for path in course.sources(assignment)}
    imported = taken_from_kit(assignment_code(list(notebooks.values()), source))
    files = {
        path.relative_to(source).as_posix(): with_mode(path.read_bytes(), path.stat().st_mode)
        for path in paths
    }
    runs = {path: list(_steps(course, path, notebook)) for path, notebook in notebooks.items()}
    for step in [step for steps in runs.values() for step in steps if step.has_variants][1:]:
        raise DeclarationError(
            f"{step.place}: an assignment has one Variants. Draw all its values in the first."
        )
    # An earlier notebook may leave files for a later one, but nothing after the last block counts.
    for steps in reversed(runs.values()):
        while steps and not (steps[-1].has_variants if only_draws else steps[-1].is_block):
            steps.pop()
        if steps:
            break
    seconds = min(_WALL_FACTOR * course.limits.notebook_seconds, 10**6)
    jobs: dict[Path, Job] = {}
    for path, steps in runs.items():
        cells = {_place(course, path, n): c.source for n, c in enumerate(notebooks[path].cells, 1)}
        jobs |= {path: Job(steps, cells, seconds)} if steps else {}
    return ScratchFolder(kit_code(course.words.language, imported) | files), jobs


def _run(
    course: Course, assignment: str, paths: list[Path], codes: Sequence[str], **options: Any
) -> list[Declared | str]:
    scratch, runs = _prepared(course, assignment, paths)
    outcomes: list[dict[str, Outcome]] = [{} for _ in codes]
    for path, job in runs.items():
        varies = any(step.has_variants for step in job.steps)
        own = _outcomes(scratch, path, replace(job, codes=codes if varies else [""], **options))
        if varies and len(own) < len(codes):  # each needs a folder of its own
            return [_run(course, assignment, paths, [code], **options)[0] for code in codes]
        for found, outcome in zip(outcomes, own * len(codes), strict=False):
            found[path.stem] = outcome
        if all(outcome.problem for outcome in own):
            break
    names = [path.stem for path in course.sources(assignment)]
    loader = _Loader(scratch if len(paths) > len(names) else None)
    return [loader.declared(dict.fromkeys(names, Outcome()) | found) for found in outcomes]


@dataclass
class _Loader:
    scratch: ScratchFolder | None
    """None if no file lies beside the notebooks."""
    known: dict[tuple[object, ...], Item] = field(default_factory=dict)

    def declared(self, outcomes: dict[str, Outcome]) -> Declared | str:
        declared: Declared = {name: {} for name in outcomes}
        for name, outcome in outcomes.items():
            if outcome.problem:
                return outcome.problem
            for rank, (place, pickled, digests) in enumerate(outcome.declared):
                for item in self._items(pickled, [(name, rank, *d) for d in enumerate(digests)]):
                    if any(item.name in known for known in declared.values()):
                        return (
                            f"{place}: {item.name} is declared a second time. Join the two "
                            "declarations, or give the second answer another name."
                        )
                    declared[name][item.name] = item
        return declared

    def _items(self, pickled: bytes, keys: list[tuple[object, ...]]) -> list[Item]:
        if not self.known.keys() >= {*keys}:
            with no_windows():  # axes among the cases come back with their figure
                items = pickle.loads(pickled)
            for key, item in zip(keys, items, strict=True):
                if key not in self.known:
                    self.known[key] = _placed(item, self.scratch) if self.scratch else item
        return [self.known[key] for key in keys]


def _place(course: Course, path: Path, number: int) -> str:
    return f"{os.path.relpath(path, course.root)}, cell {number}"


def _steps(course: Course, path: Path, notebook: NotebookNode) -> Iterator[Step]:
    """Hidden tests are left out, so that no example, and so no practice run, depends on one."""
    concealed, blocks = concealed_regions(course.config), blocks_in(notebook)
    for number, cell in enumerate(notebook.cells, 1):
        if cell.cell_type != "code":
            continue
        place = _place(course, path, number)
        if not is_paired(cell.source):
            raise DeclarationError(
                f"{place}: each ### BEGIN CHECKS needs its ### END CHECKS, in the same cell."
            )
        is_answer = is_code_answer(cell)
        is_skipped = not is_answer and {DISPLAY_ONLY, SKIP} & {*cell.metadata.get("tags", ())}
        for is_block, code in parts_of(cell.source):
            shown = code if is_block else concealed.sub(lambda m: "\n" * m[0].count("\n"), code)
            if shown.strip() and (is_block or not is_skipped):
                must_work = is_answer and _is_checked(cell, blocks)
                yield Step(place, shown, is_block, must_work, is_block and declares_variants(shown))


def _is_checked(answer: NotebookNode, blocks: str) -> bool:
    """Whether a block takes a variable from it, which an error would leave half made."""
    names = (name for s in syntax.statements(answer.source) for name in syntax.bound(s))
    return any(re.search(rf"""Variable\(\s*["']{re.escape(n)}["']""", blocks) for n in names)


def _outcomes(scratch: ScratchFolder, path: Path, job: Job) -> list[Outcome]:
    asked, result = scratch.path.with_name("job"), scratch.path.with_name("result")
    asked.write_bytes(pickle.dumps(job))
    result.unlink(missing_ok=True)
    seconds = min(job.seconds * len(job.codes), 10**6)
    try:
        done = subprocess.run(
            [sys.executable, "-c", _START, asked, result],
            cwd=scratch.path,
            env=os.environ | _ENVIRONMENT | {"IPYTHONDIR": str(scratch.path.with_name("ipython"))},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise DeclarationError(
            f"{path} was run to read its checks, and had not ended after {seconds:g} s. Mend it, "
            "or raise c.Limits.notebook_seconds."
        ) from None
    if not result.is_file():
        last = "".join(done.stderr.decode(errors="replace").strip().splitlines()[-1:])
        raise DeclarationError(
            f"{path} was run to read its checks, and stopped Python. {last:.200}"
        )
    for place, code in job.cells.items():
        remember(place, code)
    outcomes: list[Outcome] = pickle.loads(result.read_bytes())
    return outcomes


def _placed(item: Item, scratch: ScratchFolder) -> Item:
    if not isinstance(item, Exercise):
        return item
    given = {name: getattr(item, name) for name in ("reference", "holds", "accepted")}
    functions = {name: own for name, own in given.items() if inspect.isfunction(own)}
    mistakes = [
        replace(known, wrong=scratch.inside(known.wrong)) if isinstance(known, Mistake) else known
        for known in item.mistakes
    ]
    placed = {name: scratch.inside(own) for name, own in functions.items()}
    return item if item.variable else replace(item, mistakes=mistakes, **placed)
