"""A release as one file: its notebook, opened by a folded cell that carries all the rest.

`graders.notebook.handout_cells` takes out of a submission all that is added here.
"""

import base64
import hashlib
import inspect
import io
import json
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.utils import compute_checksum, is_solution

from graders.authoring.handout_loader import _arbres_unpack
from graders.authoring.release import render, restore_kit, stale_files
from graders.authoring.side_markers import refuse_marked_side_files
from graders.authoring.variants import are_released, drawn_variants, files_with, has_variants
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import Files, write_atomically
from graders.judge.variants import Variant
from graders.kit.messages import Words
from graders.notebook.handout_cells import LOADED, RELEASED, UNPACK
from graders.notebook.modules import model_modules
from graders.notebook.requirements import REQUIREMENTS
from graders.notebook.self_checks import KIT
from graders.store.folders import read_files

HANDOUTS = "handouts"
# A cell goes to the kernel as one message, and Jupyter's server takes none above 10 MiB.
MAX_BYTES = 8_000_000
_MAX_UNPACKED = 200_000_000
_FOLDED = {"jupyter": {"source_hidden": True}, "cellView": "form"}  # in JupyterLab, in Colab
_FIXED = {"editable": False, "deletable": False}
_IMPORTS_KIT = re.compile(rf'" *(from|import) {KIT}\b'.encode())  # a line of a cell, in JSON
_NEEDS_FIRST_LINE = re.compile(r"\A\n*(%%|[ \t])|__future__")


def handout(course: Course, assignment: str) -> bytes:
    """The content of `handouts/NAME.ipynb`, for an assignment of one notebook: see `handouts`."""
    first, *others = handouts(course, assignment).values()
    if others:
        raise ArbresError(f"{assignment} has several notebooks, and so a handout for each.")
    return first


def handouts(course: Course, assignment: str) -> dict[str, bytes]:
    """A handout for each notebook, by its path under `handouts/`. No handout is written.

    The release is rendered again, which checks it for leaks. That takes seconds, during which
    nbgrader changes the process's current folder: a server should keep the result.
    """
    if has_variants(course, assignment):
        raise ArbresError(
            f"{assignment} has variants, so no one file suits every student: run "
            f"`arbres handout {assignment} --each`."
        )
    return _packed(course, assignment, fresh_release(course, assignment))


def fresh_release(course: Course, assignment: str) -> dict[str, bytes]:
    """The files of the release, which must be what releasing now would give."""
    course.sources(assignment)
    folder, remedy = course.folder("release", assignment), f"run `arbres release {assignment}`"
    if not folder.is_dir():
        raise ArbresError(f"{assignment} is not released: {remedy} first.")
    if sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) > _MAX_UNPACKED:
        raise _too_large(assignment, f"{_MAX_UNPACKED / 1e6:g} MB before compression")
    files = render(course, assignment)
    restore_kit(course, assignment, files)
    if stale := stale_files(course, assignment, files):
        raise ArbresError(
            f"The release of {assignment} is out of date ({stale[0]} differs): {remedy} first."
        )
    if not are_released(course, assignment, drawn_variants(course, assignment)):
        raise ArbresError(f"The variants of {assignment} are out of date: {remedy} first.")
    return files


def download(course: Course, assignment: str, variant: Variant | None = None) -> tuple[str, bytes]:
    """`release/` as one named file: the handout if there can be just one, else a zip."""
    refuse_marked_side_files(course, assignment, "release")
    files = files_with(read_files(course.folder("release", assignment), ["__pycache__"]), variant)
    notebooks = (content for name, content in files.items() if name.endswith(".ipynb"))
    if f"{KIT}/__init__.py" not in files and any(map(_IMPORTS_KIT.search, notebooks)):
        raise ArbresError(
            f"The release of {assignment} has no {KIT}: run `arbres release {assignment}`."
        )
    with suppress(ArbresError, KeyError):  # it cannot be packed, or the source has a new notebook
        if len(packed := _packed(course, assignment, files)) == 1:
            return packed.popitem()
    return f"{assignment}.zip", zipped({f"{assignment}/{n}": c for n, c in files.items()})


def write_handouts(course: Course, assignment: str) -> list[Path]:
    with course.locked():
        made = {course.root / HANDOUTS / n: c for n, c in handouts(course, assignment).items()}
        for path, content in made.items():
            write_atomically(path, content)
        for path in {*_written(course, assignment)} - {*made}:
            path.unlink()
        course.share(course.root / HANDOUTS)
    return list(made)


def is_outdated(course: Course, assignment: str) -> bool:
    """Whether `handouts/` holds anything else for the assignment than what `release/` gives."""
    if not (paths := _written(course, assignment)):
        return False
    written = {p.relative_to(course.root / HANDOUTS).as_posix(): p.read_bytes() for p in paths}
    try:
        files = read_files(course.folder("release", assignment), [])
        return written != _packed(course, assignment, files)
    except ArbresError:  # it has grown too large
        return True


