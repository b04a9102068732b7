"""Begin, run the tool, report: with as many attempts as the gate permits."""

import inspect
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from ._attempt import Attempt
from ._errors import GateError
from ._outcome import Outcome
from ._permits import Call, Permits
from ._threads import Stop, in_thread


@dataclass
class Job:
    permits: Permits
    call: Call
    until: float = 0
    """How long to wait for a person, on the monotonic clock."""
    joins: bool = True
    """Whether to wait for the result while someone else runs the call."""
    record: Callable[[Any], Any] = lambda value: value
    """Gives the form in which a result is kept."""
    attempt: Attempt | None = None
    """Afterwards: the attempt of this very job that the outcome is about, with what the tool returned or raised."""
    cause: BaseException | None = None
    """Afterwards: what the tool raised in this job's last attempt, even if that did not settle the call."""

    def run(self, code: Callable[[dict[str, Any]], Any]) -> Outcome:
        while True:
            begun = self._begin(None)
            if not begun.permit:
                return begun
            attempt = Attempt(self.permits, begun.permit, self.record)
            with attempt:
                attempt.value = _finished(code(self.call.arguments.to_run(begun.permit.args)))
            try:
                outcome = attempt.report()
            finally:
                attempt.raise_interruption()
            if self._is_final(attempt, outcome):
                return outcome

    async def arun(self, code: Callable[[dict[str, Any]], Awaitable[Any]]) -> Outcome:
        while True:
            begun = await in_thread(self._begin, unused=self._give_back)
            if not begun.permit:
                return begun
            attempt = Attempt(self.permits, begun.permit, self.record)
            with attempt:
                attempt.value = await code(self.call.arguments.to_run(begun.permit.args))
            try:
                outcome = await attempt.areport()
            finally:
                attempt.raise_interruption()
            if self._is_final(attempt, outcome):
                return outcome

    def _begin(self, stop: Stop | None) -> Outcome:
        while True:
            begun = self.permits.begin(self.call, self.until, stop)
            # Whoever runs the tool also makes the retries, and so waits out the pause before each.
            if begun.status != "running" or begun.paused or not (self.joins or begun.retry_at):
                return begun
            self.permits.wait(begun.run_id, math.inf, stop)

    def _give_back(self, begun: Outcome) -> None:
        if begun.permit:
            self.permits.report(begun.permit.token, "not_started", patient=False)

    def _is_final(self, attempt: Attempt, outcome: Outcome) -> bool:
        self.cause = attempt.error
        if (outcome.status == "done") if attempt.error is None else (outcome.reason == "tool_error"):
            self.attempt = attempt
        return outcome.status not in ("permitted", "running", "pending")


def _finished(value: Any) -> Any:
    """A coroutine would do its work after the report, and outside the permit."""
    if not inspect.iscoroutine(value):
        return value
    value.close()
    raise GateError("invalid_tool", "the tool returned a coroutine, which was not run; gate an async def, or use acall")
