"""Keeps the permits of running tools alive, from threads, so that a tool may block its event loop."""

import math
import os
import threading
import time
from collections.abc import Callable

Renew = Callable[[], None]


class _Renewals:
    """One thread watches them all, so that a short call starts none."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        # For each: when it is next due, and its period.
        self._due: dict[Renew, tuple[float, float]] = {}
        self._wakes_at = math.inf
        self._is_watched = False

    def add(self, renew: Renew, period: float) -> None:
        with self._changed:
            if not self._is_watched:
                threading.Thread(target=self._watch, name="agentrt-renewals", daemon=True).start()
                self._is_watched = True
            due_at = time.monotonic() + period
            self._due[renew] = (due_at, period)
            if due_at < self._wakes_at:
                self._wakes_at = due_at
                self._changed.notify()

    def remove(self, renew: Renew) -> None:
        with self._changed:
            self._due.pop(renew, None)

    def _watch(self) -> None:
        with self._changed:
            try:
                while self._due or self._wakes_at > time.monotonic():
                    self._renew_those_due()
            finally:
                self._is_watched = False

    def _renew_those_due(self) -> None:
        now = time.monotonic()
        for renew, (due_at, period) in self._due.items():
            if due_at <= now:
                self._due[renew] = (now + period, period)
                # Each in a thread of its own, so that one which hangs holds up no other.
                threading.Thread(target=renew, name="agentrt-renewal", daemon=True).start()
        self._wakes_at = min((due_at for due_at, _ in self._due.values()), default=self._wakes_at)
        self._changed.wait(self._wakes_at - now)


renewals = _Renewals()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=renewals.reset)