def _written(course: Course, assignment: str) -> list[Path]:
    folder = course.root / HANDOUTS
    paths = [folder / f"{assignment}.ipynb", *(folder / assignment).glob("*.ipynb")]
    return [path for path in paths if path.is_file()]


def _too_large(assignment: str, limit: str) -> ArbresError:
    return ArbresError(
        f"{assignment} is over a handout's limit of {limit}. Make its data smaller, or hand out "
        "its release folder."
    )


def _packed(course: Course, assignment: str, files: Files) -> dict[str, bytes]:
    for module in model_modules(course, assignment):
        raise ArbresError(
            f"Students complete {module}, which a notebook cannot carry back. Hand out the "
            f"release folder of {assignment}."
        )
    notebooks = {path.name: files[path.name] for path in course.sources(assignment)}
    if carried := _carried(course, assignment, files):
        archive = zipped(carried)
        notebooks = {n: _carrying(c, archive, course.words) for n, c in notebooks.items()}
    if max(map(len, notebooks.values())) > MAX_BYTES:
        raise _too_large(assignment, f"{MAX_BYTES / 1e6:g} MB")
    if 2 * sum(map(len, notebooks.values())) > course.limits.submission_mb * 2**20:
        raise ArbresError(
            f"The handout of {assignment} would take over half of what a student may submit: "
            "raise c.Limits.submission_mb."
        )
    if len(notebooks) == 1:
        return {f"{assignment}.ipynb": content for content in notebooks.values()}
    return {f"{assignment}/{name}": content for name, content in notebooks.items()}


def _carried(course: Course, assignment: str, files: Files) -> dict[str, bytes]:
    """The files other than notebooks, by their names in the archive."""
    notebooks = [path.name for path in course.sources(assignment)]
    kit = {name for name in files if name.startswith(f"{KIT}/")}
    beside = {*files} - kit - {*notebooks}
    if kit and REQUIREMENTS in files:  # the kit reads it, to name a missing package
        kit.add(REQUIREMENTS)
        if not any(REQUIREMENTS.encode() in files[name] for name in notebooks):
            beside.remove(REQUIREMENTS)
    return {f"kit/{n}": files[n] for n in kit} | {f"beside/{n}": files[n] for n in beside}


def zipped(files: Files) -> bytes:
    """The same for the same files, as no entry has a date."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()


def _carrying(released: bytes, archive: bytes, words: Words) -> bytes:
    notebook = nbformat.reads(released.decode(), 4)
    version = hashlib.sha256(archive).hexdigest()[:8]
    first = _literal(words("handout.first"))
    reminder = f'assert globals().get("{LOADED}") == "{version}", {first}'
    for place, cell in enumerate(c for c in notebook.cells if c.cell_type == "code"):
        if place == 0 or KIT in cell.source:
            _prepend(reminder, cell)
    added = [
        nbformat.v4.new_markdown_cell(f"{words('handout.intro')} <!-- {LOADED} -->"),
        nbformat.v4.new_code_cell(_loader(version, archive, words), metadata=_FOLDED),
    ]
    for cell in added:
        cell.metadata.update(_FIXED)
        cell.id = f"handout-{cell.cell_type}"
        if notebook.nbformat_minor < 5:
            del cell["id"]
    notebook.cells[:0] = added
    return f"{nbformat.writes(notebook)}\n".encode()


def _prepend(reminder: str, cell: NotebookNode) -> None:
    """Add the reminder to a cell. Otherwise a student who skips the folded cell would import
    whichever kit lies around, or be told to fetch a folder that a handout does not have."""
    if _NEEDS_FIRST_LINE.search(cell.source) or is_solution(cell) or not cell.source.strip():
        return
    cell.source = f"{reminder}\n{cell.source}"
    if "checksum" in (labels := cell.metadata.get("nbgrader", {})):  # Validate compares it
        cell.metadata[RELEASED] = {"checksum": labels.checksum}
        labels.checksum = compute_checksum(cell)


def _loader(version: str, archive: bytes, words: Words) -> str:
    said = {
        "ready": words("handout.ready"),
        "kept": words("handout.kept", name="{name}"),
        "replaced": words("handout.replaced", name="{name}"),
        "unwritable": words("handout.unwritable", cause="{cause}"),
        "damaged": words("handout.damaged"),
    }
    arguments = ", ".join(map(_literal, (version, said, base64.b64encode(archive).decode())))
    return (
        f"# @title {words('handout.title')}\n{inspect.getsource(_arbres_unpack)}\n\n"
        f"{LOADED} = {UNPACK}({arguments})"
    )


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
