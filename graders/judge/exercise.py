"""Declarations. Labels and hints are in the course's language, with code in backticks."""

import inspect
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from graders.errors import ArbresError
from graders.kit.symptoms import SYMPTOMS
from graders.kit.trial import Args


class DeclarationError(ArbresError):
    """An exercise is declared wrongly."""


def _require(condition: object, message: str) -> None:
    if not condition:
        raise DeclarationError(message)


def _require_functions(owner: str, **given: object) -> None:
    for option, value in given.items():
        _require(value is None or callable(value), f"{owner}: {option}= takes a function.")


@contextmanager
def blamed(what: str, remedy: str) -> Iterator[None]:
    """Report a failure of the author's own code with the place where it happened."""
    try:
        yield
    except DeclarationError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [f for f in frames if Path(f.filename).parent != Path(__file__).parent]
        lines = [
            f"{f.filename}, line {f.lineno}: " for f in theirs if f.filename == theirs[0].filename
        ]
        where = lines[-1] if lines else ""
        raise DeclarationError(f"{where}{what:.120} raises {error!r:.120}. {remedy}") from error


def require_tuples(cases: Iterable[object], owner: str) -> None:
    for args in cases:
        _require(
            isinstance(args, tuple),
            f"{owner}: a case is a tuple of arguments. Write ({args!r:.60},) for one argument.",
        )


@dataclass(frozen=True)
class Group:
    """Cases that earn their share of the points together: all must pass."""

    label: str
    weight: float
    _: KW_ONLY
    cases: Sequence[Args] = ()
    """Fixed cases, each a tuple of arguments."""
    draw: Callable[[Random], Args] | None = None
    """Makes one random case, using only the generator that it is given."""
    count: int = 40
    """How many cases to draw."""
    public: bool = False
    """Whether the self-check shows the fixed cases."""
    key: str = ""
    """What seeds the draws in place of the label, which can then be reworded freely."""

    def __post_init__(self) -> None:
        owner = f"Group {self.label!r}"
        _require(self.weight > 0 and self.count > 0, f"{owner}: give a positive weight and count.")
        _require(self.cases or self.draw, f"{owner} is empty: give it cases= or draw=.")
        require_tuples(self.cases, owner)
        _require_functions(owner, draw=self.draw)
        _require(isinstance(self.key, str), f"{owner}: key= takes text.")

    @property
    def id(self) -> str:
        return self.key or self.label


@dataclass(frozen=True)
class Mistake:
    """A wrong implementation. An answer that fails in the same way gets the hint."""

    id: str
    hint: str
    wrong: Callable[..., Any]


@dataclass(frozen=True)
class Oversight:
    """A kind of input. An answer that fails only where `when(*args)` holds gets the hint."""

    id: str
    hint: str
    when: Callable[..., object]


@dataclass(frozen=True, eq=False)
class Exercise:
    """A function to write. It has the name and the parameters of `reference`."""

    reference: Callable[..., Any]
    _: KW_ONLY
    groups: Sequence[Group]
    needs: Sequence["Exercise"] = ()
    """Earlier exercises that an answer may call. If one fails, the judge stands in for it."""
    valid: Callable[..., object] = lambda *args: True
    """The statement's contract. Drawn and shrunk cases stay inside it."""
    accepted: Callable[..., Sequence[Any]] | None = None
    """Every right result, where there can be several, as with ties."""
    scale: Callable[..., Any] = lambda *args: 1.0
    """The size of the problem, for the tolerance: one number, or one per item of the result."""
    examples: Sequence[Args] = ()
    """Cases for the self-check only."""
    mistakes: Sequence[Mistake | Oversight] = ()
    bars: Sequence[str] = ()
    """Packages that would do the exercise for the student. The whole notebook loses them."""
    equivalent: Mapping[str, str] = field(default_factory=dict)
    """Right mutants of the model answer, as `arbres check` prints them, with the reason."""

    def __post_init__(self) -> None:
        _require(
            getattr(self.reference, "__name__", "").isidentifier(),
            "An exercise's reference is a function made with def, named as in the notebook.",
        )
        _require(
            any(group.draw for group in self.groups),
            f"{self.name}: add a Group with draw=, or a table of results would earn full marks.",
        )
        _require(
            all(isinstance(needed, Exercise) for needed in self.needs),
            f"{self.name}: needs= lists Exercise objects, not names or functions.",
        )
        _require(not isinstance(self.bars, str), f"{self.name}: write bars=[{self.bars!r}].")
        require_tuples(self.examples, self.name)
        _require_functions(self.name, valid=self.valid, accepted=self.accepted, scale=self.scale)
        ids = [group.id for group in self.groups]
        for key in (group.key for group in self.groups if group.key):
            _require(ids.count(key) == 1, f"{self.name}: two groups have the key {key!r}.")
        taken = list(SYMPTOMS)
        for mistake in self.mistakes:
            _require(mistake.id not in taken, f"{self.name}: rename the mistake {mistake.id!r}, "
                     "as another one or a built-in symptom has that id.")  # fmt: skip
            taken.append(mistake.id)

    @property
    def name(self) -> str:
        return self.reference.__name__

    @property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.reference).parameters)

    @property
    def dependencies(self) -> list["Exercise"]:
        """What it needs, directly or not."""
        return list(dict.fromkeys(e for need in self.needs for e in (*need.dependencies, need)))


@dataclass(frozen=True)
class WrongAnswer:
    """A common wrong answer to a question."""

    id: str
    hint: str
    answer: float | str


@dataclass(frozen=True, eq=False)
class Question:
    """A variable to set: a number, or letters among `choices`, such as "b" or "ac"."""

    name: str
    answer: float | str
    _: KW_ONLY
    hint: str
    """Shown for a wrong answer that is not among `mistakes`."""
    choices: str = ""
    within: float = 0.0
    """How far from the answer a number may be."""
    mistakes: Sequence[WrongAnswer] = ()

    def __post_init__(self) -> None:
        _require(self.name.isidentifier(), f"{self.name!r} must be the name of a variable.")
        if isinstance(self.answer, str) or self.choices:
            _require(
                isinstance(self.answer, str) and set() < set(self.answer) <= set(self.choices),
                f'{self.name}: give choices="abcd" and an answer made of those letters.',
            )


Item = Exercise | Question
