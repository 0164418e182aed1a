"""Former path of `graders.kit.plain`."""

from graders.kit.plain import *  # noqa: F403
