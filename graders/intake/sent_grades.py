"""The sheets that were filled in for the LMS, which keeps a grade that we have since withdrawn."""

from dataclasses import dataclass, field

from graders.store.documents import Document


@dataclass
class Sent:
    grades: dict[str, str] = field(default_factory=dict)
    """The last that each student was given in a sheet."""
    sheets: list[str] = field(default_factory=list)
    """A digest of each file, which may be written over."""


SENT = Document("sent", Sent)


@dataclass
class GivenOut:
    ever: bool = False
    """Whether a grade has been written to an export or a feedback page."""


GIVEN_OUT = Document("given-out", GivenOut)
