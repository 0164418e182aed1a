"""The function that a handout's first cell holds, as its source. It runs on the student's machine,
so it stands alone, needs only Python 3.9, and leaves no other name in the notebook."""


def _arbres_unpack(version: str, said: dict[str, str], archive: str) -> str:
    """Unzip `archive`: kit/ to a temporary folder, and beside/ next to the notebook."""
    import atexit
    import base64
    import hashlib
    import importlib
    import io
    import os
    import shutil
    import sys
    import tempfile
    import zipfile
    from pathlib import Path

    class HandoutError(Exception):
        def _render_traceback_(self) -> list[str]:  # a traceback would print the archive
            return [str(self)]

    def forget(package: str) -> None:
        """Its modules, and what they asked IPython to call."""

        def is_in(module: object) -> bool:
            return str(module).partition(".")[0] == package

        for name in list(filter(is_in, sys.modules)):
            del sys.modules[name]
        shell = sys.modules.get("IPython") and sys.modules["IPython"].get_ipython()
        for hooks in shell.events.callbacks.values() if shell else ():
            hooks[:] = [hook for hook in hooks if not is_in(getattr(hook, "__module__", ""))]

    def load_kit(files: dict[str, bytes]) -> None:
        loaded = Path(getattr(sys.modules.get("arbres_kit"), "__file__", None) or "")
        if version in str(loaded) and loaded.is_file():
            return
        folder = tempfile.mkdtemp(prefix=f"arbres-{version}-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for name, content in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        forget("arbres_kit")
        sys.path.insert(0, folder)
        importlib.import_module("arbres_kit")

    def place(name: str, content: bytes) -> None:
        """Only a file that a handout wrote, and that nobody has changed, is ever replaced."""
        path, ledger = Path(name), Path(".arbres-unpacked")

        def entry(data: bytes) -> bytes:
            return hashlib.sha256(name.encode() + data).hexdigest().encode()

        if os.path.lexists(path):
            present = path.read_bytes()
            if present == content:
                return
            if not ledger.is_file() or entry(present) not in ledger.read_bytes():
                print(said["kept"].replace("{name}", name))
                return
            print(said["replaced"].replace("{name}", name))
            path.unlink()
            if path.suffix == ".py":
                forget(Path(path.parts[0]).stem)
                for compiled in path.parent.glob(f"__pycache__/{path.stem}.*.pyc"):
                    compiled.unlink()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        with ledger.open("ab") as file:
            file.write(entry(content) + b"\n")

    if os.environ.get("NBGRADER_EXECUTION") == "autograde":  # the grader has its own files
        return version
    try:
        with zipfile.ZipFile(io.BytesIO(base64.b64decode(archive))) as zipped:
            held = {name: zipped.read(name) for name in zipped.namelist()}
    except Exception:
        raise HandoutError(said["damaged"]) from None
    try:
        for name, content in held.items():
            if name.startswith("beside/"):
                place(name.removeprefix("beside/"), content)
        importlib.invalidate_caches()
        if kit := {n.removeprefix("kit/"): c for n, c in held.items() if n.startswith("kit/")}:
            load_kit(kit)
    except OSError as error:
        raise HandoutError(said["unwritable"].replace("{cause}", str(error))) from None
    except Exception as error:
        raise HandoutError(repr(error)) from None
    print(said["ready"])
    return version
