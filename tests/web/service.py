"""The real `arbres serve`, on a free loopback port, and people who visit it."""

import csv
import os
import re
import signal
import subprocess
import time
from contextlib import suppress

import httpx
from bs4 import BeautifulSoup

from graders.course.folder import Course
from graders.records.standing import standings
from tests.support import BIN, arbres, as_bytes, confined

PATIENCE = 120  # seconds; only a failing test waits that long
_SENT = "input:not([type=file], [type=checkbox])"
STUDENTS = ("ana", "bob", "eve", "ida", "tom")


def until(condition):
    """Its first true value. Asking ever less often leaves the cores to the work that is awaited."""
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        assert waited < PATIENCE
        time.sleep(min(max(0.05, waited / 5), 1))
    return value


def links(folder, *options):
    """The tokens, by id."""
    arbres(folder, "links", "-o", path := folder.parent / "links.csv", *options)
    rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    return {row["id"]: row["url"].rpartition("/")[2] for row in rows}


def enrol(folder, students=STUDENTS):
    lines = ["Student id,Name", *(f"{s},{s.title()} Test{s}" for s in students)]
    (roster := folder.parent / "roster.csv").write_text("\n".join(lines))
    return links(folder, "--roster", roster, "--assistant", "ada", "--assistant", "max")


class Service:
    def __init__(self, folder, tokens, *options, **popen):
        self.folder, self.tokens, self.log = folder, tokens, folder.parent / "service.log"
        self._command = [BIN / "arbres", "serve", "--port", "0", *options]
        self._command += [] if confined() else ["--no-sandbox"]
        self._popen = popen
        self.start()

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, stdout=log, stderr=log,
                start_new_session=True, **self._popen,
            )  # fmt: skip

        def address():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"http://\S+", self.log.read_text())

        self.url = until(address)[0]

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def link(self, who):
        return f"{self.url}/link/{self.tokens[who]}"

    def visitor(self, who=None):
        visitor = Visitor(base_url=self.url, timeout=PATIENCE, trust_env=False, verify=False)
        visitor.folder, visitor.who = self.folder, who
        if who:
            visitor.get(self.link(who))
            visitor.headers["Authorization"] = f"Bearer {self.tokens[who]}"
        return visitor


class Visitor(httpx.Client):
    def page(self, path="/", status=200):
        return soup(self.get(path, follow_redirects=True), status)

    def submit(self, form, status=200, files=None, **typed):
        """As a browser would. In a keyword, `_` stands for `-`."""
        fields = {f["name"]: f.get("value", "") for f in form.select(_SENT)}
        fields |= {area["name"]: area.text for area in form.select("textarea")}
        for choice in form.select("select"):
            fields[choice["name"]] = (choice.select_one("[selected]") or choice.option)["value"]
        fields |= {
            name if name in fields else name.replace("_", "-"): v for name, v in typed.items()
        }
        sent = self.post(form["action"], data=fields, files=files, follow_redirects=True)
        return soup(sent, status)

    def hand_in(self, notebook, tp="tp1"):
        return self.post(f"/api/{tp}/attempts", content=as_bytes(notebook))

    def result(self, id, tp="tp1"):
        def known():
            found = self.get(f"/api/{tp}/attempts/{id}").raise_for_status().json()
            return found["status"] != "waiting" and found

        return until(known)

    def attempt(self, notebook, tp="tp1"):
        """Its practice score and its page, once its final run is recorded too."""
        id = self.hand_in(notebook, tp).raise_for_status().json()["id"]
        until(lambda: standings(Course.open(self.folder), tp, [self.who])[0].result)
        return self.result(id, tp)["score"], self.page(f"/tp/{tp}/attempts/{id}")


def soup(response, status=200):
    assert response.status_code == status, response.text[-1500:]
    page = BeautifulSoup(response.text, "html.parser")
    for style in page.select("style"):
        style.extract()
    return page


def form(page, ending):
    return page.select_one(f'form[action$="{ending}"]')


def exported(folder, tp="tp1"):
    """What `arbres export` says, by student: a grade, or else a status."""
    arbres(folder, "export", tp, "-o", path := folder.parent / "grades.csv")
    rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    return {r["student"]: float(r["score"]) if r["score"] else r["status"] for r in rows}
