"""Times `arbres` and stock nbgrader as whole processes: `uv run python -m benchmarks.speed`."""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import nbformat
from nbgrader.api import Gradebook

from benchmarks.baseline import NAME, make_course, write
from graders.notebook.model_answers import filled, model_answers

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def timed(folder: Path, program: str, *args: str) -> float:
    start = time.perf_counter()
    done = subprocess.run([BIN / program, *args], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{program} {' '.join(args)} failed:\n{done.stderr}")
    return time.perf_counter() - start


def scores(course: Path, assignment: str) -> list[float]:
    """In the order of the students' ids."""
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        handed = gradebook.assignment_submissions(assignment)
        return [score for _, score in sorted((s.student_id, s.score) for s in handed)]


def is_wrong(number: int) -> bool:
    return number % 5 < 3


def make_tp1(course: Path, students: int) -> None:
    timed(course.parent, "arbres", "init", course.name)
    timed(course, "arbres", "release", "tp1")
    lines = (ROOT / "tests/data/answers.jsonl").read_text("utf-8").splitlines()
    wrong = [answer for answer in map(json.loads, lines) if answer["verdict"] == "wrong"]
    models = model_answers(nbformat.read(course / "source/tp1/tp1.ipynb", 4))
    used = 0
    for number in range(students):
        answers = dict(models)
        if is_wrong(number):
            answer = wrong[used % len(wrong)]
            answers[answer["function"]] = answer["code"]
            used += 1
        for name in {answer["function"] for answer in wrong}:
            answers[name] += f"\nnumero = {number}"
        notebook = filled(nbformat.read(course / "release/tp1/tp1.ipynb", 4), answers)
        write(notebook.cells, course / f"submitted/s{number:05}/tp1/tp1.ipynb")


def stock_time(one: Path, sample: Path, command: str, size: int, students: int) -> float:
    """The line through a class of one and a class of `size`, so that start-up counts once."""
    first, whole = (timed(course, "nbgrader", command, NAME) for course in (one, sample))
    return whole + (students - size) * (whole - first) / (size - 1)


def samples(ours: Path, size: int) -> tuple[Path, Path]:
    """Copies of a course with its first student, and with its first `size`."""
    one, sample = ours.with_name("one"), ours.with_name("sample")
    for course, kept in ((one, 1), (sample, size)):
        shutil.copytree(ours, course)
        for extra in sorted((course / "submitted").iterdir())[kept:]:
            shutil.rmtree(extra)
    return one, sample


def prepare() -> None:
    """Without cached bytecode, stock would be twice as slow."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    for code in (sysconfig.get_path("purelib"), ROOT / "graders", ROOT / "arbres_ref"):
        compileall.compile_dir(code, quiet=2, workers=0)


def measure(folder: Path, students: int, size: int) -> None:
    ours, tp1 = folder / "ours", folder / "tp1"
    make_course(ours, students)
    one, sample = samples(ours, size)
    make_tp1(tp1, students)

    autograde = stock_time(one, sample, "autograde", size, students)
    pages = stock_time(one, sample, "generate_feedback", size, students)
    first = timed(ours, "arbres", "grade", NAME)
    rows = [
        ("Baseline course", first, "`nbgrader autograde`", autograde),
        ("tp1, 60% wrong", timed(tp1, "arbres", "grade", "tp1"), "the same", autograde),
        ("Feedback", timed(ours, "arbres", "feedback", NAME), "`generate_feedback`", pages),
    ]
    # Start-up is what it takes to find one submission unchanged. The least of three is steadier.
    start_up, again = (
        min(timed(ours, "arbres", "grade", NAME, *only) for _ in range(3))
        for only in (["--student", "s00000"], [])
    )
    expected = [6 if number % 5 == 4 else 10 for number in range(students)]
    if scores(ours, NAME) != expected or scores(sample, NAME) != expected[:size]:
        sys.exit("The baseline scores do not agree.")
    if [score < 20 for score in scores(tp1, "tp1")] != [*map(is_wrong, range(students))]:
        sys.exit("The tp1 scores are not the expected ones.")

    print(f"{students} submissions, {os.cpu_count()} cores; stock was run on {size}.\n")
    print("| Work | arbres | Against | Its time | Ratio |\n|---|---|---|---|---|")
    for work, seconds, other, theirs in rows:
        print(f"| {work} | {seconds:.1f} s | {other} | {theirs:.1f} s | {theirs / seconds:.1f} |")
    print(
        f"\nWith nothing changed: {again:.2f} s, against {start_up:.2f} s of start-up. "
        f"Start-up aside, that is {(again - start_up) / (first - start_up):.0%} of the first run."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--stock-students", type=int, help="scale stock's time from this many")
    options = parser.parse_args()
    size = options.stock_students or options.students
    if not 2 <= size <= options.students:
        parser.error("stock's class must hold from 2 to --students submissions")
    prepare()
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), options.students, size)


if __name__ == "__main__":
    main()
