"""A result rests on the code that can change it, and on no other."""

import json
import os
import shutil
import subprocess
import sys

import grimp
import pytest

from graders.authoring.new_course import create_course
from graders.engine import engine_files
from tests.support import ASSIGNMENTS, ROOT, arbres, new_declared_apart

STARTS = [f"graders.grading.{name}" for name in ("examiner", "one_submission", "practice")]
# What the engine imports and does not cover, and why a change there outdates no result.
LEFT_OUT = {
    "graders": "It is empty.",
    "graders.course.folder": "The settings that it reads are in the fingerprint, as values.",
    "graders.course.layout": "It says where files lie. Their content is in the fingerprint.",
    "graders.course.moved_paths": "It only words an error that stops the command.",
    "graders.course.settings": "It says which files are modules, which the fingerprint covers.",
    "graders.engine": "It only makes digests.",
    "graders.errors": "An error stops the command, and gives no result.",
    "graders.lms": "Two helpers read file names. The rest is about collecting.",
    "graders.records": "It stores results, and reads the inputs that the fingerprint covers.",
    "graders.store": "It stores results, and reads the inputs that the fingerprint covers.",
}
DIGESTS = """
import json, sys
from pathlib import Path
from graders.course.folder import Course
from graders.engine import engine_digest, installation_digest
from graders.notebook.master import read_master
from graders.notebook.used_content import content_digest

found = {"engine": engine_digest(), "installation": installation_digest()}
for course in map(Course.open, map(Path, sys.argv[1:])):
    for name in course.assignments():
        notebooks = [read_master(path) for path in course.sources(name)]
        found[f"{course.root.name}/{name}"] = content_digest(course, name, notebooks)
assert not {"arbres_ref", "graders.exercises", "graders.student"} & {*sys.modules}
print(json.dumps(found))
"""
TREES = {f"trees/{name}" for name in ASSIGNMENTS}


def test_all_that_grading_imports_is_covered_or_left_out_for_a_reason():
    graph = grimp.build_graph("graders", "arbres_ref", cache_dir=None)
    paths = (
        path.relative_to(ROOT).with_suffix("") for path in engine_files() if path.suffix == ".py"
    )
    covered = {".".join(path.parts).removesuffix(".__init__") for path in paths}
    imported = {
        name for module in covered for name in graph.find_modules_directly_imported_by(module)
    }
    packages = tuple(f"{name}." for name in LEFT_OUT if name != "graders")
    others = {*STARTS, *imported} - covered - {*LEFT_OUT}
    assert {name for name in others if not name.startswith(packages)} == set()


@pytest.fixture(scope="module")
def outdated_by(tmp_path_factory):
    """A function that edits a file in a copy of arbres, and says which digests have changed."""
    place = tmp_path_factory.mktemp("edited")
    for package in ("graders", "arbres_ref"):
        shutil.copytree(ROOT / package, place / package)
    create_course(place / "trees")
    create_course(other := place / "other", "en")
    for name in ("tp1", "tp7"):
        arbres(other, "new", name)
    new_declared_apart(other, "borrower")
    with (other / "exercises/borrower_ref.py").open("a") as reference:
        reference.write("from graders.exercises.mistakes import (\n    tables,\n)\n")

    def digests():
        command = [sys.executable, "-B", "-c", DIGESTS, "trees", "other"]
        env = os.environ | {"PYTHONPATH": str(place)}
        return json.loads(subprocess.check_output(command, cwd=place, env=env))

    def outdated_by(*names):
        originals = {place / name: (place / name).read_text() for name in names}
        for path, text in originals.items():
            path.write_text(f"{text}EDITED = True\n")
        after = digests()
        for path, text in originals.items():
            path.write_text(text)
        assert after.pop("installation") != before["installation"]
        return {name for name in after if after[name] != before[name]}

    before = digests()
    return outdated_by


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edited", "outdated"),
    [
        (["graders/web/app.py", "graders/cli.py", "graders/authoring/leaks.py"], set()),
        (["graders/judge/credit.py"], {"engine"}),
        (["graders/exercises/mistakes/arrays.py"], {"trees/tp7"}),
        (["graders/exercises/mistakes/tables.py"], {"trees/tp7", "other/borrower"}),
        (["graders/student/tp3.py"], {"trees/tp3"}),
        (["graders/student/figures.py"], TREES),
        (["arbres_ref/impurity.py"], TREES | {"other/borrower"}),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_an_edit_outdates_only_the_assignments_that_use_the_file(outdated_by, edited, outdated):
    assert outdated_by(*edited) == outdated
