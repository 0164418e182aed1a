"""Refusing a disk whose locks do not work: two writers could then damage the gradebook unseen."""

import errno
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

import filelock
import psutil

from graders.errors import ArbresError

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
    real = folder.resolve()
    above = [m for m in psutil.disk_partitions(all=True) if real.is_relative_to(m.mountpoint)]
    mount = max(reversed(above), key=lambda each: len(each.mountpoint), default=None)
    found = sorted(_LOCAL_LOCKS & {*mount.opts.split(",")}) if mount else []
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
