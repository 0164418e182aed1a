"""Semaphores, shared memory and local sockets, which worker processes need.

The system keeps them where every program's lie together. So the warden makes them in the caller's
place, in a flat folder that the sandbox itself cannot touch.
"""

import errno
import hashlib
import os
import socket
from pathlib import Path

from graders.sandbox.host.caller import Call

_SHARED_MEMORY = "/dev/shm"
_FLAGS = os.O_ACCMODE | os.O_CREAT | os.O_EXCL | os.O_TRUNC
_FAMILY, _LONGEST_ADDRESS = 2, 110


class PrivateIpc:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def clear(self) -> None:
        for entry in self.folder.iterdir():
            entry.unlink()

    def place_of(self, path: str) -> Path | None:
        """Where `path` really lies, if it is one of these."""
        parent, _, name = path.rpartition("/")
        ours = parent in (_SHARED_MEMORY, str(self.folder)) and name not in ("", ".", "..")
        return self.folder / name if ours else None

    def act(self, call: Call, place: Path) -> int:
        if call.name == "openat":
            return call.give(os.open(place, call.arguments[2] & _FLAGS, 0o600))
        if call.name.startswith("unlink"):
            place.unlink()
        elif call.name.startswith("link") and (
            old := self.place_of(call.text(call.name != "link"))
        ):
            place.hardlink_to(old)
        elif call.name not in ("fchmod", "chmod"):
            raise OSError(errno.EACCES, "")
        return 0

    def address(self, call: Call) -> str:
        """What a `bind` or a `connect` asks for."""
        asked = call.memory(1, min(call.arguments[2], _LONGEST_ADDRESS))[_FAMILY:]
        return os.fsdecode(asked.rstrip(b"\0"))

    def join(self, call: Call, address: str) -> None:
        """Bind or connect a new socket, which replaces the caller's."""
        named = self.folder / hashlib.sha256(os.fsencode(address)).hexdigest()[:12]
        place = str(named if "\0" in address else self.place_of(address) or named)
        with socket.socket(socket.AF_UNIX) as made:
            if call.name == "bind":
                made.bind(place)
            else:
                made.setblocking(False)  # the warden never waits for a student's code
                if error := made.connect_ex(place):
                    raise OSError(errno.EPERM if error == errno.ENOENT else error, "")
                made.setblocking(True)
            call.give(made.detach(), call.integer(0))
