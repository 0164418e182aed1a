"""A release's `requirements.txt` lists what a student must install, and nothing else."""

import numpy as np
import pandas as pd
from nbformat.v4 import new_code_cell, new_markdown_cell, reads, writes
from scipy import stats

from graders.course.folder import Course
from graders.files import fill
from graders.judge import Exercise, Group, Variable
from graders.judge.public import public_checks
from graders.notebook.requirements import requirements
from graders.notebook.shipped_kit import kit_files


def listed(*sources, items=()):
    first, *others = requirements(sources, {"helper"}, public_checks(items)).decode().splitlines()
    assert first == "jupyterlab"
    return others


def test_imports_are_listed_by_their_distributions():
    assert listed("import os, numpy.linalg as la", "from sklearn.tree import plot_tree") == [
        "numpy",
        "scikit-learn",
    ]
    assert listed("%time x = 1\ndef f():\n    import cv2, PIL.Image") == ["opencv-python", "pillow"]
    assert listed("import markdown_it, not_installed") == ["markdown-it-py", "not-installed"]
    assert listed("%matplotlib inline") == listed("table.plot.bar()") == ["matplotlib"]


def test_what_needs_no_installing_is_left_out():
    assert not listed(
        "from __future__ import annotations\nimport helper, json\nfrom . import other",
        "# import torch\ntext = 'from keras import layers'",
        "from google.colab import drive\nfrom google import colab",
    )


def test_what_only_the_checks_need_is_listed():
    def size(values):
        return len(values)

    def needs(made, **options):
        group = Group("All", 1, draw=lambda random: (made([random.random()]),))
        return listed(items=[Exercise(size, groups=[group], **options)])

    assert needs(list) == []
    assert needs(np.array) == ["numpy"]
    assert needs(pd.Series) == ["numpy", "pandas"]
    assert needs(list, drive=lambda f, values: f(stats.rankdata(values))) == ["scipy"]
    assert listed(items=[Variable("table", pd.DataFrame({"a": [1]}))]) == ["pandas"]


def test_a_release_counts_its_cells_its_side_modules_and_the_kits(course):
    source = course / "source/tp1"
    notebook = reads((source / "tp1.ipynb").read_text())
    notebook.cells += [
        new_code_cell("import seaborn\nfrom tools.plots import draw"),
        new_markdown_cell("import torch"),
    ]
    fill(source, {"tp1.ipynb": writes(notebook).encode(), "tools/plots.py": b"import scipy.stats"})
    written = kit_files(Course.open(course), "tp1")["requirements.txt"]
    assert written.decode().split() == ["jupyterlab", "matplotlib", "scipy", "seaborn"]

    (source / "requirements.txt").write_text("numpy==2.0\n")
    assert "requirements.txt" not in kit_files(Course.open(course), "tp1")
