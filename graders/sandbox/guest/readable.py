"""What a sandbox may read. Landlock only allows, so to hide a path is to allow around it."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

OURS = ("arbres_ref", "graders")
SYSTEM = (
    "/usr /lib /lib64 /bin /nix/store /etc/ld.so.cache /etc/localtime /etc/passwd /etc/fonts "
    "/etc/mime.types /dev/urandom /dev/zero /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu"
)
_SITES = ("lib/python*/*-packages", "local/lib/python*/*-packages")


def import_folders(hidden: Iterable[str]) -> list[Path]:
    """The folders of `sys.path`, without the course and without a checkout of this project."""
    concealed = {*(Path(path).resolve() for path in hidden), *_checkout()}
    folders = (Path(entry).resolve() for entry in sys.path)
    return [folder for folder in folders if folder.exists() and folder not in concealed]


def readable_paths(hidden: Iterable[str], barred: Iterable[str]) -> set[Path]:
    """The system and Python's libraries, less `hidden`, the `barred` packages and our own."""
    folders = import_folders(hidden)
    prefixes = [Path(path).resolve() for path in (*SYSTEM.split(), sys.prefix, sys.base_prefix)]
    # Another Python under the same prefix may hold its own copy of the reference.
    sites = [site for prefix in prefixes for pattern in _SITES for site in prefix.glob(pattern)]
    packages = [folder / name for folder in (*folders, *sites) for name in (*OURS, *barred)]
    concealed = {path.resolve() for path in (*map(Path, hidden), *packages) if path.exists()}
    concealed.update(_checkout())
    return {path for root in {*prefixes, *folders} for path in _around(root, concealed)}


def _checkout() -> list[Path]:
    parent = Path(__file__).resolve().parents[3]
    return [parent] if (parent / "nbgrader_config.py").exists() else []


def _around(root: Path, concealed: set[Path]) -> Iterator[Path]:
    """The largest parts of `root` that hold nothing concealed."""
    if root in concealed or not root.exists():
        return
    inside = {path for path in concealed if path.is_relative_to(root)}
    if not inside:
        yield root
        return
    for child in root.iterdir():
        # A link needs no rule, as access is checked on its target.
        if not child.is_symlink():
            yield from _around(child, inside)
