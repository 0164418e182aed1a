"""Mistakes in `gain_information`, `id3` and `chaid`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import log
from statistics import fmean

from arbres_ref.association import freedom, khi2, p_value, tschuprow
from arbres_ref.impurity import entropie
from arbres_ref.information import (
    Record,
    by_value,
    exact_gain,
    gain_information,
    labels_of,
    majority_leaf,
)
from arbres_ref.segmentation import Candidate, candidates, strongest
from arbres_ref.trees import Tree
from graders.exercises.common import DETAIL, SLIP
from graders.judge import Mistake, Oversight

Rows = Sequence[Record]
Splits = Sequence[Candidate]


def _entropy(rows: Rows) -> float:
    return entropie(labels_of(rows))


def _branches(rows: Rows, j: int) -> list[float]:
    return [_entropy(part) for part in by_value(rows, j).values()]


GAIN_INFORMATION: list[Mistake | Oversight] = [
    Mistake(
        "conditional",
        "Vous renvoyez l'incertitude qui reste après le partage. Le gain est celle qui a disparu.",
        lambda rows, j: _entropy(rows) - gain_information(rows, j),
    ),
    Mistake(
        "added",
        "Votre gain dépasse l'entropie de départ. `entropie` contient déjà son signe moins : "
        "l'entropie conditionnelle est positive, et on la retranche.",
        lambda rows, j: 2 * _entropy(rows) - gain_information(rows, j),
        credit=SLIP,
    ),
    Mistake(
        "negated",
        "Un gain d'information n'est jamais négatif : vérifiez le sens de la soustraction.",
        lambda rows, j: -gain_information(rows, j),
        credit=SLIP,
    ),
    Mistake(
        "summed",
        "Vous additionnez les entropies des branches sans les pondérer.",
        lambda rows, j: _entropy(rows) - sum(_branches(rows, j)),
    ),
    Mistake(
        "plain-mean",
        "Toutes vos branches pèsent autant. Une grande branche doit compter plus qu'une petite.",
        lambda rows, j: _entropy(rows) - fmean(_branches(rows, j)),
    ),
    Mistake(
        "entropy-of-rows",
        "`partager` donne des listes d'exemples `(x, y)`, alors qu'`entropie` attend les seules "
        "étiquettes.",
        lambda rows, j: (
            _entropy(rows)
            - sum(len(part) * entropie(part) for part in by_value(rows, j).values()) / len(rows)
        ),
    ),
    Mistake(
        "nats",
        "Le gain se mesure en bits : quelle est la base de votre logarithme ?",
        lambda rows, j: gain_information(rows, j) * log(2),
        credit=SLIP,
    ),
    Oversight(
        "many-classes",
        "Votre fonction ne se trompe que s'il y a plus de deux classes.",
        lambda rows, _: len(set(labels_of(rows))) > 2,
    ),
]


def _pure(rows: Rows) -> bool:
    return len(set(labels_of(rows))) == 1


def _first_label(rows: Rows) -> Tree:
    return {"prediction": rows[0][1]}


def _best(rows: Rows, variables: list[int]) -> int:
    return max(variables, key=lambda j: exact_gain(rows, j))


def _best_above_zero(rows: Rows, variables: list[int]) -> int:
    if exact_gain(rows, j := _best(rows, variables)) == 1:
        raise TypeError("no variable was chosen")
    return j


@dataclass(frozen=True)
class _Id3:
    stops: Callable[[Rows, list[int]], bool] = lambda rows, left: _pure(rows) or not left
    choose: Callable[[Rows, list[int]], int] = _best
    leaf: Callable[[Rows], Tree] = majority_leaf
    shares_variables: bool = False

    def __call__(self, rows: Rows, variables: list[int]) -> Tree:
        return self.grow(rows, list(variables))

    def grow(self, rows: Rows, left: list[int]) -> Tree:
        if self.stops(rows, left):
            return self.leaf(rows)
        j = self.choose(rows, left)
        left.remove(j)
        child = self.grow if self.shares_variables else self
        return {
            "variable": j,
            "branches": {v: child(p, left) for v, p in by_value(rows, j).items()},
        }


_NOT_THE_MAJORITY = (
    "Une feuille n'est pas toujours pure : quelle étiquette doit-elle alors prédire ?"
)

ID3: list[Mistake | Oversight] = [
    Mistake(
        "variables-run-out",
        "ID3 a deux raisons de s'arrêter. Que faites-vous d'un nœud encore mélangé quand il ne "
        "reste aucune variable ?",
        _Id3(stops=lambda rows, _: _pure(rows)),
        credit=SLIP,
    ),
    Mistake(
        "splits-pure",
        "Un nœud pur ne se partage plus.",
        _Id3(stops=lambda _, left: not left),
        credit=SLIP,
    ),
    Mistake(
        "stops-at-zero-gain",
        "Un gain nul n'arrête pas ID3 : deux variables inutiles séparément peuvent être utiles "
        "ensemble.",
        _Id3(stops=lambda rows, left: all(exact_gain(rows, j) == 1 for j in left)),
        credit=DETAIL,
    ),
    Mistake(
        "no-choice-at-zero-gain",
        "Quand tous les gains sont nuls, il faut quand même choisir une variable. De quelle "
        "valeur part votre meilleur gain ?",
        _Id3(choose=_best_above_zero),
        credit=DETAIL,
    ),
    Mistake(
        "least-gain",
        "Vous choisissez la variable qui apprend le moins. Un gain n'est pas une impureté.",
        _Id3(choose=lambda rows, left: min(left, key=lambda j: exact_gain(rows, j))),
        credit=SLIP,
    ),
    Mistake(
        "shared-variables",
        "Une variable utilisée dans une branche reste disponible dans les branches voisines. "
        "`remove` la retire pour tout le monde : construisez une nouvelle liste.",
        _Id3(shares_variables=True),
        credit=SLIP,
    ),
    Mistake("first-label", _NOT_THE_MAJORITY, _Id3(leaf=_first_label), credit=DETAIL),
]


def _zero_is_none(splits: Splits) -> Candidate:
    best = strongest(splits)[0]
    return best._replace(threshold=best.threshold or None)


def _constant_words(rows: Rows) -> int:
    return sum(isinstance(v, str) and len(by_value(rows, j)) == 1 for j, v in enumerate(rows[0][0]))


@dataclass(frozen=True)
class _Chaid:
    choose: Callable[[Splits], Candidate] = lambda splits: strongest(splits)[0]
    p: Callable[[Candidate], float] = lambda split: split.p
    factor: Callable[[Splits, Rows], float] = lambda splits, _: len(splits)
    passes: Callable[[float, float], bool] = lambda p, level: p < level
    leaf: Callable[[Rows], Tree] = majority_leaf
    forgets: bool = False
    uses_up: bool = False
    used: frozenset[int] = frozenset()

    def __call__(self, rows: Rows, level: float, bonferroni: bool = False) -> Tree:
        if not (splits := [split for split in candidates(rows) if split.j not in self.used]):
            return self.leaf(rows)
        best = self.choose(splits)
        if not self.passes(self.p(best) * (self.factor(splits, rows) if bonferroni else 1), level):
            return self.leaf(rows)
        child = replace(self, used=self.used | {best.j}) if self.uses_up else self
        passed_on = bonferroni and not self.forgets
        return best.node({k: child(p, level, passed_on) for k, p in best.parts(rows).items()})


CHAID: list[Mistake | Oversight] = [
    Mistake(
        "test-reversed",
        "Votre test est à l'envers : une petite p-valeur signale une liaison.",
        _Chaid(passes=lambda p, level: p > level),
        credit=SLIP,
    ),
    Mistake(
        "no-test",
        "Votre arbre pousse quel que soit `niveau` : le meilleur partage doit passer le test.",
        _Chaid(passes=lambda p, level: True),
    ),
    Mistake(
        "by-khi2",
        "Vous comparez les partages par leur χ², qui avantage ceux qui ont beaucoup de branches.",
        _Chaid(choose=lambda splits: max(splits, key=lambda split: khi2(split.table))),
    ),
    Mistake(
        "one-freedom",
        "Le nombre de degrés de liberté dépend des dimensions de la table.",
        _Chaid(p=lambda split: p_value(khi2(split.table), 1)),
    ),
    Mistake(
        "columns-as-freedom",
        "Vos degrés de liberté ne comptent que les colonnes : il peut y avoir plus de deux "
        "classes.",
        _Chaid(p=lambda split: p_value(khi2(split.table), len(split.table[0]) - 1)),
    ),
    Mistake(
        "p-of-t",
        "`p_valeur` attend le χ² de la table. Son T ne sert qu'à choisir le partage.",
        _Chaid(p=lambda split: p_value(tschuprow(split.table), freedom(split.table))),
    ),
    Mistake(
        "zero-threshold",
        "Un seuil peut valoir 0, que Python tient pour faux : `if seuil` ne distingue pas 0 de "
        "`None`.",
        _Chaid(choose=_zero_is_none),
        credit=DETAIL,
    ),
    Mistake(
        "no-correction",
        "Le paramètre `bonferroni` reste sans effet sur votre arbre.",
        _Chaid(factor=lambda splits, rows: 1),
    ),
    Mistake(
        "counts-variables",
        "m compte les partages candidats, pas les variables : chaque seuil est un essai.",
        _Chaid(factor=lambda splits, _: len({split.j for split in splits})),
    ),
    Mistake(
        "counts-constants",
        "Une variable qualitative constante dans le nœud ne propose aucun partage : elle ne "
        "compte pas dans m.",
        _Chaid(factor=lambda splits, rows: len(splits) + _constant_words(rows)),
        credit=DETAIL,
    ),
    Mistake(
        "correction-reversed",
        "Votre correction rend le test plus facile à passer. Elle doit le rendre plus exigeant.",
        _Chaid(factor=lambda splits, _: 1 / len(splits)),
    ),
    Mistake(
        "root-only",
        "Votre correction ne s'applique qu'à la racine : que transmettent vos appels récursifs ?",
        _Chaid(forgets=True),
        credit=SLIP,
    ),
    Mistake(
        "used-once",
        "Une variable numérique peut resservir plus bas, avec un autre seuil.",
        _Chaid(uses_up=True),
    ),
    Mistake("first-label", _NOT_THE_MAJORITY, _Chaid(leaf=_first_label), credit=DETAIL),
    Oversight(
        "corrected",
        "Votre fonction ne se trompe que si `bonferroni` est vrai.",
        lambda rows, level, bonferroni=False: bonferroni,
        credit=SLIP,
    ),
]
