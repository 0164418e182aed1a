"""What is slow to prepare of a released assignment, and the files whose change outdates it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from graders.authoring.handout import download
from graders.course.access import readable_state
from graders.course.browser_rules import RULES
from graders.course.folder import Course
from graders.course.layout import SECRET
from graders.errors import ArbresError
from graders.judge.exercise import Exercise, FormOnly, Item
from graders.judge.variants import Variant
from graders.notebook.expected_cells import Skeleton, Slot
from graders.notebook.variant_cells import VALUES
from graders.records.released_cells import load_skeletons
from graders.records.standing import Standing, standings
from graders.reports.feedback import Feedback
from graders.reports.outline import Section, notebook_title, outline
from graders.reports.shown_models import ShownModels, shown_models
from graders.store.backups import latest
from graders.store.facts import Event
from graders.store.fingerprint import Today
from graders.store.inbox import Inbox
from graders.store.marks import Cell
from graders.store.registered import CellKey
from graders.store.variants import deal, dealt_in, numbered, variant_of, variants_of
from graders.workspace.paper import Paper, papers_of


@dataclass(frozen=True)
class ScoredSection:
    """A section of a notebook, with its place."""

    assignment: str
    notebook: str
    section: Section
    slots: list[Slot]
    """Its cells that have points."""

    @property
    def cells(self) -> list[Cell]:
        return [
            Cell(self.assignment, self.notebook, *each, self.section.is_code)
            for each in self.section.points.items()
        ]

    @property
    def guide(self) -> str:
        """The source's marking guide, which is for the staff alone."""
        lines = "".join(slot.hidden for slot in self.slots if slot.kind != "code").splitlines()
        return "\n".join(line for line in lines if not line.lstrip("# ").startswith("==="))

    @property
    def marked_cell(self) -> Cell | None:
        """The one that a human marks."""
        by_hand = {slot.grade_id for slot in self.slots if slot.is_task or not slot.is_test}
        return next((cell for cell in self.cells if cell.name in by_hand), None)


