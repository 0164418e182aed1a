"""The short questions of tp4."""

from math import e

from arbres_ref.ensembles import variance_of_mean
from graders.judge import Question, WrongAnswer

Q_HORS_SAC = Question(
    "q_hors_sac",
    round(500 / e),
    within=0.1,
    hint="Quand u tend vers 0, ln(1 + u) équivaut à u. Déduisez-en la limite, et n'arrondissez "
    "qu'après l'avoir multipliée par le nombre de tirages.",
    mistakes=[
        WrongAnswer("in-bag", "Vous comptez les tirages qui contiennent l'exemple.", 316),
        WrongAnswer("share", "On demande un nombre de tirages, sur 500, et non une part.", 0.37),
        WrongAnswer("jeu-b", "La valeur 0,356 vaut pour n = 16, et non pour n très grand.", 178),
        WrongAnswer("truncated", "Vous tronquez le résultat au lieu de l'arrondir.", 183),
        WrongAnswer("rounded-early", "0,37 n'est qu'un arrondi : gardez la limite exacte.", 185),
        WrongAnswer("limit-one", "1 − 1/n tend vers 1, mais l'exposant grandit aussi.", 500),
    ],
)

Q_VARIANCE = Question(
    "q_variance",
    variance_of_mean(4, 0.3, 10),
    hint="Additionnez les deux termes de la formule : seul le second dépend du nombre d'arbres.",
    mistakes=[
        WrongAnswer("independent", "Diviser par B ne suffit que sans corrélation.", 0.4),
        WrongAnswer("floor", "C'est la limite pour une infinité d'arbres ; il y en a 10.", 1.2),
        WrongAnswer("squared", "La valeur 4 est déjà σ² : ne l'élevez pas au carré.", 5.92),
    ],
)

Q_FORET = Question(
    "q_foret",
    "bd",
    choices="abcd",
    hint="Que deviennent vos courbes d'erreur quand les arbres sont nombreux ? À quel moment les "
    "variables sont-elles tirées, et de quoi un arbre a-t-il besoin pour pousser ?",
    mistakes=[
        WrongAnswer("no-floor", "Même la meilleure règle possible se trompe parfois.", "abd"),
        WrongAnswer("per-tree", "Les variables sont tirées de nouveau à chaque nœud.", "bcd"),
    ],
)
