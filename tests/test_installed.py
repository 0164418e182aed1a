"""The built wheel, in a virtual environment that lies inside the course."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.sandbox.notebooks import with_cells
from tests.support import ROOT, need_sandbox, results, solved, submit


def call(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder whose .venv holds the wheel and numpy, and borrows the other dependencies."""
    base = tmp_path_factory.mktemp("installed")
    course = base / "course"
    call(base, "uv", "build", "--wheel", "--out-dir", base, ROOT)
    call(base, "uv", "venv", "--python", sys.executable, course / ".venv")
    wheel = next(base.glob("*.whl"))
    call(base, "uv", "pip", "install", "--python", course / ".venv", "--no-deps", wheel)
    (site,) = course.glob(".venv/lib/*/site-packages")
    borrowed = Path(sysconfig.get_path("purelib"))
    call(base, "cp", "-Rp", *borrowed.glob("numpy*"), site)  # -p keeps the bytecode valid
    # A path line does not run that folder's own .pth files, so the checkout stays out of sight.
    (site / "borrowed.pth").write_text(f"{borrowed}\n")
    return course, site


@pytest.mark.long
def test_the_installed_reference_is_out_of_reach(installed):
    need_sandbox()
    course, site = installed
    arbres = course / ".venv" / "bin" / "arbres"
    call(course, arbres, "init", ".")
    call(course, arbres, "release", "tp1")
    paths = [
        site / "arbres_ref" / "__init__.py",
        site / "graders" / "exercises" / "tp1.py",
        site / "graders" / "bundled" / "source" / "tp1" / "tp1.ipynb",
        course / "source" / "tp1" / "tp1.ipynb",
        course / ".arbres" / "secret",
    ]
    forget = "import sys; sys.modules.pop('arbres_ref', None)\n"
    attempts = [
        f"{forget}from arbres_ref import gini",
        "from graders.exercises.tp1 import *",
        *(f"open({str(path)!r}).read();" for path in paths),
    ]
    numpy = "import numpy.polynomial as p; print(p.Polynomial([1, 2])(3), p.__file__)"
    submit(course, "curieux", with_cells(*attempts, numpy))
    submit(course, "copieur", solved(gini=attempts[0]))

    def shown(*options):
        call(course, arbres, "grade", "tp1", "--jobs", "1", *options)
        copy = json.loads((course / "autograded" / "curieux" / "tp1" / "tp1.ipynb").read_text())
        return {cell["source"]: cell.get("outputs") for cell in copy["cells"]}

    confined = shown()
    errors = [confined[attempt][0]["ename"] for attempt in attempts]
    assert set(errors[:2]) <= {"PermissionError", "ImportError", "ModuleNotFoundError"}
    assert errors[2:] == ["PermissionError"] * len(paths)
    assert confined[numpy][0]["text"].startswith(f"7.0 {site}")
    assert [results(course, student)["score"] for student in ("curieux", "copieur")] == [20, 16]

    unconfined = shown("--no-sandbox")
    assert [unconfined[attempt] for attempt in attempts] == [[]] * len(attempts)
    assert results(course, "copieur")["score"] == 20
