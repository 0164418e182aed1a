"""Former path of `graders.kit.trial`."""

from graders.kit.showing import show  # noqa: F401
from graders.kit.trial import *  # noqa: F403
