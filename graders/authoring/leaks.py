"""What must never be in a release: model answers, reference code, hidden cases, the secret."""

import ast
import inspect
import json
import re
import textwrap
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from nbformat import NotebookNode

from graders.authoring.shown_answers import shown_answers
from graders.judge.exercise import Exercise, Question, is_value
from graders.judge.public import public_cases
from graders.judge.suite import Suite
from graders.kit.messages import Words
from graders.kit.plain import count, encode
from graders.kit.showing import literal
from graders.notebook import syntax
from graders.notebook.blocks import MARKER
from graders.notebook.judged_cells import Judged
from graders.notebook.master import grade_id, is_code_answer
from graders.notebook.ready_made import REFERENCE

_REGION = re.compile(r"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)(.*?)END \1", re.DOTALL)
_MARKERS = [
    f"{edge}{what}"
    for edge in ("BEGIN", "END", "DEBUT", "FIN")
    for what in ("SOLUTION", "HIDDENTESTS", "MARKSCHEME")
]
_DECLARES = re.compile(r"^\s*(from|import) +graders\.judge\b", re.MULTILINE)
_TYPED = 5000  # numbers: nobody pastes a larger case
_TELLING = 40  # characters: shorter text can be anywhere by chance


@dataclass(frozen=True)
class Private:
    master: NotebookNode
    modules: Mapping[str, str]
    """The model of each module that students complete."""
    reference_files: Iterable[Path]
    secret: str


def leaks(
    private: Private,
    released: NotebookNode,
    files: Mapping[str, bytes],
    judged: Judged,
    words: Words,
) -> Iterator[str]:
    """Each leak in a released notebook and the `files` that go with it, in a few words.

    Each exercise's reference is looked for, and so is every function in the reference's files.
    """
    master, secret = private.master, private.secret
    yield from _stray_markers(released)
    yield from _unhollowed(master, released, judged)
    for cell in filter(is_code_answer, released.cells):
        for question in (item for item in judged.of(grade_id(cell)) if isinstance(item, Question)):
            yield from shown_answers(question, cell, released, words)
    texts = {name: content.decode(errors="replace") for name, content in files.items()}
    texts["the notebook"] = "\n".join(cell.source for cell in released.cells)
    exercises = [item for item in judged.declared if isinstance(item, Exercise)]
    answers = (cell.source for cell in released.cells if is_code_answer(cell))
    skeletons = {_squeeze(line) for source in answers for line in source.splitlines()}
    code = _reference_code(
        [e for e in exercises if not e.model], private.reference_files, skeletons
    )
    sources = {
        grade_id(cell) or f"cell {n + 1}": cell.source for n, cell in enumerate(master.cells)
    }
    bodies = [*_regions(sources | {**private.modules}), *code]
    cases = list(_hidden_cases(exercises, secret))
    for name, text in texts.items():
        squeezed = _squeeze(text)
        lines = set(map(_squeeze, text.splitlines()))
        if secret in text:
            yield f"{name} holds the course's secret"
        if MARKER.search(text) or _DECLARES.search(text):
            yield (
                f"{name} holds checks: put them in a code cell of a notebook, between "
                "### BEGIN CHECKS and ### END CHECKS"
            )
        if re.search(rf"\b(import|from)\s+{REFERENCE}\b", text) or REFERENCE in name:
            yield f"{name} uses the reference, {REFERENCE}"
        yield from (f"{name} holds {what}" for what, body in bodies if _quotes(lines, body))
        yield from (f"{name} holds {what}" for what, case in cases if case in squeezed)


def _squeeze(text: str) -> str:
    return "".join(text.split())


def _stray_markers(released: NotebookNode) -> Iterator[str]:
    """nbgrader removes every marker that it knows, so one that is left was mistyped."""
    for cell in released.cells:
        for line in cell.source.splitlines():
            letters = re.sub("[^A-Z]", "", line.upper().replace("É", "E"))
            marked = line.lstrip().startswith(("#", "=", "<!--")) or line.isupper()
            if marked and any(SequenceMatcher(None, letters, m).ratio() > 0.85 for m in _MARKERS):
                yield f"{line.strip()!r} looks like a mistyped marker"


def _unhollowed(master: NotebookNode, released: NotebookNode, judged: Judged) -> Iterator[str]:
    models = {grade_id(cell): cell.source for cell in filter(is_code_answer, master.cells)}
    for cell in filter(is_code_answer, released.cells):
        model = models.get(grade_id(cell), "")
        for item in (item for item in judged.of(grade_id(cell)) if not is_value(item)):
            is_whole = all(syntax.is_in(s, cell.source) for s in syntax.statements(model))
            defined = [s for s in syntax.statements(cell.source) if item.name in syntax.bound(s)]
            if is_whole or (not defined and item.name not in judged.own.answers):
                yield (
                    f"the cell {grade_id(cell)} is not a stub: put what students write of "
                    f"{item.name}, and not its def line, between ### BEGIN SOLUTION and "
                    "### END SOLUTION"
                )


def _regions(sources: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    names = {
        "SOLUTION": "model answer",
        "HIDDEN TESTS": "hidden tests",
        "MARK SCHEME": "marking guide",
    }
    for name, source in sources.items():
        for kind, body in _REGION.findall(source):
            yield f"the {names[kind]} of {name}", body


def _reference_code(
    exercises: list[Exercise], files: Iterable[Path], given: Container[str]
) -> Iterator[tuple[str, str]]:
    """Less the lines that are `given` in the answers' skeletons."""
    if not exercises:
        return
    sources = [path.read_text("utf-8") for path in files]
    for exercise in exercises:
        with suppress(OSError, TypeError):  # a value, or a function of C, has no source
            sources.append(textwrap.dedent(inspect.getsource(exercise.reference)))
    for source in sources:
        for function in syntax.statements(source):
            if isinstance(function, ast.FunctionDef):
                body = function.body[1:] if ast.get_docstring(function) else function.body
                lines = syntax.text_of(source, body).splitlines()
                own = (line for line in lines if _squeeze(line) not in given)
                yield f"the reference's {function.name}", "\n".join(own)


def _quotes(lines: set[str], body: str) -> bool:
    """Whether most of `body` is among `lines`. Two pieces of code may share a line or two."""
    own = [line for line in map(_squeeze, body.splitlines()) if line.strip("#=")]
    found = sum(len(line) for line in own if line in lines)
    return found >= _TELLING and found > 0.7 * sum(map(len, own))


def _hidden_cases(exercises: list[Exercise], secret: str) -> Iterator[tuple[str, str]]:
    for exercise in exercises:
        shown = [case.args for case in public_cases(exercise)]
        public = _squeeze(literal([args for args in shown if count(args) < _TYPED]))
        for case in (c for c in Suite(exercise, secret).cases if count(c.args) < _TYPED):
            written = _squeeze(literal(case.args)[1:-1].rstrip(","))
            if len(written) > 2 * _TELLING and written not in public:
                for form in (written, _squeeze(json.dumps(encode(case.args), ensure_ascii=False))):
                    yield f"a hidden case of {exercise.name}", form
