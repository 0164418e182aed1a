"""What `check` finds by comparing an assignment's variants: ties, and answers that coincide."""

from collections.abc import Iterator, Sequence

from graders.authoring.variants import named
from graders.course.folder import Course
from graders.grading.assignment_plan import Plan
from graders.judge.exercise import Exercise, Item, Question
from graders.judge.judge import is_right_answer
from graders.judge.local import misjudged_mistakes
from graders.judge.variants import Variant
from graders.kit.trial import Trial, outcome_of
from graders.notebook.own_declarations import with_other_ties
from graders.notebook.variant_cells import has_places, left_unfilled


def _values(plan: Plan) -> dict[str, Item]:
    """The answers that are one value, and are compared with it."""
    items = (item for skeleton in plan.skeletons for item in skeleton.points)
    return {
        item.name: item
        for item in items
        if isinstance(item, Question)
        or (isinstance(item, Exercise) and item.variable and not (item.drive or item.holds))
    }


def _accepts(plan: Plan, item: Item, other: Item) -> bool:
    """Whether the model's answer to `other` is a right answer to `item`."""
    value = other.answer if isinstance(other, Question) else other.reference
    if isinstance(item, Question):
        return is_right_answer(item, value)
    return Trial(plan.suites[item].cases[0], outcome_of(lambda: value, (), 0)).right


def ties(course: Course, plan: Plan, variants: Sequence[Variant]) -> Iterator[str]:
    """The answers that would be judged wrong if a tie were broken the other way."""
    if not _values(plan):
        return
    tied: dict[str, list[int]] = {}
    outcomes = with_other_ties(course, plan.assignment, [variant.code for variant in variants])
    for number, declared in zip(plan.numbers, outcomes, strict=True):
        values, notebooks = _values(plan.of(number)), () if isinstance(declared, str) else declared
        for name, other in (pair for own in dict(notebooks).values() for pair in own.items()):
            if name in values and not _accepts(plan.of(number), values[name], other):
                tied.setdefault(name, []).append(number)
    for name, numbers in tied.items():
        yield (
            f"{name} rests on a tie in {named(numbers, variants)}: another way to break it gives "
            "another answer. Have the draw avoid ties, or list the right answers in accepted="
        )


def coincidences(plan: Plan, variants: Sequence[Variant]) -> Iterator[str]:
    """The variants that have the same values, or between which an answer could be copied."""
    twins: dict[str, list[int]] = {}
    for variant in variants:
        twins.setdefault(variant.code, []).append(variant.number)
    for numbers in (numbers for numbers in twins.values() if numbers[1:]):
        yield f"The values of {named(numbers, variants)} coincide: the draw gives too few others."
    distinct = [numbers[0] for numbers in twins.values()]
    values = {number: _values(plan.of(number)) for number in distinct}
    for name in _values(plan):
        alike: list[list[int]] = []
        for number in distinct:
            own = values[number][name]
            fitting = (g for g in alike if _accepts(plan.of(g[0]), values[g[0]][name], own))
            if group := next(fitting, None):
                group.append(number)
            else:
                alike.append([number])
        if len(alike) == 1 and distinct[1:]:
            yield f"{name}: the answers of all the variants coincide."
        elif shared := [named(group, variants) for group in alike if group[1:]]:
            yield f"{name}: the answers coincide in {'; in '.join(shared)}."


def hidden_mistakes(plan: Plan, variants: Sequence[Variant]) -> Iterator[str]:
    """The declared mistakes that a variant, other than the first, would not tell apart."""
    for number in plan.numbers[1:]:
        own = plan.of(number)
        for name, item in _values(own).items():
            found = misjudged_mistakes(item if isinstance(item, Question) else own.suites[item])
            yield from (f"{name}, on {named([number], variants)}: {said}" for said in found)


def unfilled(plan: Plan, variants: Sequence[Variant]) -> Iterator[str]:
    texts = (s.source for k in plan.skeletons for s in k.slots if s.kind == "markdown")
    names = (name for text in texts for name in left_unfilled(text, variants[0].texts))
    for name in dict.fromkeys(names):
        cause = f"the draw gives no {name}" if name.isidentifier() else "only a name is filled in"
        yield f"Students will read {{{{ {name} }}}} as it is, since {cause}."
    for item in (item for skeleton in plan.of(1).skeletons for item in skeleton.points):
        hints = [each.hint for each in item.mistakes] if isinstance(item, Item) else []
        if any(map(has_places, [*hints, item.hint] if isinstance(item, Question) else hints)):
            yield f"{item.name}: double braces are not filled in a hint. Write it as an f-string."
