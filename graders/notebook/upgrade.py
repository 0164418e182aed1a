"""The one-time change that keeps the declarations of a course which an earlier arbres stored."""

import os
import re
from contextlib import suppress
from pathlib import Path

from nbformat import NotebookNode

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import write_atomically
from graders.notebook import ready_made
from graders.notebook.bindings import named_modules
from graders.notebook.declarations import EXERCISES_FOLDER, is_declared, own_declarations
from graders.notebook.master import read_master
from graders.notebook.self_checks import SelfChecks

# The first ready-made declarations had this line, and the manual said to copy them into a course.
_OLD_IMPORT = re.compile(rb"^from graders\.student\.plain (?=import TOLERANCE\r?$)", re.MULTILINE)
_LONG_AGO = 946_684_800  # the year 2000, which a zip can still hold


def upgrade_declarations(course: Course) -> list[Path]:
    """Mend the course's `exercises/`, and return the files that were written.

    It reads no gradebook, and does nothing the second time.
    """
    own = sorted((course.root / EXERCISES_FOLDER).rglob("*.py"))
    written = [path for path in own if _mend_import(path)]
    for assignment in course.assignments():
        with suppress(ArbresError):  # a source that cannot be read is reported when it is used
            for notebook in map(read_master, course.sources(assignment)):
                written += _keep_bindings(notebook, course.root, assignment)
    return written


def _mend_import(path: Path) -> bool:
    mended, count = _OLD_IMPORT.subn(b"from graders.kit.plain ", path.read_bytes())
    if count:
        before = path.stat()
        write_atomically(path.resolve(), mended)
        path.chmod(before.st_mode)
        # A result without a fingerprint is out of date once its declaration is newer than it.
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    return bool(count)


def _keep_bindings(notebook: NotebookNode, root: Path, assignment: str) -> list[Path]:
    """Any notebook could once reach a ready-made declaration by its name alone. Where that no
    longer works, the course gets a declaration of that name which imports the ready-made one."""
    modules, written = named_modules(notebook), []
    checks = SelfChecks(notebook, declared=False)
    if not modules and any(checks.checked_by(cell.source) for cell in notebook.cells):
        modules = [assignment]
    for name in modules:
        if ready_made.declaration(name) and not is_declared(name, root, notebook):
            line = f"from {ready_made.DECLARATIONS}.{name} import EXERCISES\n"
            write_atomically(path := own_declarations(name, root), line.encode())
            os.utime(path, (_LONG_AGO, _LONG_AGO))  # the checks have not changed
            written.append(path)
    return written
