"""Former path of `graders.kit.trial`."""

from graders.kit.trial import *  # noqa: F403
