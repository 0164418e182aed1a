"""Starting a notebook in the sandbox, after its opening cells if they need not be run again."""

from collections.abc import Sequence

from graders.files import Files
from graders.grading.assignment_plan import Plan
from graders.notebook.opening import opening_in
from graders.sandbox.host.openings import opened
from graders.sandbox.host.sandbox import Sandbox
from graders.sandbox.host.session import CellRun, Session, Start
from graders.sandbox.host.workspace import with_folders
from graders.store.folders import RESERVED


def start_session(
    plan: Plan,
    sandbox: Sandbox,
    student: str,
    notebook: str,
    cells: Sequence[str],
    added: Files,
    left: Files | None = None,
    afresh: bool = False,
) -> tuple[Session, dict[int, CellRun]]:
    """A session for `cells`, and the runs of those among them that it starts after, by index.

    `added` goes beside the notebook, on top of what an earlier notebook `left` in the workspace.
    With `afresh`, the session runs its own opening cells.
    """
    kernel, opening = plan.kernels[notebook], plan.openings[notebook]
    blank, folder = sandbox.blank(kernel), plan.folder_of(student)
    pristine = {**sandbox.furniture, **placed(folder, plan.support)}
    files = {**(left or pristine), **placed(folder, added)}
    own = {name: content for name, content in files.items() if _is_own(name)}
    places = [] if afresh or plan.reads_its_folder else opening_in(cells, opening)
    if places and with_folders(files) == with_folders(pristine | own):
        placeholder = placed(folder, {f"{notebook}.ipynb": b""})
        if shared := opened(sandbox, kernel, opening, pristine | placeholder):
            start = Start(shared.snapshot, len(opening), own)
            session = Session(sandbox, files, list(opening), kernel, start)
            session.refusals.extend(shared.refusals)
            return session, dict(zip(places, shared.runs, strict=True))
    return Session(sandbox, files, [], kernel, Start(blank, 0, files, folder)), {}


def placed(folder: str, files: Files) -> dict[str, bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}


def _is_own(name: str) -> bool:
    """Every submission has these, and the opening cells do not read them."""
    return name.endswith((".ipynb", *RESERVED))
