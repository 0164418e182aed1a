"""The libraries under which results were graded, and whether they are still the installed ones."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from graders.course.folder import Course
from graders.store.documents import Document
from graders.store.folders import short_digest

_NAMED = 3


class Libraries(Struct, frozen=True):
    prefix: str
    folders: list[str]
    distributions: list[str]

    @classmethod
    def installed(cls, kernels_folders: Iterable[str]) -> "Libraries":
        """Ours, which the reference uses, and the kernels'."""
        folders = sorted({*filter(os.path.isabs, sys.path), *kernels_folders})
        return cls(sys.prefix, folders, _distributions(folders))

    @property
    def digest(self) -> str:
        return short_digest(self.distributions)

    @property
    def are_here(self) -> bool:
        """False where the course was copied to another machine, which cannot tell."""
        return Path(self.prefix).is_dir()

    def changes(self) -> str:
        added = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        now, then = {*_distributions([*self.folders, *added])}, {*self.distributions}
        return "; ".join(
            f"{word} {', '.join(sorted(names)[:_NAMED])}{'...' * (len(names) > _NAMED)}"
            for word, names in (("was", then - now), ("now", now - then))
            if names
        )


def _distributions(folders: Iterable[str]) -> list[str]:
    return sorted({entry.stem for folder in folders for entry in Path(folder).glob("*.*-info")})


LIBRARIES = Document("libraries", dict[str, Libraries])
"""By digest. The course has one such document, under no assignment."""


def remember_libraries(course: Course, libraries: Libraries) -> None:
    LIBRARIES.write(course, "", LIBRARIES.read(course, "") | {libraries.digest: libraries})
