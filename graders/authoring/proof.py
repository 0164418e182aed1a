"""Proving an assignment. It works on a gradebook of its own, so it changes no grade."""

import copy
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

import nbformat
from nbgrader.coursedir import CourseDirectory

from graders.authoring import variant_proof
from graders.authoring.chance import risks
from graders.authoring.model_run import ModelRun, near_limits
from graders.authoring.release import render, restore_kit, stale_files
from graders.authoring.variants import (
    FailingVariants,
    are_released,
    drawn_variants,
    files_with,
    on_variants,
)
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.grading.assignment_plan import Plan, load_plan, load_practice_plan
from graders.grading.examiner import Examiner
from graders.grading.one_submission import grade_submission
from graders.grading.practice import model_problem
from graders.judge.attempt import Attempt
from graders.judge.exercise import Exercise, Item, Question
from graders.judge.ignorable import ignorable_arguments
from graders.judge.like.summary import summary
from graders.judge.local import lax_property, misjudged_mistakes
from graders.judge.mutants import mutants
from graders.judge.properties import PropertyError
from graders.judge.suite import Suite
from graders.judge.variants import Variant
from graders.kit.messages import Words
from graders.notebook.master import read_master
from graders.notebook.model_answers import filled, model_answers
from graders.notebook.solutions import Markers
from graders.sandbox.host.sandbox import Sandbox
from graders.sandbox.host.session import Session
from graders.sandbox.host.state import State
from graders.store.connection import connected, transaction
from graders.store.results import Result
from graders.store.secret import secret_of
from graders.store.upgrade import make_tables
from graders.store.variants import edition_of

# Mistakes and mutants meet the same cases everywhere, so that the proof does not come and go.
_FIXED_SECRET = "arbres check"
_FIRST_CASES = 5


@dataclass
class Proof:
    problems: list[str] = field(default_factory=list)
    variants: int = 0
    mistakes: int = 0
    mutants: int = 0
    killed: int = 0
    equivalent: list[str] = field(default_factory=list)
    """The mutants that keep full marks and are recorded as right, with the reason."""
    notes: list[str] = field(default_factory=list)
    """What the author should weigh, and may leave as it is."""
    inferred: list[str] = field(default_factory=list)
    """What the examples were seen to share, with samples of the cases drawn from them."""
    practice: str = ""
    """Why the service could give no early result. The grades do not depend on that."""


def prove(course: Course, assignment: str, confined: bool) -> Proof:
    proof = Proof()
    rendered = render(course, assignment)
    restore_kit(course, assignment, rendered)
    if stale := stale_files(course, assignment, rendered):
        proof.problems.append(f"release/ is stale ({stale[0]}): run `arbres release {assignment}`")
    try:
        variants = drawn_variants(course, assignment)
    except FailingVariants as error:
        return Proof([*proof.problems, *(f"the source fails {said}" for said in error.problems)])
    was_drawn = edition_of(course, assignment).values  # a clone has release/, and no variant yet
    if was_drawn and not stale and not are_released(course, assignment, variants):
        proof.problems.append(f"the variants are stale: run `arbres release {assignment}`")
    secret, proof.variants = secret_of(course), len(variants)
    with with_trial_gradebook(course) as trial_course:
        blank = render(trial_course, assignment, register=True)
        whole = load_plan(trial_course, assignment, confined, secret, variants)
        trial = trial_course, assignment, confined, variants
        practice = None if stale else load_practice_plan(*trial)
    models = {path.stem: model_answers(read_master(path)) for path in course.sources(assignment)}
    solved = (
        blank
        | whole.model
        | {
            f"{name}.ipynb": nbformat.writes(
                filled(nbformat.reads(blank[f"{name}.ipynb"], 4), answers)
            ).encode()
            for name, answers in models.items()
        }
    )
    with Sandbox(whole.policy) as sandbox:
        proof.problems += _missed(whole, variants, sandbox, blank, 0)
        proof.problems += (lost := _missed(whole, variants, sandbox, solved, 1))
        plan = whole.of(1)
        for skeleton in plan.skeletons if not lost else ():
            master = read_master(course.folder("source", assignment) / f"{skeleton.name}.ipynb")
            run = ModelRun(plan, sandbox, skeleton, master, Markers.of(course.config))
            proof.notes += near_limits(run)
            _sharpness(run, proof)
    if variants:
        proof.problems += variant_proof.ties(course, whole, variants)
        proof.notes += variant_proof.coincidences(whole, variants)
        proof.notes += variant_proof.hidden_mistakes(whole, variants)
        proof.notes += variant_proof.unfilled(whole, variants)
    if practice and not lost:
        with closing(Examiner(practice, ignore_model=True)) as examiner:
            proof.practice = model_problem(examiner.model())
    return proof


