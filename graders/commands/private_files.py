"""Writing a file of links or of grades, which must reach neither git nor the students."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import write_atomically


def write_privately(course: Course, path: Path, content: bytes, is_secret: bool = False) -> None:
    """A new file is for its owner alone, and the course's group if it is shared. A file that is
    replaced keeps its permissions, unless it `is_secret`."""
    refuse_public_place(course, path, is_secret)
    path.parent.mkdir(parents=True, exist_ok=True)
    folder = path.parent.resolve()
    above = (folder, *folder.parents)
    if course.root.resolve() in above or any((place / ".git").exists() for place in above):
        _ignore(folder, path.name)
    mode, is_new = course.private_mode & 0o660, not path.exists()
    if is_new:
        path.touch(mode)
    elif is_secret:
        with suppress(PermissionError):  # a colleague's file, or a disk without permissions
            path.chmod(path.stat().st_mode & mode)
    try:
        write_atomically(path, content)
    except OSError:
        if is_new:
            path.unlink()
        raise


def refuse_public_place(course: Course, path: Path, is_secret: bool) -> None:
    given_out = [
        course.folder(step, name).resolve()
        for name in course.assignments()
        for step in ("source", "release")
    ]
    if any(folder in path.resolve().parents for folder in given_out):
        raise ArbresError(f"Students would receive {path} with the assignment. Name another place.")
    if is_secret and _is_tracked(path):
        raise ArbresError(
            f"git tracks {path}. Run `git rm --cached` on it and, if it was ever pushed, replace "
            "its links with --revoke."
        )


def _is_tracked(path: Path) -> bool:
    command = ["git", "--literal-pathspecs", "ls-files", "--error-unmatch", "--", path.name]
    try:
        return not subprocess.run(command, cwd=path.parent, capture_output=True).returncode
    except OSError:  # there is no git, or no such folder yet
        return False


def _ignore(folder: Path, name: str) -> None:
    """The rule goes in the file's own folder, where it prevails over any other."""
    escaped = re.sub(r"[\\*?\[]", r"\\\g<0>", name).replace("\n", "?")
    rule, rules = f"/{escaped}".encode(errors="surrogateescape"), folder / ".gitignore"
    held = rules.read_bytes() if rules.exists() else b""
    if rule not in held.splitlines():
        with rules.open("ab") as file:
            file.write(b"\n" * (held[-1:] not in (b"", b"\n")) + rule + b"\n")
