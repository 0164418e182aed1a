"""An ordinary nbgrader assignment with opaque ids, a written answer and a task."""

import base64
import io

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image

from graders.notebook.model_answers import filled
from tests.support import arbres, submit

CODE, TEST, WHY, TASK = "cell-0a1b", "cell-2c3d", "cell-4e5f", "cell-6a7b"
SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="40">'
    '<script>document.title = "ran"</script><circle cx="20" cy="20" r="15" fill="teal"/></svg>'
)


def encoded(image, kind="PNG", **options):
    image.save(content := io.BytesIO(), kind, **options)
    return base64.b64encode(content.getvalue()).decode()


def png(colour="orange", size=(60, 30)):
    return encoded(Image.new("RGB", size, colour))


def labelled(cell, name, points=None, **roles):
    labels = {"grade": False, "solution": False, "locked": False, "task": False} | roles
    worth = {} if points is None else {"points": points}
    cell.metadata.nbgrader = {"schema_version": 3, "grade_id": name, **labels, **worth}
    return cell


def release_essay(course):
    code = "def double(x):\n    ### BEGIN SOLUTION\n    return x + x\n    ### END SOLUTION"
    why = "Le modèle.\n\n=== BEGIN MARK SCHEME ===\nBARÈME\n=== END MARK SCHEME ==="
    cells = [
        new_markdown_cell("# Les suites\nUne introduction.\n\n## Doubler\nÉcrivez `double`."),
        labelled(new_code_cell(code), CODE, solution=True),
        labelled(new_code_cell("assert double(2) == 4"), TEST, 1, grade=True, locked=True),
        new_markdown_cell("## La limite de $u_n$\nUn rappel."),
        new_markdown_cell("Pourquoi converge-t-elle ?"),
        labelled(new_markdown_cell(why), WHY, 3, grade=True, solution=True),
        labelled(new_markdown_cell("Tracez la suite."), TASK, 1, task=True, locked=True),
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    (course / "source/ps").mkdir()
    nbformat.write(new_notebook(cells=cells, metadata=kernel), course / "source/ps/ps.ipynb")
    arbres(course, "release", "ps")


def hand_in(course, student, answers, attachments=None, below=None):
    """`below` is the cells to add, by the grade id of the cell above them."""
    notebook = filled(nbformat.read(course / "release/ps/ps.ipynb", 4), answers)
    cells = []
    for cell in notebook.cells:
        name = cell.metadata.get("nbgrader", {}).get("grade_id")
        if name == WHY and attachments:
            cell.attachments = attachments
        cells += [cell, *(below or {}).get(name, [])]
    notebook.cells = cells
    return submit(course, student, notebook, "ps")
