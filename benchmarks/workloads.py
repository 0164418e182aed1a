"""Ordinary nbgrader courses whose time goes where real courses' goes."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import nbformat
import numpy as np
from nbformat import v4

from benchmarks.baseline import NAME, cell, write


@dataclass(frozen=True)
class Workload:
    title: str
    opening: list[str]
    exercises: dict[str, tuple[str, str]]
    """By name: the model answer and its test, worth 2 points."""
    data_mb: int = 0

    def score(self, student: int) -> float:
        """Every fifth student leaves the last exercise blank."""
        return 2 * (len(self.exercises) - (student % 5 == 4))


SLOW_OPENING = Workload(
    "Opening cells that import pandas and compute for 2 s",
    [
        "import time\nimport pandas as pd",
        """
        until, table = time.process_time() + 2, pd.DataFrame({"x": range(1000)})
        while time.process_time() < until:
            table["y"] = table.x % 7
        """,
    ],
    {
        "means": ("means = table.groupby('y').x.mean()", "assert len(means) == 7"),
        "largest": ("largest = table.x.max()", "assert largest == 999"),
    },
)

REALISTIC = Workload(
    "pandas, a scikit-learn fit, 3 plots, a 30 MB file",
    [
        """
        import matplotlib.pyplot as plt
        import numpy as np
        import pandas as pd
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import train_test_split
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        """,
        "trips = pd.read_csv('trips.csv')\ntrips.describe()",
        "trips.minutes.plot.hist(bins=40);",
    ],
    {
        "clean": (
            "clean = trips.dropna().query('minutes < 120')\nclean.head()",
            "assert 0 < len(clean) < len(trips) and clean.notna().all().all()",
        ),
        "by_hour": (
            "by_hour = clean.groupby('hour').minutes.mean()\nax = by_hour.plot(title='Minutes')",
            "assert len(by_hour) == 24 and ax.get_title()",
        ),
        "model": (
            """
            sample = clean.sample(20_000, random_state=0)
            X, X_test, y, y_test = train_test_split(
                sample[['km', 'hour', 'rain']], sample.minutes > 30, random_state=0
            )
            model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
            """,
            "assert model.score(X_test, y_test) > 0.8",
        ),
        "chances": (
            """
            chances = model.predict_proba(X_test)[:, 1]
            plt.scatter(X_test.km, chances, s=4)
            plt.xlabel('km');
            """,
            "assert np.corrcoef(X_test.km, chances)[0, 1] > 0.5",
        ),
    },
    data_mb=30,
)


_SMALL_DATA = """
    import matplotlib.pyplot as plt
    import numpy as np
    import pandas as pd
    from sklearn.datasets import load_iris
    iris = load_iris(as_frame=True).frame.set_axis(["sl", "sw", "pl", "pw", "kind"], axis=1)
    X, y = iris.drop(columns="kind"), iris.kind
    """

SMALL_PLOTS = Workload(
    "Eight small plots",
    [_SMALL_DATA],
    {
        "curve": (
            r"""
            t = np.linspace(0, 6, 50)
            lines = plt.plot(t, np.sin(t), label=r'$\sin(\theta)$')
            plt.legend();
            """,
            "assert len(lines) == 1",
        ),
        "counts": ("counts, _, _ = plt.hist(iris.pl, bins=12)", "assert counts.sum() == 150"),
        "cloud": (
            "cloud = plt.scatter(iris.pl, iris.pw, c=y)\nplt.colorbar();",
            "assert len(cloud.get_offsets()) == 150",
        ),
        "bars": ("bars = X.mean().plot.bar(title='Means')", "assert len(bars.patches) == 4"),
        "boxes": ("boxes = X.boxplot()", "assert boxes.lines"),
        "heat": ("heat = plt.imshow(X.corr())", "assert heat.get_array().shape == (4, 4)"),
        "growth": ("growth = plt.semilogy(2.0 ** np.arange(20))", "assert len(growth) == 1"),
        "pair": (
            """
            figure, pair = plt.subplots(1, 2)
            pair[0].plot(iris.sl)
            pair[1].plot(iris.sw)
            figure.tight_layout()
            """,
            "assert all(axes.lines for axes in pair)",
        ),
    },
)


def _fit(module: str, model: str) -> tuple[str, str]:
    name = model.partition("(")[0]
    answer = f"from sklearn.{module} import {name}\nmodel = {model}.fit(X, y)\nmodel"
    return answer, "assert model.score(X, y) > 0.8"


SMALL_FITS = Workload(
    "Seven small fits",
    [_SMALL_DATA],
    {
        "tree": _fit("tree", "DecisionTreeClassifier()"),
        "neighbours": _fit("neighbors", "KNeighborsClassifier()"),
        "logistic": _fit("linear_model", "LogisticRegression(max_iter=500)"),
        "bayes": _fit("naive_bayes", "GaussianNB()"),
        "forest": _fit("ensemble", "RandomForestClassifier(10)"),
        "folds": (
            "from sklearn.model_selection import cross_val_score\n"
            "folds = cross_val_score(model, X, y, cv=3)",
            "assert folds.mean() > 0.8",
        ),
        "report": (
            "from sklearn.metrics import classification_report\n"
            "report = classification_report(y, model.predict(X))\niris.groupby('kind').describe()",
            "assert 'precision' in report",
        ),
    },
)


def _write_trips(path: Path, megabytes: int) -> None:
    """Made-up journeys, some with no distance."""
    draw, rows = np.random.default_rng(0), megabytes * 2**20 // 36
    km = draw.gamma(2, 5, rows)
    minutes = 3 * km + draw.gamma(2, 2, rows)
    km[draw.random(rows) < 0.01] = np.nan
    table = np.column_stack([km, draw.integers(24, size=rows), draw.random(rows), minutes])
    np.savetxt(path, table, "%.8f,%d,%.8f,%.8f", header="km,hour,rain,minutes", comments="")


def make_course(root: Path, students: int, workload: Workload) -> None:
    cells = [v4.new_code_cell(dedent(source).strip()) for source in workload.opening]
    for name, (answer, test) in workload.exercises.items():
        cells += [cell(name, dedent(answer).strip(), answer=True), cell(f"test_{name}", test, 2)]
    notebook = Path(NAME, f"{NAME}.ipynb")
    write(cells, root / "source" / notebook)
    if workload.data_mb:
        _write_trips(root / "source" / NAME / "trips.csv", workload.data_mb)
    (root / "nbgrader_config.py").write_text(f"c.CourseDirectory.course_id = {NAME!r}\n")
    command = [sys.executable, "-m", "nbgrader", "generate_assignment", NAME, "--quiet"]
    subprocess.run(command, cwd=root, check=True)
    for number in range(students):
        cells = nbformat.read(root / "release" / notebook, 4).cells
        done = list(workload.exercises)[: int(workload.score(number)) // 2]
        for own in cells:
            if (name := own.metadata.get("nbgrader", {}).get("grade_id")) in done:
                own.source = f"student = {number}\n{dedent(workload.exercises[name][0]).strip()}"
        write(cells, root / "submitted" / f"s{number:05}" / notebook)
