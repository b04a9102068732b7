"""Requests block, so asyncio hands them to threads, and needs a way to end one that waits."""

import asyncio
import contextlib
import os
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ._errors import GateError

T = TypeVar("T")


class Stop:
    """Ends another thread's resends and long poll. Any other request under way is let finish."""

    def __init__(self) -> None:
        self._is_set = False
        self._changed = threading.Condition()
        self._polling: socket.socket | None = None

    def set(self) -> None:
        with self._changed:
            self._is_set = True
            self._changed.notify_all()
            if self._polling:
                with contextlib.suppress(OSError):
                    # The plain socket's method, since that of TLS is not safe beside a read.
                    socket.socket.shutdown(self._polling, socket.SHUT_RDWR)

    def check(self) -> None:
        if self._is_set:
            raise GateError("stopped", "the call was stopped; send it again to go on")

    def sleep(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._is_set, seconds)
        self.check()

    @contextlib.contextmanager
    def ending(self, polling: socket.socket) -> Iterator[None]:
        with self._changed:
            self.check()
            self._polling = polling
        try:
            yield
        finally:
            with self._changed:
                self._polling = None


def _new_pool() -> None:
    # With no limit, and so not asyncio's own: long polls would fill that, and keep reports from being sent.
    global _pool
    _pool = ThreadPoolExecutor(sys.maxsize, "agentrt")


_pool: ThreadPoolExecutor
_new_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_pool)


async def in_thread(work: Callable[[Stop], T], unused: Callable[[T], object] = lambda _: None) -> T:
    """`work` runs even if the task is cancelled. It is then told to stop, and what it gives goes to `unused`."""
    stop = Stop()
    running = _pool.submit(work, stop)
    answer = asyncio.wrap_future(running)
    try:
        return await asyncio.shield(answer)
    except asyncio.CancelledError:
        stop.set()
        # Read, or asyncio would log the error that stopping causes.
        answer.add_done_callback(lambda done: done.exception())
        _pool.submit(lambda: unused(running.result()))
        raise
