"""Declarations. Labels and hints are in the course's language, with code in backticks."""

import copy
import inspect
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from random import Random
from typing import Any

from graders.errors import ArbresError
from graders.judge.like.arguments import with_files, with_functions, with_generators
from graders.judge.like.drawing import draw
from graders.judge.like.examples import as_arguments, signature_of
from graders.judge.like.likeness import Likeness
from graders.judge.portable import NotPortable, source_of
from graders.judge.properties import Hidden, visible
from graders.judge.verdict import DRAWN, EXAMPLES, HIDDEN_EXAMPLES, OWN_GROUPS
from graders.kit.arranging import ARRANGEMENTS
from graders.kit.compare import Tolerance
from graders.kit.made import called
from graders.kit.messages import Words
from graders.kit.own_figures import with_plots
from graders.kit.plain import SCALARS, tables_in
from graders.kit.symptoms import SYMPTOMS
from graders.kit.tables import is_table
from graders.kit.trial import Args, Case, Task


class DeclarationError(ArbresError):
    """An exercise is declared wrongly."""


DECLARED: list["Item"] = []
"""What the running notebook has declared, in order."""


def _note(item: "Item") -> None:
    """Only a declaration that a notebook makes itself counts, and not a changed copy of one."""
    frame = sys._getframe(1)
    while frame.f_globals.get("__name__") == __name__ and frame.f_back:
        frame = frame.f_back
    if frame.f_globals.get("__name__") == "__main__":
        DECLARED.append(item)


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
        ours = (Path(__file__).parent, Path(inspect.getfile(called)).parent)
        theirs = [f for f in frames if Path(f.filename).parent not in ours]
        lines = [
            f"{f.filename}, line {f.lineno}: " for f in theirs if f.filename == theirs[0].filename
        ]
        where = lines[-1] if lines else ""
        raise DeclarationError(f"{where}{what:.120} raises {error!r:.120}. {remedy}") from error


