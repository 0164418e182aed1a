"""The release's self-check, made from outside the sandbox as the judge would make it."""

import ast
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from graders.grading.judge_notebook import used_by
from graders.judge.variants import Variant
from graders.kit import check_reports
from graders.kit.messages import Words
from graders.kit.plain import count
from graders.kit.report import Report
from graders.kit.telling import call_text
from graders.kit.trial import MISSING, Case, ChainedTask, Task, Trial
from graders.sandbox.host.state import State

_NOT_RAISED = (None, "NotImplementedError")


@dataclass(frozen=True)
class Checked:
    report: Report
    failing_call: str = ""
    """Python that raises the error which the report tells of."""


@dataclass(frozen=True)
class SelfCheck:
    path: Path
    """The release's file of checks. An assignment of ordinary tests has none."""
    words: Words
    variant: Variant | None = None

    @cached_property
    def checks(self) -> dict[str, Any]:
        if self.variant:
            return dict(json.loads(self.variant.checks))
        return dict(json.loads(self.path.read_bytes())) if self.path.is_file() else {}

    @cached_property
    def _cases(self) -> dict[str, list[Case]]:
        tried = {name: check for name, check in self.checks.items() if "cases" in check}
        return {name: check_reports.cases_of(check) for name, check in tried.items()}

    def of(self, name: str, state: State, code: list[ast.stmt]) -> Checked:
        """`code` is what the student has written, by which their calls are known."""
        words = self.words
        if not (check := self.checks.get(name)):
            unknown = words("check.unknown", name=repr(name), known=", ".join(self.checks))
            return Checked(Report(False, words("check.not-checked", name=name), [unknown]))
        if "form" in check:
            value = state.read(name).value
            return Checked(check_reports.on_question(name, value, check["form"], words))
        if not check["cases"]:
            is_defined = state.call(_task(check), [Case((), [None])], {}, True)[0].error != MISSING
            return Checked(check_reports.on_definition(name, is_defined, words))
        trials = self._trials(name, state)
        if not (failed := [trial for trial in trials if trial.fault]):
            return Checked(check_reports.on_success(check, trials, words))
        for needed in (need for need in check["needs"] if need in used_by(name, code)[1]):
            if any(trial.fault for trial in self._trials(needed, state)):
                return Checked(check_reports.on_dependency(check, trials, needed, words))
        meets_none = _task(check).drive and "'NoneType'" in failed[0].outcome.message
        chained = ChainedTask(**check["task"])
        if meets_none and not state.call(chained, [failed[0].case], {})[0].error:
            return Checked(check_reports.on_missing_return(check, trials, words))
        first = min(failed, key=lambda trial: count(trial.case.args))
        has_raised = (
            first.outcome.error not in _NOT_RAISED and str(first.outcome.error).isidentifier()
        )
        call = call_text(_task(check), first.case.args) if has_raised else ""
        return Checked(check_reports.on_failure(check, trials, words), call)

    def _trials(self, name: str, state: State) -> list[Trial]:
        cases = self._cases.get(name, [])
        return (
            list(map(Trial, cases, state.call(_task(self.checks[name]), cases, {})))
            if cases
            else []
        )


def _task(check: dict[str, Any]) -> Task:
    return Task(**check["task"])
