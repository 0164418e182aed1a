"""The kit for a notebook that runs in its course. It is made from the source as it is imported."""

import atexit
import importlib.util
import shutil
import sys
import tempfile
from pathlib import Path

from graders.course.folder import CONFIG, Course
from graders.files import fill
from graders.notebook.self_checks import KIT
from graders.notebook.shipped_kit import kit_files


def import_source_kit() -> None:
    """Make `arbres_kit` the one that releasing the current folder's assignment would ship."""
    here, files = Path.cwd().resolve(), {}
    if root := next((folder for folder in here.parents if (folder / CONFIG).is_file()), None):
        course = Course.open(root)
        for assignment in course.assignments():
            if here in (course.folder(s, assignment).resolve() for s in ("source", "release")):
                files = kit_files(course, assignment)
    if not files:
        raise ModuleNotFoundError(f"No module named {KIT!r}", name=KIT)
    fill(made := Path(tempfile.mkdtemp()), files)
    atexit.register(shutil.rmtree, made, ignore_errors=True)
    spec = importlib.util.spec_from_file_location(KIT, made / KIT / "__init__.py")
    assert spec and spec.loader
    spec.submodule_search_locations = [str(made / KIT), str(here / KIT)]
    sys.modules[KIT] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[KIT])
