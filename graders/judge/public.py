"""What the self-check needs, precomputed so that no reference reaches the student."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from graders.judge.exercise import Exercise, Item, Question
from graders.judge.suite import Patterns, declared, drawn, size
from graders.kit.plain import encode, identity
from graders.kit.trial import Case, Outcome

_DRAWN, _KEPT = 30, 16


def public_cases(exercise: Exercise) -> list[Case]:
    """The public groups, the examples, and small cases drawn with a seed that is no secret."""
    fixed = [args for group in exercise.groups if group.public for args in group.cases]
    random = [case for g in exercise.groups for case in drawn(exercise, g, "public", _DRAWN)]
    random.sort(key=lambda case: size(case.args))
    cases = declared(exercise, [*fixed, *exercise.examples]) + random[:_KEPT]
    return list({identity(case.args): case for case in cases}.values())


def public_checks(items: Iterable[Item]) -> dict[str, Any]:
    """The content of the kit's checks file. A question's entry gives its form only."""
    return {
        item.name: {"form": item.choices} if isinstance(item, Question) else _checks(item)
        for item in items
    }


def _checks(exercise: Exercise) -> dict[str, Any]:
    cases = public_cases(exercise)
    patterns = Patterns(exercise, cases)
    return {
        "parameters": exercise.parameters,
        "needs": [needed.name for needed in exercise.dependencies],
        "cases": [encode([case.args, case.accepted, case.scale]) for case in cases],
        "lookalikes": [
            {"id": known.id, "hint": known.hint, "outcomes": list(map(_encoded, known.outcomes))}
            for known in patterns.lookalikes
            if any(known.outcomes)
        ],
        "zones": [dataclasses.asdict(zone) for zone in patterns.zones if any(zone.inside)],
    }


def _encoded(outcome: Outcome | None) -> Any:
    return outcome and encode([outcome.value, outcome.error])
