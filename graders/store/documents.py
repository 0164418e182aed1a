"""Records that are read and written whole, one of each kind for an assignment."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec
from sqlalchemy import select

from graders.course.folder import Course
from graders.store.connection import put
from graders.store.ledger import reading, writing
from graders.store.schema import DOCUMENT

T = TypeVar("T")


@dataclass(frozen=True)
class Document(Generic[T]):
    kind: str
    shape: type[T]

    def read(self, course: Course, assignment: str) -> T:
        """One that was never written reads as `{}`."""
        stored = select(DOCUMENT.c.value).filter_by(assignment=assignment, kind=self.kind)
        with reading(course) as db:
            return msgspec.convert(db.scalar(stored) or {}, self.shape)

    def write(self, course: Course, assignment: str, value: T) -> None:
        """Nothing is written if it has not changed."""
        if value != self.read(course, assignment):
            with writing(course) as db:
                key = {"assignment": assignment, "kind": self.kind}
                put(db, DOCUMENT, key, {"value": msgspec.to_builtins(value)})
