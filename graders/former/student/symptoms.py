"""Former path of `graders.kit.symptoms`."""

from graders.kit.symptoms import *  # noqa: F403
