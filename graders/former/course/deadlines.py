"""Former path of the late-submission plugin."""

from graders.records.deadlines import LatePenalty

__all__ = ["LatePenalty"]
