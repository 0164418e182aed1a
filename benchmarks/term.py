"""What the service's pages and its restart cost at the end of a term, and what short commands cost.

Run as `uv run python -m benchmarks.term [--peer ARBRES] [STUDENTSxATTEMPTS...]`. It starts its own
service, on loopback. Costs are CPU time, which other work on the machine changes little.
"""

import argparse
import csv
import re
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import httpx
import psutil

from benchmarks.filled_term import OPEN, fill_term, make_seed
from benchmarks.speed import BIN, prepare

ARBRES = BIN / "arbres"
VISITS = 20
COMMANDS = ("status", "export tp1 -o grades.csv")
_IDLE_SHARE = 0.1  # of a core, for two seconds

Figures = dict[str, str]


def cpu_seconds(*processes: psutil.Process) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


def wait_until_idle(service: psutil.Process) -> float:
    """Returns the CPU time of the service and of the workers and sandboxes that it has."""
    before = 0.0
    while True:
        processes = [service, *service.children(recursive=True)]
        now = cpu_seconds(*processes)
        if abs(now - before) < 2 * _IDLE_SHARE and not any(map(_is_running, processes[1:])):
            return now
        before = now
        time.sleep(2)


def _is_running(process: psutil.Process) -> bool:
    """On a busy machine, a worker may wait for a core and spend nothing."""
    with suppress(psutil.NoSuchProcess):
        return bool(process.status() == psutil.STATUS_RUNNING)
    return False


@contextmanager
def served(course: Path) -> Iterator[tuple[psutil.Process, str]]:
    command = [str(ARBRES), "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=course, stdout=subprocess.PIPE, text=True) as service:
        assert service.stdout
        try:
            yield psutil.Process(service.pid), service.stdout.readline().split()[-1]
        finally:
            service.terminate()


def signed_in(url: str, token: str) -> httpx.Client:
    client = httpx.Client(base_url=url, timeout=600, trust_env=False, verify=False)
    client.get(f"/link/{token}")
    return client


def cost(service: psutil.Process, responses: Iterator[httpx.Response]) -> str:
    """The mean for a request, with all that the service's process does meanwhile."""
    before = cpu_seconds(service)
    count = len([response.raise_for_status() for response in responses])
    return f"{1000 * (cpu_seconds(service) - before) / count:.0f} ms"


def measure_term(course: Path) -> Figures:
    rows = csv.DictReader((course / "links.csv").read_text("utf-8").splitlines())
    tokens = {row["id"]: row["url"].rpartition("/")[2] for row in rows}
    first, *others = [id for id in tokens if id.startswith("s")][-VISITS - 1 :]
    started = time.perf_counter()
    with served(course) as (service, url):
        signed_in(url, tokens[first]).get("/").raise_for_status()
        figures = {
            "Restart, to the first page: time": f"{time.perf_counter() - started:.1f} s",
            "Restart, to the first page": f"{cpu_seconds(service):.1f} s",
            "Restart, until idle, with the workers": f"{wait_until_idle(service):.1f} s",
        }
        students = [signed_in(url, tokens[id]) for id in others]
        for name in ("A student's home page, first visit", "A student's home page"):
            figures[name] = cost(service, (student.get("/") for student in students))
            wait_until_idle(service)
        return figures | measure_staff(service, signed_in(url, tokens["instructor"]), first)


def measure_staff(service: psutil.Process, staff: httpx.Client, student: str) -> Figures:
    (question, *_) = re.findall(rf'href="(/marking/{OPEN[0]}/[^"]+)"', staff.get("/marking").text)
    screen = staff.get(question).headers["location"]
    pages = {
        "Course": ("/course", 5),
        "Assignment": (f"/course/{OPEN[0]}", 5),
        "Marking queue": ("/marking", 5),
        "Marking screen": (screen, 5),
        "One student": (f"/course/tp2/students/{student}", 5),
        "Log": ("/course/tp2/log", 5),
        "Export": ("/course/tp2/export", 1),
        "Class report": ("/course/tp2/report", 1),
    }
    figures = {}
    for name, (address, times) in pages.items():
        staff.get(address)
        figures[name] = cost(service, map(staff.get, [address] * times))

    def saves() -> Iterator[httpx.Response]:
        page = staff.get(screen)
        for action in ["full", "zero"] * 5:
            fields = dict(re.findall(r'name="(token|state)" value="(\w*)"', page.text))
            page = staff.post(screen, data=fields | {"action": action}, follow_redirects=True)
            yield page

    return figures | {"Saving a mark, and its screen again": cost(service, saves())}


def command_seconds(program: Path, folder: Path, command: str) -> float:
    """The CPU time of a command and of the processes that it starts."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([program, *command.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measure_commands(folder: Path, programs: dict[str, Path]) -> dict[str, Figures]:
    """Each program works on its own demo, and they take turns. A figure is the median of five."""
    taken: dict[str, dict[str, list[float]]] = {name: {} for name in programs}
    for name, program in programs.items():
        command_seconds(program, folder, f"demo {name}")
    for _ in range(5):
        for name, program in programs.items():
            command_seconds(program, folder, "init new")
            release = command_seconds(program, folder / "new", "release tp1")
            taken[name].setdefault("The first `release tp1`", []).append(release)
            shutil.rmtree(folder / "new")
            for command in COMMANDS:
                seconds = command_seconds(program, folder / name, command)
                taken[name].setdefault(f"`{command.split()[0]}`", []).append(seconds)
    return {
        name: {row: f"{median(times):.2f} s" for row, times in own.items()}
        for name, own in taken.items()
    }


def print_table(columns: dict[str, Figures]) -> None:
    print(f"| CPU time | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(own[row] for own in columns.values())} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("terms", nargs="*", default=["300x2", "300x20", "3000x20"])
    parser.add_argument("--peer", type=Path, help="another `arbres`, to compare the commands with")
    options = parser.parse_args()
    prepare()
    programs = {"arbres": ARBRES} | ({"peer": options.peer.absolute()} if options.peer else {})
    with tempfile.TemporaryDirectory() as name:
        print_table(measure_commands(folder := Path(name), programs))
        seed, columns = make_seed(folder / "seed"), {}
        for term in options.terms:
            course = Path(shutil.copytree(seed, folder / term))
            fill_term(course, *map(int, term.split("x")))
            columns[term] = measure_term(course)
            shutil.rmtree(course)
        print_table(columns)


if __name__ == "__main__":
    main()
