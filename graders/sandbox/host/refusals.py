"""What the sandbox refused, and a kernel would have allowed."""

import errno
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Refusal(NamedTuple):
    kind: str
    """The name of a limit; or read, write, network, install or call."""
    subject: str = ""


# Libraries probe these, and do without.
_PROBED = (
    *("/proc/", "/sys/", "/dev/", "/run/", "/var/cache/"),
    *("/etc/nsswitch.conf", "/etc/host", "/etc/resolv.conf", "/etc/gai.conf", "/etc/selinux/"),
    *("/etc/python", "/etc/ipython/", "/etc/jupyter/", "/etc/pip.conf", "/etc/xdg/"),
)
# The kernel enforces these by itself, so only the error tells of them.
_BY_ERRNO = {
    errno.EFBIG: "file_mb",
    errno.EINTR: "call",  # a signal has ended the wait for the warden
    errno.EMFILE: "call",
    errno.ENOSYS: "call",
    errno.EXDEV: "call",
}


def asks_to_install(source: str) -> bool:
    return "install" in source and bool(re.search(r"(?m)^\s*[!%].*\binstall\b", source))


def refusal_in(name: str, message: str, installs: bool, explained: bool) -> Refusal | None:
    """The one that an exception shows. With `explained`, the warden has already seen one."""
    if name == "ModuleNotFoundError" and installs:
        return Refusal("install", message.partition("named ")[2].strip("'"))
    if name in ("PermissionError", "AccessDenied") and not explained:
        return Refusal("call", message)
    if name.endswith("MemoryError") or "unable to allocate" in message.lower():
        return Refusal("memory_mb")
    code = int(found[1]) if (found := re.search(r"\[Errno (\d{1,3})\]", message)) else 0
    if kind := _BY_ERRNO.get(code) or (code == errno.ENOMEM and "memory_mb"):
        return Refusal(kind, os.strerror(code) if kind == "call" else "")
    return None


class Foresight:
    """Tells what Landlock will refuse, since Landlock tells nobody."""

    def __init__(self, readable: Iterable[Path], listable: Iterable[Path], scratch: Path) -> None:
        self._readable = {*map(str, readable), str(scratch)}
        self._listable = set(map(str, listable))
        self._scratch = f"{scratch}/"

    def refusal(self, path: str, writes: bool) -> Refusal | None:
        # Most paths are plainly allowed, and resolving links is slow.
        if not path or self._harmless(os.path.normpath(path), writes):
            return None
        real = Path(os.path.realpath(path))
        if self._harmless(str(real), writes) or not os.path.lexists(
            real.parent if writes else real
        ):
            return None
        return Refusal("write" if writes else "read", str(real))

    def veiled(self, path: str, writes: bool) -> Refusal | None:
        """As `refusal`, without a look at whether `path` exists."""
        return (
            None if self._harmless(path, writes) else Refusal("write" if writes else "read", path)
        )

    def _harmless(self, path: str, writes: bool) -> bool:
        if f"{path}/".startswith((self._scratch, *_PROBED)) or "/__pycache__" in path:
            return True
        if writes or path in self._listable:
            return not writes
        while path and path not in self._readable:
            path = path.rpartition("/")[0]
        return bool(path)
