"""What tests share: running the real commands, and making notebooks as students would."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import nbformat
import pytest

from graders.authoring.from_markdown import notebook_from_text
from graders.course.folder import Course
from graders.files import fill
from graders.grading.assignment_plan import load_plan
from graders.grading.one_submission import grade_submission
from graders.notebook.model_answers import filled, model_answers
from graders.sandbox.host.sandbox import Sandbox, can_confine
from tests.fork_server import ForkServer

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
BIN = Path(sys.executable).parent
SHIPPED = sorted(path.name for path in (ROOT / "source").iterdir() if path.is_dir())
ASSIGNMENTS = [name for name in SHIPPED if name != "examen"]
"""The practicals, which are the same for every student."""
# One each, so that comparing the two programs' work also compares two hash seeds.
SERVERS = {"arbres": ForkServer(), "nbgrader": ForkServer()}

confined = cache(can_confine)


def need_sandbox():
    """Skip where the machine cannot confine; CI must be able to."""
    if not confined():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Landlock or libseccomp here")


def run(folder, program, *args, ok=True, cold=False, **options):
    """Run `arbres` or `nbgrader` in a folder; `ok` is whether it must succeed or fail.

    The command is forked from a warm server. With `cold`, or any option for `subprocess.run`, it
    starts from nothing, which costs two seconds more."""
    if program == "arbres" and args[0] in ("grade", "check") and not confined():
        args = (*args, "--no-sandbox")
    command = [BIN / program, *map(str, args)]
    if cold or options:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    else:
        done = SERVERS[program].run(command, folder)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done


def arbres(folder, *args):
    """The output of a command that must succeed."""
    return run(folder, "arbres", *args).stdout


def refusal(folder, *args):
    """The one line that a command fails with."""
    (line,) = run(folder, "arbres", *args, ok=False).stderr.strip().splitlines()
    return line


def configure(folder, *lines):
    with (folder / "nbgrader_config.py").open("a") as config:
        config.write("\n" + "\n".join(lines) + "\n")


def new_declared_apart(folder, name="stats"):
    """A median, in French, whose declaration and reference are in `exercises/`."""

    def text(file):
        return (DATA / "stats" / f"{file}.txt").read_text("utf-8").replace("NAME", name)

    opening = '```python locked="outils"\nfrom arbres_kit import verifier\n```\n\n'
    files = {
        f"source/{name}/{name}.ipynb": notebook_from_text(opening + text("notebook.md"), name),
        f"exercises/{name}.py": text("declaration.py"),
        f"exercises/{name}_ref.py": text("reference.py"),
    }
    fill(folder, {path: content.encode() for path, content in files.items()})


def model(tp="tp1"):
    """The model answers, by grade id."""
    return model_answers(nbformat.read(ROOT / "source" / tp / f"{tp}.ipynb", 4))


def blank(tp="tp1"):
    return nbformat.read(ROOT / "release" / tp / f"{tp}.ipynb", 4)


def solved(tp="tp1", **answers):
    """The released notebook with the model answers, but for the given ones."""
    return filled(blank(tp), model(tp) | answers)


def as_bytes(notebook):
    return notebook if isinstance(notebook, bytes) else json.dumps(notebook).encode()


def submit(folder, student, notebook, tp="tp1", name=None):
    path = folder / "submitted" / student / tp / (name or f"{tp}.ipynb")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(notebook))
    return path


def results(folder, student, tp="tp1"):
    return json.loads((folder / "autograded" / student / tp / "results.json").read_text())


def shared_answers():
    """75 model-written answers to tp1, whose labels an exact oracle has checked."""
    return [json.loads(line) for line in (DATA / "answers.jsonl").read_text().splitlines()]


class Grading:
    """The real grading function on a real sandbox, without the cost of starting the CLI."""

    def __init__(self, folder, tp="tp1", secret=None, plan=None):
        self.tp = tp
        self.plan = plan or load_plan(Course.open(folder), tp, confined(), secret)
        self.sandbox = Sandbox(self.plan.policy, self.plan.found)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.sandbox.close()

    def files(self, files):
        """The `Graded` for a folder's content: notebooks or bytes, by name."""
        contents = {name: as_bytes(content) for name, content in files.items()}
        return grade_submission(self.plan, self.sandbox, "student", contents)

    def __call__(self, notebook):
        """The `Result` for one notebook."""
        return self.files({f"{self.tp}.ipynb": notebook}).result
