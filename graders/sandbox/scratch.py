"""The folder of a sandbox."""

from pathlib import Path
from uuid import uuid4

GROUPS = "groups"
"""The file that lists the process groups that are alive."""


def empty(folder: Path) -> None:
    """Leave `folder` empty, whatever the permissions and the depth, without following links."""
    folder.mkdir(exist_ok=True)  # unconfined code may have removed it
    # Folders are lifted to the top, so that no path grows past what the system accepts.
    while entries := list(folder.iterdir()):
        for entry in entries:
            if not _unlock(entry):
                entry.unlink()
                continue
            for child in list(entry.iterdir()):
                _unlock(child)
                child.rename(folder / uuid4().hex)
            entry.rmdir()


def _unlock(path: Path) -> bool:
    """If `path` is a real folder, give its owner every right on it and return True."""
    if is_folder := not path.is_symlink() and path.is_dir():
        path.chmod(0o700)
    return is_folder
