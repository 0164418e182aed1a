"""What a class's results say: the figures of the class report, without any HTML."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from graders.judge.verdict import Verdict
from graders.notebook.expected_cells import Skeleton, Slot
from graders.records.standing import Standing

BINS = 10
_LEAST_FOR_DISCRIMINATION = 5


@dataclass(frozen=True)
class Cluster:
    """Wrong answers with one named mistake, or, if unnamed, with one behaviour."""

    students: list[Standing]
    verdict: Verdict
    """That of the example: the shortest answer among them."""
    code: str


@dataclass(frozen=True)
class Insight:
    name: str
    max_score: float
    marked: int
    success: float | None
    """The share of the marked copies that have full marks."""
    mean: float | None
    discrimination: float | None
    """The correlation between this score and the rest of the copy's."""
    named: list[Cluster]
    unnamed: list[Cluster]


def distribution(scores: Sequence[float], max_score: float) -> list[int]:
    """How many scores lie in each tenth of the scale; the last includes the maximum."""
    bins = Counter(min(max(int(BINS * s / (max_score or 1) + 1e-9), 0), BINS - 1) for s in scores)
    return [bins[index] for index in range(BINS)]


def insights(skeletons: Sequence[Skeleton], graded: Sequence[Standing]) -> list[Insight]:
    return [
        _insight(skeleton.name, slot, graded)
        for skeleton in skeletons
        for slot in skeleton.slots
        if slot.points is not None
    ]


def _insight(notebook: str, slot: Slot, graded: Sequence[Standing]) -> Insight:
    scores, rests = [], []
    for standing in graded:
        if (mark := standing.marks.get((notebook, slot.grade_id))) is not None:
            scores.append(mark)
            rests.append(standing.points_so_far + standing.penalty - mark)
    varied = len(set(scores)) > 1 and len({round(rest, 6) for rest in rests}) > 1
    enough = varied and len(scores) >= _LEAST_FOR_DISCRIMINATION
    points = slot.points or 0
    clusters = _clusters(notebook, slot.item.name, graded) if slot.item else []
    return Insight(
        slot.item.name if slot.item else slot.grade_id,
        points,
        len(scores),
        statistics.fmean(score >= points for score in scores) if scores else None,
        statistics.fmean(scores) if scores else None,
        statistics.correlation(scores, rests) if enough else None,
        [cluster for cluster in clusters if cluster.verdict.mistake],
        [cluster for cluster in clusters if not cluster.verdict.mistake],
    )


def _clusters(notebook: str, name: str, graded: Sequence[Standing]) -> list[Cluster]:
    alike: dict[str | None, list[Cluster]] = defaultdict(list)
    for standing in graded:
        result = standing.result
        if result and (verdict := result.exercises.get(name)) and verdict.score < verdict.max_score:
            code = result.notebooks[notebook][name].answer or ""
            alike[verdict.mistake or verdict.behaviour].append(Cluster([standing], verdict, code))
    clusters = []
    for answers in alike.values():
        example = min(answers, key=lambda answer: len(answer.code))
        clusters.append(Cluster([a.students[0] for a in answers], example.verdict, example.code))
    return sorted(clusters, key=lambda cluster: -len(cluster.students))
