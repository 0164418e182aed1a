"""The Python that a kernelspec names, and what it can import."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from string import Template

from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel

from graders.errors import ArbresError

NATIVE = "python3"
_OWN = (
    "python",
    *(f"python{sys.version_info.major}{m}" for m in ("", f".{sys.version_info.minor}")),
)
_REMEDY = 'Install that kernel, or choose another: c.Execute.kernel_name = "python3".'
_PROBE = """
import importlib.util, json, os, subprocess, sys
command = [sys.executable, *subprocess._args_from_interpreter_flags()]
prefixes, usable = [sys.prefix, sys.base_prefix], bool(importlib.util.find_spec("IPython"))
print()
print(json.dumps([usable, sys.version_info[:2], command, dict(os.environ), sys.path, prefixes]))
"""

# All that a sandbox inherits. One thread and a fixed hash seed: same code, same grade.
_ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "SHELL": shutil.which("bash", path=os.defpath) or "/bin/sh",
    "USER": "student",
    "LOGNAME": "student",
    "LANG": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",  # or each thread would reserve 64 MB of the memory limit
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "GIT_CONFIG_NOSYSTEM": "1",  # it cannot be read
    "NBGRADER_EXECUTION": "autograde",
}


@dataclass(frozen=True)
class Kernel:
    version: tuple[int, ...]
    command: list[str]
    environment: dict[str, str]
    path: list[str]
    prefixes: list[str]

    def fingerprint(self) -> object:
        """Its version and its environment."""
        return self.version, sorted(pair for pair in self.environment.items() if pair[0] != "PATH")


def find_kernel(name: str) -> Kernel:
    """Its own command is asked, as it may be a script that activates an environment."""
    try:
        spec = KernelSpecManager().get_kernel_spec(NATIVE if name in ("", "python") else name)
    except (NoSuchKernel, ValueError) as error:
        raise ArbresError(f"There is no usable kernel {name!r} here. {_REMEDY}") from error
    argv = [part.replace("{resource_dir}", spec.resource_dir) for part in spec.argv]
    if "-m" not in argv or not argv[argv.index("-m") + 1].startswith("ipykernel"):
        raise ArbresError(f"The kernel {name!r} does not run `-m ipykernel_launcher`. {_REMEDY}")
    program = sys.executable if argv[0] in _OWN else shutil.which(argv[0]) or argv[0]
    given = {key: Template(value).safe_substitute(os.environ) for key, value in spec.env.items()}
    command = [program, *argv[1 : argv.index("-m")], "-c", _PROBE]
    try:
        done = subprocess.run(
            command, cwd="/", env=_ENVIRONMENT | given, capture_output=True, timeout=120, check=True
        )
        usable, version, command, environment, path, prefixes = json.loads(
            done.stdout.splitlines()[-1]
        )
    except (OSError, subprocess.SubprocessError, ValueError, IndexError) as error:
        raise ArbresError(f"The kernel {name!r} cannot start {program}. {_REMEDY}") from error
    if not usable or version < [3, 9]:
        raise ArbresError(f"The kernel {name!r} needs Python 3.9 or later, with IPython. {_REMEDY}")
    environment["PATH"] = f"{Path(command[0]).parent}:{environment.get('PATH', '')}"
    return Kernel(tuple(version), command, environment, list(filter(None, path)), prefixes)
