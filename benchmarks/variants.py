"""Times grading `examen` with 20 variants and with one: `uv run python -m benchmarks.variants`."""

import argparse
import shutil
import tempfile
from pathlib import Path
from random import Random

import nbformat

from benchmarks.speed import scores, timed
from graders.notebook.master import read_master
from graders.notebook.model_answers import filled, model_answers

EXAM = "examen"
_SLIPS = [
    ("gini_gauche", "<= seuil_mots", "> seuil_mots"),
    ("gain_coupure", "math.log2", "math.log"),
    ("racine", "racine = min", "racine = max"),
    ("loyer_predit", "<= surface", "< surface"),
    ("alpha", ") / 2", ")"),
    ("seuils_utilises", "set(trouves)", "trouves"),
    ("marge", " / (pour + contre)", ""),
]


def make_class(course: Path, count: int, students: int) -> None:
    """Each student answers their own handout, with up to three slips."""
    timed(course.parent, "arbres", "init", course.name)
    source = course / "source" / EXAM / f"{EXAM}.ipynb"
    source.write_text(source.read_text("utf-8").replace("count=20", f"count={count}"), "utf-8")
    timed(course, "arbres", "release", EXAM)
    ids = [f"s{number:04}" for number in range(students)]
    (roster := course.parent / "roster.csv").write_text(
        "\n".join(["Student id,Name", *(f"{id},Student {id}" for id in ids)])
    )
    timed(
        course, "arbres", "links", "-o", str(course.parent / "links.csv"), "--roster", str(roster)
    )
    timed(course, "arbres", "handout", EXAM, "--each")
    random, models = Random(0), model_answers(read_master(source))
    for id in ids:
        answers = dict(models)
        for name, old, new in random.sample(_SLIPS, random.randint(0, 3)):
            answers[name] = answers[name].replace(old, new)
        handout = read_master(course / "handouts" / EXAM / id / f"{EXAM}.ipynb")
        (folder := course / "submitted" / id / EXAM).mkdir(parents=True)
        nbformat.write(filled(handout, answers), folder / f"{EXAM}.ipynb")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    seconds: dict[int, list[float]] = {1: [], 20: []}
    with tempfile.TemporaryDirectory() as folder:
        for count in seconds:
            make_class(Path(folder, str(count)), count, options.students)
        for turn in range(options.repeats):  # in turn, as the machine's speed varies
            for count, times in seconds.items():
                course = shutil.copytree(Path(folder, str(count)), Path(folder, f"{count}-{turn}"))
                times.append(timed(course, "arbres", "grade", EXAM))
                points = scores(course, EXAM)
                mean = sum(points) / len(points)
                print(f"count={count}: {len(points)} copies in {times[-1]:.1f} s, mean {mean:.2f}")
    print(f"Ratio of the best times: {min(seconds[20]) / min(seconds[1]):.2f}")


if __name__ == "__main__":
    main()
