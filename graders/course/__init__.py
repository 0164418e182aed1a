"""A course's folder and its settings."""

from pathlib import Path

__path__.append(str(Path(__file__).parents[1] / "former" / "course"))
