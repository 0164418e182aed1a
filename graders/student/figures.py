"""What the drawings of every assignment share."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ParamSpec

if TYPE_CHECKING or __package__ == "graders.student":
    from ..kit.time_limit import Overtime, time_limit
else:  # in a release, this module lies among the kit's
    from .time_limit import Overtime, time_limit

P = ParamSpec("P")
PATIENCE_SECONDS = 30

# Told apart with any colour vision; markers differ too.
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#555555"


def drawing(draw: Callable[P, None]) -> Callable[P, None]:
    """Show the figure that `draw` makes, or say in French why there is none."""

    @functools.wraps(draw)
    def shown(*args: P.args, **kwargs: P.kwargs) -> None:
        if os.environ.get("NBGRADER_EXECUTION") == "autograde":
            return
        import matplotlib.pyplot as plt

        try:
            with time_limit(PATIENCE_SECONDS):
                draw(*args, **kwargs)
        except Overtime as overtime:
            plt.close()
            print(f"Dessin interrompu\u00a0: après {PATIENCE_SECONDS}\u00a0secondes, ", end="")
            print(f"votre fonction {overtime} tournait encore.")
            print("Cherchez une boucle infinie, ou un calcul répété inutilement.")
        except NotImplementedError:
            plt.close()
            print("Ce dessin apparaîtra quand vous aurez complété les fonctions qu'il utilise.")
        except Exception as error:
            plt.close()
            print(f"Dessin impossible ({type(error).__name__}: {error}).")
            print("Vos fonctions réussissent-elles les vérifications qui précèdent ?")
        else:
            for ax in (ax for figure in plt.get_fignums() for ax in plt.figure(figure).axes):
                _french_ticks(ax)
            plt.show()

    return shown


def _french_ticks(ax: Any) -> None:
    from matplotlib.ticker import ScalarFormatter

    for axis in (ax.xaxis, ax.yaxis):
        if isinstance(axis.get_major_formatter(), ScalarFormatter):
            axis.set_major_formatter(lambda value, _: number(value, 6))


def axes(columns: int = 1, width: float = 5.2, height: float = 3.9) -> Any:
    """One pair of axes, or a row of them, each `width` by `height` inches."""
    import matplotlib.pyplot as plt

    return plt.subplots(1, columns, figsize=(width * columns, height), layout="constrained")[1]


def number(value: float, digits: int = 4) -> str:
    """A number as French text, with at most `digits` decimals."""
    text = f"{round(float(value), digits) + 0.0:{'_' if abs(value) >= 10_000 else ''}.12g}"
    return text.translate(str.maketrans(".-_", ",−\u202f"))


def scatter_emails(ax: Any, rows: Sequence[Any], sizes: Sequence[float] | None = None) -> None:
    """The rows of jeu B in the plane, one marker per class."""
    for label, name, colour, marker in ((0, "légitime", BLUE, "o"), (1, "spam", ORANGE, "^")):
        kept = [i for i, (_, y) in enumerate(rows) if y == label]
        ax.scatter(
            [rows[i][0][0] for i in kept],
            [rows[i][0][1] for i in kept],
            s=[sizes[i] if sizes else 55 for i in kept],
            color=colour,
            marker=marker,
            edgecolors="white",
            label=name,
            zorder=3,
        )
    ax.set(xlabel="$x_1$ : mots suspects (‰)", ylabel="$x_2$ : majuscules (%)")
    ax.set(xlim=(-0.7, 9.7), ylim=(-0.7, 7.7))
    for handle in ax.legend(loc="upper left", fontsize="small").legend_handles:
        handle.set_sizes([45])


def scatter_rents(ax: Any, rows: Sequence[Any]) -> None:
    """The rents against the area."""
    ax.scatter(*zip(*rows, strict=True), color=BLUE, label="appartements", zorder=3)
    ax.set(xlabel="surface (m²)", ylabel="loyer (francs)")
