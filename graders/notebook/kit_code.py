"""The code of a kit: `graders.kit`, and the ready-made modules that are imported from it."""

import ast
from collections.abc import Iterable
from pathlib import Path

import graders.kit
from graders.kit.language import LANGUAGE
from graders.kit.messages import DOMAIN
from graders.notebook import ready_made
from graders.notebook.self_checks import KIT

CORE = Path(graders.kit.__file__).parent
EXTRAS = ready_made.kit_modules()


def kit_code(language: str, imported: Iterable[str]) -> dict[str, bytes]:
    return _core(language) | extras(imported)


def _core(language: str) -> dict[str, bytes]:
    paths = [*sorted(CORE.glob("*.py")), *CORE.glob(f"locale/{language}/*/{DOMAIN}.mo")]
    files = {f"{KIT}/{path.relative_to(CORE).as_posix()}": path.read_bytes() for path in paths}
    chosen = files[f"{KIT}/language.py"].decode().replace(f'"{LANGUAGE}"', f'"{language}"')
    return files | {f"{KIT}/language.py": chosen.encode()}


def extras(names: Iterable[str]) -> dict[str, bytes]:
    """The modules of those names, and the ones that they import in turn."""
    files: dict[str, bytes] = {}
    for name in sorted({*names} & {*EXTRAS}):
        files[f"{KIT}/{name}.py"] = source = EXTRAS[name].read_bytes()
        imports = (node for node in ast.parse(source).body if isinstance(node, ast.ImportFrom))
        files |= extras(node.module or "" for node in imports if node.level)
    return files
