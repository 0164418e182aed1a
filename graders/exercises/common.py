"""What the declarations of every assignment share."""

from typing import Any

from graders.judge import credit

EDGES, RANDOM = "Cas limites", "Données tirées au hasard"
BARRED = ["sklearn"]

# One scale of credit, so that a slip costs the same in every assignment.
# A misconception keeps a quarter.
DETAIL = credit.DETAIL
"""Wrong only about a tie, a boundary or one edge case."""
SLIP = credit.SLIP
"""One small slip in a right method."""


def one(*arguments: Any) -> list[tuple[Any]]:
    """Cases for a function of one argument."""
    return [(argument,) for argument in arguments]
