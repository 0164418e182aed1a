"""What an executor runs: grading on a sandbox of its own, with no course folder."""

from dataclasses import dataclass
from functools import cached_property

from graders.errors import ArbresError
from graders.grading.assignment_plan import Plan
from graders.grading.model_check import ModelOutcome, check_model
from graders.grading.one_submission import Graded, grade_submission
from graders.sandbox.host.sandbox import Sandbox


@dataclass
class Examiner:
    plan: Plan
    ignore_model: bool = False
    outcome: ModelOutcome | None = None
    """Unless it is given, each examiner grades the model answer before its first submission."""

    @cached_property
    def sandbox(self) -> Sandbox:
        return Sandbox(self.plan.policy, self.plan.found)

    def close(self) -> None:
        if "sandbox" in vars(self):
            vars(self).pop("sandbox").close()

    def model(self) -> ModelOutcome:
        self.outcome = self.outcome or check_model(self.plan, self.sandbox)
        if self.outcome.problem and not self.ignore_model:
            raise ArbresError(
                f"{self.outcome.problem} Nothing was graded: to go on anyway, pass --ignore-model."
            )
        return self.outcome

    def warm(self) -> None:
        """Do now what the first submission would otherwise wait for."""
        self.model()
        for suite in self.plan.suites.values():
            _ = suite.patterns

    def grade(self, student: str, files: dict[str, bytes]) -> Graded:
        return grade_submission(self.plan, self.sandbox, student, files, self.model().harmless)
