"""Signs in the gradebook that a grade cannot be vouched for."""

from graders.records.gradebook import Entry


def doubt_about(entry: Entry) -> str:
    """The cause and the remedy, or nothing."""
    return ""