@dataclass(frozen=True, eq=False)
class Released:
    course: Course
    name: str
    variant: Variant | None = None
    common: "Released | None" = None
    """For a variant, the assignment with no values in it."""

    @cached_property
    def variants(self) -> list["Released"]:
        if self.common:
            return self.common.variants
        paths = (self.course.folder("release", self.name) / name for name in self.notebooks)
        if not any(VALUES.encode() in path.read_bytes() for path in paths):
            return []  # without the ledger, which a handout must not wait for
        found = variants_of(self.course, self.name)
        return [Released(self.course, self.name, variant, self) for variant in found]

    def of(self, dealt: int | None) -> "Released":
        """The assignment with a dealt variant's values, in its cells and its text."""
        return (numbered(self.variants, dealt) if dealt else None) or self.common or self

    def seen_in(self, events: Iterable[Event]) -> "Released":
        """As the student who has these events has seen it, unless the ledger cannot be read."""
        with suppress(ArbresError):
            return self.of(dealt_in(events))
        return self

    def given_to(self, student: str, dealt: int | None = None) -> "Released":
        """Deal the student a variant if they have none: call this only when they may see it. A
        caller that knows what they were `dealt` spares a look at the ledger."""
        if self.variants and not dealt:
            asked = self.course, self.name
            dealt = variant_of(*asked, student) or deal(*asked, [student]).get(student)
        return self.of(dealt)

    @cached_property
    def today(self) -> Today:
        return self.common.today if self.common else Today(self.course, self.name)

    @cached_property
    def inbox(self) -> Inbox:
        return Inbox(self.course, self.name, self.today.folders)

    def standings(self, only: Sequence[str] | None = None) -> list[Standing]:
        return standings(self.course, self.name, only, self.today)

    @cached_property
    def skeletons(self) -> list[Skeleton]:
        if self.common and self.variant:
            return [skeleton.with_variant(self.variant) for skeleton in self.common.skeletons]
        return load_skeletons(self.course, self.name)

    @cached_property
    def notebooks(self) -> list[str]:
        """The files that students were given, whatever has since been done to the source."""
        return sorted(
            path.name for path in self.course.folder("release", self.name).glob("*.ipynb")
        )

    @cached_property
    def to_hand_in(self) -> list[str]:
        """The notebooks, unless they only check modules, then the files that students edit."""
        folders, idle = self.today.folders, set()
        with suppress(ArbresError):  # the source is being edited
            idle = {f"{k.name}.ipynb" for k in self.skeletons if k.modules and not k.is_to_fill}
        return [*(name for name in self.notebooks if name not in idle), *folders.editable]

    @cached_property
    def papers(self) -> dict[str, Paper]:
        return papers_of(self.course, self.name, self.today.folders.editable, self.variant)

    @cached_property
    def title(self) -> str:
        titles = [notebook_title(skeleton).striptags() for skeleton in self.skeletons]
        return titles[0] if len(titles) == 1 and titles[0] else self.name

    @cached_property
    def parts(self) -> list[ScoredSection]:
        return [
            ScoredSection(
                self.name, k.name, section, [s for s in k.slots if s.grade_id in section.points]
            )
            for k in self.skeletons
            for section in outline(k, self.course.config)
            if section.points
        ]

    @cached_property
    def max_score(self) -> float:
        return sum(points for part in self.parts for points in part.section.points.values())

    @cached_property
    def has_helpers(self) -> bool:
        """Whether an exercise may call another, for which the final run can stand in."""
        items = (item for skeleton in self.skeletons for item in skeleton.points)
        return any(isinstance(item, Exercise) and item.needs for item in items)

    @cached_property
    def visible(self) -> list[Skeleton]:
        """The skeletons with nothing hidden and no reference, fit to be sent to another process."""

        def named(item: Item) -> FormOnly:
            return FormOnly(item.name, task=item.task if isinstance(item, Exercise) else None)

        return [skeleton.without_hidden(named) for skeleton in self.skeletons]

    @cached_property
    def feedback(self) -> Feedback:
        return self.common.feedback if self.common else Feedback(self.course, self.name)

    @cached_property
    def models(self) -> ShownModels:
        return shown_models(self.course, self.name, self.variant)

    @cached_property
    def cell_titles(self) -> dict[CellKey, str]:
        """What staff pages call each answer, and each cell that has points."""
        titles = {}
        for part in self.parts:
            section, title = part.section, part.section.title.striptags()
            tests = [name for name in section.points if name != section.cell]
            titles[part.notebook, section.cell] = title
            for rank, name in enumerate(tests, 1):
                titles[part.notebook, name] = f"{title}, test {rank}" if part.cells[1:] else title
        return titles

    def cell_title(self, notebook: str, cell: str) -> str:
        return self.cell_titles.get((notebook, cell), cell)

    @cached_property
    def handout(self) -> tuple[str, bytes]:
        return download(self.course, self.name, self.variant)


def state_of(course: Course, only: str | None = None) -> object:
    """It changes with each file that grading or the pages rest on, and with each restore.

    With `only`, it leaves out the other assignments and the rules.
    """
    root, steps = course.root, [course.folder(step, only or "*") for step in ("source", "release")]
    steps = steps if only else [folder.parent for folder in steps]
    packages = (path.parent for path in root.glob("*/__init__.py"))
    files = [*map(str, root.glob("*.py")), str(root / SECRET)]
    files += [] if only else [str(root / RULES)]
    files += (file for folder in (*steps, root / "exercises", *packages) for file in _under(folder))
    found = ((file, os.stat(file)) for file in files if os.path.exists(file))  # noqa: PTH110, PTH116
    own, last = [(file, s.st_size, s.st_mtime_ns) for file, s in found], latest(root)
    try:
        return own, last.era if last else 0, readable_state(course)
    except (ArbresError, OSError) as error:  # the workers report it
        return own, str(error)


def _under(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
        yield from (f"{parent}/{name}" for name in sorted(files) if not name.startswith("."))
