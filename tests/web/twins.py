"""A small English course with one of everything that is hidden, which `hidden` chooses."""

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

from benchmarks.baseline import cell, write
from graders.notebook.model_answers import filled
from tests.support import arbres, configure, confined

DECLARATION = """
from graders.judge import Exercise, Group, Hidden, Question, Variable, at_least

def double(x):
    return 2 * x

def quadruple(x):
    return 4 * x

def guess(xs):
    return [int(x > {cut}) for x in xs]

def numbers(random):
    return (random.randint(1, 10**6),)

XS = list(range(20))
DOUBLE = Exercise(double, groups=[Group("At random", 1, cases=[(0,)], draw=numbers)])
EXERCISES = [
    DOUBLE,
    Exercise(quadruple, groups=[Group("At random", 1, draw=numbers)], needs=[DOUBLE]),
    Exercise(
        guess,
        groups=[Group("The test set", 1, cases=[(XS, Hidden(guess(XS)))])],
        holds=lambda got, xs, y: at_least(sum(a == b for a, b in zip(got, y)), 20, "Right labels"),
    ),
    Variable("total", {cut}.5),
    Question("choice", "{key}", choices="abc", hint="Think again."),
]
"""
HIDDEN = {
    "one": {"cut": 7, "key": "a", "test": "assert sq(31) == 961\n0.5"},
    "other": {"cut": 12, "key": "b", "test": "import scipy\nassert sq(44) == 1936"},
}


def solution(header, body):
    return f"{header}\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"


def value(text):
    return f"### BEGIN SOLUTION\n{text}\n### END SOLUTION"


def answers(cut, key, **_):
    return {
        "double": solution("def double(x):", "return 2 * x"),
        "quadruple": solution("def quadruple(x):", "return double(double(x))"),
        "guess": solution("def guess(xs):", f"return [int(x > {cut}) for x in xs]"),
        "total": value(f"total = {cut}.5"),
        "choice": value(f'choice = "{key}"'),
    }


def write_course(folder, hidden):
    facts = HIDDEN[hidden]
    concealed = f"### BEGIN HIDDEN TESTS\n{facts['test']}\n### END HIDDEN TESTS"
    cells = [new_markdown_cell("# Twins"), new_code_cell("from arbres_kit import verifier")]
    for name, code in answers(**facts).items():
        cells += [cell(name, code, answer=True), cell(f"test_{name}", f'verifier("{name}")', 1)]
    written = new_markdown_cell("Because.", metadata=cell("why", "", 2, answer=True).metadata)
    cells += [
        cell("sq", solution("def sq(x):", "return x * x"), answer=True),
        cell("both", f"assert sq(2) == 4\n{concealed}".replace("0.5", ""), 1),
        cell("unseen", f'"""More cases."""\n{concealed}', 1),
        new_markdown_cell("## Why?"),
        written,
        new_markdown_cell("The end."),
    ]
    for number, each in enumerate(cells):
        each.id = f"cell-{number}"
    write(cells, folder / "source/ps/ps.ipynb")
    (folder / "exercises").mkdir(exist_ok=True)
    (folder / "exercises/ps.py").write_text(DECLARATION.format(**facts))
    (folder / "private").mkdir(exist_ok=True)
    (folder / "private/labels.txt").write_text(f"the labels of {hidden}")
    (folder / ".arbres").mkdir(exist_ok=True)
    (folder / ".arbres/secret").write_text(f"the secret of {hidden}")
    arbres(folder, "release", "ps")


def make(folder, *settings):
    folder.mkdir()
    configure(
        folder,
        "from graders.course.settings import use_arbres",
        "use_arbres(c)",
        "c.Arbres.language = 'en'",
        f"c.Arbres.sandbox = {confined()}",
        "c.Arbres.readable = ['private']",
        "c.Limits.cell_seconds = 2",
        *settings,
    )
    write_course(folder, "one")
    return folder


def notebook(folder, **given):
    """Right for the course "one", but for the `given` answers."""
    right = answers(**HIDDEN["one"]) | {"sq": "def sq(x):\n    return x * x", "why": "It is so."}
    chosen = {name: code for name, code in (right | given).items() if code is not None}
    return filled(nbformat.read(folder / "release/ps/ps.ipynb", 4), chosen)
