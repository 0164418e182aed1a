"""Which cells of a master are judged from outside, and by which exercises.

An exercise is declared in `exercises/`, or in the notebook's own blocks. From here on, the two are
one model.
"""

import ast
import builtins
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nbformat import NotebookNode

from graders.course.folder import Course
from graders.judge.exercise import DeclarationError, Exercise, FormOnly, Item, ModelAnswer
from graders.judge.variants import Variant
from graders.judge.withholding import without_giveaways
from graders.notebook import syntax
from graders.notebook.bindings import bound_items, declared_apart
from graders.notebook.blocks import blocks_in
from graders.notebook.master import grade_id, read_master, read_source
from graders.notebook.modules import import_name, model_modules
from graders.notebook.own_checks import OwnChecks, own_checks
from graders.notebook.self_checks import statements_of
from graders.notebook.solutions import Markers


@dataclass(frozen=True)
class Judged:
    items: dict[str, Item | FormOnly]
    """By name, in the order in which they are checked."""
    cells: dict[str, list[str]]
    """By grade id, the names that a cell answers or checks."""
    own: OwnChecks

    @property
    def declared(self) -> list[Item]:
        return [item for item in self.items.values() if not isinstance(item, FormOnly)]

    def of(self, cell: str | None) -> tuple[Item | FormOnly, ...]:
        return tuple(self.items[name] for name in self.cells.get(cell or "", ()))


def judged_cells(course: Course, path: Path, master: NotebookNode, runs_source: bool) -> Judged:
    """`master` was read from `path`. Unless the source is run, which takes seconds, only the form
    is known of what its blocks declare."""
    assignment = path.parent.name
    blocks = blocks_in(read_source(path)) if b"BEGIN CHECKS" in path.read_bytes() else ""
    apart = declared_apart(master, course.root, assignment) if blocks else set()
    modules = model_modules(course, assignment) if blocks else {}
    own = own_checks(master, blocks, apart, modules)
    bound = bound_items(master, course.root, assignment, own.tests)
    cells = {cell: [item.name] for test, item in bound.items() for cell in (test, item.name)}
    cells |= own.tests
    for name, answer in own.answers.items():
        cells.setdefault(grade_id(answer) or "", []).append(name)
    known: dict[str, Item | FormOnly] = {item.name: item for item in bound.values()}
    known |= own.forms
    if blocks and runs_source:
        from graders.notebook.own_declarations import declared_in_source  # slow to import

        declared = declared_in_source(course, assignment)[path.stem]
        _require_agreement(path, own, declared, apart)
        _require_no_name_from(blocks, master, path)
        markers = Markers.of(course.config)
        known |= _completed(without_giveaways(declared), own, modules, markers, {})
    tests = (id for cell in master.cells if (id := grade_id(cell)) in {*bound, *own.tests})
    return Judged({name: known[name] for id in tests for name in cells[id or ""]}, cells, own)


def items_on(
    course: Course, assignment: str, variants: Sequence[Variant]
) -> list[dict[str, Item] | str]:
    """What the blocks declare on each variant, by name, or why the source fails on it. Variants
    share the very object of an exercise that is the same for them."""
    from graders.notebook.own_declarations import declared_on  # slow to import

    _, *outcomes = declared_on(course, assignment, ["", *(variant.code for variant in variants)])
    found: list[dict[str, Item] | str] = [o if isinstance(o, str) else {} for o in outcomes]
    modules, markers = model_modules(course, assignment), Markers.of(course.config)
    made: dict[object, Exercise] = {}
    for path in course.sources(assignment):
        own = judged_cells(course, path, read_master(path), runs_source=False).own
        for place, (declared, items) in enumerate(zip(outcomes, found, strict=True)):
            if isinstance(declared, str) or isinstance(items, str):
                continue
            try:
                _require_agreement(path, own, declared[path.stem], set())
                kept = without_giveaways(declared[path.stem])
                items |= _completed(kept, own, modules, markers, made)
            except DeclarationError as error:
                found[place] = str(error)
    return found


def _require_agreement(
    path: Path, own: OwnChecks, declared: Mapping[str, Item], apart: set[str]
) -> None:
    for name in (name for name in declared if name in apart):
        raise DeclarationError(f"{path.name} and exercises/ both declare {name}: remove one.")
    for name in (name for name in own.forms if name not in declared):
        raise DeclarationError(
            f'A graded cell of {path.name} has check("{name}"), but its blocks declare only '
            f"{', '.join(declared) or 'nothing'}. Declare {name}, or mend the name."
        )
    for name in (name for name in declared if name not in own.forms):
        raise DeclarationError(
            f'{path.name} declares {name}, and no graded cell checks it. Put check("{name}") in '
            'an "Autograder tests" cell, outside the block, after `from arbres_kit import check`.'
        )
    for name in (name for name in declared if name not in own.answers | own.modules):
        raise DeclarationError(
            f"{path.name} declares {name}, which no answer defines before its check. Make its cell "
            'an "Autograded answer", or put solution markers in its module.'
        )


def _require_no_name_from(blocks: str, master: NotebookNode, path: Path) -> None:
    """The source would run in JupyterLab, and the release would not."""
    code = statements_of(master)
    defined = {name for statement in code for name in syntax.bound(statement)}
    only = (
        {n for s in syntax.statements(blocks) for n in syntax.bound(s)}
        - defined
        - {*vars(builtins)}
    )
    for name in (name for s in code if "*" not in defined for name in syntax.free_in(s) & only):
        raise DeclarationError(
            f"{path.name} uses {name}, which only a block defines. Students will not have the "
            "block: define it outside."
        )


def _completed(
    declared: Mapping[str, Item],
    own: OwnChecks,
    modules: Mapping[str, str],
    markers: Markers,
    made: dict[object, Exercise],
) -> dict[str, Item]:
    """Each exercise learns its model answer, and needs the earlier functions that it calls.
    `made` has those that were completed for other variants."""
    items: dict[str, Item] = {}
    sources = {name: cell.source for name, cell in own.answers.items()}
    sources |= {name: modules[path] for name, path in own.modules.items()}
    code = [statement for source in sources.values() for statement in syntax.statements(source)]
    for name in own.forms:
        if isinstance(item := declared[name], Exercise):
            source, module = sources[name], import_name(own.modules.get(name, ""))
            try:
                model = ModelAnswer(syntax.as_python(source), markers.written_lines(source), module)
            except ValueError as error:
                raise DeclarationError(f"Mend the solution markers of {name}: {error}.") from error
            needed = {*(need.name for need in item.needs), *_called_by(name, code)}
            needs = [e for e in _plain_functions(items) if e.name in needed]
            needs = [] if item.variable else needs
            if (key := (item, *needs)) not in made:
                made[key] = replace(item, model=model, needs=needs)
            item = made[key]
        items[name] = item
    return items


def _called_by(name: str, code: list[ast.stmt]) -> list[str]:
    functions = {s.name: s for s in code if isinstance(s, syntax.FUNCTIONS)}
    names = [name]
    for each in names:
        if each in functions:
            names += syntax.mentioned(functions[each]).difference(names)
    return names[1:]


def _plain_functions(items: Mapping[str, Item]) -> list[Exercise]:
    """The judge can stand in only for those."""
    exercises = (item for item in items.values() if isinstance(item, Exercise))
    return [e for e in exercises if not (e.drive or e.variable or e.holds)]
