"""What a sandbox may use and what it must not see."""

from msgspec import Struct

from graders.limits import Limits


class Policy(Struct, frozen=True):
    limits: Limits = Limits()
    confined: bool = True
    hidden: tuple[str, ...] = ()
    """Paths to keep unreadable, even if they lie under a readable one."""
    veiled: tuple[str, ...] = ()
    """Paths under which even names, sizes and dates are secret, but for what is readable."""
    barred: tuple[str, ...] = ()
    """Packages and modules that cannot be imported. A package cannot be read either."""
    preload: tuple[str, ...] = ()
    """Modules to import once, before any fork."""
    judged: bool = False
    """Whether generators that are given no seed draw the same in every run."""
    library: dict[str, bytes] = {}
    """Read-only files, by relative path, that come first on the import path."""
    language: str = "fr"
    """Of the little that the sandbox writes into outputs and errors."""
    readable: tuple[str, ...] = ()
    """Paths to open for reading, besides the system's and Python's."""
    folder: str = "work"
    """Where the notebook runs, inside the workspace. Its `home` is the user's home."""
    links: dict[str, str] = {}
    """Links to readable paths, by their place in the workspace."""
