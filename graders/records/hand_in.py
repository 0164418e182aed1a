"""One hand-in, known by the digests of its files."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from graders.notebook.notices import Notice
from graders.records.submitted_files import RESERVED, TIMESTAMP, digest_of_all, read_named


def id_of(digest: str) -> str:
    return digest[:16]


@dataclass(frozen=True)
class HandIn:
    """Its files are read only when they are asked for."""

    folder: Path
    digests: dict[str, str]
    """Of each file, by name."""
    time: datetime | None
    cause: Notice | None = None
    """Why it cannot be read. It then holds its timestamp at most."""

    @cached_property
    def digest(self) -> str:
        return digest_of_all(self.digests)

    @property
    def id(self) -> str:
        return id_of(self.digest)

    @cached_property
    def paths(self) -> dict[str, Path]:
        """The student's own files."""
        return {name: self.folder / name for name in self.digests if name not in RESERVED}

    @cached_property
    def work(self) -> str:
        return digest_of_all({name: self.digests[name] for name in self.paths})

    @cached_property
    def files(self) -> dict[str, bytes]:
        return timestamp_in(self.folder) if self.cause else read_named(self.folder, self.digests)


def timestamp_in(folder: Path) -> dict[str, bytes]:
    try:
        with (folder / TIMESTAMP).open("rb") as file:
            return {TIMESTAMP: file.read(1000)}
    except OSError:
        return {}
