"""Placeholder lists, filled with the named mistakes."""

from graders.judge import Mistake, Oversight

GINI: list[Mistake | Oversight] = []
MEILLEURE_COUPURE: list[Mistake | Oversight] = []
SCE: list[Mistake | Oversight] = []
COUPURE_REGRESSION: list[Mistake | Oversight] = []
ETAPE_ADABOOST: list[Mistake | Oversight] = []
