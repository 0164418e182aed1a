"""The `arbres` command. Each command imports what it needs, so that `--help` is instant."""

import atexit
import gc
import os
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup, TyperOption

from graders.commands.quick_start import quick_imports
from graders.errors import ArbresError

if TYPE_CHECKING:
    from graders.course.folder import Course


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # Typer's help writes `<bool>` after each flag, even `--help`, as if it took a value.
        for command in (self, *self.commands.values()):
            for parameter in command.get_params(ctx):
                if isinstance(parameter, TyperOption) and parameter.is_flag:
                    parameter.metavar = ""
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_Commands,
    help="Release, grade and return notebooks. Commands act on the course in the current folder.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

Assignment = Annotated[str, typer.Argument(metavar="TP", help="An assignment, such as tp1.")]
Assignments = Annotated[list[str] | None, typer.Argument(metavar="[TP...]", help="Default: all.")]
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run the code unconfined, with all your rights.")
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The sheet's, if not UTF-8: mac-roman, cp1252…")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Grade on this Dask cluster.")
]
Section = Annotated[
    str | None, typer.Option(metavar="NAME", help="Only for this section of the roster.")
]
Now = Annotated[bool, typer.Option("--now", help="Even while another section can hand in.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="With 0, any that is free.")]
_DATE = 'As "2027-01-15 23:59", in the course\'s time zone, or none.'
_OPEN_FILES = 10_240


def here() -> "Course":
    from graders.course.browser_rules import overruled
    from graders.course.folder import Course

    course = (written := Course.as_written(Path.cwd())).under_rules()
    for note in overruled(written.config, written.root):
        print(f"Note: {note}", file=sys.stderr)
    if course.directory.groupshared:
        os.umask(os.umask(0) & ~0o070)
    return course


def _backed_up(*command: str) -> "AbstractContextManager[Course]":
    from graders.actions.backups import backed_up
    from graders.commands.output import say

    return backed_up(here(), " ".join(command), say)


def _or_all(course: "Course", assignments: list[str] | None) -> list[str]:
    if not (chosen := assignments or course.assignments()):
        raise ArbresError("This course has no assignment yet: start one with `arbres new NAME`.")
    return chosen


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("demo"),
    serve: Annotated[bool, typer.Option("--serve", help="Then open it in the service.")] = False,
    port: Port = 8000,
) -> None:
    """Make a course and a simulated class, and run the whole cycle."""
    from graders.demo.run import run_demo

    run_demo(folder)
    if serve:
        from graders.demo.served import serve_demo

        serve_demo(folder, port)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    language: Annotated[
        str, typer.Option(metavar="fr|en", help="What students read. The trees TPs come with fr.")
    ] = "fr",
) -> None:
    """Make a course."""
    from graders.authoring.new_course import TREES_LANGUAGE, create_course

    create_course(folder, language)
    print(f"Made a course in {folder}. Keep it private: it holds the model answers.")
    first = "release tp1" if language == TREES_LANGUAGE else "new NAME"
    print(f"Next, in that folder: arbres {first}")


@app.command()
def release(
    assignments: Assignments = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Go on although it changes variants that were seen.")
    ] = False,
) -> None:
    """Write the students' version to release/, and register it in the gradebook."""
    from graders.commands import releasing

    with _backed_up("release", *assignments or ()) as course:
        releasing.release_all(course, _or_all(course, assignments), yes)


@app.command()
def handout(
    assignment: Assignment,
    each: Annotated[
        bool, typer.Option("--each", help="One for each student, with their own variant.")
    ] = False,
) -> None:
    """Write the release as one file, handouts/TP.ipynb, for Colab or any Jupyter."""
    from graders.commands import releasing

    releasing.hand_out(here(), assignment, each)


@app.command()
def due(
    assignment: Assignment,
    when: Annotated[str | None, typer.Argument(metavar="[DATE]", help=_DATE)] = None,
    section: Section = None,
) -> None:
    """Set or show the due date, and list who is late."""
    from graders.commands import deadlines

    with nullcontext(here()) if when is None else _backed_up("due", assignment) as course:
        deadlines.due(course, assignment, when, section)


@app.command()
def extend(
    assignment: Assignment,
    student: Annotated[str, typer.Argument(metavar="ID")],
    when: Annotated[str, typer.Argument(metavar="DATE", help=_DATE)],
) -> None:
    """Give one student a later deadline."""
    from graders.commands import deadlines

    with _backed_up("extend", assignment) as course:
        deadlines.extend(course, assignment, student, when)


@app.command()
def collect(
    assignment: Assignment,
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A zip, a folder or a notebook.")],
    worksheet: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Moodle's worksheet, Canvas's gradebook or a roster."),
    ] = None,
    encoding: Encoding = None,
    renumber: Annotated[
        bool, typer.Option("--renumber", help="The zip collected before was another assignment's.")
    ] = False,
) -> None:
    """Put the students' files in submitted/."""
    from graders.commands import collecting

    with _backed_up("collect", assignment) as course:
        collecting.collect(course, assignment, path, worksheet, encoding, renumber)


