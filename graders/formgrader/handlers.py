"""Formgrader's requests, for a course that uses arbres."""

import json
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from nbgrader.server_extensions.formgrader import apihandlers, handlers
from nbgrader.server_extensions.formgrader.base import BaseHandler, check_notebook_dir
from sqlalchemy import Table
from tornado import web

from graders.course.folder import CONFIG, Course
from graders.course.settings import uses_arbres
from graders.errors import ArbresError
from graders.formgrader.api import CourseAPI
from graders.formgrader.due_dates import save_dialog
from graders.formgrader.marking_page import MarkingPage, script
from graders.formgrader.upkeep import upkeep
from graders.store.events import log, mark_change
from graders.store.ledger import nbgraders_gradebook, writing
from graders.store.marks import mark_fault, typed_number
from graders.store.registered import COMMENT, GRADE, registered
from graders.store.shared_marks import share


def serves_our_course(application: Any, *_: Any, **__: Any) -> bool:
    return uses_arbres(application.settings["nbgrader_formgrader"].config)


class CourseHandler(BaseHandler):  # type: ignore[misc]
    """Each request reads the settings and the gradebook anew, as a command does."""

    @cached_property
    def course(self) -> Course:
        is_here = self.settings["nbgrader_formgrader"].load_cwd_config and Path(CONFIG).is_file()
        return Course.open(Path() if is_here else Path(self.coursedir.root))

    @cached_property
    def _opened(self) -> ExitStack:
        return ExitStack()

    @cached_property
    def gradebook(self) -> Any:
        return self._opened.enter_context(nbgraders_gradebook(self.course))

    async def prepare(self) -> None:
        await super().prepare()
        if self.request.method != "GET" and self.current_user:
            self._opened.enter_context(upkeep(self.course))

    def finish(self, *args: Any, **options: Any) -> Any:
        self._opened.close()
        return super().finish(*args, **options)

    @property
    def api(self) -> CourseAPI:
        course = self.course
        api = CourseAPI(course.directory, self.authenticator, config=course.config, log=self.log)
        api.timezone = course.zone.key
        return api

    @property
    def exporter(self) -> MarkingPage:
        if "arbres_marking_page" not in self.settings:
            self.settings["arbres_marking_page"] = MarkingPage(config=super().exporter.config)
        page: MarkingPage = self.settings["arbres_marking_page"]
        return page

    @property
    def author(self) -> str:
        return f"{getattr(self.current_user, 'username', self.current_user)}, in Formgrader"

    def share(self, given: Any, table: Table) -> None:
        """Pass a grade or a comment to the other members of its student's group."""
        name, student = given.assignment.name, given.student.id
        cells = [(given.notebook.name, given.name)]
        with writing(self.course) as db:
            share(db, registered(self.course, name), [student], self.author, cells, [table])

    def render(self, name: str, **values: Any) -> str:
        if "default_timezone" in values:
            values["default_timezone"] = self.course.zone.key
        return f"{super().render(name, **values)}{script('refusals', 'lists')}"

    def log_exception(self, kind: Any, error: Any, traceback: Any) -> None:
        if isinstance(error, ArbresError):
            self.log.error("%s", error)
        else:
            super().log_exception(kind, error, traceback)

    def write_error(self, status_code: int, **details: Any) -> None:
        _, error, _ = details.get("exc_info", (None, None, None))
        if not isinstance(error, ArbresError):
            super().write_error(status_code, **details)
            return
        self.set_status(400)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(str(error))


class DueDateHandler(CourseHandler, apihandlers.AssignmentHandler):  # type: ignore[misc]
    @web.authenticated
    @check_notebook_dir  # type: ignore[untyped-decorator]
    def put(self, assignment_id: str) -> None:
        save_dialog(self.course, assignment_id.strip(), self.get_json_body())
        self.write(json.dumps(self.api.get_assignment(assignment_id.strip())))


class MarkHandler(CourseHandler, apihandlers.GradeHandler):  # type: ignore[misc]
    def get_json_body(self) -> dict[str, float | None]:
        """A mark as it was typed, which is refused if the cell cannot have it."""
        typed = super().get_json_body()
        marks = {name: typed_number(typed.get(name)) for name in ("manual_score", "extra_credit")}
        grade = self.gradebook.find_grade_by_id(*self.path_args)
        if typed.get("max_score", grade.max_score) != grade.max_score:
            raise ArbresError(
                f"Not saved: this cell is now worth {grade.max_score:g}. Load the page again."
            )
        if fault := mark_fault(marks["manual_score"], marks["extra_credit"], grade.max_score):
            raise ArbresError(f"Not saved: {fault}.")
        return marks

    def put(self, grade_id: str) -> None:
        before = self._marks(grade_id) if self.current_user else None
        super().put(grade_id)
        if before and before != (after := self._marks(grade_id)):
            grade = self.gradebook.find_grade_by_id(grade_id)
            change = mark_change(grade.name, before[0], after[0])
            change += f", {mark_change('extra credit', before[1], after[1])}" * (
                before[1] != after[1]
            )
            with writing(self.course) as db:
                log(db, self.author, grade.assignment.name, grade.student.id, change)
        if before:
            self.share(self.gradebook.find_grade_by_id(grade_id), GRADE)

    def _marks(self, grade_id: str) -> tuple[float | None, float | None]:
        grade = self.gradebook.find_grade_by_id(grade_id)
        return grade.manual_score, grade.extra_credit


class CommentHandler(CourseHandler, apihandlers.CommentHandler):  # type: ignore[misc]
    def put(self, comment_id: str) -> None:
        super().put(comment_id)
        if self.current_user:
            self.share(self.gradebook.find_comment_by_id(comment_id), COMMENT)


HANDLERS: dict[type, type] = {
    stock: type(stock.__name__, (CourseHandler, stock), {})
    for _, stock, *_ in (*handlers.default_handlers, *apihandlers.default_handlers)
    if issubclass(stock, BaseHandler)
} | {
    apihandlers.AssignmentHandler: DueDateHandler,
    apihandlers.GradeHandler: MarkHandler,
    apihandlers.CommentHandler: CommentHandler,
}
