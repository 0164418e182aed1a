"""Several `arbres` commands in one process, as starting one takes longer than most of them."""

import subprocess
import sys

_IN_TURN = """
import sys
from importlib.metadata import entry_points

main = entry_points(group="console_scripts")["arbres"].load()
for line in sys.argv[1:]:
    sys.argv = ["arbres", *line.split()]
    try:
        main()
    except SystemExit as end:
        if end.code:
            sys.exit(f"arbres {line}: {end.code}")
"""


def in_turn(folder, *lines):
    """The output of command lines that must all succeed."""
    command = [sys.executable, "-P", "-c", _IN_TURN, *lines]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
