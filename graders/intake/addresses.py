"""Under which name the LMS sent each student's work, and so where the feedback must go."""

from dataclasses import dataclass

from graders.lms.layouts import Sender
from graders.store.documents import Document


@dataclass(frozen=True)
class Address:
    sender: Sender
    file: str
    """The name of one of the files in the LMS's zip."""


ADDRESSES = Document("addresses", dict[str, Address])
"""By student."""
