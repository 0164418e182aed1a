"""A class at work in the browser: `uv run python -m benchmarks.workspace [SIZE...]`.

It starts its own service, on loopback. Each student of tp1 saves a change and runs a cell every
20 s, or as soon as their last run has ended, and a tenth of the runs draw.
"""

import asyncio
import json
import os
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from statistics import median, quantiles
from typing import Any
from urllib.parse import urlsplit

from benchmarks.scale import arbres
from benchmarks.service import make_course, served
from benchmarks.speed import ROOT
from graders.notebook.master import read_master
from graders.notebook.model_answers import model_answers
from graders.workspace.paper import Paper

PAUSE_SECONDS, SECONDS, RECEIPTS = 20, 60, 20


@dataclass
class Student:
    """A client that costs the shared cores far less than a library's."""

    port: int
    token: str
    version: int = 0

    async def ask(self, method: str, path: str, body: object = None) -> Any:
        content = json.dumps(body or {}).encode()
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        head = f"{method} /api/tp1{path} HTTP/1.0\r\nAuthorization: Bearer {self.token}\r\n"
        writer.write(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)
        status, _, answer = (await reader.read()).partition(b"\r\n\r\n")
        writer.close()
        assert status.split()[1] == b"200", answer
        return json.loads(answer)

    async def save(self, cells: dict[str, str]) -> None:
        saved = await self.ask("PUT", "/draft", {"version": self.version, "cells": cells})
        self.version = saved["version"]


@dataclass
class Lab:
    models: dict[str, str]
    wrong: list[dict[str, str]]
    drawings: list[str]
    random: Random = field(default_factory=lambda: Random(0))

    async def step(self, student: Student, may_draw: bool = True) -> float:
        """The seconds from a change to its result. Half of the checked answers are wrong."""
        draws = may_draw and self.random.random() < 0.1
        answer = self.random.choice(self.wrong)
        name, is_right = answer["function"], draws or self.random.random() < 0.5
        code = self.models[name] if is_right else answer["code"]
        cell = self.random.choice(self.drawings) if draws else f"test_{name}"
        started = time.perf_counter()
        await student.save(self.models | {name: f"{code}\n# {self.random.random()}"})
        ran = await student.ask("POST", "/run", {"cell": cell, "first": cell if draws else name})
        assert "<img" in ran["html"][cell] if draws else ran["states"]
        return time.perf_counter() - started

    async def work(self, student: Student, start: float, end: float) -> list[float]:
        taken = []
        while start < end:
            await asyncio.sleep(start - time.perf_counter())
            taken.append(await self.step(student))
            start = max(start + PAUSE_SECONDS, time.perf_counter())
        return taken

    async def receipt(self, student: Student, at: float) -> float:
        await student.save(self.models)
        await asyncio.sleep(at - time.perf_counter())
        await student.ask("POST", "/draft/attempts")
        return time.perf_counter() - at


async def measure(lab: Lab, students: list[Student], senders: list[Student]) -> str:
    for student in students[:5]:  # the workers start when students come
        await student.ask("GET", "/draft")
    await asyncio.sleep(15)
    idle = [await lab.step(students[0], may_draw=False) for _ in range(20)]
    now, size = time.perf_counter(), len(students)
    starts = (now + PAUSE_SECONDS * n / size for n in range(size))
    moments = (now + SECONDS * (n + 1) / RECEIPTS for n in range(RECEIPTS))
    each, receipts = await asyncio.gather(
        asyncio.gather(*map(lab.work, students, starts, [now + SECONDS] * size)),
        asyncio.gather(*map(lab.receipt, senders, moments)),
    )
    runs, rate = [t for own in each for t in own], sum(map(len, each)) / (time.perf_counter() - now)
    return (
        f"| {size} | {median(idle):.2f} s, {max(idle):.2f} s | {median(runs):.2f} s | "
        f"{quantiles(runs, n=20)[-1]:.2f} s | {max(runs):.2f} s | {rate:.0f} | "
        f"{median(receipts):.2f} s, {max(receipts):.2f} s |"
    )


def lab_of(course: Path) -> Lab:
    lines = (ROOT / "tests/data/answers.jsonl").read_text("utf-8").splitlines()
    wrong = [answer for answer in map(json.loads, lines) if answer["verdict"] == "wrong"]
    cells = Paper.read(course / "release/tp1/tp1.ipynb", []).cells
    drawings = [cell.key for cell in cells if cell.role == "display" and "dessins" in cell.text]
    return Lab(model_answers(read_master(course / "source/tp1/tp1.ipynb")), wrong, drawings)


def main(*sizes: int) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Students | Idle | Median | 19 in 20 | Longest | Runs a second | Receipt |")
    print("|---|---|---|---|---|---|---|")
    for size in sizes or (200, 2000):
        with tempfile.TemporaryDirectory() as folder:
            tokens = make_course(course := Path(folder, "class"), size + RECEIPTS, "tp1")
            arbres(course, "open tp1")
            with served(course) as client:
                port = urlsplit(str(client.base_url)).port or 80
                people = [Student(port, tokens[f"s{n}"]) for n in range(size + RECEIPTS)]
                print(asyncio.run(measure(lab_of(course), people[:size], people[size:])))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
