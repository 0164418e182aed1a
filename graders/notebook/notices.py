"""Repairs, and the causes of a review."""

from msgspec import Struct

from graders.kit.messages import Message, message

_READ_WORK = (
    "refused-", "seen-", "busy", "killed", "drive", "property", "no-variant", "text-after-code",
)  # fmt: skip
# For the instructor; {} is the notice's subject. Students read the message `notice.KIND`.
KINDS = {
    "renamed": "graded the file {}",
    "bom": "ignored a byte order mark",
    "line-endings": "converted Windows line endings",
    "kernel": "ran it with the course's kernel instead of {}",
    "unlabelled": "recognised cells that had lost their metadata",
    "restored": "restored the cell {}",
    "other-values": "the notebook did not hold the values of the student's variant, which were "
    "put back",
    "kept": "kept the code typed into the cell {}",
    "duplicated": "the cell {} was there more than once",
    "moved": "found the answer to {} in another cell",
    "retyped": "put the cell {} back to its type",
    "rejoined": "joined a function that was cut across cells",
    "unmerged": "took text out of the code cell with which it was merged",
    "spaces": "replaced non-breaking or invisible spaces in code",
    "redefined": "{} is defined more than once; the last definition was graded",
    "stub-ignored": "ignored a leftover stub of {}",
    "foreign-cell": "ran the cell {}, which this release does not have, as an ordinary cell",
    "cell-stopped": "stopped the cell that starts with {} and kept only its definitions",
    "notebook-missing": "{} was not submitted",
    "bad-timestamp": "the submission time {} cannot be read, so no penalty applies",
    # Causes of a review.
    "no-notebook": "no notebook was submitted (found: {}): it may have been left elsewhere",
    "no-variant": "the student had been given no variant when this came: mark it by hand, or have "
    "it done again on their own copy, from the service or `arbres handout --each`",
    "no-module": "the module {} was not submitted: add it to the student's folder",
    "several-modules": "several files may be the same module, and differ ({}): keep one of them",
    "unreadable": "{} is not a readable notebook: it is cut short, or in another format",
    "other-assignment": "{} holds no answer to this assignment: it may belong to another one",
    "work-elsewhere": "the exercises are untouched, but the work may be in {}",
    "work-in-text": "the answer to {} is blank, but may be in a fenced block of a Markdown cell",
    "earlier-release": "it is from a release that did not ask for {}, and may answer that under "
    "another name: put the earlier name back, have it handed in again, or mark it by hand",
    "blank-after-work": "{} is blank or missing, though another submission has work in it: choose "
    "the one that counts with `arbres submissions` or the button Count this one",
    "text-after-code": "{} has written answers and no code, and another submission has code: "
    "choose the one that counts with `arbres submissions` or the button Count this one. The "
    "other's answers then earn nothing: if each has a part, hand in a notebook that has both",
    "overtaken": "it is older than the submission of {}, as when an old zip is collected: collect "
    "the latest, or choose the one that counts with `arbres submissions`",
    "lost": "the submission {} may count, and its files are lost: put back .arbres/archive/, or "
    "collect it again and then the latest, or choose another with `arbres submissions`",
    "several-attempts": "several notebooks differ ({}): keep one of them",
    "too-large": "the submission is over the limit of {}",
    "too-many-dead-cells": "more than {} cells hung or killed Python",
    "bad-partial-credit": "the test {} gave a score above its maximum",
    "unjudged": "the test {} reaches the self-check, which grades nothing there: make that cell "
    'the one line verifier("NAME")',
    "property": "the course's holds= fails on this answer to {}: mend it, and grade again",
    "drive": "the course's drive= fails by itself in {}: mend it, and grade again",
    "killed": "its process was killed or held up twice, perhaps for lack of memory: free some, or "
    "lower --jobs, and run `arbres grade` again",
    "busy": "the test {} measures time, and failed on a busy machine: run `arbres grade` again "
    "when the machine is idle",
    "seen-unwatched": "the code could hide a barred function ({}): read it, and mark it by hand",
    "seen-changed": "a test passed after the code had changed {}: read it, and mark it by hand",
    "seen-wildcard": "a test passed on an object that equals, or is close to, any value "
    "({}): read the code, and mark it by hand",
    # What the sandbox refused.
    "refused-read": "the sandbox refused to read {}: name it in c.Arbres.readable",
    "refused-write": "the sandbox refused to write {}: use the notebook's folder, or tempfile",
    "refused-network": "the sandbox refused the network: give the data in c.Arbres.readable",
    "refused-install": "the sandbox installs nothing: install {} for the course's kernel",
    "refused-call": "the sandbox refused a system call ({}); only --no-sandbox allows it",
    "refused-memory-mb": "the sandbox refused more memory: raise c.Limits.memory_mb",
    "refused-file-mb": "the sandbox refused a larger file: raise c.Limits.file_mb",
    "refused-disk-mb": "the sandbox refused more disk space: raise c.Limits.disk_mb",
    "refused-files": "the sandbox refused more files: raise c.Limits.files",
    "refused-processes": "the sandbox refused a process or a thread: raise c.Limits.processes",
    "refused-cell-seconds": "its processes used up the CPU time: raise c.Limits.cell_seconds",
    "refused-notebook-seconds": "it ran past its total time: raise c.Limits.notebook_seconds",
    "unforeseen": "grading failed with {}",
}


class Notice(Struct, frozen=True):
    kind: str
    subject: str = ""

    @property
    def shows_work(self) -> bool:
        """Whether this cause of a review came once the work was read, so that it can be shown."""
        return self.kind.startswith(_READ_WORK)

    @property
    def english(self) -> str:
        return KINDS[self.kind].format(self.subject)

    @property
    def message(self) -> Message:
        return message(f"notice.{self.kind}", subject=self.subject.replace("`", "'"))


class NeedsReview(Exception):
    """A submission cannot be graded without a human."""

    def __init__(self, kind: str, subject: object = "") -> None:
        self.cause = Notice(kind, str(subject).encode(errors="replace").decode()[:300])
