"""Deciding what moves. Nothing in the course is written here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import nbformat

from graders.adopt.configuration import added_settings
from graders.adopt.examples import Candidate, Trace
from graders.adopt.literals import digest
from graders.adopt.reading import Source
from graders.adopt.rewriting import moving, rewritten
from graders.adopt.trial import lost_cells, try_out, within
from graders.course.folder import Course
from graders.course.stock_settings import concealed_regions
from graders.errors import ArbresError
from graders.notebook import syntax
from graders.notebook.master import read_source
from graders.notebook.solutions import Markers

_TRIAL_SECONDS, _EXERCISE_SECONDS = 15, 2


@dataclass(frozen=True)
class Staying:
    """Tests that stay as they are."""

    notebook: str
    cell: str
    code: str
    """The assert, on one line, or nothing for a whole cell."""
    reason: str


class _Notebook:
    def __init__(self, course: Course, path: Path) -> None:
        self.path, self.original = path, path.read_bytes()
        try:
            concealed, markers = concealed_regions(course.config), Markers.of(course.config)
            self.source = Source(read_source(path), concealed, markers)
        except ValueError as error:
            raise ArbresError(f"Mend the solution markers of {path}: {error}.") from error
        self._trace = Trace(self.source, path, course)
        self.candidates = self._trace.candidates()

    def own(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        return [own for own in self.candidates if any(own is other for other in candidates)]

    def text(self, candidates: Sequence[Candidate]) -> bytes:
        notebook = read_source(self.path)
        for place, text in rewritten(self.source, self.own(candidates), self._trace.names).items():
            notebook.cells[place].source = text
        return f"{nbformat.writes(notebook)}\n".encode()

    def changed_cells(self, candidates: Sequence[Candidate]) -> set[tuple[str, str]]:
        names = {candidate.name for candidate in self.own(candidates)}
        return {(self.path.stem, t.name) for t in self.source.tests if moving(t, names)}

    def put_back(self, name: str, reason: str) -> None:
        for tests in self.source.tests:
            for assertion in moving(tests, {name}):
                assertion.reason = reason

    def staying(self) -> Iterator[Staying]:
        for tests in self.source.tests:
            if tests.reason or not tests.assertions:
                reason = tests.reason or "it has no assert that adopt can read"
                yield Staying(self.path.name, tests.name, "", reason)
            for assertion in (a for a in tests.assertions if a.reason and not tests.reason):
                code = " ".join(syntax.text_of(tests.source, [assertion.statement]).split())
                yield Staying(self.path.name, tests.name, code, assertion.reason)


class Adoption:
    """An assignment's new source. An exercise is in it only if the model answer was seen to earn
    full marks there."""

    def __init__(self, course: Course, assignment: str, confined: bool) -> None:
        self._course, self._assignment, self._confined = course, assignment, confined
        paths = course.sources(assignment)
        self.settings = added_settings(course, assignment)
        """What the configuration must gain."""
        self._notebooks = [_Notebook(course, path) for path in paths]
        self.moved: list[Candidate] = []
        self._add([candidate for own in self._notebooks for candidate in own.candidates])

    @property
    def originals(self) -> dict[Path, bytes]:
        return {own.path: own.original for own in self._notebooks}

    @property
    def sources(self) -> dict[Path, bytes]:
        """The notebooks that change."""
        return self._sources(self.moved)

    @property
    def staying(self) -> list[Staying]:
        return [staying for own in self._notebooks for staying in own.staying()]

    def _sources(self, candidates: Sequence[Candidate]) -> dict[Path, bytes]:
        return {own.path: own.text(candidates) for own in self._notebooks if own.own(candidates)}

    def _add(self, candidates: list[Candidate]) -> None:
        """Halving finds those that fail in few trials."""
        if not candidates:
            return
        if not (problem := self._problem([*self.moved, *candidates])):
            self.moved += candidates
            return
        self._lost_before  # noqa: B018  (it stops here if no exercise is to blame)
        if len(candidates) > 1:
            self._add(candidates[: len(candidates) // 2])
            self._add(candidates[len(candidates) // 2 :])
        else:
            for notebook in (own for own in self._notebooks if own.own(candidates)):
                notebook.put_back(candidates[0].name, f"as an exercise, {problem}")

    @cached_property
    def _lost_before(self) -> set[tuple[str, str]]:
        """The tests that the model answers fail as it is. It raises what is no exercise's fault."""
        trial = try_out(self._course, self._assignment, self.settings, {}, self._confined)
        return {*lost_cells(trial.model)}

    def _problem(self, candidates: list[Candidate]) -> str:
        files = {path.name: text for path, text in self._sources(candidates).items()}
        try:
            with within(_TRIAL_SECONDS + _EXERCISE_SECONDS * len(candidates)):
                trial = try_out(
                    self._course, self._assignment, self.settings, files, self._confined
                )
        except ArbresError as error:
            return f"it is refused: {error}"
        for candidate in candidates:
            exercise = trial.exercises[candidate.name]
            like, hidden = ({*map(digest, own)} for own in (exercise.like, exercise.hidden_like))
            if like != candidate.digests(False) or hidden - like != candidate.digests(True):
                return "its examples would not be the arguments that the tests give"
        checked = {cell for own in self._notebooks for cell in own.changed_cells(candidates)}
        for cell, raised in lost_cells(trial.model).items():
            if cell in checked or cell not in self._lost_before:
                return (
                    f"the model answer loses points in {cell[1]}{f', with {raised}' * bool(raised)}"
                )
        return ""
