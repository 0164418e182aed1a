"""tp7's reference, against the one on lists and against scikit-learn."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

import arbres_ref as ref
from arbres_ref.arrays import Souche, gini_par_seuil
from arbres_ref.tables import preparer
from graders.student.tp7 import annonces, lunes, tumeurs


@given(st.lists(st.tuples(st.integers(-4, 4), st.integers(0, 1)), min_size=1))
def test_each_threshold_has_the_impurity_that_counting_gives(rows):
    x, y = np.transpose(rows)
    thresholds, impurities = gini_par_seuil(x, y)
    assert thresholds.tolist() == ref.seuils([((v,), label) for v, label in rows], 0)
    sides = [(y[x <= t].tolist(), y[x > t].tolist()) for t in thresholds]
    counted = [sum(len(side) * ref.gini(side) for side in pair) / len(y) for pair in sides]
    assert impurities.tolist() == pytest.approx(counted)


@pytest.mark.parametrize("data", [tumeurs, lunes])
def test_the_stump_is_scikit_learns(data):
    X, y = data()
    ours, theirs = Souche().fit(X, y), DecisionTreeClassifier(max_depth=1).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


def test_new_listings_are_prepared_from_the_old_ones():
    old, new = annonces()
    assert preparer(new, old).to_dict("split") == {
        "index": [204, 201, 207, 202, 209],
        "columns": ["surface", "pieces", "quartier_centre", "quartier_gare", "quartier_lac"],
        "data": [
            [62, 2, 0, 0, 1],
            [38, 1, 0, 1, 0],
            [120, 3, 0, 0, 0],
            [74, 4, 0, 0, 0],
            [41, 2, 0, 0, 1],
        ],
    }


def test_the_other_tps_do_without_pandas():
    modules = ", ".join(f"graders.exercises.tp{number}" for number in range(1, 7))
    code = f"import sys, arbres_ref, {modules}; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
