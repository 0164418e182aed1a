"""A simulated class for tp1: right answers in several styles, and typical mistakes."""

from collections.abc import Iterator
from random import Random

from nbformat import NotebookNode

from graders.notebook.model_answers import filled

SIZE = 30

# Edits of a model answer, as (old text, new text). Some are right, most are not.
_EDITS = {
    "gini": [
        ("    if len(etiquettes) == 0:\n        return 0.0\n", ""),
        ("    if len(etiquettes) == 0:\n        return 0.0\n", ""),
        ("return 1 - p0**2 - p1**2", "return round(1 - p0**2 - p1**2, 2)"),
        ("return 1 - p0**2 - p1**2", "return min(p0, p1)"),
        ("return 1 - p0**2 - p1**2", "print('p1 =', p1)\n    return 2 * p0 * p1"),
    ],
    "meilleure_coupure": [
        ("impurete < meilleure[2]", "impurete <= meilleure[2]"),
        ("len(gauche) * gini(gauche) + len(droite) * gini(droite)) / len(donnees)",
         "gini(gauche) + gini(droite)) / 2"),
        ("    meilleure = None\n", "    donnees.sort()\n    meilleure = None\n"),
        ("range(2)", "range(1)"),
        ("return meilleure", "return list(meilleure)"),
    ],
    "sce": [
        ("for v in valeurs)", "for v in valeurs) / len(valeurs)"),
        ("sum(valeurs) / len", "sum(valeurs) // len"),
        ("return sum((v - moyenne) ** 2 for v in valeurs)",
         "import numpy as np\n    return np.var(valeurs) * len(valeurs)"),
    ],
    "coupure_regression": [
        ("total < meilleure[1]", "total <= meilleure[1]"),
        ("return meilleure", "print(meilleure)"),
        ("return meilleure", "return (77.5, 520320)"),
    ],
    "etape_adaboost": [
        (" / sum(poids)", ""),
        (" / sum(poids)", ""),
        ("0.5 * math.log", "math.log"),
        ("[p / somme for p in bruts]", "bruts"),
    ],
}  # fmt: skip


def simulated_class(released: NotebookNode, models: dict[str, str]) -> Iterator[NotebookNode]:
    """The same notebooks on every run, from a blank one to perfect ones."""
    random = Random(1)
    yield released
    yield filled(released, models | {"gini": "from arbres_ref import gini"})
    yield filled(released, models | {"sce": "def sce(valeurs):\n    while True:\n        pass"})
    for _ in range(SIZE - 3):
        carelessness = random.choice([0, 0.2, 0.4, 0.7])
        answers = {
            name: code.replace(*random.choice(_EDITS[name]))
            for name, code in models.items()
            if random.random() < carelessness
        }
        yield filled(released, models | answers)
