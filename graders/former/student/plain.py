"""Former path of `graders.kit.plain`."""

from graders.kit.compare import same  # noqa: F401
from graders.kit.plain import *  # noqa: F403
