"""All that grading an assignment needs, prepared once for the whole class."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from msgspec import structs
from nbformat import NotebookNode

from graders.course.access import private_paths, public_paths, readable_paths
from graders.course.folder import Course
from graders.course.stock_settings import EXECUTE, concealed_regions, given
from graders.errors import ArbresError
from graders.files import mode_of
from graders.grading.native_threads import one_thread
from graders.grading.ordinary_tests import Scoring
from graders.judge.exercise import Exercise, FormOnly, Item, Question
from graders.judge.practice import PRACTICE_SEED, for_practice
from graders.judge.suite import Suite
from graders.judge.variants import Variant
from graders.notebook import syntax
from graders.notebook.expected_cells import Skeleton
from graders.notebook.judged_cells import items_on
from graders.notebook.master import DISPLAY_ONLY, other_language, read_whole, without_hidden
from graders.notebook.opening import opening_of
from graders.notebook.shipped_kit import grading_kit
from graders.records.released_cells import load_skeletons
from graders.sandbox.host.kernels import NATIVE, Kernel, find_kernel
from graders.sandbox.host.our_imports import imported_by, modules_for
from graders.sandbox.host.policy import Policy
from graders.store.fingerprint import Today
from graders.store.folders import Folders, digest, short_digest
from graders.store.libraries import Libraries
from graders.store.results import Fingerprint
from graders.store.secret import secret_of
from graders.store.variants import numbered, variants_of

# Slow to import and safe to fork: the sandbox loads those that the master uses.
_WORTH_PRELOADING = (
    *("matplotlib", "networkx", "nltk", "numpy", "pandas", "PIL", "scipy", "seaborn", "skimage"),
    *("sklearn", "statsmodels", "sympy"),
)
_DRAWING_MAGIC = re.compile(r"^\s*%(matplotlib|pylab)\b", re.MULTILINE)
_FROM_IMPORT = re.compile(r"^ *from ([\w.]+) import ", re.MULTILINE)
_KIT_PYTHON = (3, 10)
_OWN_FOLDER = re.compile(r"cwd\(|pwd\b|abspath\(|realpath\(|absolute\(|resolve\(")
_PATH_PARTS = re.compile(r"\.(r?split\(|parts\b|parent\.name|parents\[\d\]\.name|basename\()")


@dataclass(frozen=True)
class Plan:
    assignment: str
    skeletons: list[Skeleton]
    suites: dict[Exercise, Suite]
    support: dict[str, bytes]
    """The master's other files. They replace the student's copies."""
    model: dict[str, bytes]
    """The source, as a submission."""
    kernels: dict[str, str]
    """By notebook."""
    found: dict[str, Kernel]
    """Those kernels, by name, on this machine."""
    policy: Policy
    scoring: Scoring
    fingerprint: Fingerprint
    libraries: Libraries
    surroundings: str
    """A digest of the kernels' versions and environments."""
    zone: ZoneInfo
    secret: str
    partial_credit: bool
    is_practice: bool
    """Whether it holds nothing hidden, so that all which comes of it may be shown at once."""
    variants: list[list[Skeleton]] = field(default_factory=list)
    """The skeletons of each. Work is then graded on the plan that `of` gives, never on this one."""
    variant: int | None = None
    whole: "Plan | None" = None
    """The plan of which this is one variant's."""

    @property
    def numbers(self) -> range:
        return range(1, len(self.variants) + 1)

    @cached_property
    def _of(self) -> dict[int, "Plan"]:
        return {}

    def of(self, dealt: int | None) -> "Plan":
        """The plan for a dealt variant. An exercise that variants share has one suite."""
        if not (number := numbered(self.numbers, dealt)):
            return self
        if number not in self._of:
            skeletons = self.variants[number - 1]
            known = {e: s for plan in self._of.values() for e, s in plan.suites.items()}
            with one_thread():
                suites = {e: known.get(e) or Suite(e, self.secret) for e in _exercises(skeletons)}
            self._of[number] = replace(
                self, skeletons=skeletons, suites=suites, variants=[], variant=number, whole=self
            )
        return self._of[number]

    @cached_property
    def max_score(self) -> float:
        return sum(slot.points or 0 for skeleton in self.skeletons for slot in skeleton.slots)

    @cached_property
    def openings(self) -> dict[str, list[str]]:
        return {skeleton.name: opening_of(skeleton) for skeleton in self.skeletons}

    @cached_property
    def reads_its_folder(self) -> bool:
        """Whether the source may tell who the student is from the folder in which it runs."""
        code = (s.source for k in self.skeletons for s in k.slots if s.kind == "code")
        return any(_OWN_FOLDER.search(cell) and _PATH_PARTS.search(cell) for cell in code)

    def checked(self, notebook: str, cell: str) -> list[str]:
        """The names of the exercises that a graded cell checks."""
        tests = (test for k in self.skeletons if k.name == notebook for test in k.tests)
        return [item.name for test in tests if test.grade_id == cell for item in test.items]

    def folder_of(self, student: str) -> str:
        """Else all run in one place, so that they share the side files and the opening cells."""
        return _folder(student, self.assignment) if self.reads_its_folder else self.policy.folder

    @cached_property
    def support_digest(self) -> str:
        return short_digest(self.fingerprint.files, list(map(mode_of, self.support.values())))

    @cached_property
    def digest(self) -> str:
        """Changes with the fingerprint, and with what only a machine that grades can tell."""
        if self.whole:
            return self.whole.digest
        slots = [s for skeleton in self.skeletons for s in skeleton.slots if s.grade_id]
        return short_digest(
            self.fingerprint,
            self.surroundings,
            self.policy.barred,
            self.policy.confined,
            self.policy.language,
            self.scoring,
            self.support_digest,
            [(slot.grade_id, slot.points, slot.source) for slot in slots],
            [item for slot in slots for item in slot.items if isinstance(item, Question)],
            [suite.digest for suite in self.suites.values()],
            # The fingerprint knows neither what is public nor what the release holds.
            self.is_practice and (self.policy.readable, digest(self.support)),
        )