@app.command()
def grade(
    assignment: Assignment,
    student: Annotated[str | None, typer.Option(metavar="ID", help="Only this student.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Default: one per core.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Redo unchanged work too.")] = False,
    no_sandbox: NoSandbox = False,
    ignore_model: Annotated[
        bool, typer.Option("--ignore-model", help="Grade although the model answer fails.")
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Grade submitted/ into autograded/ and the gradebook."""
    from graders.commands import grading

    with _backed_up("grade", assignment) as course:
        confined = course.confined and not no_sandbox
        grading.grade(course, assignment, student, jobs, force, confined, ignore_model, scheduler)


@app.command()
def submissions(
    assignment: Assignment,
    student: Annotated[str, typer.Argument(metavar="STUDENT", help="The student's id.")],
    count: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Make this one count. With `rule`, the setting decides."),
    ] = None,
    variant: Annotated[
        int | None, typer.Option(metavar="N", help="Grade the one that counts on this variant.")
    ] = None,
) -> None:
    """List a student's submissions, or choose the one that counts."""
    from graders.commands import submissions

    only_shows = not count and variant is None
    with nullcontext(here()) if only_shows else _backed_up("submissions", assignment) as course:
        submissions.submissions(course, assignment, student, count, variant)


@app.command()
def report(assignment: Assignment) -> None:
    """Write the class report: what to teach again, and which submissions need you."""
    from graders.commands import reporting

    reporting.report(here(), assignment)


@app.command()
def feedback(assignment: Assignment, now: Now = False) -> None:
    """Write each student's page to feedback/."""
    from graders.commands import feedback

    with _backed_up("feedback", assignment) as course:
        feedback.feedback(course, assignment, now)


@app.command()
def export(
    assignments: Annotated[
        list[str], typer.Argument(metavar="TP...", help="With several, the term's total.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE")],
    worksheet: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Fill in this Moodle or Canvas sheet.")
    ] = None,
    scale: Annotated[
        str | None,
        typer.Option(metavar="LOW:HIGH[:STEP]", help="Add a grade on this scale, as 1:6:0.25."),
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="TITLE", help="Canvas's column, if not named after TP.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Write the grades as a CSV."""
    with quick_imports():
        from graders.commands import exporting, term

    if len(assignments) > 1 and (worksheet or column or encoding):
        raise ArbresError("The term is a plain CSV: fill in a --worksheet for each assignment.")
    with _backed_up("export", *assignments) as course:
        if len(assignments) > 1:
            term.export(course, assignments, output, scale)
        else:
            exporting.export(course, assignments[0], output, worksheet, scale, column, encoding)


@app.command()
def serve(
    port: Port = 8000,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    jobs: Annotated[int | None, typer.Option(min=1, help="Default: the cores, and one.")] = None,
    no_sandbox: NoSandbox = False,
    scheduler: Scheduler = None,
) -> None:
    """Take submissions, show early results and mark by question, in a browser."""
    from graders.commands import serving

    serving.serve(
        Path.cwd(), host, port, here().confined and not no_sandbox, jobs, scheduler=scheduler
    )


@app.command("open")
def open_window(
    assignment: Assignment,
    show: Annotated[
        str | None,
        typer.Option(metavar="nothing|score|hints|counterexamples", help="Of each attempt."),
    ] = None,
    attempts: Annotated[int | None, typer.Option(min=1, help="A day, for each student.")] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="DATE", help=_DATE)] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="As --from.")] = None,
    minutes: Annotated[
        str | None, typer.Option(metavar="N", help="Make it an exam this long, or none.")
    ] = None,
    code: Annotated[
        str | None, typer.Option(metavar="WORD", help="What starts the exam, or none.")
    ] = None,
    section: Section = None,
) -> None:
    """Have the service take submissions: at once, on a schedule, or as an exam."""
    from graders.actions.schedule import Schedule
    from graders.commands import opening

    asked = Schedule(start, until, minutes, code, section)
    opening.open_window(here(), assignment, asked, show, attempts)


@app.command()
def accommodate(
    student: Annotated[str, typer.Argument(metavar="STUDENT", help="The student's id.")],
    time: Annotated[str, typer.Option(metavar="FACTOR", help="1.33 for a third more; 1 ends it.")],
) -> None:
    """Give one student more time in every exam."""
    from graders.commands import opening

    opening.accommodate(here(), student, time)


@app.command()
def close(assignment: Assignment, section: Section = None) -> None:
    """Have the service stop taking submissions."""
    from graders.commands import opening

    opening.close_window(here(), assignment, section)


