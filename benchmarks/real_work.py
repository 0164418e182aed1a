"""`arbres grade` beside stock on heavier courses: `uv run python -m benchmarks.real_work`."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.baseline import NAME
from benchmarks.speed import prepare, samples, scores, stock_time, timed
from benchmarks.workloads import REALISTIC, SLOW_OPENING, Workload, make_course


def measure(folder: Path, workload: Workload, students: int, size: int) -> str:
    make_course(ours := folder / "ours", students, workload)
    one, sample = samples(ours, size)
    theirs = stock_time(one, sample, "autograde", size, students)
    seconds = timed(ours, "arbres", "grade", NAME)
    expected = list(map(workload.score, range(students)))
    if scores(ours, NAME) != expected or scores(sample, NAME) != expected[:size]:
        sys.exit(f"The scores do not agree: {workload.title}.")
    return f"| {workload.title} | {seconds:.1f} s | {theirs:.0f} s | {theirs / seconds:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=100)
    parser.add_argument("--stock-students", type=int, help="scale stock's time from this many")
    options = parser.parse_args()
    size = options.stock_students or options.students
    prepare()
    print(f"{options.students} submissions; stock was run on {size}.\n")
    print("| Work | arbres | `nbgrader autograde` | Ratio |\n|---|---|---|---|")
    for workload in (REALISTIC, SLOW_OPENING):
        with tempfile.TemporaryDirectory() as folder:
            print(measure(Path(folder), workload, options.students, size), flush=True)


if __name__ == "__main__":
    main()
