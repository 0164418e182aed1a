"""Former path of `graders.kit.diagnosis`."""

from graders.kit.diagnosis import *  # noqa: F403
