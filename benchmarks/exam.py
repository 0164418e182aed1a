"""A class under the bell: `uv run python -m benchmarks.exam [SIZE...]`.

It starts its own service, on loopback. The students of `examen` start within 10 s, each from a
browser's cookie, and save every 5 s. The service is killed once meanwhile. Then all end together.
"""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from benchmarks.scale import arbres
from benchmarks.service import make_course
from graders.course.folder import Course
from graders.notebook.master import read_master
from graders.notebook.model_answers import model_answers
from graders.records.standing import standings
from graders.store.drafts import Drafts
from graders.store.exam_room import is_being_sat
from graders.store.ledger import reading
from graders.store.recorded import recorded

EXAM, RUSH_SECONDS, PAUSE_SECONDS, WRITING_SECONDS = "examen", 10, 5, 20


class Service:
    def __init__(self, course: Path) -> None:
        self._course = course
        self.start()

    def start(self) -> None:
        command = [str(Path(sys.executable).with_name("arbres")), "serve", "--port", "0"]
        self._process = subprocess.Popen(
            command, cwd=self._course, stdout=subprocess.PIPE, text=True, start_new_session=True
        )
        assert self._process.stdout
        self.port = int(self._process.stdout.readline().rpartition(":")[2])

    def kill(self) -> None:
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


@dataclass
class Browser:
    """A client that costs the shared cores far less than a library's."""

    service: Service
    headers: dict[str, str] = field(default_factory=dict)
    version: int = 0
    saves: list[float] = field(default_factory=list)

    async def ask(self, method: str, path: str, body: object = None) -> tuple[int, str]:
        content = json.dumps(body or {}).encode()
        reader, writer = await asyncio.open_connection("127.0.0.1", self.service.port)
        headers = self.headers | {"Content-Length": str(len(content))}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        writer.write(f"{method} {path} HTTP/1.0\r\n{lines}\r\n".encode() + content)
        reply = (await reader.read()).decode()
        writer.close()
        return int(reply[9:12] or 0), reply

    async def sign_in(self, token: str) -> None:
        _, entered = await self.ask("GET", f"/link/{token}")
        self.headers["Cookie"] = re.findall(r"set-cookie: ([^;]+)", entered)[0]
        _, home = await self.ask("GET", "/")
        self.headers["X-Form-Token"] = re.findall(r'name="token" value="(\w+)"', home)[0]

    async def start(self, at: float) -> float:
        """The seconds until the paper has come."""
        await asyncio.sleep(at - time.perf_counter())
        await self.ask("POST", f"/api/{EXAM}/start", {"code": "oak"})
        status, page = await self.ask("GET", f"/tp/{EXAM}/work")
        assert status == 200 and 'id="clock"' in page, page[-500:]
        return time.perf_counter() - at

    async def write(self, answers: Mapping[str, str], stop: asyncio.Event) -> None:
        """Each save differs. As in the page, the clock is asked for every 15 s."""
        while not stop.is_set():
            started, key = time.perf_counter(), next(iter(answers))
            cells = {**answers, key: f"{answers[key]}\n# {id(self)} {started}"}
            body = {"version": self.version, "cells": {key: cells[key]} if self.version else cells}
            with suppress(OSError):
                status, reply = await self.ask("PUT", f"/api/{EXAM}/draft", body)
                if status in (200, 409):
                    self.version = json.loads(reply.partition("\r\n\r\n")[2])["version"]
                    self.saves.append(time.perf_counter() - started)
                if len(self.saves) % 3 == 0:
                    await self.ask("GET", f"/api/{EXAM}/clock")
            await asyncio.sleep(started + PAUSE_SECONDS - time.perf_counter())


def lost_saves(course: Course, browsers: Mapping[str, Browser]) -> int:
    with reading(course) as db:
        return sum(Drafts(db, EXAM, s).read(EXAM).version < b.version for s, b in browsers.items())


async def sit(folder: Path, service: Service, tokens: Mapping[str, str]) -> str:
    course, browsers = Course.open(folder), {student: Browser(service) for student in tokens}
    answers = model_answers(read_master(folder / f"source/{EXAM}/{EXAM}.ipynb"))
    for student, browser in browsers.items():
        await browser.sign_in(tokens[student])
    await asyncio.sleep(10)  # for the workers to be ready
    now, stop, writers = time.perf_counter(), asyncio.Event(), []

    async def begin(place: int, browser: Browser) -> float:
        wait = await browser.start(now + RUSH_SECONDS * place / len(browsers))
        writers.append(asyncio.create_task(browser.write(answers, stop)))
        return wait

    waits = await asyncio.gather(*(begin(*each) for each in enumerate(browsers.values())))
    await asyncio.sleep(WRITING_SECONDS)
    service.kill()
    await asyncio.sleep(1)  # for the last acknowledgements to be read
    saves, lost = [t for b in browsers.values() for t in b.saves], lost_saves(course, browsers)
    await asyncio.to_thread(service.start)
    await asyncio.sleep(WRITING_SECONDS)
    await asyncio.to_thread(arbres, folder, f"close {EXAM}")
    stop.set()
    bell = time.perf_counter()
    await asyncio.gather(*writers)
    while _waiting(course):
        await asyncio.sleep(1 + len(browsers) / 500)
    graded = time.perf_counter() - bell
    done = sum(bool(each.result and not each.result.cause) for each in standings(course, EXAM))
    return (
        f"| {len(browsers)} | {median(waits):.2f} s, {max(waits):.2f} s | "
        f"{median(saves):.2f} s, {max(saves):.2f} s | {lost} | {done} in {graded:.0f} s |"
    )


def _waiting(course: Course) -> bool:
    with reading(course) as db:
        if is_being_sat(course, db, EXAM):
            return True
        return len(recorded(db, EXAM)) < len(course.in_sight("submitted", EXAM))


def main(*sizes: int) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Students | Paper: median, longest | Save: median, longest | Saves lost | Graded |")
    print("|---|---|---|---|---|")
    for size in sizes or (300, 3000):
        with tempfile.TemporaryDirectory() as name:
            tokens = make_course(folder := Path(name, "class"), size, EXAM)
            arbres(folder, f"open {EXAM} --minutes 90 --code oak")
            service = Service(folder)
            try:
                students = {f"s{n}": tokens[f"s{n}"] for n in range(size)}
                print(asyncio.run(sit(folder, service, students)), flush=True)
            finally:
                service.kill()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
