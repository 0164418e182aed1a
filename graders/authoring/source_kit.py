"""The kit for a notebook that runs in its course. It is made from the source as it is imported."""

import atexit
import importlib.util
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from graders.course.folder import CONFIG, Course
from graders.files import fill
from graders.judge.exercise import DECLARED
from graders.judge.public import public_checks
from graders.notebook.kit_code import kit_code
from graders.notebook.self_checks import KIT
from graders.notebook.shipped_kit import CHECKS, kit_files


def import_source_kit() -> None:
    """Make `arbres_kit` the one that releasing the current folder's assignment would ship."""
    here, files = Path.cwd().resolve(), {}
    if root := next((folder for folder in here.parents if (folder / CONFIG).is_file()), None):
        course = Course.open(root)
        for assignment in course.assignments():
            if here in (course.folder(s, assignment).resolve() for s in ("source", "release")):
                is_source = here == course.folder("source", assignment).resolve()
                files = kit_files(course, assignment, runs_source=not is_source)
                if is_source and not files:  # the notebook has not been saved since the import
                    files = kit_code(course.words.language, ()) | {CHECKS: b"{}"}
    if not files:
        raise ModuleNotFoundError(f"No module named {KIT!r}", name=KIT)
    fill(made := Path(tempfile.mkdtemp()), files)
    atexit.register(shutil.rmtree, made, ignore_errors=True)
    spec = importlib.util.spec_from_file_location(KIT, made / KIT / "__init__.py")
    assert spec and spec.loader
    spec.submodule_search_locations = [str(made / KIT), str(here / KIT)]
    sys.modules[KIT] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[KIT])
    vars(sys.modules[f"{KIT}.selfcheck"])["checks_declared_here"] = _checks_declared_here


def _checks_declared_here(name: str) -> Any:
    """As a release would have them, from the kernel's latest declaration of that name."""
    item = {item.name: item for item in DECLARED}.get(name)
    needs = getattr(item, "dependencies", ())
    return json.loads(json.dumps(public_checks([*needs, item] if item else [])))
