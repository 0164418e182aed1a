import shutil

import pytest

from tests.support import arbres
from tests.web.service import Service, enrol


@pytest.fixture(scope="module")
def serving(released, tmp_path_factory):
    """`serving("tp1")` is a service with that TP open. Its tests each use students of their own."""

    def start(tp, *options, jobs=1, **popen):
        folder = shutil.copytree(released(tp), tmp_path_factory.mktemp("served") / "course")
        tokens = enrol(folder)
        arbres(folder, "open", tp, *options)
        return Service(folder, tokens, "--jobs", str(jobs), **popen)

    return start
