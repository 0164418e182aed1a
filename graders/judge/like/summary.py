"""What was inferred from an exercise's examples, in a few lines for its author."""

from collections.abc import Iterator
from typing import Any

from graders.judge.exercise import Exercise
from graders.judge.like import relations
from graders.judge.like.arguments import is_generator
from graders.judge.like.candidates import screen_of
from graders.judge.like.likeness import DATA_SET, Likeness
from graders.judge.like.nodes import EACH, INDEX, Place, is_record, is_sequence
from graders.judge.like.refusals import random_calls
from graders.judge.suite import Suite
from graders.judge.verdict import DRAWN
from graders.kit.made import DataFile, Made
from graders.kit.showing import brief
from graders.kit.tables import is_labelled, is_table

_SAMPLES, _MOST_FIELDS, _MOST_RELATIONS, _WIDTH = 2, 5, 4, 60
_BOUNDS = (relations.EQUALS, "is one less than", "is below", "is at most")


def summary(suite: Suite) -> list[str]:
    exercise = suite.exercise
    if not exercise.likeness:
        return []
    likeness = screen_of(exercise).likeness
    position = next(n for n, group in enumerate(exercise.groups) if group.key == DRAWN)
    cases = [suite.cases[i] for i in suite.spans[position] if i in suite.random]
    if not cases:
        return [f"{exercise.name}: no case could be drawn, so only its examples are tried."]
    count = f"{len(cases)} case{'s' * (len(cases) > 1)}"
    lines = [f"{exercise.name}: {count} drawn from its examples"]
    for number in range(max(map(len, likeness.examples))):
        lines.append(f"  {_name(exercise, (number,))}: {_argument(likeness, number)}")
    lines += [f"  {told}" for told in _relations(exercise, likeness)][:_MOST_RELATIONS]
    for share in screen_of(exercise).shares:
        number_of = f"{_name(exercise, (share.position,))} * len({_name(exercise, (share.rows,))})"
        lines.append(f"  {number_of} is whole")
    if not all(likeness.allows(case.args) for case in cases) and len(cases) < 12:
        lines.append("  those ranges gave too few cases, so they were widened a little")
    if not exercise.holds and (calls := sorted(random_calls(exercise))):
        lines.append(f"  an answer must call {' and '.join(calls)} exactly as the model does")
    for case in [cases[0], *cases[1:][len(cases) // 2 :]][:_SAMPLES]:
        given = ", ".join(map(_sample, case.args))
        lines.append(f"  such as {exercise.name}({given})")
    return lines


def _sample(arg: object) -> str:
    if isinstance(arg, DataFile):
        return f"<{len(arg.content.splitlines())} lines>"
    if not is_table(arg):
        return brief(arg, _WIDTH, 4)
    table: Any = arg
    rows = table.head(2).to_numpy(object) if is_labelled(table) else table[:3]
    return f"<{table.shape} from {brief(rows.tolist(), _WIDTH, 3)}>"


def _name(exercise: Exercise, place: Place) -> str:
    names, position = exercise.parameters, place[0]
    assert isinstance(position, int)
    name = names[position] if position < len(names) else f"argument {position + 1}"
    fields = (step[1] if type(step) is tuple else step for step in place[1:] if step != EACH)
    return name + "".join(f"[{field!r}]" for field in fields)


def _argument(likeness: Likeness, position: int) -> str:
    first = next(args[position] for args in likeness.examples if len(args) > position)
    if is_generator(first):
        return "a generator with another seed"
    if isinstance(first, DataFile):
        return f"some lines of {first.name}" if (position,) in likeness.lengths else first.name
    return "as given" if isinstance(first, Made) else _described(likeness, (position,))


def _described(likeness: Likeness, place: Place) -> str:
    part = likeness.parts[place][0]
    if is_record(part):
        if part.is_line:
            cells = [likeness.pools.get((*place, name)) for name in part.names]
            if len(told := {str(pool) for pool in cells}) == 1:
                return f"{len(cells)} {told.pop()}{_traits(likeness, place, 'record', None)}"
        names = [name for name in part.names if name != INDEX]
        fields = [
            f"{name[1] if type(name) is tuple else name}: {_described(likeness, (*place, name))}"
            + _traits(likeness, place[:-1], "sequence", name)
            for name in names[:_MOST_FIELDS]
        ]
        listed = "; ".join(fields + ["…"] * (len(names) > _MOST_FIELDS))
        return f"({listed}){_traits(likeness, place, 'record', None)}"
    if not is_sequence(part):
        return str(likeness.pools[place]) + _traits(likeness, place, "text", None)
    lengths = likeness.lengths[place]
    if lengths[-1] >= DATA_SET:
        return "some of the examples' rows, unchanged"
    count = " to ".join(map(str, dict.fromkeys([lengths[0], lengths[-1]])))
    if len(lengths) > 1 and len({length % 2 for length in lengths}) == 1:
        count += f" (always {'odd' if lengths[0] % 2 else 'even'})"
    items = _described(likeness, (*place, EACH)) if (*place, EACH) in likeness.parts else "none"
    return f"{count} items{_traits(likeness, place, 'sequence', None)}: {items}"


def _traits(likeness: Likeness, place: Place, sort: str, field: object) -> str:
    shared = likeness.traits.get((place, sort), {})
    told = [words for about, words in shared if about == field and not words.startswith("(")]
    return "".join(f", {words}" for words in told)


def _relations(exercise: Exercise, likeness: Likeness) -> Iterator[str]:
    """The strongest for each pair, of those that tie one argument to another."""
    told = set()
    for relation in likeness.relations:
        (first, at), (second, to) = relation.first, relation.second
        pair = frozenset([relation.first, relation.second])
        if at[0] != to[0] and pair not in told and _is_telling(likeness, relation):
            told.add(pair)
            words = "are among" if relation.words == relations.AMONG else relation.words
            said = f"{first} {_name(exercise, at)} {words} {second} {_name(exercise, to)}"
            yield " ".join(said.split())


def _is_telling(likeness: Likeness, relation: relations.Relation) -> bool:
    """Most of the others hold by chance."""
    (first, at), (second, to) = relation.first, relation.second
    if first in (relations.LENGTH, relations.WIDTH):
        return relation.words == relations.EQUALS and at in likeness.lengths
    if first == relations.VALUES:
        return relation.words == relations.AMONG and type(at[-1]) is not tuple
    if first == second == relations.NUMBER and likeness.pools[at].types != likeness.pools[to].types:
        return False  # such as a fraction that is below a seed
    is_index = first == relations.LARGEST and second == relations.NUMBER
    return relation.words in _BOUNDS and (is_index or first == relations.NUMBER)
