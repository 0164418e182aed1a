"""Small writes that come together share one transaction, and so one wait for the disk."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, TypeVar

from fastapi.concurrency import run_in_threadpool
from sqlalchemy import Connection

from graders.course.folder import Course
from graders.store.drafts import Stale, TooLarge
from graders.store.ledger import writing

T = TypeVar("T")
Write = Callable[[Connection], Any]
_AT_ONCE = 40  # in one transaction, for which everyone else waits


class SharedWrites:
    def __init__(self, course: Callable[[], Course]) -> None:
        self.latest = float("-inf")
        """When it last wrote, by the monotonic clock."""
        self._course = course
        self._pending: list[tuple[Write, asyncio.Future[Any]]] = []
        self._writer: asyncio.Task[None] | None = None

    def add(self, write: Callable[[Connection], T]) -> "asyncio.Future[T]":
        """The future ends once the write would outlast a power cut."""
        self._pending.append((write, done := asyncio.get_running_loop().create_future()))
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._write_pending())
        return done

    async def _write_pending(self) -> None:
        while batch := self._pending[:_AT_ONCE]:
            del self._pending[:_AT_ONCE]
            try:
                outcomes = await run_in_threadpool(self._write, [write for write, _ in batch])
            except Exception as error:  # nothing was written, which each request must say
                outcomes = [error] * len(batch)
            for (_, done), outcome in zip(batch, outcomes, strict=True):
                if not done.cancelled():
                    end = done.set_exception if isinstance(outcome, Exception) else done.set_result
                    end(outcome)

    def _write(self, writes: list[Write]) -> list[Any]:
        with writing(self._course()) as db:
            self.latest = time.monotonic()
            return [_outcome(write, db) for write in writes]


def _outcome(write: Write, db: Connection) -> Any:
    try:
        return write(db)
    except (Stale, TooLarge) as refusal:  # these come before any change
        return refusal
