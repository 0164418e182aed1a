import tarfile

import pytest

from tests.support import DATA, configure, confined


@pytest.fixture(scope="session")
def unpack(tmp_path_factory):
    """`unpack()` is a fresh copy of the course that 1a9ef26 stored: see data/format1/README.md."""

    def fresh_course():
        folder = tmp_path_factory.mktemp("format1")
        with tarfile.open(DATA / "format1" / "course.tar.xz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)  # since 3.11.4
            archive.extractall(folder)
        if not confined():
            configure(folder / "cours", "c.Arbres.sandbox = False")
        return folder / "cours"

    return fresh_course
