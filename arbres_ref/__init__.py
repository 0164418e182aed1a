"""The hidden reference: pure functions, exact wherever a tie could decide the result."""

from arbres_ref.boosting import etape_adaboost
from arbres_ref.impurity import gini, sce
from arbres_ref.splits import coupure_regression, meilleure_coupure, seuils

__all__ = ["coupure_regression", "etape_adaboost", "gini", "meilleure_coupure", "sce", "seuils"]
