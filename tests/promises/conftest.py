import tarfile

import pytest

from tests.support import DATA, configure, confined


def _unpacked(name, folder, part=""):
    """The course of a stored archive, or of the `part` of it that is in that top folder."""
    with tarfile.open(DATA / name / "course.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # since 3.11.4
        archive.extractall(folder, [m for m in archive if part in ("", m.name.split("/")[0])])
    course = folder / part / "cours"
    if not confined():
        configure(course, "c.Arbres.sandbox = False")
    return course


@pytest.fixture(scope="session")
def unpack(tmp_path_factory):
    """`unpack()` is a fresh copy of the course that 1a9ef26 stored: see data/format1/README.md."""

    def fresh_course():
        return _unpacked("format1", tmp_path_factory.mktemp("format1"))

    return fresh_course


@pytest.fixture(scope="session")
def unpack_format2(tmp_path_factory):
    """`unpack_format2("best")` is a fresh copy of the course that 073f7c2 served under that
    `attempts` setting: see data/format2/README.md."""

    def fresh_course(setting):
        course = _unpacked("format2", tmp_path_factory.mktemp("format2"), setting)
        configure(course, "c.Lti.platforms = []")  # the stored platform's port is no longer ours
        return course

    return fresh_course
