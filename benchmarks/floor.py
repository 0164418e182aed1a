"""What a submission costs beside its floor: `uv run python -m benchmarks.floor [NOTEBOOK...]`.

The floor is the time of the same cells, from the first answer on, in a warm IPython that draws
the pictures. A NOTEBOOK is any source notebook: it is graded with the files that lie beside it.
"""

import argparse
import io
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from itertools import takewhile
from pathlib import Path
from statistics import median
from typing import Any

import nbformat

from benchmarks import baseline, workloads
from benchmarks.baseline import NAME
from benchmarks.speed import prepare, samples, scores, stock_time, timed
from graders.notebook.model_answers import filled, model_answers

_ROUNDS = 5
_OWN = (workloads.SMALL_PLOTS, workloads.SMALL_FITS, workloads.REALISTIC)


def floor_of(source: Path) -> float:
    """It runs the notebook in this process, which is then of no other use."""
    os.environ.update(MPLBACKEND="module://matplotlib_inline.backend_inline")
    from IPython.core.displaypub import CapturingDisplayPublisher
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    class Shell(InteractiveShell):
        def enable_gui(self, gui: str | None = None) -> None:
            """There is no window."""

    os.chdir(source.parent)
    sys.path.insert(0, "")
    config = Config({"HistoryManager": {"enabled": False}})
    shell: Any = Shell.instance(config=config, display_pub_class=CapturingDisplayPublisher)
    cells = [cell for cell in nbformat.read(source, 4).cells if cell.cell_type == "code"]
    opening = list(takewhile(lambda c: not c.metadata.get("nbgrader", {}).get("solution"), cells))
    taken = []
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        for _ in range(1 + _ROUNDS):
            for cell in opening:
                shell.run_cell(cell.source)
            started = time.perf_counter()
            for cell in cells[len(opening) :]:
                shell.run_cell(cell.source)
            taken.append(time.perf_counter() - started)
    return median(taken[1:])


def course_of(notebook: Path, root: Path, students: int) -> None:
    """Every student hands in the model answers, with a comment of their own."""
    source = root / "source" / NAME
    shutil.copytree(notebook.parent, source, ignore=shutil.ignore_patterns("*.ipynb"))
    shutil.copy(notebook, source / (name := f"{NAME}.ipynb"))
    (root / "nbgrader_config.py").write_text(
        "c.Execute.kernel_name = 'python3'\nc.ClearSolutions.enforce_metadata = False\n"
    )
    timed(root, "nbgrader", "update", str(source))
    timed(root, "nbgrader", "generate_assignment", NAME)
    models = model_answers(nbformat.read(source / name, 4))
    for number in range(students):
        answers = {id: f"# {number}\n{code}" for id, code in models.items()}
        (folder := root / "submitted" / f"s{number:05}" / NAME).mkdir(parents=True)
        released = nbformat.read(root / "release" / NAME / name, 4)
        nbformat.write(filled(released, answers), folder / name)


def measure(title: str, make: Callable[[Path, int], None], students: int) -> str:
    """A submission's cost is what one more adds to a command that uses one core."""
    with tempfile.TemporaryDirectory() as folder:
        make(ours := Path(folder, "ours"), students)
        one, three = samples(ours, 3)
        few = shutil.copytree(three, Path(folder, "few"))
        grade = ("grade", NAME, "--jobs", "1", "--ignore-model")
        first, whole = (timed(course, "arbres", *grade) for course in (few, ours))
        cost = (whole - first) / (students - 3)
        stock = stock_time(one, three, "autograde", 3, 1003) / 1000
        if scores(few, NAME) != scores(three, NAME):
            sys.exit(f"The scores do not agree: {title}.")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
            floor = apart.submit(floor_of, ours / "source" / NAME / f"{NAME}.ipynb").result()
    times = f"{1000 * floor:.0f} ms | {1000 * cost:.0f} ms | {cost / floor:.2f}"
    return f"| {title} | {times} | {stock / cost:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path)
    parser.add_argument("--students", type=int, default=23)
    options = parser.parse_args()
    prepare()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    works = {path.name: partial(course_of, path.absolute()) for path in options.notebooks}
    print("| Work | Floor | A submission | Times the floor | Stock's cost, over ours |")
    print("|---|---|---|---|---|")
    for title, make in works.items():
        print(measure(title, make, options.students), flush=True)
    for own in () if works else _OWN:
        make = partial(workloads.make_course, workload=own)
        print(measure(own.title, make, options.students), flush=True)
    if not works:
        print(measure("Baseline", baseline.make_course, 10 * options.students))


if __name__ == "__main__":
    main()
