"""`arbres serve` at a deadline, beside `arbres grade` on the same copies; then marking.

Run as `uv run python -m benchmarks.service [SIZE...]`. It starts its own service, on loopback.
"""

import csv
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

import httpx
import nbformat

from benchmarks.scale import arbres, notebooks
from graders.notebook.master import grade_id, read_master
from graders.notebook.model_answers import filled, model_answers

RUSH_SECONDS = 60
MARKED = 300


def make_course(course: Path, size: int, tp: str) -> dict[str, str]:
    """Returns the tokens, by id."""
    arbres(course.parent, f"init {course.name}")
    arbres(course, f"release {tp}")
    lines = ["Student id,Name", *(f"s{n},Fictif {n}" for n in range(size))]
    (course / "roster.csv").write_text("\n".join(lines))
    arbres(course, "links -o links.csv --roster roster.csv")
    rows = csv.DictReader((course / "links.csv").read_text("utf-8-sig").splitlines())
    return {row["id"]: row["url"].rpartition("/")[2] for row in rows}


@contextmanager
def served(course: Path) -> Iterator[httpx.Client]:
    command = [str(Path(sys.executable).with_name("arbres")), "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=course, stdout=subprocess.PIPE, text=True) as service:
        assert service.stdout
        url = service.stdout.readline().split()[-1]
        try:
            with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                time.sleep(10)  # for its workers to be ready, as at a real deadline
                yield client
        finally:
            service.terminate()


def rush(course: Path, size: int) -> None:
    tokens = make_course(course, size, "tp1")
    arbres(course, "open tp1")
    copies = list(notebooks(course, size, looping=False))

    def hand_in(n: int, at: float) -> tuple[str, float]:
        """Its id, and the wait for the receipt."""
        time.sleep(max(0, at - time.perf_counter()))
        sent = client.post("/api/tp1/attempts", content=copies[n], headers=bearer(n))
        return sent.raise_for_status().json()["id"], time.perf_counter() - at

    def wait_for(n: int, id: str, pause: float) -> None:
        address = f"/api/tp1/attempts/{id}"
        while client.get(address, headers=bearer(n)).json()["status"] == "waiting":
            time.sleep(pause)

    def bearer(n: int) -> dict[str, str]:
        return {"Authorization": f"Bearer {tokens[f's{n}']}"}

    with served(course) as client:
        idle = []
        for n in range(10):
            wait_for(n, hand_in(n, started := time.perf_counter())[0], 0.02)
            idle.append(time.perf_counter() - started)
            time.sleep(1)
        started = time.perf_counter()
        with ThreadPoolExecutor(100) as pool:
            moments = (started + RUSH_SECONDS * n / size for n in range(size))
            receipts = list(pool.map(hand_in, range(size), moments))
        last = time.perf_counter()
        for n, (id, _) in enumerate(receipts):
            wait_for(n, id, 0.2)
        ended = time.perf_counter()
    waits, batch = [wait for _, wait in receipts], arbres(course, "grade tp1 --force")[0]
    print(
        f"| {size} | {median(idle):.2f} s, {max(idle):.2f} s | {median(waits):.2f} s, "
        f"{max(waits):.2f} s | {ended - last:.1f} s | {ended - started:.0f} s | {batch:.0f} s |"
    )


def marking(course: Path) -> None:
    """Every answer differs, so that none is marked with another."""
    tokens = make_course(course, MARKED, "tp2")
    blank = read_master(course / "release/tp2/tp2.ipynb")
    models = model_answers(read_master(course / "source/tp2/tp2.ipynb"))
    (written,) = {grade_id(c) or "" for c in blank.cells if c.cell_type == "markdown"} & {*models}
    for n in range(MARKED):
        (folder := course / f"submitted/s{n}/tp2").mkdir(parents=True)
        text = nbformat.v4.writes(filled(blank, {written: f"{models[written]} ({n})"}))
        (folder / "tp2.ipynb").write_text(text)
    arbres(course, "grade tp2")
    times: dict[str, list[float]] = {"full": [], "unmarked": []}
    with served(course) as client:
        client.get(f"/link/{tokens['assistant']}")
        page = client.get(f"/marking/tp2/tp2/{written}", follow_redirects=True)
        for action in [*times] * 50:
            fields = dict(re.findall(r'name="(token|state)" value="(\w*)"', page.text))
            started = time.perf_counter()
            page = client.post(page.url, data=fields | {"action": action}, follow_redirects=True)
            times[action].append(1000 * (time.perf_counter() - started))
            page.raise_for_status()
    for what, taken in zip(("A mark is saved", "The next copy comes"), times.values(), strict=True):
        print(
            f"{what} in {median(taken):.0f} ms; 19 in 20 within {quantiles(taken, n=20)[-1]:.0f}."
        )


def main(*sizes: int) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        print("| Students | Idle result | Receipt | Last result | In all | `arbres grade` |")
        print("|---|---|---|---|---|---|")
        for size in sizes or (300, 3000):
            rush(Path(folder, f"class-{size}"), size)
        marking(Path(folder, "marking"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
