"""Pairs of submissions that share something rare. It is evidence for the instructor to read: no
grade, export or student's page depends on it."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from graders.course.folder import Course
from graders.intake.roster import PARTICIPANTS
from graders.judge.variants import Variant
from graders.notebook.master import read_master
from graders.records.standing import Standing
from graders.reports.answers import Answer, ReportedSection
from graders.reports.shared_faults import Fault, shared_faults
from graders.reports.shared_text import Pair, Passage, phrases_of, shared_passages
from graders.store.groups import groups_of, memberships
from graders.store.ledger import reading

_FEWEST_ANSWERS = 5
_TEXT_FILES = (".py", ".md", ".rst", ".tex")

Team = list[Standing]
"""Those who handed in one piece of work: a student, or a group."""


@dataclass(frozen=True)
class Evidence:
    """Two answers to one part, and what they share."""

    part: ReportedSection
    answers: tuple[Answer, Answer]
    among: int
    """How many submissions answer this part."""
    fault: Fault | None
    passage: Passage | None

    @property
    def stands_alone(self) -> bool:
        return bool(self.passage or (self.fault and self.fault.stands_alone))

    def pieces(self, side: int) -> list[tuple[str, bool]]:
        """The text of one answer, cut up, and whether each piece is of the shared passage."""
        text = self.answers[side].text
        spans = self.passage.spans[side] if self.passage else []
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        return [(text[edges[n] : edges[n + 1]], n % 2 == 1) for n in range(len(edges) - 1)]


@dataclass(frozen=True)
class Resemblance:
    teams: tuple[Team, Team]
    evidence: list[Evidence]


def most_holders(answers: int) -> int:
    """What more of the answers than this have is not rare."""
    return min(max(answers // 8, 2), 6) if answers >= _FEWEST_ANSWERS else 0


def teams_of(course: Course, assignment: str, graded: Sequence[Standing]) -> list[Team]:
    """A worksheet's group stands in for a team that no collection has recorded."""
    listed = {p.student_id: p.group for p in PARTICIPANTS.read(course, assignment).values()}
    with reading(course) as db:
        groups = groups_of(db, assignment)
    teams: dict[Hashable, Team] = defaultdict(list)
    for standing in graded:
        name = listed.get(student := standing.student)
        teams[groups.get(student) or (("group", name) if name else student)].append(standing)
    return list(teams.values())


def former_partners(course: Course, assignment: str) -> set[tuple[str, str]]:
    """Both ways round, the students who have shared a draft or a submission."""
    with reading(course) as db:
        joined = memberships(db, assignment).items()
    pairs = {(s, other) for s, own in joined for other in (*own.typed_with, *own.handed_in_with)}
    return pairs | {(other, student) for student, other in pairs}


def given_texts(course: Course, assignment: str) -> list[str]:
    """What the course itself wrote: statements, stubs, model answers, and the files beside them."""
    sources = course.sources(assignment)
    beside = (path for path in sources[0].parent.rglob("*") if path.suffix in _TEXT_FILES)
    return [
        *(cell.source for path in sources for cell in read_master(path).cells),
        *(path.read_text("utf-8", "replace") for path in beside if path.is_file()),
    ]


def resemblances(
    work: Mapping[ReportedSection, Sequence[Answer]],
    teams: Sequence[Team],
    given: Sequence[str],
    partners: Collection[tuple[str, str]] = (),
    variants: Sequence[Variant] = (),
) -> list[Resemblance]:
    """Those with the most to read first."""
    given = [*given, *(text for v in variants for text in (v.code, *v.texts.values()))]
    varying = {name for variant in variants for name in variant.varying}
    phrases = phrases_of(given)
    by_pair: dict[Pair, list[Evidence]] = defaultdict(list)
    for part, of_all in work.items():
        by_student = {answer.standing.student: answer for answer in of_all}
        answers = [by_student[team[0].student] for team in teams]
        texts = [answer.text for answer in answers]
        among = sum(bool(text.strip()) for text in texts)
        rare = most_holders(among)
        is_same_for_all = varying.isdisjoint(part.section.exercises)
        faults = dict(
            shared_faults(answers, given, rare) if is_same_for_all else _by_variant(answers, given)
        )
        passages = dict(shared_passages(texts, part.section.is_code, phrases, rare))
        for pair in {*faults, *passages}:
            both = answers[pair[0]], answers[pair[1]]
            by_pair[pair].append(Evidence(part, both, among, faults.get(pair), passages.get(pair)))
    found = [
        Resemblance((teams[one], teams[other]), evidence)
        for (one, other), evidence in sorted(by_pair.items())
        if len(evidence) > 1 or evidence[0].stands_alone
        if not any((a.student, b.student) in partners for a in teams[one] for b in teams[other])
    ]
    return sorted(found, key=lambda resemblance: -len(resemblance.evidence))


def _by_variant(answers: Sequence[Answer], given: Sequence[str]) -> Iterator[tuple[Pair, Fault]]:
    """A usual slip gives each variant a result of its own, which would look rare in the class."""
    places: dict[object, list[int]] = defaultdict(list)
    for place, answer in enumerate(answers):
        places[answer.standing.result and answer.standing.result.variant].append(place)
    for own in places.values():
        theirs = [answers[place] for place in own]
        rare = most_holders(sum(bool(answer.text.strip()) for answer in theirs))
        for (one, other), fault in shared_faults(theirs, given, rare):
            yield (own[one], own[other]), fault