def require_tuples(cases: Iterable[object], owner: str) -> None:
    for args in (args for args in cases if not isinstance(args, tuple)):
        shown = "X" if tables_in(args) else f"{args!r:.60}"
        raise DeclarationError(
            f"{owner}: a case is a tuple of arguments. Write ({shown},) for one argument."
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
        _require(not is_table(self.cases), f"{owner}: cases= lists tuples, as in [(X, y)].")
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
    wrong: Any
    """What the student wrote, in the place of the reference: a function, a class or a value."""
    credit: float | None = None
    """With partial credit, the least share that an answer named so keeps: see `credit.py`."""


@dataclass(frozen=True)
class Oversight:
    """A kind of input. An answer that fails only where `when(*args)` holds gets the hint."""

    id: str
    hint: str
    when: Callable[..., object]
    credit: float | None = None
    """As for a Mistake."""

    def applies(self, args: Args) -> bool:
        return bool(called(self.when, args))


@dataclass(frozen=True)
class ModelAnswer:
    """Where a notebook has the model answer of an exercise that it declares."""

    source: str
    """The answer's cell, or its module, with the solution markers."""
    lines: frozenset[int]
    """The numbers of the lines that students write, from 1."""
    module: str = ""
    """Its dotted name, if the answer is in a module."""


def _unit(*args: Any) -> float:
    return 1.0


@dataclass(frozen=True, eq=False)
class Exercise:
    """Something to write, named as `reference` is; cases on which to try it; and a judgement.

    A result comes from a call, or from `drive`. It is compared with the reference's, or `holds`.
    """

    reference: Any
    _: KW_ONLY
    like: Sequence[Any] = ()
    """Public examples, each a tuple of arguments, one argument or a `Call`. Cases are drawn like
    them."""
    hidden_like: Sequence[Any] = ()
    """Examples that only the final run knows."""
    groups: Sequence[Group] = ()
    """The groups that the examples make are added to these."""
    needs: Sequence["Exercise"] = ()
    """Earlier exercises that an answer may call. If one fails, the judge stands in for it."""
    valid: Callable[..., object] = lambda *args: True
    """The statement's contract. Drawn and shrunk cases stay inside it."""
    accepted: Callable[..., Sequence[Any]] | None = None
    """Every right result, where there can be several, as with ties."""
    scale: Callable[..., Any] = _unit
    """The size of the problem, for the tolerance: one number, or one per item of the result."""
    examples: Sequence[Args] = ()
    """Cases for the self-check only."""
    mistakes: Sequence[Mistake | Oversight] = ()
    bars: Sequence[str] = ()
    """Packages, which the whole notebook loses, and functions, which only this exercise does."""
    equivalent: Mapping[str, str] = field(default_factory=dict)
    """Right mutants of the model answer, as `arbres check` prints them, with the reason."""
    rtol: float | None = None
    atol: float | None = None
    ignore: Sequence[str] = ()
    """What the comparison overlooks, among "row order", "column order" and "index"."""
    may_change: bool = False
    """Whether an answer is free to change its arguments. The reference never is."""
    drive: Callable[..., Any] | None = None
    """From what the student wrote, and a case, to the result. It is public."""
    holds: Callable[..., Any] | None = None
    """Whether a result is right, given a case. It replaces the comparison."""
    variable: str = ""
    """The name, if the reference is a value: see `Variable`."""
    model: ModelAnswer | None = None
    """Set by arbres, on an exercise that a notebook declares."""
    drawn_like: Sequence[Args] = ()
    """Set by arbres: hidden examples whose arguments are no secret. See `withholding`."""
    withholds: Sequence[str] = ()
    """Set by arbres: the variables for whose sake some of its examples were made hidden ones."""
    likeness: Likeness | None = field(default=None, init=False, repr=False)
    """What its examples share, if cases are drawn from them."""

    def __post_init__(self) -> None:
        _require(
            self.name.isidentifier(),
            f"{self.variable!r} must be the name of a variable."
            if self.variable
            else "An exercise's reference is a function made with def, or a class, named as in "
            "the notebook.",
        )
        _require_functions(self.name, drive=self.drive, holds=self.holds)
        _require(
            self.drive or self.variable or not inspect.isclass(self.reference),
            f"{self.name} is a class: say how to try it, as in "
            "drive=lambda cls, X, y, Z: cls().fit(X, y).predict(Z).",
        )
        _require(not isinstance(self.groups, Group), f"{self.name}: write groups=[Group(...)].")
        self._check_judgement()
        for option in ("like", "hidden_like"):
            _require(
                isinstance(getattr(self, option), (list, tuple)),
                f"{self.name}: {option}= lists examples, as in {option}=[(X, y)].",
            )
        _require(
            self.groups or self.has_examples,
            f"{self.name}: give examples of its arguments, as in like=[(1, 2)].",
        )
        fixed = (arg for group in self.groups for args in group.cases for arg in args)
        _require(
            any(group.draw for group in self.groups)
            or self.variable
            or self.has_examples
            or any(isinstance(arg, Hidden) for arg in fixed),
            f"{self.name}: add a Group with draw=, or a table of results would earn full marks.",
        )
        _require(
            all(isinstance(needed, Exercise) for needed in self.needs),
            f"{self.name}: needs= lists Exercise objects, not names or functions.",
        )
        for needed in (need for need in self.needs if need.drive or need.variable or need.holds):
            raise DeclarationError(
                f"{self.name}: the judge can stand in only for a plain function, so remove "
                f"{needed.name} from needs=, and supply what it needs of it in a locked cell."
            )
        _require(not isinstance(self.bars, str), f"{self.name}: write bars=[{self.bars!r}].")
        _require(
            all(isinstance(bar, str) for bar in self.bars),
            f'{self.name}: give each bar by its import path, as text: "numpy.linalg.lstsq".',
        )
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
            _require(
                mistake.credit is None
                or (isinstance(mistake.credit, (int, float)) and 0 <= mistake.credit < 1),
                f"{self.name}: the credit= of {mistake.id!r} is a share from 0 to below 1, as 0.5.",
            )
            if isinstance(mistake, Mistake) and not (self.variable and self.drive):
                wanted = "value" if self.variable else "function or class"
                _require(
                    callable(mistake.wrong) != bool(self.variable),
                    f"{self.name}: end the Mistake {mistake.id!r} with a wrong {wanted}.",
                )
        _require(
            self.drive or not (self.variable and self.task.barred_functions),
            f"{self.name}: a function can be barred only where the judge calls the student's "
            "code. Bar its package, or ask for a function.",
        )
        self.task  # noqa: B018  (a drive is read now, while its file is what was imported)
        self._take_examples()
        _note(self)

    def _take_examples(self) -> None:
        """Doing it again changes nothing, so `dataclasses.replace` is safe."""
        for option in ("like", "hidden_like"):
            object.__setattr__(self, option, self._examples(option))
        object.__setattr__(self, "examples", list(map(self.portable, self.examples)))
        groups = [
            replace(group, cases=list(map(self.portable, group.cases)))
            for group in self.groups
            if group.key not in OWN_GROUPS
        ]
        english = Words("en")
        for key, cases in ((EXAMPLES, self.like), (HIDDEN_EXAMPLES, self.hidden_like)):
            if cases:
                groups.append(Group(english(key), 1, cases=cases, public=key == EXAMPLES, key=key))
        # Nothing tells how a Hidden would have to follow a change to the other arguments.
        given = (*self.like, *(self.hidden_like or self.drawn_like))
        examples = [args for args in given if len(visible(args)) == len(args)]
        likeness = Likeness(examples, self.reference) if any(examples) else None
        if likeness:
            drawing = partial(draw, likeness)
            groups.append(Group(english(DRAWN), 2, draw=drawing, count=30, key=DRAWN))
        object.__setattr__(self, "likeness", likeness)
        object.__setattr__(self, "groups", groups)

    def _examples(self, option: str) -> list[Args]:
        examples = []
        for number, example in enumerate(getattr(self, option), 1):
            signature = signature_of(self.reference, self.drive)
            try:
                examples.append(as_arguments(example, signature))
            except TypeError as error:
                raise DeclarationError(
                    f"{self.name}: example {number} of {option}= does not fit the parameters "
                    f"{signature}: {error}. Write each example as a tuple of arguments."
                ) from error
        return list(map(self.portable, examples))

    def portable(self, args: Args, reads_files: bool = True) -> Args:
        """With what can travel in the place of each generator, function and data file."""
        if SCALARS.union([list, tuple, dict]).difference([str]).issuperset(map(type, args)):
            return args
        private = [self.reference, *(needed.reference for needed in self.dependencies)]
        try:
            args = with_functions(with_generators(args), private)
        except NotPortable as error:
            raise DeclarationError(
                f"{self.name}: a function among its arguments {error}. Give a function written "
                "for the purpose, such as a lambda, or one from a library."
            ) from error
        if not reads_files:
            return args
        return with_files(args, lambda *given: self.task.driven(self.reference)(*visible(given)))

    def changed(self, **fields: Any) -> "Exercise":
        """A copy with other cases or needs. It is not checked again, and its drive is not read."""
        other = copy.copy(self)
        vars(other).update(fields)
        other._take_examples()
        return other

    @property
    def has_scale(self) -> bool:
        return self.scale is not _unit

    @property
    def has_examples(self) -> bool:
        return bool(self.like or self.hidden_like or self.drawn_like)

    def _check_judgement(self) -> None:
        for option in ("rtol", "atol"):
            given = getattr(self, option)
            _require(
                given is None or (isinstance(given, (int, float)) and 0 <= given < float("inf")),
                f"{self.name}: {option}= takes a number from 0 up, such as 1e-6.",
            )
            _require(
                given is None or not self.holds,
                f"{self.name}: holds= replaces the comparison, so put the {option} in it.",
            )
            _require(
                given is None or self.scale is _unit,
                f"{self.name}: {option}= replaces scale=, so remove one of them.",
            )
        _require(not isinstance(self.ignore, str), f"{self.name}: write ignore=[{self.ignore!r}].")
        _require(
            isinstance(self.ignore, (list, tuple, set))
            and all(word in ARRANGEMENTS for word in self.ignore),
            f"{self.name}: ignore={self.ignore!r} is not understood. List some of "
            '"row order", "column order" and "index".',
        )
        _require(
            not (self.holds and self.ignore),
            f"{self.name}: holds= replaces the comparison, so remove ignore=.",
        )
        _require(not (self.holds and self.accepted), f"{self.name}: choose holds= or accepted=.")

    @property
    def name(self) -> str:
        return self.variable or str(getattr(self.reference, "__name__", ""))

    def _ipython_display_(self) -> None:
        """A declaration that ends a cell shows nothing."""

    def declared(self, mistake: str) -> Mistake | Oversight:
        return next(known for known in self.mistakes if known.id == mistake)

    @property
    def parameters(self) -> list[str]:
        if self.drive:
            return list(inspect.signature(self.drive).parameters)[1:]
        return [] if self.variable else list(inspect.signature(self.reference).parameters)

    @cached_property
    def tolerance(self) -> Tolerance | None:
        given = {"rtol": self.rtol, "atol": self.atol}
        chosen = {option: value for option, value in given.items() if value is not None}
        return Tolerance(**chosen) if chosen else None

    @property
    def comparison(self) -> dict[str, Any]:
        """The fields of a Case that say how its result is compared, where they are not usual."""
        fields = {"ignore": sorted(self.ignore), "names_arrangement": self.model is not None}
        fields["may_change"] = bool(self.may_change)
        return {name: value for name, value in fields.items() if value}

    @cached_property
    def task(self) -> Task:
        try:
            drive = source_of(self.drive, [self.reference]) if self.drive else ""
        except NotPortable as error:
            raise DeclarationError(f"The drive of {self.name} {error}.") from error
        functions = tuple(bar for bar in self.bars if self._is_function(bar))
        module = self.model.module if self.model else ""
        return Task(
            self.name,
            self.parameters,
            drive,
            bool(self.variable),
            functions,
            module=module,
            keywords=self._keywords,
        )

    @property
    def _keywords(self) -> list[str]:
        if self.drive or self.variable:
            return []
        kinds = [p.kind for p in inspect.signature(self.reference).parameters.values()]
        if {inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD} & {*kinds}:
            return []
        return self.parameters[len(kinds) - kinds.count(inspect.Parameter.KEYWORD_ONLY) :]

    @property
    def barred_packages(self) -> list[str]:
        return [bar for bar in self.bars if bar not in self.task.barred_functions]

    def _is_function(self, bar: str) -> bool:
        if "." not in bar:
            return False
        try:
            return not inspect.ismodule(pkgutil.resolve_name(bar))
        except (ImportError, AttributeError, ValueError):
            return True  # only the course's kernel has it, or `release` refuses it

    @property
    def dependencies(self) -> list["Exercise"]:
        """What it needs, directly or not."""
        return list(dict.fromkeys(e for need in self.needs for e in (*need.dependencies, need)))


def Variable(name: str, value: Any, **options: Any) -> Exercise:
    """A variable that the notebook must leave: an exercise whose one case has no argument."""
    _require(isinstance(name, str) and name, "Variable takes the variable's name, as text, first.")
    _require(value is not None, f"{name}: None is the stub's value, so it cannot be the answer.")
    mistakes = [
        Mistake(known.id, known.hint, known.answer) if isinstance(known, WrongAnswer) else known
        for known in options.pop("mistakes", ())
    ]
    if not (options.get("like") or options.get("hidden_like")):
        options.setdefault("groups", [Group(f"`{name}`", 1, cases=[()])])
    value = value if options.get("drive") else with_plots(value)
    return Exercise(value, variable=name, mistakes=mistakes, **options)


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
        if isinstance(self.answer, str) and isinstance(self.choices, str):
            # Students may answer in capitals or not, so their letters are read in lower case.
            _require(
                len(set(self.choices.lower())) == len(set(self.choices)),
                f"{self.name}: capitals are not told from small letters, so choose other choices=.",
            )
            lowered = [replace(known, answer=str(known.answer).lower()) for known in self.mistakes]
            vars(self).update(
                answer=self.answer.lower(), choices=self.choices.lower(), mistakes=lowered
            )
        if isinstance(self.answer, str) or self.choices:
            _require(
                isinstance(self.answer, str) and set() < set(self.answer) <= set(self.choices),
                f'{self.name}: give choices="abcd" and an answer made of those letters.',
            )
        _note(self)

    def _ipython_display_(self) -> None:
        """A declaration that ends a cell shows nothing."""


Item = Exercise | Question


@dataclass(frozen=True, eq=False)
class FormOnly:
    """Stands, in a practice run, for an item whose right answer must stay unknown."""

    name: str
    choices: str = ""
    task: Task | None = None
    """None for a question."""
    cases: Sequence[Case] = ()


def is_value(item: Item | FormOnly | None) -> bool:
    """Whether its answer is a variable, and not a function or a class."""
    if isinstance(item, FormOnly):
        return item.task is None or item.task.is_variable
    return isinstance(item, Question) or bool(item and item.variable)


def is_question(item: Item | FormOnly | None) -> bool:
    return isinstance(item, Question) or (isinstance(item, FormOnly) and item.task is None)
