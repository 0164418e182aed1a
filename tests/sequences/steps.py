"""What can happen in a term. Each step acts on the real course, and then tells the model."""

import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from copy import deepcopy

import httpx

from graders.files import write_atomically
from graders.store.backups import backups, latest
from graders.store.connection import PATIENCE_SECONDS
from tests.records import small_course
from tests.records.small_course import ANSWERS, STUDENTS, TP
from tests.sequences.term import FEEDBACK
from tests.support import run
from tests.web.service import form, links

QUESTION = f"/marking/{TP}/n/why"
DUE_DATES = (-60, -36, -12, 12)
TYPED_MARKS = (0, 0.3, 1.9)
"""No rubric gives these, as its items are worth eighths."""


class Steps:
    def __init__(self, term, random):
        self.term, self.model, self.random = term, term.model, random
        self._backups = {}
        """By number, the decisions and the checks that a backup was taken under."""

    def pick(self, *options):
        print(f"    {(picked := self.random.choice(options))!r}")
        return picked

    def _answers(self, student):
        whys = ("", f"{student} says so.", f"{student} says so.", f"{student} is sure.")
        return self.random.choice(sorted(ANSWERS)), self.random.choice(whys)

    def _on_page(self, path, ending, **typed):
        boss = self.term.visitor("instructor")
        boss.submit(form(boss.page(f"/course/{TP}{path}"), ending), **typed)

    def _send(self, student, code, why, content):
        sent = self.term.visitor(student).hand_in(content, TP)
        assert sent.status_code == (200 if self.model.takes_from(student) else 403), sent.text
        if sent.is_success:
            self.term.took(student, content, code, why, self.term.tick() / 1000, sent.json()["id"])
        return sent.is_success

    def _upload(self, student, answers=None):
        answers = answers or self._answers(student)
        return self._send(student, *answers, self.term.draft(*answers))

    def _let_in(self, student):
        """If the window is shut to them, see them refused, and open it."""
        if not self.model.takes_from(student):
            self._upload(student)
            self.reopen()

    def upload(self, student):
        self._let_in(student)
        self._upload(student)

    def upload_twice(self, student):
        self.upload(student)
        self._upload(student)

    def upload_an_earlier_file(self, student):
        """It is a new submission, unless it is the file that they already have there."""
        self._let_in(student)
        earlier, current = self.pick(*self.model.submissions[student]), self.model.current(student)
        if earlier.content == current.content:
            assert (
                self.term.visitor(student).hand_in(earlier.content, TP).json()["id"] == current.id
            )
        else:
            self._send(student, earlier.code, earlier.why, earlier.content)

    def collect(self, student, renames=None):
        """The submission is dated up to four days back, and so maybe before another."""
        content = self.term.draft(*(answers := self._answers(student)))
        hours = self.pick(-72, -48, -24, -24) + self.term.tick() / 60
        collect = small_course.collecting(self.term.root, student, content, self.term.moment(hours))
        if renames:
            self.term.killed(renames, *collect)
        self.term.command(*collect)
        self.term.took(student, content, *answers, hours)

    def kill_a_collection(self, student):
        self.collect(student, self.pick(1, 2, 3, 4))

    def mend(self, student):
        """A page that is older than the student's last upload must not replace that upload."""
        boss, path = self.term.visitor("instructor"), f"/course/{TP}/students/{student}"
        content = self.term.draft(*(answers := self._answers(student)))
        files, stale = {"notebook": ("n.ipynb", content)}, form(boss.page(path), "/notebook")
        if self.pick("alone", "as the student uploads") != "alone" and self._upload(student):
            boss.submit(stale, 409, files)
        self.term.settle()
        boss.submit(form(boss.page(path), "/notebook"), files=files)
        mended = self.term.took(student, content, *answers, self.model.counted(student).time)
        if student in self.model.decisions.choices:
            self.model.choose(student, mended)

    def mend_in_the_folder(self, student):
        """The file is replaced in `submitted/`, beside the timestamp of the one before."""
        self.term.settle()
        content = self.term.draft(*(answers := self._answers(student)))
        write_atomically(self.term.root / "submitted" / student / TP / "n.ipynb", content)
        self.term.command("submissions", TP, student)
        self.term.took(student, content, *answers, self.model.submissions[student][-1].time)

    def choose(self, student, chosen=None):
        every = self.model.submissions[student]
        chosen = chosen or self.pick(*every, None)
        if every[1:] and self.pick("command", "page") == "page":
            self.term.settle()
            self._on_page(f"/students/{student}", "/counted", id=chosen.id if chosen else "")
        else:
            self.term.command(
                "submissions", TP, student, "--count", chosen.id if chosen else "rule"
            )
        self.model.choose(student, chosen)

    def _ready_to_mark(self, student):
        """Work that needs review is settled first, by choosing the submission that counts."""
        if self.model.is_overtaken(student):
            self.term.settle()
            self.choose(student, self.pick(*self.model.submissions[student]))
        self.term.settle()

    def mark_in_formgrader(self, student):
        self._ready_to_mark(student)
        small_course.mark(self.term.root, student, points := self.pick(*TYPED_MARKS))
        self.model.type_mark(student, points)

    def mark_on_the_students_page(self, student):
        self._ready_to_mark(student)
        points = self.pick(*TYPED_MARKS)
        self._on_page(f"/students/{student}", "/marks", **{f"mark {TP}/n/why": str(points)})
        self.model.type_mark(student, points)

    def _screen(self, student):
        """The marking page of a student's answer."""
        ada = self.term.visitor("ada")
        with self.term.gradebook() as gradebook:
            return ada.page(f"{QUESTION}/{gradebook.find_grade('why', 'n', TP, student).id}")

    def _edit_item(self, student, item, points):
        forms = self._screen(student).select("form[action$=rubric]")
        edited = next((own for own in forms if own.select(f"[value='{item}']")), forms[-1])
        typed = {"points": str(points), "comment": item} if points else {"action": "remove"}
        self.term.visitor("ada").submit(edited, **typed)
        self.model.edit_item(item, points)

    def _count_a_new_answer(self, student, why):
        self._let_in(student)
        self._upload(student, (self.pick(*sorted(ANSWERS)), why))
        if self.model.counted(student) != (new := self.model.submissions[student][-1]):
            self.choose(student, new)
        self.term.settle()

    def mark_by_the_rubric(self, student):
        self._ready_to_mark(student)
        if not self.model.counted(student).why:  # blank answers are marked as one pile
            self._count_a_new_answer(student, f"{student} says so.")
        if (item := self.pick("Clear", "Complete")) not in self.model.decisions.rubric:
            self._edit_item(student, item, self.pick(0.25, 0.5))
        screen = self._screen(student)
        (key,) = (own for own in screen.select(".items button") if own.span.text == item)
        self.term.visitor("ada").submit(screen.select_one("#mark"), action=key["value"])
        self.model.press(student, item)

    def edit_the_rubric(self, student):
        """It is an item that some mark has, even a mark whose answer has been replaced."""
        while not (used := [i for m in self.model.decisions.marks.values() for i in m.items]):
            self.mark_by_the_rubric(student)
        for each in STUDENTS:
            self._ready_to_mark(each)
        item = self.pick(*sorted(used))
        if (points := self.model.decisions.rubric.get(item)) and self.random.random() < 0.25:
            self._edit_item(student, item, None)
        elif points:
            self._edit_item(student, item, min(2, points + 0.125))

    def replace_a_marked_answer(self, student):
        """The marked answer then counts again, maybe after a change to the rubric."""
        self.mark_by_the_rubric(student)
        marked = self.model.counted(student)
        self._count_a_new_answer(student, f"{marked.why} Truly.")
        if self.pick("as it was", "edited") == "edited":
            self.edit_the_rubric(student)
        self.choose(student, marked)
        self.term.settle()

    def move_the_due_date(self, student):
        due = self.pick(*(each for each in DUE_DATES if each != self.model.decisions.due))
        self._set_due(due, self.pick("command", "page", "Formgrader"))

    def _set_due(self, due, where):
        match where:
            case "command":
                self.term.command("due", TP, self.term.date(due))
            case "page":
                self._on_page("", "/settings", due=self.term.date(due))
            case _:
                with self.term.gradebook() as gradebook:
                    gradebook.update_or_create_assignment(TP, duedate=self.term.moment(due))
        self.model.decisions.due = due

    def extend(self, student):
        until = self.pick(*(each for each in (*DUE_DATES, 36) if each > self.model.decisions.due))
        if self.pick("command", "page") == "command":
            self.term.command("extend", TP, student, self.term.date(until))
        else:
            self._on_page(f"/students/{student}", "/extension", until=self.term.date(until))
        self.model.decisions.extensions[student] = until

    def forgive_late_work(self, student):
        """The rule decides, and only the moved date tells the service that another may count."""
        self.term.command("submissions", TP, student, "--count", "rule")
        self.model.choose(student, None)
        self.term.command("extend", TP, student, "none")
        self.model.decisions.extensions.pop(student, None)
        self._set_due(-12, "command")
        self.collect(student)
        self.upload(student)
        self.term.settle()
        self._set_due(12, self.pick("page", "Formgrader"))
        self.term.settle()

    def release_other_checks(self, student):
        every = [{"edge": edge, "probe": probe} for edge in (-1, 1) for probe in (5, 5000)]
        self.model.checks = self.pick(*(each for each in every if each != self.model.checks))
        small_course.write_checks(self.term.root, **self.model.checks)
        self.term.command("release", TP)

    def publish(self, student):
        self._on_page("/publish", "/state")
        self.model.is_published, self.model.takes_late = True, False
        self.term.settle()
        if self.model.shows_feedback(student):
            self.term.visitor(student).page(FEEDBACK)
            self.model.readers.add(student)
            self._upload(student)

    def withdraw(self, student):
        """The backup that is restored was taken while the feedback was published."""
        self.publish(student)
        number = self.back_up(student)
        self._on_page("", "/state", action="withdraw")
        self.model.is_published = False
        self._upload(student)
        self._restore(number)

    def close(self, student):
        self.term.command("close", TP)
        self.model.is_open = False

    def reopen(self, student=None):
        self.term.command("open", TP)
        self.model.is_open, self.model.is_published, self.model.takes_late = True, False, True
        self.model.readers.clear()

    def revoke(self, student):
        service, who = self.term.service, self.pick(student, "ada")
        self.term.revoked.append((service.tokens[who], dict(self.term.visitor(who).cookies)))
        service.tokens = links(self.term.root, "--revoke", who, "--assistant", "ada")

    def _remember(self, number):
        self._backups[number] = deepcopy((self.model.decisions, self.model.checks))
        return number

    def back_up(self, student):
        """An export takes a backup."""
        self.term.settle()
        self.term.export_agrees()
        return self._remember(latest(self.term.root).number)

    def _restore(self, number):
        self.term.command("restore", number)
        undoing = next(b for b in backups(self.term.root) if b.occasion.startswith("before rest"))
        self._remember(undoing.number)
        working = list(filter(self.model.takes_from, STUDENTS))
        self.model.decisions, checks = deepcopy(self._backups[number])
        self.model.is_published &= all(map(self.model.takes_from, working))
        if checks != self.model.checks:  # as the command advises
            self.term.command("release", TP)

    def restore(self, student):
        """It takes back a decision or more, and a submission has come since the backup."""
        self.back_up(student)
        self.pick(self.mark_in_formgrader, self.extend, self.move_the_due_date, self.choose)(
            student
        )
        self.upload(student)
        kept = {backup.number for backup in backups(self.term.root)}
        self._restore(self.pick(*sorted(kept.intersection(self._backups))))

    def kill_the_service(self, student):
        """The service has just given a receipt, and has yet to grade that submission."""
        self.upload(student)
        self.term.kill_service()
        if self.pick("restarted", "left dead") == "restarted":
            self.term.service.start()
            self.term.settle()

    def kill_the_service_during_an_upload(self, student):
        """The student, who may have no receipt, sends the same file again."""
        self._let_in(student)
        visitor, answers = self.term.visitor(student), self._answers(student)
        content = self.term.draft(*answers)
        with ThreadPoolExecutor() as pool, suppress(httpx.TransportError):
            sending = pool.submit(visitor.hand_in, content, TP)
            time.sleep(self.random.uniform(0, 0.1))
            self.term.service.kill()
            sending.result()
        self.term.kill_service()
        self._send(student, *answers, content)

    def lock_the_gradebook(self, student):
        """The lock outlasts the service's patience, and an upload is taken meanwhile."""
        if not (self.model.is_open and self.model.takes_late):
            self.reopen()
        self._upload(student)
        with closing(sqlite3.connect(self.term.root / "gradebook.db", timeout=60)) as db:
            db.execute("BEGIN EXCLUSIVE")
            release = time.monotonic() + PATIENCE_SECONDS + 1
            self._upload(student)
            self.term.nothing_is_disclosed()
            time.sleep(max(0, release - time.monotonic()))

    def delete_autograded(self, student):
        """The grades do not rest on that folder, and `grade` makes it again."""
        self.term.settle()
        with self.term.course.locked():
            shutil.rmtree(self.term.root / "autograded")
        self.term.all_are_graded()

    def grade(self, student):
        self.term.command("grade", TP, "--jobs", 1, *self.pick([], ["--force"]))
        self.term.all_are_graded()
        self.term.nbgrader_agrees()

    def kill_a_regrade(self, student):
        self.term.killed(self.pick(*range(1, 10)), "grade", TP, "--jobs", 1, "--force")

    def nbgrader_autograde(self, student):
        run(self.term.root, "nbgrader", "autograde", TP, *self.pick([], ["--force"]))
        self.term.all_are_graded()
        self.term.nbgrader_agrees()
