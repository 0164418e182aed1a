"""Former path of `graders.kit.forms`."""

from graders.kit.forms import *  # noqa: F403
