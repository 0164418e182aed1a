"""What an executor runs: grading on a sandbox of its own, with no course folder."""

from dataclasses import dataclass
from functools import cached_property

from graders.errors import ArbresError
from graders.grading.assignment_plan import Plan
from graders.grading.model_check import ModelOutcome, check_model, on_all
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

    def model_on(self, variant: int) -> tuple[int, ModelOutcome]:
        return variant, check_model(self.plan.of(variant), self.sandbox)

    def model(self) -> ModelOutcome:
        if self.plan.variants:
            self.outcome = self.outcome or on_all(map(self.model_on, self.plan.numbers))
        self.outcome = self.outcome or check_model(self.plan, self.sandbox)
        if self.outcome.problem and not self.ignore_model:
            raise ArbresError(
                f"{self.outcome.problem} Nothing was graded: to go on anyway, pass --ignore-model."
            )
        return self.outcome

    def warm(self) -> None:
        """Do now what the first submission would otherwise wait for."""
        self.model()
        for suite in self.plan.of(1).suites.values():
            _ = suite.patterns

    def grade(
        self,
        student: str,
        files: dict[str, bytes],
        variant: int | None = None,
        outcome: ModelOutcome | None = None,
    ) -> Graded:
        """`outcome` is the model's, if other examiners have found it."""
        self.outcome = self.outcome or outcome
        plan = self.plan.of(variant)
        return grade_submission(plan, self.sandbox, student, files, self.model().harmless)
