"""An ordinary nbgrader course: five exercises, each with a hidden test of 50 random cases.

Every fifth student leaves `sce` blank and earns 6/10; the others earn 10/10.
"""

import subprocess
import sys
from pathlib import Path
from textwrap import indent

import nbformat
from nbformat import NotebookNode, v4

NAME = "plain"
_SETUP = """import math, random
import numpy as np
def milieux(valeurs):
    triees = sorted(set(valeurs))
    return [(bas + haut) / 2 for bas, haut in zip(triees, triees[1:])]
def points(rng):
    return [((rng.random(), rng.random()), rng.randrange(2)) for _ in range(rng.randint(6, 24))]
def mesures(rng):
    return [(rng.random(), rng.gauss(0, 1)) for _ in range(rng.randint(4, 24))]"""

# Parameters, body, the arguments of one case, and the part of the result that is compared.
_EXERCISES = {
    "gini": (
        "ys",
        "part = sum(ys) / len(ys) if ys else 0.0\nreturn 2 * part * (1 - part)",
        "[rng.randrange(2) for _ in range(rng.randint(0, 24))]",
        "",
    ),
    "meilleure_coupure": (
        "lignes",
        """essais = []
for j in range(2):
    for t in milieux(x[j] for x, _ in lignes):
        bas, haut = [y for x, y in lignes if x[j] <= t], [y for x, y in lignes if x[j] > t]
        essais.append(((gini(bas) * len(bas) + gini(haut) * len(haut)) / len(lignes), j, t))
cout, j, t = min(essais)
return j, t, cout""",
        "points(rng)",
        "[2]",
    ),
    "sce": (
        "ys",
        "centre = sum(ys) / len(ys) if ys else 0.0\nreturn sum((y - centre) ** 2 for y in ys)",
        "[y for _, y in mesures(rng)]",
        "",
    ),
    "coupure_regression": (
        "lignes",
        """essais = []
for t in milieux(x for x, _ in lignes):
    bas, haut = [y for x, y in lignes if x <= t], [y for x, y in lignes if x > t]
    essais.append((sce(bas) + sce(haut), t))
return min(essais)[::-1]""",
        "mesures(rng)",
        "",
    ),
    "etape_adaboost": (
        "ws, justes",
        """erreur = sum(w for w, juste in zip(ws, justes) if not juste) / sum(ws)
alpha = math.log((1 - erreur) / erreur) / 2
bruts = [w * math.exp(-alpha if juste else alpha) for w, juste in zip(ws, justes)]
return alpha, [w / sum(bruts) for w in bruts]""",
        "[0.1 + rng.random() for _ in range(12)], "
        "[True, False, *(rng.random() < 0.7 for _ in range(10))]",
        "[1]",
    ),
}


def cell(name: str, source: str, points: float | None = None, answer: bool = False) -> NotebookNode:
    marks = {"grade": False} if points is None else {"grade": True, "points": points}
    kind = {"schema_version": 3, "grade_id": name, "solution": answer, "locked": not answer}
    made: NotebookNode = v4.new_code_cell(source, metadata={"nbgrader": kind | marks})
    return made


def write(cells: list[NotebookNode], path: Path) -> None:
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


def _define(name: str, parameters: str, body: str) -> str:
    return f"def {name}({parameters}):\n{indent(body, '    ')}\n"


def make_course(root: Path, students: int) -> None:
    cells = [cell("setup", _SETUP)]
    for name, (parameters, body, case, part) in _EXERCISES.items():
        answer = _define(name, parameters, f"### BEGIN SOLUTION\n{body}\n### END SOLUTION")
        test = (
            f"assert callable({name})\n### BEGIN HIDDEN TESTS\n"
            f"{_define('attendu', parameters, body)}rng = random.Random(0)\n"
            f"for _ in range(50):\n    args = [{case}]\n"
            f"    assert np.allclose({name}(*args){part}, attendu(*args){part})\n"
            "### END HIDDEN TESTS"
        )
        title = v4.new_markdown_cell(f"## {name}")
        cells += [title, cell(name, answer, answer=True), cell(f"test_{name}", test, 2)]
    notebook = Path(NAME, f"{NAME}.ipynb")
    write(cells, root / "source" / notebook)
    (root / "nbgrader_config.py").write_text(f"c.CourseDirectory.course_id = {NAME!r}\n")
    command = [sys.executable, "-m", "nbgrader", "generate_assignment", NAME, "--quiet"]
    subprocess.run(command, cwd=root, check=True)
    for number in range(students):
        cells = nbformat.read(root / "release" / notebook, 4).cells
        for own in cells:
            name = own.metadata.get("nbgrader", {}).get("grade_id")
            if name in _EXERCISES and (name, number % 5) != ("sce", 4):
                parameters, body, _, _ = _EXERCISES[name]
                own.source = _define(name, parameters, f"numero = {number}\n{body}")
        write(cells, root / "submitted" / f"s{number:05}" / notebook)
