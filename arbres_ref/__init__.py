"""The hidden reference: pure functions, exact wherever a tie could decide the result."""

from arbres_ref.association import contingence, khi2, tschuprow
from arbres_ref.boosting import adaboost, etape_adaboost, meilleure_souche, vote_pondere
from arbres_ref.cart import pousser, pousser_regression
from arbres_ref.ensembles import arbre_aleatoire, bootstrap, erreur_hors_sac, foret, vote
from arbres_ref.gradient import gradient_boosting, predire_gradient
from arbres_ref.importance import importance_impurete, importance_permutation
from arbres_ref.impurity import entropie, gain, gini, sce
from arbres_ref.information import gain_information, id3
from arbres_ref.leave_one_out import erreur_loo, retraits_sensibles
from arbres_ref.pruning import (
    choisir_alpha,
    couper,
    cout_complexite,
    forces_des_liens,
    maillon_faible,
    suite_elagage,
)
from arbres_ref.rules import regles
from arbres_ref.segmentation import chaid, discretiser
from arbres_ref.splits import coupure_regression, meilleure_coupure, seuils
from arbres_ref.trees import predire

__all__ = [
    "adaboost",
    "arbre_aleatoire",
    "bootstrap",
    "chaid",
    "choisir_alpha",
    "contingence",
    "couper",
    "coupure_regression",
    "cout_complexite",
    "discretiser",
    "entropie",
    "erreur_hors_sac",
    "erreur_loo",
    "etape_adaboost",
    "forces_des_liens",
    "foret",
    "gain",
    "gain_information",
    "gini",
    "gradient_boosting",
    "id3",
    "importance_impurete",
    "importance_permutation",
    "khi2",
    "maillon_faible",
    "meilleure_coupure",
    "meilleure_souche",
    "pousser",
    "pousser_regression",
    "predire",
    "predire_gradient",
    "regles",
    "retraits_sensibles",
    "sce",
    "seuils",
    "suite_elagage",
    "tschuprow",
    "vote",
    "vote_pondere",
]
