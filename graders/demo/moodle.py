"""The simulated class as Moodle would hand it over: a zip and a worksheet."""

import copy
import io
import zipfile
from collections.abc import Iterable

import nbformat
from nbformat import NotebookNode

from graders.lms.table import csv_bytes
from graders.notebook.master import grade_id

DUE = "2027-01-15 23:59"
_ON_TIME, _LATE = "vendredi 15 janvier 2027, 18:30", "samedi 16 janvier 2027, 09:12"
_HEADER = (
    "Identifiant;Nom complet;Adresse de courriel;Note;Note maximale;"
    "Dernière modification (travail remis);Dernière modification (note)"
)


def moodle_files(notebooks: Iterable[NotebookNode]) -> tuple[bytes, bytes]:
    """One student submits late, one not at all, and some damage their notebooks."""
    rows = [_HEADER.split(";")]

    def enrol(time: str) -> str:
        number = len(rows)
        name, participant = f"Élève Fictif {number:02}", 4200 + number
        rows.append(
            [f"Participant{participant}", name, f"{number}@example.org", "", "100,00", time, "-"]
        )
        return f"{name}_{participant}_assignsubmission_file"

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, notebook in enumerate(notebooks, 1):
            folder = enrol(_LATE if number == 9 else _ON_TIME)
            archive.writestr(f"{folder}/TP1 ({number}).ipynb", _damaged(notebook, number))
    enrol("-")
    return buffer.getvalue(), csv_bytes(rows)


def _damaged(original: NotebookNode, number: int) -> str:
    notebook = copy.deepcopy(original)
    cells = {grade_id(cell): cell for cell in notebook.cells}
    match number:
        case 6:
            notebook.cells.remove(cells["gini"])
            notebook.cells.append(nbformat.v4.new_code_cell(cells["gini"].source))
        case 8:
            notebook.cells.remove(cells["test_sce"])
        case 10:
            for cell in notebook.cells:
                cell.metadata = {}
    text = str(nbformat.writes(notebook))
    return {13: text[: len(text) // 2], 14: f"\ufeff{text}"}.get(number, text)