@contextmanager
def with_trial_gradebook(course: Course) -> Iterator[Course]:
    """The course with an empty gradebook. Being connected, it is neither checked nor migrated."""
    config = copy.deepcopy(course.config)
    with tempfile.TemporaryDirectory() as folder:
        config.CourseDirectory.db_url = f"sqlite:///{folder}/gradebook.db"
        trial = Course(config, CourseDirectory(config=config, root=str(course.root)))
        with connected(trial) as db:
            with transaction(db):
                make_tables(db)
            yield trial


def _missed(
    plan: Plan, variants: list[Variant], sandbox: Sandbox, files: dict[str, bytes], share: int
) -> list[str]:
    """As `_off_target`, on every variant."""

    def found(own: Plan, variant: Variant | None) -> list[str]:
        who = "model" if share else "blank"
        graded = grade_submission(own, sandbox, who, files_with(files, variant))
        return list(_off_target(own, graded.result, share))

    if not variants:
        return found(plan, None)
    each = {v.number: "; ".join(found(plan.of(v.number), v)) for v in variants}
    return on_variants({number: said for number, said in each.items() if said}, variants)


def _off_target(plan: Plan, result: Result, share: int) -> Iterator[str]:
    """The automatic cells that do not earn `share` of their points."""
    who = "the model answer" if share else "the stub"
    if result.cause:
        yield f"{who} cannot be graded: {result.cause.english}"
    for notebook, cells in result.notebooks.items():
        for name, cell in cells.items():
            if cell.score is not None and cell.max_score and cell.score != share * cell.max_score:
                verdict = next(map(result.exercises.get, plan.checked(notebook, name)), None)
                why = (
                    verdict.counterexample.worded(Words("en")).text
                    if verdict and verdict.counterexample
                    else cell.error
                )
                earned = f"{name}: {who} earns {cell.score:g}/{cell.max_score:g}"
                yield f"{earned}. {why}" if why else earned


def _sharpness(run: ModelRun, proof: Proof) -> None:
    items = [item for item in run.skeleton.points if isinstance(item, Item)]
    suites = {item: Suite(item, _FIXED_SECRET) for item in items if isinstance(item, Exercise)}
    for item in items:
        proof.mistakes += len(item.mistakes)
        problems = list(misjudged_mistakes(item if isinstance(item, Question) else suites[item]))
        if isinstance(item, Exercise):
            with run.session(item) as session:
                problems += risks(item, State(session, len(session.cells)))
            problems += lax_property(suites[item])
            proof.inferred += summary(suites[item])
            proof.notes += (
                f"{item.name}: an example would give away {name}, so only the final run has it. "
                "For the self-check, add an example on other data."
                for name in item.withholds
            )
            proof.notes += [f"{item.name}: {note}" for note in ignorable_arguments(suites[item])]
            problems += _mutation_test(run, item, suites, proof)
        proof.problems += [f"{item.name}: {problem}" for problem in problems]


def _mutation_test(
    run: ModelRun, exercise: Exercise, suites: Mapping[Exercise, Suite], proof: Proof
) -> Iterator[str]:
    """A mutant of a cell that answers several exercises is killed by any of them."""
    together = [suites[e] for e in dict.fromkeys([exercise, *run.answered_with(exercise)])]
    model = run.model_of(exercise)
    changed = list(mutants(model.source, model.lines))
    survivors = [
        mutant.change
        for mutant in changed
        if all(_survives(s, run.session(s.exercise, mutant.source)) for s in together)
    ]
    proof.mutants += len(changed)
    proof.killed += len(changed) - len(survivors)
    reasons = exercise.equivalent
    if exercise.holds:  # another setting of a model is often as good
        reasons = dict.fromkeys(survivors, "It has the property too.")
    elif exercise.model and exercise.variable and not exercise.drive:
        where = " on the first variant" if proof.variants else ""
        reasons = dict.fromkeys(survivors, f"It gives the same value{where}.")
    proof.equivalent += [f"{exercise.name}: {c}. {reasons[c]}" for c in survivors if c in reasons]
    if exercise.model:
        proof.notes += (
            f"{exercise.name}: the mutant {change!r} keeps full marks. If it is wrong, add an "
            "example that shows it."
            for change in dict.fromkeys(survivors)
            if change not in reasons
        )
        survivors = [change for change in survivors if change in reasons]
    yield from _unexplained(survivors, reasons)


def _survives(suite: Suite, session: Session) -> bool:
    with session:
        attempt = Attempt(suite, State(session, len(session.cells)))
        try:
            first = attempt.run(suite.cases[:_FIRST_CASES])
            return not any(trial.fault for trial in first) and attempt.perfect
        except PropertyError as error:
            raise ArbresError(
                f"holds= fails on a wrong answer to {error}. Make it return False there."
            ) from error


def _unexplained(survivors: list[str], reasons: Mapping[str, str]) -> Iterator[str]:
    for change in survivors:
        if change not in reasons:
            yield (
                f"the mutant {change!r} keeps full marks: add a case that kills it, "
                "or give the reason in equivalent="
            )
    for change in reasons:
        if change not in survivors:
            yield f"no mutant {change!r} survives: remove it from equivalent="
