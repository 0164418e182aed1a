"""Wrong results that two answers have on every hidden case, and hardly any other.

People who work apart make the same slips, and the larger the class, the more often. So a shared
fault `stands_alone` only if the code that makes it is unusual too.
"""

import keyword
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from graders.judge.verdict import Verdict
from graders.reports.answers import Answer
from graders.reports.lessons import is_named, linked, raised, signs
from graders.reports.shared_text import STRING_OR_COMMENT, Pair

_RUN = 4  # tokens
_UNUSUAL_RUNS = 6  # more than one changed token makes
_ALIKE = 0.8
_TOKEN = re.compile(r"\d*\.?\d+(?:e-?\d+)?|\.?\w+|\*\*|//|[<>=!]=|\S")

Trait = tuple[str, ...]
"""A run of tokens, whatever the variables are called; or an odd number, alone."""


@dataclass(frozen=True)
class Fault:
    holders: int
    stands_alone: bool


def shared_faults(
    answers: Sequence[Answer], given: Sequence[str], rare: int
) -> Iterator[tuple[Pair, Fault]]:
    """Those that at most `rare` answers have. `given` is what the course itself wrote."""
    if not (found := list(_rare_behaviours(answers, rare))):
        return
    traits = {text: _traits(text) for text in {answer.text for answer in answers}}
    holders = Counter(trait for answer in answers for trait in traits[answer.text])
    usual = {trait for text in given for trait in _traits(text)}
    for alike in found:
        for pair in combinations(alike, 2):
            one, other = (traits[answers[index].text] for index in pair)
            unusual = [trait for trait in (one & other) - usual if holders[trait] <= rare]
            same_code = len(one & other) >= _ALIKE * len(one | other)
            odd_number = any(len(trait) == 1 for trait in unusual)
            stands_alone = odd_number or (same_code and len(unusual) >= _UNUSUAL_RUNS)
            yield pair, Fault(len(alike), stands_alone)


def _rare_behaviours(answers: Sequence[Answer], rare: int) -> Iterator[list[int]]:
    """A rare variant of a common fault is not rare."""
    places = {answer: index for index, answer in enumerate(answers)}
    wrong = [a for a in answers if a.verdict and a.verdict.behaviour and a.verdict.counterexample]
    for family in linked(wrong, lambda answer: signs(answer.verdict) if answer.verdict else []):
        alike = defaultdict(list)
        for answer in family if len(family) <= rare else ():
            if answer.verdict and _is_own(answer.verdict):
                alike[answer.verdict.behaviour].append(places[answer])
        yield from (found for found in alike.values() if len(found) > 1)


def _is_own(verdict: Verdict) -> bool:
    """Not a mistake that the course foresees, nor a crash: all crashes look alike."""
    return not is_named(verdict) and not raised(verdict)


def _traits(code: str) -> set[Trait]:
    bare = STRING_OR_COMMENT.sub(lambda found: "" if found.lastgroup else "text", code)
    tokens = [
        "name" if token.isidentifier() and not keyword.iskeyword(token) else token
        for token in _TOKEN.findall(bare)
    ]
    runs = {tuple(tokens[at : at + _RUN]) for at in range(len(tokens) - _RUN + 1)}
    return runs | {(token,) for token in tokens if _is_odd_number(token)}


def _is_odd_number(token: str) -> bool:
    """Such as 0.137, but not 0.25, 1e-12 or 99999."""
    digits = token.partition("e")[0].replace(".", "").strip("0")
    return digits.isdecimal() and len(digits) >= 3 and len(set(digits)) > 1
