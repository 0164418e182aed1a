"""The trees course's data and plots. A notebook that imports one from `arbres_kit` ships it.

These modules import only each other, by relative imports, and never the rest of this package.
"""

from pathlib import Path

__path__.append(str(Path(__file__).parents[1] / "former" / "student"))
