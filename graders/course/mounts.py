"""Refusing a disk whose locks do not work: two writers could then damage the gradebook unseen."""

import errno
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

import filelock

from graders.errors import ArbresError

MOUNTS = Path("/proc/self/mounts")
# With these options of NFS, SMB and Lustre, a lock holds on one machine only.
_LOCAL_LOCKS = {
    *("nolock", "local_lock=all", "local_lock=flock", "local_lock=posix"),
    *("nobrl", "localflock", "noflock"),
}


@cache
def refuse_broken_locks(folder: Path) -> None:
    if fault := _local_option(folder) or _failed_trial(folder):
        raise ArbresError(
            f"Locks do not work in {folder}: {fault}. Mount that disk with locking, or move the "
            "course to a local disk."
        )


def _local_option(folder: Path) -> str:
    """Only Linux says how a disk is mounted. It writes a space in a path as `\\040`."""
    lines = MOUNTS.read_text(errors="replace").splitlines() if MOUNTS.exists() else []
    mounts = {row[1].replace("\\040", " "): row[3] for row in map(str.split, lines)}
    above = map(str, (folder.resolve(), *folder.resolve().parents))
    place = next((path for path in above if path in mounts), "")
    found = sorted(_LOCAL_LOCKS & {*mounts.get(place, "").split(",")})
    return f"it is mounted with {found[0]}" if found else ""


def _failed_trial(folder: Path) -> str:
    """A lock must be given once, and refused a second time."""
    path = folder / f"trial-{uuid.uuid4().hex}.lock"
    first, second = filelock.FileLock(path), filelock.FileLock(path)
    try:
        with first.acquire(blocking=False):
            with suppress(filelock.Timeout), second.acquire(blocking=False):
                return "two writers can hold the same lock"
            return ""
    except (filelock.Timeout, NotImplementedError):
        return "no lock is given"
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            raise
        return "no lock is given"
    finally:
        path.unlink(missing_ok=True)
