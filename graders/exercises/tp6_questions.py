"""The short questions of tp6."""

from graders.judge import Question, WrongAnswer

_UNWEIGHTED = "Chaque branche pèse en proportion de son effectif."

QUESTIONS = [
    Question(
        "q_conditionnelle",
        0.78845,
        within=0.005,
        hint="Calculez l'entropie de chacune des deux branches, en bits, puis leur moyenne "
        "pondérée par les effectifs.",
        mistakes=[
            WrongAnswer(
                "negative",
                "Une entropie n'est jamais négative : sa formule commence par un signe moins.",
                -0.78845,
            ),
            WrongAnswer(
                "gain", "C'est ce que l'humidité apprend, et non l'incertitude qui reste.", 0.15184
            ),
            WrongAnswer("summed", _UNWEIGHTED, 1.5769),
            WrongAnswer("nats", "L'entropie se mesure ici en bits : logarithme en base 2.", 0.5465),
        ],
    ),
    Question(
        "q_gini",
        18 / 49,
        within=0.005,
        hint="Calculez l'impureté de Gini de chaque branche, puis leur moyenne pondérée par les "
        "effectifs.",
        mistakes=[
            WrongAnswer(
                "class-totals",
                "Dans une branche, les proportions se calculent sur l'effectif de cette branche, "
                "et non sur le total de chaque classe.",
                0.38222,
            ),
            WrongAnswer("summed", _UNWEIGHTED, 36 / 49),
            WrongAnswer("parent", "C'est l'impureté avant le partage.", 45 / 98),
            WrongAnswer("gain", "C'est la baisse d'impureté, et non celle qui reste.", 9 / 98),
        ],
    ),
    Question(
        "q_hasard",
        1 - 0.95**20,
        within=0.005,
        hint="Passez par l'événement contraire : aucun des vingt tests n'est significatif.",
        mistakes=[
            WrongAnswer("one-test", "C'est le risque d'un seul test, et il y en a vingt.", 0.05),
            WrongAnswer(
                "bound",
                "La somme des risques n'est qu'un majorant : plusieurs tests peuvent se tromper "
                "à la fois.",
                1,
            ),
            WrongAnswer("none", "C'est la probabilité qu'aucun ne soit significatif.", 0.95**20),
            WrongAnswer("percent", "Donnez une probabilité entre 0 et 1.", 100 - 100 * 0.95**20),
        ],
    ),
    Question(
        "q_affirmations",
        "bd",
        choices="abcd",
        hint="Essayez `khi2` et `tschuprow` sur une table et sur son double, puis relisez la "
        "définition de la p-valeur et les conditions d'arrêt d'ID3.",
        mistakes=[
            WrongAnswer(
                "p-as-belief",
                "La p-valeur se calcule en supposant l'indépendance : elle ne peut pas en donner "
                "la probabilité.",
                "abd",
            ),
            WrongAnswer(
                "always-pure",
                "Que fait ID3 de deux exemples identiques dont les étiquettes diffèrent ?",
                "bcd",
            ),
        ],
    ),
]
