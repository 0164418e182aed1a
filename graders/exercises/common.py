"""What the declarations of every TP share."""

from typing import Any

EDGES, RANDOM = "Cas limites", "Données tirées au hasard"
BARRED = ["sklearn"]


def one(*arguments: Any) -> list[tuple[Any]]:
    """Cases for a function of one argument."""
    return [(argument,) for argument in arguments]