def _folder(student: str, assignment: str) -> str:
    return f"course/autograded/{student}/{assignment}"


@dataclass(frozen=True)
class _Material:
    """All that differs between the final run and the practice run."""

    skeletons: list[Skeleton]
    declared: list[Exercise]
    """For their bars and drives, which are public even where only the form is practised."""
    masters: dict[str, NotebookNode]
    support: dict[str, bytes]
    editable: dict[str, bytes]
    readable: list[Path]
    secret: str
    is_practice: bool
    variants: list[list[Skeleton]]


def load_plan(
    course: Course,
    assignment: str,
    confined: bool,
    secret: str | None = None,
    variants: Sequence[Variant] | None = None,
) -> Plan:
    """The plan of the final run. By default, the `variants` are those that were released."""
    # First, so that an edit made meanwhile leaves the results out of date.
    fingerprint = Today(course, assignment).fingerprint
    own = _variants(course, assignment, variants)
    skeletons = load_skeletons(course, assignment, runs_source=True)
    material = _Material(
        skeletons,
        _exercises(skeletons),
        _masters(course, assignment),
        *Folders(course, assignment).side_files(),
        readable_paths(course),
        secret or secret_of(course),
        is_practice=False,
        variants=[[k.with_variant(v, items) for k in skeletons] for v, items in own],
    )
    return _plan(course, assignment, confined, fingerprint, material)


def load_practice_plan(
    course: Course, assignment: str, confined: bool, variants: Sequence[Variant] | None = None
) -> Plan:
    """The plan of the practice run. Changing anything hidden changes nothing that comes of it."""
    fingerprint, concealed = Today(course, assignment).fingerprint, concealed_regions(course.config)
    own = _variants(course, assignment, variants)
    skeletons = load_skeletons(course, assignment, runs_source=True)
    public: Callable[[Item], Exercise | FormOnly] = cache(for_practice)
    material = _Material(
        [skeleton.without_hidden(public) for skeleton in skeletons],
        _exercises(skeletons),
        {
            name: without_hidden(own, concealed)
            for name, own in _masters(course, assignment).items()
        },
        *Folders(course, assignment).side_files("release"),
        public_paths(course),
        PRACTICE_SEED,
        is_practice=True,
        variants=[
            [k.with_variant(v, items).without_hidden(public) for k in skeletons] for v, items in own
        ],
    )
    return _plan(course, assignment, confined, fingerprint, material)


def _variants(
    course: Course, assignment: str, variants: Sequence[Variant] | None
) -> list[tuple[Variant, dict[str, Item]]]:
    """The model answer is run on the values that were released, whatever the source now draws."""
    variants = variants_of(course, assignment) if variants is None else variants
    found = []
    declared = items_on(course, assignment, variants) if variants else []
    for variant, items in zip(variants, declared, strict=True):
        if isinstance(items, str):
            raise ArbresError(
                f"The source fails on variant {variant.number}, as it was released. {items} Mend "
                f"it, or run `arbres release {assignment}`."
            )
        found.append((variant, items))
    return found


def _exercises(skeletons: list[Skeleton]) -> list[Exercise]:
    return [item for k in skeletons for item in k.points if isinstance(item, Exercise)]


def _masters(course: Course, assignment: str) -> dict[str, NotebookNode]:
    return {path.name: read_whole(course, assignment, path) for path in course.sources(assignment)}


