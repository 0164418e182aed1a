"""ID3, contingency tables, CHAID and rules, against the course's figures and two libraries."""

import operator
from math import log
from random import Random

import pytest
from pytest import approx
from scipy.stats import chi2, chi2_contingency
from scipy.stats.contingency import association
from sklearn.metrics import mutual_info_score

import arbres_ref as ref
from arbres_ref.association import p_value, tschuprow_variant
from arbres_ref.information import by_value, labels_of
from arbres_ref.segmentation import candidates, splits_on, strongest
from graders.exercises import multiway
from graders.exercises.multiway import numbers, records, words
from graders.student import tp6
from tests.reference.facts import dataset, fact

GOLF, WEATHER = dataset("golf"), dataset("weather")
SUNNY = by_value(WEATHER, 0)["soleil"]
COLUMNS = ["outlook", "temperature", "humidity", "wind"]
KEYS = {"prediction": "leaf", "variable": "feature", "seuil": "threshold"}
KEYS |= {"gauche": "left", "droite": "right"}


def in_english(tree):
    if not isinstance(tree, dict):
        return tree
    return {KEYS.get(key, key): in_english(part) for key, part in tree.items()}


def table(rows, j):
    return ref.contingence(labels_of(rows), [x[j] for x, _ in rows])


def samples(*kinds):
    random = Random(6)
    return [records(random, random.randint(2, 25), *kinds) for _ in range(60)]


def test_students_get_the_published_tables():
    assert (tp6.golf, tp6.meteo) == (GOLF, WEATHER)


def test_golf_entropies():
    assert ref.entropie(labels_of(GOLF)) == fact("golf.entropy")
    shares = [labels_of(GOLF).count(y) / len(GOLF) for y in (1, 0)]
    assert [-q * log(q, 2) for q in shares] == fact("golf.entropy.terms")
    for sky, rows in by_value(GOLF, 0).items():
        ys = labels_of(rows)
        figures = [ys.count(1), ys.count(0), len(ys) / len(GOLF), ref.entropie(ys)]
        assert figures == fact(f"golf.outlook.{sky}")
        assert [GOLF.index(row) + 1 for row in rows] == fact(f"golf.rows.{sky}")


def test_golf_gains_and_statistics():
    for j, name in enumerate(COLUMNS):
        assert ref.gain_information(GOLF, j) == fact(f"golf.gain.{name}")
        assert ref.khi2(table(GOLF, j)) == fact(f"golf.chi2.{name}")


def test_the_corrected_golf_figures():
    gain = ref.gain_information(GOLF, 2)
    assert gain == fact("golf.fix.mutual_information")
    assert ref.entropie(labels_of(GOLF)) - gain == fact("golf.fix.conditional_entropy")
    parts = map(labels_of, by_value(GOLF, 2).values())
    assert sum(len(ys) * ref.gini(ys) for ys in parts) / len(GOLF) == fact("golf.fix.gini")


def test_the_golf_tree():
    tree = ref.id3(GOLF, range(4))
    assert in_english(tree) == fact("golf.id3")
    assert ref.predire(tree, ("pluie", "chaud", "haut", "non")) == fact("golf.rain_calm")


def test_weather_associations():
    outlook = table(WEATHER, 0)
    assert [[sun, cloud, rain] for cloud, rain, sun in outlook] == fact("weather.table")
    assert ref.khi2(outlook) == fact("weather.chi2")
    assert ref.tschuprow(outlook) == fact("weather.t.outlook.textbook")
    assert tschuprow_variant(outlook) == fact("weather.t.outlook")
    assert tschuprow_variant(table(WEATHER, 3)) == fact("weather.t.wind")


