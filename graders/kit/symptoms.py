"""Faults that look the same in every exercise, each with its hint."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .plain import Opaque, leaves, same
from .trial import CRASH, MISSING, TIMEOUT, Trial

HINTS = {
    "missing": "Aucune fonction ne porte ce nom. Gardez le nom donné par l'énoncé, et vérifiez "
    "que sa cellule s'exécute sans erreur.",
    "stub": "Remplacez la ligne `raise NotImplementedError` par votre code.",
    "endless": "Cherchez une boucle dont la condition d'arrêt n'est jamais atteinte, ou un calcul "
    "refait un très grand nombre de fois.",
    "slow": "Chaque appel se termine, mais prend trop de temps. Cherchez un calcul refait sans "
    "nécessité, une attente ou un dessin à l'intérieur de la fonction.",
    "crash": "Une fonction ne doit pas quitter Python : elle se termine par un `return`.",
    "memory": "Cherchez une liste qui grandit sans fin, ou un tableau démesuré.",
    "recursion": "Les appels récursifs vont trop loin. Chaque appel porte-t-il sur un problème "
    "plus petit ? Le cas de base est-il toujours atteint ?",
    "unknown-name": "Votre code utilise un nom qui n'est pas défini : une faute de frappe, un "
    "`import` oublié, ou une variable dont la cellule a disparu ? Redémarrez le noyau et exécutez "
    "tout le notebook pour le voir.",
    "import": "Votre code importe un module interdit ou absent. Tenez-vous-en à ceux que "
    "l'énoncé autorise.",
    "unset-variable": "Une variable est lue avant d'avoir reçu une valeur. Est-elle créée dans un "
    "`if` ou une boucle où le programme ne passe pas toujours ? Cache-t-elle une fonction du "
    "même nom, comme dans `f = f(x)` ?",
    "not-a-function": "Vous appelez, avec des parenthèses, une valeur qui n'est pas une fonction. "
    "Une variable a-t-elle pris le nom d'une fonction, comme dans `sum = 0` ? Manque-t-il un `*` "
    "devant une parenthèse ?",
    "caret": "En Python, la puissance s'écrit `**`. L'opérateur `^` a un tout autre sens.",
    "not-a-sequence": "Vous traitez un nombre comme une liste ou un tuple. Relisez dans l'énoncé "
    "la forme exacte des arguments, y compris ceux des fonctions que vous appelez.",
    "signature": "Une fonction, que nomme le message d'erreur, ne reçoit pas le bon nombre "
    "d'arguments. Comparez sa définition et ses appels à ce que dit l'énoncé.",
    "mutation": "Les arguments appartiennent à l'appelant, qui s'en sert encore. `a.sort()` "
    "et `a[i] = …` les modifient, et `b = a` ne fait pas de copie : construisez une nouvelle "
    "liste, ou un nouveau dictionnaire.",
    "prints": "Votre fonction affiche quelque chose, mais ne renvoie rien. `print` montre une "
    "valeur à l'écran ; seul `return` la transmet à l'appelant.",
    "no-return": "Votre fonction ne renvoie rien : manque-t-il un `return` ?",
    "constant": "Votre fonction renvoie toujours les mêmes valeurs. Elle doit calculer son "
    "résultat à partir de ses arguments, quels qu'ils soient.",
    "order": "Les bonnes valeurs sont là, mais pas dans l'ordre demandé par l'énoncé.",
    "rounding": "Votre résultat est arrondi. Renvoyez la valeur complète : on n'arrondit qu'au "
    "moment d'afficher.",
    "shape": "Votre résultat n'a pas la forme demandée. Relisez ce que la fonction doit "
    "renvoyer : combien de valeurs, et de quel type ?",
    "imprecise": "Votre résultat est proche du bon, sans être exact. Cherchez un arrondi en cours "
    "de calcul, une constante approchée ou un petit terme ajouté.",
    "factor": "Votre résultat s'écarte toujours du bon par le même facteur. Vérifiez les "
    "coefficients et les signes de votre formule.",
    "state": "Votre fonction garde une trace de ses appels précédents. Cherchez une variable "
    "globale qu'elle modifie, ou une liste ou un dictionnaire donné comme valeur par défaut.",
}

BY_ERROR = {
    MISSING: "missing",
    "NotImplementedError": "stub",
    TIMEOUT: "endless",
    CRASH: "crash",
    "SystemExit": "crash",
    "MemoryError": "memory",
    "RecursionError": "recursion",
    "NameError": "unknown-name",
    "ImportError": "import",
    "ModuleNotFoundError": "import",
}

# What Python says when every call fails in the same way.
BY_MESSAGE = {
    r"positional argument": "signature",
    r"operand type\(s\) for \^": "caret",
    r"(int|float)' object is not (subscr|iter)|non-iterable (int|float)": "not-a-sequence",
    r"object is not callable": "not-a-function",
    r"local variable": "unset-variable",
}

# Each function below tells whether some wrong trials, which all returned a value, show a fault.


def _pairs(trial: Trial) -> list[tuple[Any, Any]]:
    """The scalars that differ, as (got, expected); empty if the shapes differ."""
    got, expected = leaves(trial.outcome.value), leaves(trial.case.accepted[0])
    if len(got) != len(expected) or not all(isinstance(g, (int, float)) for g in got):
        return []
    if not all(isinstance(e, (int, float)) for e in expected):
        return []
    return [(g, e) for g, e in zip(got, expected, strict=True) if not same(g, e, 0)]


def prints(wrong: Sequence[Trial]) -> bool:
    return no_return(wrong) and any(t.outcome.printed for t in wrong)


def no_return(wrong: Sequence[Trial]) -> bool:
    return len(wrong) > 5 and all(t.outcome.value is None for t in wrong)


def order(wrong: Sequence[Trial]) -> bool:
    def shuffled(got: Any, expected: Any) -> bool:
        if not isinstance(got, (list, tuple)) or not isinstance(expected, (list, tuple)):
            return False
        left = list(got)
        for item in expected:
            match = next((i for i, g in enumerate(left) if same(g, item, 1e-3, 1e-6)), None)
            if match is None:
                return False
            del left[match]
        return not left

    return len(wrong) > 2 and all(
        any(shuffled(t.outcome.value, result) for result in t.case.accepted) for t in wrong
    )


def rounding(wrong: Sequence[Trial]) -> bool:
    pairs = [_pairs(t) for t in wrong]
    varied = len({g for trial in pairs for g, _ in trial}) > 2
    return varied and any(
        sum(
            bool(trial)
            and all(
                same(g, e, 0, 1e-7) or (g == round(g, k) and abs(g - e) <= 0.501 * 10**-k)
                for g, e in trial
            )
            for trial in pairs
        )
        >= 0.9 * len(pairs)
        for k in range(13)
    )


def shape(wrong: Sequence[Trial]) -> bool:
    def form(value: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return list
        return float if isinstance(value, (int, float)) else type(value)

    def misshapen(got: Any, expected: Any) -> bool:
        if form(got) != form(expected) or isinstance(got, Opaque):
            return True
        return isinstance(expected, tuple) and (
            len(got) != len(expected) or any(map(misshapen, got, expected))
        )

    return len(wrong) > 5 and all(misshapen(t.outcome.value, t.case.accepted[0]) for t in wrong)


def imprecise(wrong: Sequence[Trial]) -> bool:
    close = [same(t.outcome.value, t.case.accepted[0], 1e-3, 5e-3) for t in wrong]
    return len(wrong) > 3 and sum(close) >= 0.8 * len(wrong)


def factor(wrong: Sequence[Trial]) -> bool:
    pairs = [_pairs(t) for t in wrong]
    if not all(pairs) or len({e for trial in pairs for _, e in trial}) < 4:
        return False
    ratios = [g / e for trial in pairs for g, e in trial if abs(e) > 1e-6]
    return len(ratios) > 3 and ratios[0] != 0 and all(same(r, ratios[0], 0, 1e-5) for r in ratios)
