"""What a sandbox may read. Landlock only allows, so to hide a path is to allow around it."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from graders.sandbox.host.kernels import Kernel
from graders.sandbox.host.policy import Policy

OURS = ("arbres_ref", "graders")
SYSTEM = (
    "/usr /lib /lib64 /bin /sbin /nix/store /etc/ld.so.cache /etc/localtime /etc/timezone "
    "/etc/passwd /etc/group /etc/os-release /etc/fonts /etc/mime.types /etc/ssl/certs "
    "/etc/ssl/openssl.cnf /etc/magic /etc/locale.alias /etc/debian_version /etc/lsb-release "
    "/etc/inputrc /etc/terminfo /etc/matplotlibrc /etc/protocols /etc/services "
    "/dev/urandom /dev/random /dev/zero /proc/cpuinfo /proc/meminfo /proc/stat /proc/loadavg "
    "/sys/devices/system/cpu /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us "
    "/sys/fs/cgroup/cpu/cpu.cfs_period_us"
)
_SITES = ("lib/python*/*-packages", "local/lib/python*/*-packages")


def import_folders(kernel: Kernel, hidden: Iterable[str]) -> list[Path]:
    """The folders of its `sys.path`, without the course and without a checkout of this project."""
    return _outside(kernel.path, [*hidden, *map(str, checkout())])


def _outside(paths: Iterable[str], hidden: Sequence[str]) -> list[Path]:
    """A course's own folder may hold libraries and data; its hidden parts may not."""
    concealed = [Path(path).resolve() for path in hidden]
    parts = [a for a in concealed if not any(a in b.parents for b in concealed)]
    parts = [part for part in parts if part not in checkout()]
    return [
        path
        for path in (Path(entry).resolve() for entry in paths)
        if path.exists() and path not in concealed and not any(map(path.is_relative_to, parts))
    ]


def opened_paths(kernel: Kernel, policy: Policy) -> list[Path]:
    """The system, Python's prefixes and what the policy opens, with all that they hold."""
    return _outside([*SYSTEM.split(), *kernel.prefixes, *policy.readable], policy.hidden)


def readable_paths(kernel: Kernel, policy: Policy) -> set[Path]:
    """The system, Python's libraries and what the policy opens; less what it hides or bars."""
    folders = import_folders(kernel, policy.hidden)
    prefixes = opened_paths(kernel, policy)
    # Another Python under the same prefix may hold its own copy of the reference.
    sites = [site for prefix in prefixes for pattern in _SITES for site in prefix.glob(pattern)]
    sites.append(Path(__file__).parents[3])
    names = [name.replace(".", "/") for name in (*OURS, *policy.barred)]
    packages = [folder / name for folder in (*folders, *sites) for name in names]
    concealed = {path.resolve() for path in (*map(Path, policy.hidden), *packages) if path.exists()}
    concealed.update(checkout())
    return {path for root in {*prefixes, *folders} for path in _around(root, concealed)}


def checkout() -> list[Path]:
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
