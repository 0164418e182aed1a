"""How each command's cost per submission grows with the class, and what endless loops cost.

Run as `uv run python -m benchmarks.scale [SMALL LARGE]`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

import nbformat

from graders.lms.table import csv_bytes
from graders.notebook.master import read_master
from graders.notebook.model_answers import filled, model_answers

ANSWERS = Path(__file__).parent.parent / "tests" / "data" / "answers.jsonl"
COMMANDS = {
    "collect": "collect tp1 in.zip --worksheet in.csv",
    "grade": "grade tp1",
    "feedback": "feedback tp1",
    "report": "report tp1",
    "export": "export tp1 -o out.csv --worksheet in.csv",
}
LOOP = "def sce(valeurs):\n    while True:\n        pass"


def arbres(folder: Path, command: str) -> tuple[float, float]:
    """Seconds, and the peak memory in MB of the largest process."""
    started = time.perf_counter()
    program = Path(sys.executable).with_name("arbres")
    with subprocess.Popen(
        [program, *command.split()], cwd=folder, stdout=subprocess.DEVNULL
    ) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"arbres {command} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def notebooks(course: Path, size: int, looping: bool) -> Iterator[str]:
    """Distinct copies of tp1, 60% of them with one wrong answer."""
    answers = [json.loads(line) for line in ANSWERS.read_text().splitlines()]
    wrong = [answer for answer in answers if answer["verdict"] == "wrong"]
    Random(0).shuffle(wrong)
    blank = read_master(course / "release/tp1/tp1.ipynb")
    models = model_answers(read_master(course / "source/tp1/tp1.ipynb"))
    for n in range(size):
        typed = dict(models)
        if n % 5 < 3:
            answer = wrong[(n // 5 * 3 + n % 5) % len(wrong)]
            typed[answer["function"]] = answer["code"]
        if looping and n % 10 == 9:
            typed["sce"] = LOOP
        yield nbformat.v4.writes(filled(blank, {k: f"{v}\n_copie = {n}" for k, v in typed.items()}))


def make_class(course: Path, size: int, looping: bool = False) -> Path:
    arbres(course.parent, f"init {course.name}")
    arbres(course, "release tp1")
    rows = [["Identifier", "Full name", "Email address", "Grade", "Maximum grade"]]
    with zipfile.ZipFile(course / "in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for n, text in enumerate(notebooks(course, size, looping)):
            archive.writestr(f"Fictif {n}_{n}_assignsubmission_file/tp1.ipynb", text)
            rows.append([f"Participant {n}", f"Fictif {n}", f"{n}@example.org", "", "20"])
    (course / "in.csv").write_bytes(csv_bytes(rows))
    return course


def main(small: int = 300, large: int = 3000) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        courses = [make_class(Path(folder, f"class-{size}"), size) for size in (small, large)]
        print(f"| Command | {small} | {large} | Time per submission | Peak memory |")
        print("|---|---|---|---|---|")
        seconds = {}
        for name, command in COMMANDS.items():
            (seconds[name], _), (longer, memory) = (arbres(course, command) for course in courses)
            growth = (longer / large) / (seconds[name] / small) - 1
            times = f"{seconds[name]:.1f} s | {longer:.1f} s"
            print(f"| `{name}` | {times} | {growth:+.0%} | {memory:.0f} MB |")
        looping = make_class(Path(folder, "looping"), small, looping=True)
        arbres(looping, COMMANDS["collect"])
        extra = arbres(looping, COMMANDS["grade"])[0] - seconds["grade"]
        each = extra * (os.cpu_count() or 1) / (small // 10)
        print(f"\nOne copy in ten looping adds {extra:.0f} s: {each:.1f} s of a core for each.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
