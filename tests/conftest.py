import gc
import os
import shutil
import sys

import filelock
import pytest
from hypothesis import settings

# Commands start twice as fast from cached bytecode, and nbgrader looks for `alembic` on the PATH.
sys.dont_write_bytecode = False
sys.modules.setdefault("rfc3987_syntax", None)  # as the CLI does
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # idle threads would spin
gc.set_threshold(100_000)  # as the CLI does

from tests.support import BIN, ROOT, SERVERS, Grading, arbres, configure, confined  # noqa: E402

os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(ROOT / "tests" / "shims"), os.environ.get("PYTHONPATH")])
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_sessionfinish():
    for server in SERVERS.values():
        server.close()


@pytest.fixture(scope="session")
def released(tmp_path_factory, worker_id):
    """`released("tp1")` is a course in which tp1 is released. It is shared: do not change it."""
    base = tmp_path_factory.getbasetemp()
    base = base if worker_id == "master" else base.parent

    def course_with(tp):
        folder = base / f"released-{tp}"
        with filelock.FileLock(base / f"released-{tp}.lock"):
            if not (folder / "release" / tp).exists():
                shutil.rmtree(folder, ignore_errors=True)
                arbres(base, "init", folder)
                configure(folder, f"c.Arbres.sandbox = {confined()}")
                (folder / ".arbres").mkdir()
                (folder / ".arbres" / "secret").write_text("the secret of the tests\n")
                arbres(folder, "release", tp)
        return folder

    return course_with


@pytest.fixture
def course(released, tmp_path):
    """A course of this test's own, with tp1 released."""
    return shutil.copytree(released("tp1"), tmp_path / "course")


@pytest.fixture(scope="session")
def grade(released):
    """Grades a tp1 notebook: see `Grading`."""
    with Grading(released("tp1")) as grading:
        yield grading
