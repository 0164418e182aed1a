"""Former path of the classes that plug into nbgrader."""

from graders.authoring.release_steps import AddKitAndRefuseLeaks, ClearAnswers
from graders.grading.autograde_plugin import SandboxedGrading

__all__ = ["AddKitAndRefuseLeaks", "ClearAnswers", "SandboxedGrading"]
