"""Former path of `graders.kit.selfcheck`."""

from graders.kit.selfcheck import *  # noqa: F403
