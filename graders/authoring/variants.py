"""An assignment's variants, as a release draws them and as students get them."""

from collections.abc import Mapping, Sequence
from functools import cache

import nbformat
from msgspec import structs

from graders.course.folder import Course
from graders.errors import ArbresError
from graders.files import Files
from graders.judge.exercise import DeclarationError, Exercise, Item
from graders.judge.public import public_checks
from graders.judge.variants import Variant
from graders.notebook.judged_cells import items_on, judged_cells
from graders.notebook.master import read_master
from graders.notebook.shipped_kit import CHECKS, checks_file
from graders.notebook.variant_cells import has_values, with_variant
from graders.store.variants import changed_for, seed_of, variants_of


class FailingVariants(ArbresError):
    def __init__(self, assignment: str, problems: list[str]) -> None:
        super().__init__(assignment, problems)
        self.assignment, self.problems = assignment, problems

    def __str__(self) -> str:
        return f"{self.assignment} was not released: {' '.join(self.problems[:3])}"


class SeenVariants(ArbresError):
    """A release would change values that students have seen, and nobody has agreed to that."""


def has_variants(course: Course, assignment: str) -> bool:
    """Whether its source declares some."""
    paths = (path for path in course.sources(assignment) if b"Variants" in path.read_bytes())
    return any(has_values(read_master(path)) for path in paths)


def drawn_variants(course: Course, assignment: str) -> list[Variant]:
    """Those that a release would give now. The source has been run on each."""
    # Only here, as running the source needs modules that some systems lack.
    from graders.notebook.own_declarations import drawn_in_source

    if not has_variants(course, assignment):
        return []
    drawn = drawn_in_source(course, assignment, seed_of(course, assignment))
    outcomes = items_on(course, assignment, drawn)
    judged = (judged_cells(course, p, read_master(p), True) for p in course.sources(assignment))
    sample = {item.name: item for cells in judged for item in cells.declared}
    declared = [sample | own for own in outcomes if not isinstance(own, str)]
    varying = [name for name in sample if len({own[name] for own in declared}) > 1]
    barring = [i for i in sample.values() if isinstance(i, Exercise) and i.barred_packages]

    @cache
    def check_of(item: Item) -> object:
        return public_checks([*barring, item])[item.name]

    variants, failures = [], {}
    for variant, own in zip(drawn, outcomes, strict=True):
        try:
            if isinstance(own, str):
                raise DeclarationError(own)
            checks = checks_file({name: check_of(item) for name, item in (sample | own).items()})
            variants.append(structs.replace(variant, checks=checks, varying=varying))
        except DeclarationError as error:
            failures[variant.number] = str(error)
    if failures:
        raise FailingVariants(assignment, on_variants(failures, drawn))
    return variants


def are_released(course: Course, assignment: str, variants: Sequence[Variant]) -> bool:
    return [v.code for v in variants] == [v.code for v in variants_of(course, assignment)]


def on_variants(found: Mapping[int, str], variants: Sequence[Variant]) -> list[str]:
    """Each thing that was found, once, with the variants of which it is true."""
    numbers: dict[str, list[int]] = {}
    for number, said in found.items():
        numbers.setdefault(said, []).append(number)
    return [f"on {named(own, variants)}: {said}" for said, own in numbers.items()]


def named(numbers: Sequence[int], variants: Sequence[Variant]) -> str:
    """With their values, if those are short."""
    codes = {number: variants[number - 1].code.replace("\n", "; ") for number in numbers}
    each = (f"{n} ({code})" if len(code) <= 40 else str(n) for n, code in codes.items())
    return f"variant{'s' * bool(numbers[1:])} {', '.join(each)}"


def seen_warning(course: Course, assignment: str, variants: Sequence[Variant]) -> str:
    """What to ask before these variants are released, if anything."""
    if not (students := changed_for(course, assignment, variants)):
        return ""
    who = "1 student has" if len(students) == 1 else f"{len(students)} students have"
    listed = ", ".join(students[:5]) + (", …" if students[5:] else "")
    return (
        f"This release of {assignment} changes the variant that {who} already seen ({listed}). "
        "Their work, even if it is handed in, would be graded on the new values."
    )


def files_with(files: Files, variant: Variant | None) -> dict[str, bytes]:
    """The files of a release, as the student who has that variant gets them."""
    own = dict(files)
    for name, content in files.items():
        if variant and name.endswith(".ipynb") and "/" not in name:
            notebook = with_variant(nbformat.reads(content.decode(), 4), variant)
            own[name] = f"{nbformat.writes(notebook)}\n".encode()
        elif variant and name == CHECKS:
            own[name] = variant.checks.encode()
    return own
