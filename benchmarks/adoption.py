"""What `arbres adopt` would gain on an assignment, which is left as it is.

    python -m benchmarks.adoption COURSE TP [RIGHT.py]

It grades mutants of each function that moves, under the asserts and under the judge. RIGHT.py holds
right answers in other styles, and a function may be defined there several times.
"""

import ast
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import nbformat

from graders.adopt.adoption import Adoption
from graders.adopt.trial import Trial, try_out
from graders.course.folder import Course
from graders.grading.one_submission import grade_submission
from graders.judge.mutants import mutants
from graders.notebook import syntax
from graders.notebook.master import is_code_answer, is_test, read_master
from graders.sandbox.host.sandbox import Sandbox

MUTANTS = 4
"""Of each function, evenly spread."""
_LIMITS = "c = get_config()\nc.Limits.cell_seconds = c.Limits.exercise_seconds = 3\n"


def functions(course: Course, assignment: str) -> dict[str, ast.FunctionDef]:
    """Those that an answer defines and a test names."""
    cells = [cell for path in course.sources(assignment) for cell in read_master(path).cells]
    tests = (s for cell in filter(is_test, cells) for s in syntax.statements(cell.source))
    tested = {name for statement in tests for name in syntax.mentioned(statement)}
    answers = (s for cell in filter(is_code_answer, cells) for s in syntax.statements(cell.source))
    return {s.name: s for s in answers if isinstance(s, ast.FunctionDef) and s.name in tested}


def loses(trial: Trial, sandbox: Sandbox, name: str, code: str) -> bool:
    """Whether the model answers lose a point with `code` as that function."""
    files = dict(trial.solved)
    for file in (file for file in files if file.endswith(".ipynb")):
        notebook = nbformat.reads(files[file].decode(), 4)
        for cell in filter(is_code_answer, notebook.cells):
            parsed = syntax.statements(cell.source)
            if any(getattr(statement, "name", "") == name for statement in parsed):
                own = (code if getattr(s, "name", "") == name else ast.unparse(s) for s in parsed)
                cell.source = "\n".join(own)
        files[file] = nbformat.writes(notebook).encode()
    result = grade_submission(trial.plan, sandbox, "other", files).result
    return (result.score or 0) < (trial.model.score or 0)


def _variants(models: list[ast.FunctionDef], right: str) -> Iterator[tuple[str, str, str]]:
    for model in models:
        every = list(mutants(ast.unparse(model)))
        spread = every[:: max(1, len(every) // MUTANTS)][:MUTANTS]
        yield from (("mutants", model.name, mutant.source) for mutant in spread)
        others = (s for s in ast.parse(right).body if getattr(s, "name", "") == model.name)
        yield from (("right", model.name, ast.unparse(other)) for other in others)


def main(folder: str, assignment: str, right: str = "") -> None:
    course = Course.open(Path(folder))
    adoption, tested = Adoption(course, assignment, course.confined), functions(course, assignment)
    counts = Counter(functions=len(tested), moved=len(adoption.moved))
    sources = {"asserts": {}, "judge": {path.name: text for path, text in adoption.sources.items()}}
    models = [tested[moved.name] for moved in adoption.moved]
    with ExitStack() as stack:
        graders = {}
        for side, notebooks in sources.items() if models else ():
            trial = try_out(course, assignment, adoption.settings + _LIMITS, notebooks, True)
            graders[side] = trial, stack.enter_context(Sandbox(trial.plan.policy))
        for kind, name, code in _variants(models, Path(right).read_text() if right else ""):
            failed = [side for side, grader in graders.items() if loses(*grader, name, code)]
            counts.update([kind, *(f"{kind} failed by the {side}" for side in failed)])
            if failed != ([] if kind == "right" else [*graders]):
                print(f"Of the {kind}, this fails {failed or 'nothing'}:\n{code}", file=sys.stderr)
    for staying in (own for own in adoption.staying if own.reason.startswith("as an exercise")):
        print(staying.code, staying.reason, file=sys.stderr)
    print(assignment, dict(counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