def _plan(
    course: Course, assignment: str, confined: bool, fingerprint: Fingerprint, material: _Material
) -> Plan:
    skeletons, secret = material.skeletons, material.secret
    chosen = given(course.config, EXECUTE, "kernel_name")
    if language := other_language(material.masters.values()):
        raise ArbresError(
            f"{assignment} is in {language}, and arbres grades Python only. Grade it with "
            f"`nbgrader autograde {assignment}`, without `use_arbres`: `arbres export` then "
            "takes its grades."
        )
    if any(skeleton.values for skeleton in skeletons) != bool(material.variants):
        raise ArbresError(
            f"The Variants of {assignment} were added or removed since it was released: run "
            f"`arbres release {assignment}` first."
        )
    kernels = {skeleton.name: chosen or skeleton.kernel or NATIVE for skeleton in skeletons}
    exercises, is_judged = _exercises(skeletons), any(k.tests for k in skeletons)
    found = {name: find_kernel(name) for name in sorted({*kernels.values()})}
    for name, kernel in found.items():
        if is_judged and kernel.version < _KIT_PYTHON:
            raise ArbresError(f"Judged exercises need Python 3.10 or later: update kernel {name}.")
    libraries = Libraries.installed(folder for kernel in found.values() for folder in kernel.path)
    model = {name: json.dumps(master).encode() for name, master in material.masters.items()}
    with one_thread():
        suites = {exercise: Suite(exercise, secret) for exercise in exercises}
    return Plan(
        assignment,
        skeletons,
        suites,
        material.support,
        material.editable | model,
        kernels,
        found,
        _policy(course, assignment, confined, material, suites.values()),
        Scoring.of(course.config),
        structs.replace(
            fingerprint,
            libraries=libraries.digest,
            secret=short_digest(secret) if exercises else "",
        ),
        libraries,
        short_digest([(name, kernel.fingerprint()) for name, kernel in found.items()]),
        course.zone,
        secret,
        course.partial_credit,
        material.is_practice,
        material.variants,
    )


def _policy(
    course: Course, assignment: str, confined: bool, material: _Material, suites: Iterable[Suite]
) -> Policy:
    masters, readable = list(material.masters.values()), material.readable
    exercises, is_judged = material.declared, any(k.tests for k in material.skeletons)
    library = grading_kit(course, assignment, masters, is_judged)
    kit = [name.removesuffix(".py") for name in library if name.endswith(".py")]
    ours = [module for e in exercises for module in modules_for(e.task, ())]
    ours += [module for s in suites for module in modules_for(s.exercise.task, s.cases)]
    values = "".join(k.values.source for own in material.variants[:1] for k in own if k.values)
    ours += [m for m in _WORTH_PRELOADING if f"import {m}\n" in values]
    files = {**library, **material.support, **material.editable}
    modules = [data.decode(errors="replace") for n, data in files.items() if n.endswith(".py")]
    # A public folder may hold a path that is only readable, and the other way round.
    real = [path.resolve() for path in readable]
    others = [path.resolve() for path in readable_paths(course)]
    withheld = [path for path in others if not any(own.is_relative_to(path) for own in real)]
    # The notebook runs as deep as it would under nbgrader, so `../../../data` leads to the same.
    places = {"course": course.root, "home": Path.home()}
    links = {
        f"{place}/{path.relative_to(root).as_posix()}": str(path)
        for place, root in places.items()
        for path in readable
        if root in path.parents
        and not any(root in outer.parents and outer in path.parents for outer in readable)
    }
    hidden = [course.root, *private_paths(course), *withheld]
    veiled = [*hidden, *(path for path in others if path not in real)]
    return Policy(
        limits=course.limits,
        confined=confined,
        hidden=tuple(map(str, hidden)),
        veiled=tuple(map(str, veiled)) if material.is_practice else (),
        barred=tuple(
            sorted({package for exercise in exercises for package in exercise.barred_packages})
        ),
        judged=bool(exercises),
        preload=(
            *(["numpy"] if exercises else []),  # answers often use it, though the source does not
            *_heavy_imports((cell for master in masters for cell in master.cells), modules, ours),
            *(name.removesuffix("/__init__").replace("/", ".") for name in kit),
        ),
        library=library,
        language=course.words.language,
        readable=tuple(map(str, readable)),
        folder=_folder("student", assignment),
        links=links,
    )


def _heavy_imports(cells: Iterable[NotebookNode], beside: list[str], ours: list[str]) -> list[str]:
    """The source's, and those that the judge needs: the memory limit starts above them.

    Of the imports in the modules `beside` it, only those from the same packages count.
    """
    run = (
        c for c in cells if c.cell_type == "code" and DISPLAY_ONLY not in c.metadata.get("tags", ())
    )
    sources = [cell.source for cell in run]
    if any("sys.modules" in source for source in sources):
        return []  # a test may be looking at what the student has imported
    modules = ["matplotlib.pyplot"] * any(map(_DRAWING_MAGIC.search, sources))
    parsed = (statement for source in sources for statement in syntax.statements(source))
    for statement in parsed:
        modules += imported_by(statement)
        if any(getattr(node, "attr", "") in ("plot", "hist") for node in ast.walk(statement)):
            modules.append("matplotlib.pyplot")
    heavy = [module for module in modules if module.partition(".")[0] in _WORTH_PRELOADING]
    packages = {module.partition(".")[0] for module in heavy}
    named = (module for text in beside for module in _FROM_IMPORT.findall(text))
    heavy += (module for module in named if module.partition(".")[0] in packages)
    return list(dict.fromkeys([*heavy, *ours]))
