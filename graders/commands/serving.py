"""`arbres serve`."""

import asyncio
import ipaddress
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import filelock
import uvicorn

from graders.commands.output import say
from graders.course.folder import Course
from graders.errors import ArbresError
from graders.grading.cluster import ClusterDown, threads_of
from graders.grading.executors import cores
from graders.sandbox.host.sandbox import why_unconfined
from graders.store import journal
from graders.store.backing_up import back_up
from graders.store.facts import Event
from graders.store.ledger import reading
from graders.store.losses import Newer
from graders.store.windows import WindowSettings, served
from graders.web.app import application
from graders.web.site import Site

_MOST_ON_A_CLUSTER = 16  # runs at once, unless --jobs says more: each takes two processes here


def serve(
    folder: Path,
    host: str,
    port: int,
    confined: bool,
    jobs: int | None = None,
    announce: Callable[[str], None] = lambda address: None,
    scheduler: str | None = None,
    demo_student: str | None = None,
) -> None:
    """Until it is stopped. `announce` gets its address. See `application` for `demo_student`."""
    course = Course.open(folder)
    _refuse_unless_needed(course)
    confined = confined or bool(scheduler)  # a cluster always confines
    family, address = _address(host, port, confined)
    if confined and not scheduler and (cause := why_unconfined()):
        raise ArbresError(
            f"The sandbox cannot start. {cause} To try the service on your own notebooks, pass "
            "--no-sandbox."
        )
    try:
        only_one = course.lock("serve").acquire(timeout=2)
    except filelock.Timeout as error:
        raise ArbresError("This course is already being served.") from error
    with only_one, socket.create_server(address, family=family, backlog=4096) as listening:
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a reply waits 40 ms
        logging.basicConfig(format="%(asctime)s %(message)s")
        logging.getLogger("uvicorn.error").addFilter(_is_not_cut_by_the_stop)
        site = Site(folder.resolve(), confined, _runs_at_once(jobs, scheduler), scheduler)
        site.start()
        shown = f"[{host}]" if ":" in host else host
        say(f"Serving {course.root} at {(url := f'http://{shown}:{listening.getsockname()[1]}')}")
        with suppress(ArbresError):  # it was told above
            if not any(window.is_open for window in served(course).values()):
                say("No assignment takes submissions yet: `arbres open TP`.")
        announce(url)
        sys.stdout.flush()
        # There is no log of requests, in which the links would be.
        settings = uvicorn.Config(
            application(site, demo_student), access_log=False, log_config=None, lifespan="off",
            ws="none", server_header=False, timeout_graceful_shutdown=5,
        )  # fmt: skip
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn passes it on at its end
        with suppress(KeyboardInterrupt):  # all that was accepted is on disk
            uvicorn.Server(settings).run([listening])
        try:
            back_up(site.course, "in the service")
        except (ArbresError, OSError) as error:
            logging.getLogger("arbres").error("No backup was taken on stopping: %s", error)
    os._exit(0)  # without ending the workers, which see this and clean up


def _is_not_cut_by_the_stop(record: logging.LogRecord) -> bool:
    """uvicorn says how many requests it cancels, and would add a traceback for each."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _runs_at_once(jobs: int | None, scheduler: str | None) -> int:
    """Final runs take one fewer, so that they leave room for a practice run."""
    here = cores() + 1  # so that an endless loop leaves as many cores free
    if not scheduler:
        return jobs or here
    try:
        threads = threads_of(scheduler)
    except ClusterDown as error:
        runs = jobs or min(here, _MOST_ON_A_CLUSTER)
        say(f"{error} Submissions are taken, and graded {runs} at a time once it is up.")
        return runs
    return jobs or min(threads, _MOST_ON_A_CLUSTER)


def _is_any_open(course: Course) -> bool:
    events = [fact for fact in journal.facts_about(course, "") if isinstance(fact, Event)]
    theirs = ([e for e in events if e.assignment == name] for name in course.assignments())
    return any(WindowSettings.after(own).is_open for own in theirs)


def _refuse_unless_needed(course: Course) -> None:
    """Without its gradebook, the service still starts if a student could miss a deadline."""
    try:
        with reading(course):
            pass
    except ArbresError as error:
        if isinstance(error, Newer) or not _is_any_open(course):
            raise
        say(f"{error} Meanwhile, submissions are taken.")


def _address(host: str, port: int, confined: bool) -> tuple[socket.AddressFamily, tuple[str, int]]:
    try:
        family, *_, (address, *_) = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (socket.gaierror, UnicodeError) as error:
        raise ArbresError(f"--host {host!r} is not an address of this machine.") from error
    if not confined and not ipaddress.ip_address(address).is_loopback:
        raise ArbresError(
            f"Without the sandbox, whoever hands in a notebook runs code as you: {host} is "
            "refused. Listen on 127.0.0.1, or serve with the sandbox."
        )
    return family, (str(address), port)
