"""The exercises that an assignment's notebooks declare, with their model answers as references."""

import inspect
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from nbformat import NotebookNode

from graders.course.access import readable_state
from graders.course.folder import Course
from graders.course.stock_settings import concealed_regions
from graders.files import copied_files, with_mode
from graders.judge.exercise import DeclarationError, Exercise, Item, Mistake
from graders.kit.own_figures import no_windows
from graders.notebook import syntax
from graders.notebook.blocks import blocks_in, is_paired, parts_of
from graders.notebook.kit_code import kit_code
from graders.notebook.master import DISPLAY_ONLY, SKIP, is_code_answer, read_source
from graders.notebook.scratch_folder import ScratchFolder
from graders.notebook.self_checks import assignment_code, taken_from_kit
from graders.notebook.source_run import Outcome, Step, remember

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

_latest: dict[Path, tuple[object, Declared]] = {}


def declared_in_source(course: Course, assignment: str) -> Declared:
    """The source is run again only if one of its files, or the course's data, has changed."""
    folder = course.folder("source", assignment)
    ignored = [*course.directory.ignore, ".git", ".venv", "venv"]
    files = list(filter(Path.is_file, copied_files(folder, ignored, follow_links=True)))
    found = ((path, path.stat()) for path in files)
    state = [(p, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p, s in found], readable_state(course)
    if _latest.get(folder, (None,))[0] != state:
        _latest[folder] = state, _run(course, assignment, files)
    return _latest[folder][1]


def _run(course: Course, assignment: str, paths: list[Path]) -> Declared:
    source = course.folder("source", assignment)
    notebooks = {path: read_source(path) for path in course.sources(assignment)}
    imported = taken_from_kit(assignment_code(list(notebooks.values()), source))
    files = {
        path.relative_to(source).as_posix(): with_mode(path.read_bytes(), path.stat().st_mode)
        for path in paths
    }
    scratch = ScratchFolder(kit_code(course.words.language, imported) | files)
    runs = [list(_steps(course, path, notebook)) for path, notebook in notebooks.items()]
    # An earlier notebook may leave files for a later one, but nothing after the last block counts.
    for steps in reversed(runs):
        while steps and not steps[-1].is_block:
            steps.pop()
        if steps:
            break
    declared: Declared = {path.stem: {} for path in notebooks}
    for (path, notebook), steps in zip(notebooks.items(), runs, strict=True):
        for place, item in _declared_by(course, scratch, path, notebook, steps) if steps else ():
            if any(item.name in known for known in declared.values()):
                raise DeclarationError(
                    f"{place}: {item.name} is declared a second time. Join the two declarations, "
                    "or give the second answer another name."
                )
            is_alone = len(files) == len(notebooks)
            declared[path.stem][item.name] = item if is_alone else _placed(item, scratch)
    return declared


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
                yield Step(
                    place, shown, is_block, must_work=is_answer and _is_checked(cell, blocks)
                )


def _is_checked(answer: NotebookNode, blocks: str) -> bool:
    """Whether a block takes a variable from it, which an error would leave half made."""
    names = (name for s in syntax.statements(answer.source) for name in syntax.bound(s))
    return any(re.search(rf"""Variable\(\s*["']{re.escape(n)}["']""", blocks) for n in names)


def _declared_by(
    course: Course, scratch: ScratchFolder, path: Path, notebook: NotebookNode, steps: list[Step]
) -> Iterator[tuple[str, Item]]:
    cells = {_place(course, path, n): cell.source for n, cell in enumerate(notebook.cells, 1)}
    job, result = scratch.path.with_name("job"), scratch.path.with_name("result")
    job.write_bytes(pickle.dumps((steps, cells)))
    result.unlink(missing_ok=True)
    seconds = min(_WALL_FACTOR * course.limits.notebook_seconds, 10**6)
    try:
        done = subprocess.run(
            [sys.executable, "-c", _START, job, result],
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
    outcome: Outcome = pickle.loads(result.read_bytes())
    if outcome.problem:
        raise DeclarationError(outcome.problem)
    for place, code in cells.items():
        remember(place, code)
    for place, pickled in outcome.declared:
        with no_windows():  # axes among the cases come back with their figure
            items = pickle.loads(pickled)
        yield from ((place, item) for item in items)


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
