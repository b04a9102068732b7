"""One run of a tool under its permit, and the report on it."""

from collections.abc import Callable
from contextvars import ContextVar
from types import TracebackType
from typing import Any

from ._errors import GateError, GateUnavailableError, UnknownOutcomeError, invalid
from ._outcome import Outcome, Permit
from ._permits import Permits
from ._renewals import renewals
from ._threads import in_thread
from ._values import result_json

_current: ContextVar[Permit] = ContextVar("agentrt_permit")


def current_permit() -> Permit:
    """Inside a gated tool, the permit that it runs under."""
    if permit := _current.get(None):
        return permit
    raise invalid("current_permit works only inside a gated tool")


def _describe(error: BaseException) -> str:
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    return text[:2000].encode(errors="replace").decode()


def _is_uncertain(error: BaseException) -> bool:
    """A tool that was cancelled or interrupted had no chance to say how far it got."""
    if isinstance(error, BaseExceptionGroup):
        return any(map(_is_uncertain, error.exceptions))
    return isinstance(error, UnknownOutcomeError) or not isinstance(error, Exception)


class Attempt:
    """Run the tool inside `with`, which renews the permit and keeps whatever the tool raises."""

    def __init__(self, permits: Permits, permit: Permit, record: Callable[[Any], Any]) -> None:
        self._permits = permits
        self._permit = permit
        self._record = record
        self.value: Any = None
        self.error: BaseException | None = None

    def __enter__(self) -> None:
        renewals.add(self._renew, self._permit.ttl_ms / 3000)
        self._entered = _current.set(self._permit)

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        renewals.remove(self._renew)
        _current.reset(self._entered)
        self.error = error
        return True

    @property
    def was_interrupted(self) -> bool:
        return self.error is not None and not isinstance(self.error, Exception)

    def raise_interruption(self) -> None:
        if self.error is not None and self.was_interrupted:
            raise self.error

    def _renew(self) -> None:
        try:
            self._permits.renew(self._permit.token, within=self._permit.ttl_ms / 3000)
        except GateError as error:
            # Any other failure changes nothing: the next renewal may get through, and a late report still counts.
            if error.code == "permit_lapsed":
                renewals.remove(self._renew)
                self._permit.lost.set()

    def report(self) -> Outcome:
        try:
            return self._send()
        except GateUnavailableError as error:
            message = f"the call of run {self._permit.run_id} may have taken effect, so it must not be repeated: "
            raise GateUnavailableError(error.code, message + error.message) from error

    async def areport(self) -> Outcome:
        return await in_thread(lambda _: self.report())

    def _send(self) -> Outcome:
        report, token = self._permits.report, self._permit.token
        if self.error is not None:
            status = "unknown" if _is_uncertain(self.error) else "failed"
            # Whoever interrupted is not kept waiting: the permit's lapse puts the call in doubt just as well.
            return report(token, status, message=_describe(self.error), patient=not self.was_interrupted)
        try:
            result = result_json(self._record(self.value))
        except Exception as error:
            problem = _describe(error)
        else:
            try:
                return report(token, "done", result=result)
            except GateError as error:
                if error.code not in ("too_large", "invalid_argument"):
                    raise
                problem = error.message
        return report(token, "done", message=f"the tool ran, but its result cannot be stored: {problem}")
