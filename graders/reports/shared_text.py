"""Long passages of comments or prose that two answers have, and hardly any other.

Texts are cut into overlapping phrases, and only texts that hold the same rare phrases are ever
compared, so the cost is linear in the class.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from graders.notebook import syntax

PHRASE = 6  # words
LONG_COMMENT, LONG_PROSE = 12, 20  # words in a row, or twice as many in several passages

Span = tuple[int, int]
Pair = tuple[int, int]
"""Two answers, by their places in the class."""

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_NOT_PROSE = re.compile(r"(?s)```.*?```|\$\$.*?\$\$|\$[^$\n]*\$|!\[[^\n)]*|(?:https?|data):\S+")
STRING_OR_COMMENT = re.compile(
    r'''(?s)(?P<doc>""".*?"""|'{3}.*?'{3})|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|'''
    r"(?P<comment>#[^\n]*(?:\n[ \t]*#[^\n]*)*)"
)


@dataclass(frozen=True)
class _Text:
    spans: list[Span]
    phrases: dict[int, str]
    """By the place of their first word."""


@dataclass(frozen=True)
class Passage:
    words: int
    holders: int
    """How many of the texts have most of it."""
    spans: tuple[list[Span], list[Span]]


def phrases_of(texts: Iterable[str]) -> set[str]:
    """All that could be quoted from these texts, as prose or as comments."""
    return {
        phrase
        for text in texts
        for blocks in (_prose(text), _comments(text), [[(0, len(text))]])
        for phrase in _words(text, blocks).phrases.values()
    }


def shared_passages(
    texts: Sequence[str], is_code: bool, given: Container[str], rare: int
) -> Iterator[tuple[Pair, Passage]]:
    """A phrase counts if it was not `given` to the class, and at most `rare` texts have it."""
    cut = {text: _words(text, (_comments if is_code else _prose)(text)) for text in set(texts)}
    holders: dict[str, list[int]] = defaultdict(list)
    for index, text in enumerate(texts):
        for phrase in set(cut[text].phrases.values()):
            holders[phrase].append(index)
    in_common: Counter[Pair] = Counter()
    for phrase, found in holders.items():
        if 1 < len(found) <= rare and phrase not in given:
            in_common.update(combinations(found, 2))

    def is_ordinary(phrase: str) -> bool:
        return phrase in given or len(holders[phrase]) > rare

    long = LONG_COMMENT if is_code else LONG_PROSE
    for pair in sorted(pair for pair, count in in_common.items() if count * PHRASE >= 2 * long):
        one, other = (cut[texts[index]] for index in pair)
        both = {*one.phrases.values()} & {*other.phrases.values()}
        (spans, lengths), (theirs, _) = (_runs(w, both, is_ordinary) for w in (one, other))
        if max(lengths, default=0) >= long or sum(lengths) >= 2 * long:
            counts = sorted(len(holders[phrase]) for phrase in both if not is_ordinary(phrase))
            yield pair, Passage(sum(lengths), counts[len(counts) // 2], (spans, theirs))


def _runs(
    words: _Text, both: set[str], is_ordinary: Callable[[str], bool]
) -> tuple[list[Span], list[int]]:
    """Where the text has phrases of `both`, and how many words of each run are not ordinary."""

    def covered(counts: Callable[[str], bool]) -> set[int]:
        return {at + n for at, p in words.phrases.items() if counts(p) for n in range(PHRASE)}

    shared, ordinary = covered(both.__contains__), covered(is_ordinary)
    runs: list[list[int]] = []
    for at in sorted(shared):
        if not any(words.phrases.get(start) in both for start in range(at - PHRASE + 1, at)):
            runs.append([])
        runs[-1].append(at)
    runs = [run for run in runs if not ordinary.issuperset(run)]
    spans = [(words.spans[run[0]][0], words.spans[run[-1]][1]) for run in runs]
    return spans, [len({*run} - ordinary) for run in runs]


def _words(text: str, blocks: Iterable[list[Span]]) -> _Text:
    """No phrase goes from one block to the next. Case, figures and punctuation are left out."""
    words = _Text([], {})
    for block in blocks:
        found = [word for start, end in block for word in _WORD.finditer(text, start, end)]
        found = [word for word in found if len(word[0]) > 1 or word[0] in "a\xe0"]  # not a symbol
        plain = [word[0].casefold().replace("’", "'") for word in found]
        for at in range(len(plain) - PHRASE + 1):
            words.phrases[len(words.spans) + at] = " ".join(plain[at : at + PHRASE])
        words.spans.extend(word.span() for word in found)
    return words


def _prose(text: str) -> list[list[Span]]:
    """There is one natural way to write a formula, so formulas and code are left out."""
    edges = [0, *(edge for found in _NOT_PROSE.finditer(text) for edge in found.span()), len(text)]
    return [list(zip(edges[::2], edges[1::2], strict=True))]


def _comments(code: str) -> Iterator[list[Span]]:
    """Comments and docstrings, but for their lines of code. The code need not be valid."""
    for found in STRING_OR_COMMENT.finditer(code):
        if found.lastgroup:
            lines = re.compile(".+").finditer(code, *found.span())
            yield [line.span() for line in lines if not _is_code(line[0])]


@lru_cache(maxsize=4096)
def _is_code(line: str) -> bool:
    line = re.sub(r"^el(?=if )", "", line.lstrip("#> \t").rstrip())
    if not re.search(r"[=(\[]|^(for|if|while|return|import|from) ", line):
        return False
    return bool(syntax.statements(line + " pass" * line.endswith(":")))
