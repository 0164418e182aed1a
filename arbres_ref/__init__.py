"""The hidden reference: pure functions, exact wherever a tie could decide the result."""

from arbres_ref.boosting import etape_adaboost
from arbres_ref.cart import pousser, pousser_regression
from arbres_ref.impurity import entropie, gini, sce
from arbres_ref.splits import coupure_regression, meilleure_coupure, seuils
from arbres_ref.trees import predire

__all__ = [
    "coupure_regression",
    "entropie",
    "etape_adaboost",
    "gini",
    "meilleure_coupure",
    "pousser",
    "pousser_regression",
    "predire",
    "sce",
    "seuils",
]