@app.command()
def publish(
    assignment: Assignment,
    model_answers: Annotated[
        bool, typer.Option("--model-answers", help="Show them beside each student's own.")
    ] = False,
    now: Now = False,
) -> None:
    """Have the service show the feedback."""
    from graders.commands import opening

    opening.publish_feedback(here(), assignment, model_answers, now)


@app.command()
def links(
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE")],
    url: Annotated[
        str | None, typer.Option(help="The service's address. Default: the last one given.")
    ] = None,
    roster: Annotated[
        Path | None, typer.Option(metavar="CSV", help="First add the students of this sheet.")
    ] = None,
    assistant: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Add one.")] = None,
    instructor: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Add one.")] = None,
    revoke: Annotated[list[str] | None, typer.Option(metavar="ID", help="End this link.")] = None,
    unbind: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Free this person of their LMS account, and end the link."),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Write each person's link to the service."""
    from graders.commands import opening

    with _backed_up("links") as course:
        staff = assistant or [], instructor or []
        opening.links(course, output, url, roster, *staff, revoke or [], unbind or [], encoding)


@app.command()
def groups(
    assignment: Assignment,
    sheet: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A roster with a column `group`.")
    ] = None,
    size: Annotated[
        int | None, typer.Option(metavar="N", help="Let students form their own, of up to N.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Set or show who works together."""
    from graders.commands import groups

    only_shows = sheet is None and size is None
    with nullcontext(here()) if only_shows else _backed_up("groups", assignment) as course:
        groups.groups(course, assignment, sheet, size, encoding)


@app.command()
def excuse(
    assignment: Assignment,
    student: Annotated[str, typer.Argument(metavar="STUDENT", help="The student's id.")],
    undo: Annotated[bool, typer.Option("--undo", help="Count it again.")] = False,
) -> None:
    """Leave an assignment out of one student's term total."""
    from graders.commands import term

    with _backed_up("excuse", assignment) as course:
        term.excuse(course, assignment, student, undo)


@app.command()
def status(assignments: Assignments = None) -> None:
    """Show who is graded, waiting, late or absent, and the next command to run."""
    with quick_imports():
        from graders.commands import status

    course = here()
    status.status(course, _or_all(course, assignments), whole=bool(assignments))


@app.command()
def restore(
    number: Annotated[int | None, typer.Argument(metavar="[N]", help="Default: list them.")] = None,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH...]", help="Only these, in .arbres/.")
    ] = None,
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="Go on without what is lost or damaged.")
    ] = False,
) -> None:
    """List the backups of marks, comments, deadlines and the secret, or put one back."""
    from graders.commands import restoring

    if accept_loss and number is not None:
        raise ArbresError("Either name a backup or pass --accept-loss.")
    if accept_loss:
        restoring.accept_loss(here())
    elif number is None:
        restoring.list_backups(here())
    else:
        restoring.restore(here(), number, paths or [])


@app.command()
def check(assignments: Assignments = None, no_sandbox: NoSandbox = False) -> None:
    """Prove the course: model answers, stubs, named mistakes, mutants and the release."""
    from graders.commands import checking

    course = here()
    checking.check(course, _or_all(course, assignments), course.confined and not no_sandbox)


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    kind: Annotated[
        str,
        typer.Option(metavar="function|array|table|estimator", help="What students will write."),
    ] = "function",
) -> None:
    """Start an assignment of your own, from a small one that works."""
    from graders.authoring.new_assignment import scaffold

    print(f"Wrote {scaffold(here(), name, kind)}")
    print(f"Edit it, then: arbres release {name} && arbres check {name}")


@app.command()
def adopt(
    assignment: Assignment,
    yes: Annotated[
        bool, typer.Option("--yes", help="Go on although grades were published or exported.")
    ] = False,
) -> None:
    """Turn an assignment's asserts into exercises for the judge, after a backup."""
    from graders.commands import adopting

    adopting.adopt(here(), assignment, yes)


def _restart_in_utf8() -> None:
    """A file's name must be the same text under every locale, or it could not always be written,
    and digests would differ. What is printed stays in the terminal's encoding."""
    if sys.getfilesystemencoding() != "utf-8":
        os.environ.setdefault("PYTHONIOENCODING", sys.stdout.encoding)
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def _allow_open_files() -> None:
    """A class needs a connection or a lock for each student, and the usual limit is 256 or 1024."""
    with suppress(ImportError, ValueError):  # Windows has no such limit, and macOS may refuse
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))


def main() -> None:
    _restart_in_utf8()
    _allow_open_files()
    # jsonschema, which nbformat imports, spends seconds building a grammar for a format that
    # notebooks do not use. It does without when this import fails.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # A reference may use native libraries, whose pools of threads or processes hang in a fork.
    os.environ.update(
        {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
        JOBLIB_MULTIPROCESSING="0",
    )
    # Importing nbgrader makes a great many lasting objects, which the collector would scan over
    # and over, and once more on exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app()
    except ArbresError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        where = f": {os.fsdecode(error.filename)}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{where}")
