"""`arbres adopt`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count, groupby
from pathlib import Path

from graders.actions.backups import backed_up
from graders.actions.moving_grades import is_graded
from graders.actions.wording import counted
from graders.adopt.adoption import Adoption
from graders.adopt.configuration import config_file
from graders.authoring.release import stale_files
from graders.commands.output import ask, say
from graders.commands.releasing import release_all
from graders.course.folder import Course
from graders.course.layout import STATE
from graders.errors import ArbresError
from graders.files import fill, write_atomically
from graders.intake.sent_grades import GIVEN_OUT, SENT
from graders.sandbox.host.sandbox import can_confine
from graders.store.windows import window_settings

_BACKUPS = "before-adopt"
_SHOWN = 70  # characters of an assert


def adopt(course: Course, assignment: str, is_confirmed: bool) -> None:
    adoption = Adoption(course, assignment, course.confined and can_confine())
    if not adoption.moved:
        _say_staying(adoption)
        say(f"Nothing of {assignment} can move to the judge, so nothing was changed.")
        return
    if not is_confirmed and (how := _how_given_out(course, assignment)):
        ask(f"Grades of {assignment} were {how}, and the judge may give other ones.")
    is_fresh = _is_release_fresh(course, assignment)
    config, changes = config_file(course, Path.cwd()), adoption.sources
    if adoption.settings:
        before = config.read_bytes().rstrip() + b"\n\n" if config.exists() else b""
        # It goes first: without it, nbgrader would release the blocks.
        changes = {config: before + adoption.settings.encode()} | changes
    with course.locked(), _uninterrupted():
        for path in (p for p, text in adoption.originals.items() if p.read_bytes() != text):
            raise ArbresError(f"{path} was saved while adopt ran: run it again.")
        backup = _back_up(course, assignment, list(changes))
        with _written(changes):
            _say_moved(adoption)
            _say_staying(adoption)
            say(f"The files as they were are in {backup}.")
            if adoption.settings:
                say(f"Added use_arbres(c) to {config}, with the settings below it. Keep it:")
                say("  stock nbgrader would release the blocks, and your hidden examples.")
            if is_fresh:
                with backed_up(Course.open(Path.cwd()), f"adopt {assignment}", say) as adopted:
                    release_all(adopted, [assignment])
    say("If the source is open in JupyterLab, reload it. Copies of the old release are graded too.")
    steps = ["release"] * (not is_fresh) + ["check"]
    steps += ["grade"] * bool(course.students("submitted", assignment))
    say(f"Next: {', then '.join(f'`arbres {step} {assignment}`' for step in steps)}.")


def _how_given_out(course: Course, assignment: str) -> str:
    if course.students("feedback", assignment):
        return "published as feedback"
    if (course.root / STATE).is_dir():
        window = window_settings(course, assignment)
        if window.published or window.is_withdrawn:
            return "published"
        if GIVEN_OUT.read(course, assignment).ever or SENT.read(course, assignment).grades:
            return "exported"
    # A sheet of nbgrader's, or of an earlier arbres, leaves no other trace.
    headers = (b"assignment,duedate,", b"student,name,email,status,")
    for sheet in course.root.glob("*.csv"):
        with sheet.open("rb") as file:
            first = file.readline(200).removeprefix(b"\xef\xbb\xbf")
        if first.startswith(headers) and is_graded(course, assignment):
            return f"perhaps exported to {sheet.name}"
    return ""


def _is_release_fresh(course: Course, assignment: str) -> bool:
    """If so, releasing again gives students nothing that the author has held back."""
    with suppress(ArbresError):
        return course.folder("release", assignment).is_dir() and not stale_files(course, assignment)
    return False


def _back_up(course: Course, assignment: str, paths: list[Path]) -> Path:
    folders = (course.private / _BACKUPS / assignment / str(number) for number in count(1))
    folder = next(folder for folder in folders if not folder.exists())
    fill(folder, {path.name: path for path in paths if path.exists()})
    return folder


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """The source, the settings and the release change together, so Ctrl-C now comes too late."""
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def _written(changes: dict[Path, bytes]) -> Iterator[None]:
    """A failure puts the files back."""
    before: dict[Path, bytes | None] = {}
    try:
        for path, content in changes.items():
            old = path.read_bytes() if path.exists() else None
            write_atomically(path.resolve(), content)
            before[path] = old
        yield
    except BaseException:
        for path, old in reversed(before.items()):
            if old is None:
                path.unlink()
            else:
                write_atomically(path.resolve(), old)
        raise


def _say_moved(adoption: Adoption) -> None:
    say(f"Moved {counted(len(adoption.moved), 'function')} to the judge:")
    for moved in adoption.moved:
        shown, hidden = (len(moved.digests(hidden)) for hidden in (False, True))
        within = (
            moved.tolerance and f", rtol={moved.tolerance.rtol:g}, atol={moved.tolerance.atol:g}"
        )
        say(f"  {moved.name}: {counted(shown, 'visible example')}, {hidden} hidden{within or ''}")


def _say_staying(adoption: Adoption) -> None:
    for (notebook, cell), own in groupby(adoption.staying, lambda s: (s.notebook, s.cell)):
        say(f"Kept as it is, in {cell} of {notebook}:")
        for reason, alike in groupby(own, lambda staying: staying.reason):
            for staying in alike:
                code = staying.code or "the whole cell"
                say(f"  {code[:_SHOWN]}{'…' * (len(code) > _SHOWN)}")
            say(f"    because {reason.rstrip('.')}.")