def test_the_sunny_node():
    splits = splits_on(SUNNY, 2)
    assert [split.threshold for split in splits] == fact("weather.sun.thresholds")
    assert [tschuprow_variant(split.table) for split in splits] == fact("weather.sun.t")
    assert ref.discretiser(SUNNY, 2) == fact("weather.sun.humidity")
    assert ref.discretiser(SUNNY, 1) == fact("weather.sun.temperature")
    assert tschuprow_variant(table(SUNNY, 3)) == fact("weather.sun.wind")
    assert tschuprow_variant(table(SUNNY, 0)) == fact("weather.sun.outlook")
    assert splits[0].p == fact("weather.sun.p")
    assert chi2_contingency(splits[0].table).pvalue == fact("weather.sun.p.yates")
    assert len(candidates(SUNNY)) == 8


def test_the_two_forms_of_tschuprow_choose_different_roots():
    [textbook] = strongest(candidates(WEATHER))
    [variant] = strongest(candidates(WEATHER), textbook=False)
    assert textbook.j != variant.j
    assert textbook.j == fact("weather.root.textbook")
    assert [variant.j, variant.threshold] == fact("weather.root")
    assert tschuprow_variant(variant.table) == fact("weather.root.t")
    assert [textbook.p, variant.p] == fact("weather.root.p")


def test_the_weather_tree_needs_a_lenient_level():
    assert in_english(ref.chaid(WEATHER, 0.2)) == fact("weather.tree")
    assert len(ref.regles(ref.chaid(WEATHER, 0.01))) == fact("weather.leaves.1pct")
    assert len(ref.regles(ref.chaid(WEATHER, 0.05))) == fact("weather.leaves.5pct")
    assert min(split.p for split in candidates(WEATHER)) > 0.05
    assert ref.chaid(WEATHER, 0.2, bonferroni=True) == {"prediction": "oui"}


def test_gain_is_scikit_learns_mutual_information():
    for rows in samples(words):
        nats = mutual_info_score(labels_of(rows), [x[0] for x, _ in rows])
        assert ref.gain_information(rows, 0) == approx(nats / log(2), abs=1e-12)


def test_statistics_agree_with_scipy():
    random = Random(6)
    for _ in range(60):
        counts = [[count + 1 for count in row] for row in multiway.table(random)[0]]
        assert ref.khi2(counts) == approx(chi2_contingency(counts, correction=False).statistic)
        assert ref.tschuprow(counts) == approx(association(counts, method="tschuprow"))
    for df in (1, 2, 3, 4, 9, 40):
        for statistic in (0, 1e-9, 0.5, 5, 60, 900):
            assert p_value(statistic, df) == approx(chi2.sf(statistic, df), rel=1e-9, abs=0)


def test_id3_errs_only_on_rows_that_look_alike():
    for rows in samples(words, words, words):
        tree = ref.id3(rows, [0, 1, 2])
        for x, _ in rows:
            twins = [y for other, y in rows if other == x]
            assert twins.count(ref.predire(tree, x)) == max(map(twins.count, twins))


def test_a_stricter_test_never_adds_a_leaf():
    for rows in samples(words, numbers):
        settings = [(0.05, True), (0.05, False), (0.5, False)]
        sizes = [len(ref.regles(ref.chaid(rows, *setting))) for setting in settings]
        assert sizes == sorted(sizes)


def test_exactly_one_rule_applies_and_it_predicts_as_the_tree():
    holds = {"==": operator.eq, "<=": operator.le, ">": operator.gt}
    for rows in samples(words, numbers, numbers):
        tree = ref.chaid(rows, 0.5)
        rules = ref.regles(tree)
        for x, _ in rows:
            fired = [y for path, y in rules if all(holds[op](x[j], v) for j, op, v in path)]
            assert fired == [ref.predire(tree, x)]


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (ref.gain_information, ([], 0)),
        (ref.id3, ([], [0])),
        (ref.contingence, ([0, 1], ["a"])),
        (ref.khi2, ([[1, 0], [2, 0]],)),
        (ref.tschuprow, ([[1, 2], [3]],)),
        (ref.discretiser, (WEATHER, 0)),
        (ref.discretiser, (WEATHER[:1], 1)),
        (ref.chaid, ([], 0.05)),
        (ref.chaid, (WEATHER, 5)),
    ],
)
def test_input_outside_the_contract_is_refused(function, args):
    with pytest.raises(ValueError):
        function(*args)
