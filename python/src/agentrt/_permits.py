"""The gate's routes. Each blocks, and any thread may use them."""

import math
import secrets
import time
from collections.abc import Mapping
from typing import Any

from ._errors import invalid
from ._link import Link
from ._outcome import Outcome, read_outcome
from ._threads import Stop
from ._values import Arguments, to_json

# The longest for which the gate lets one request wait.
_MAX_WAIT_SECONDS = 50
# A report that never arrives leaves its call in doubt, so it is sent again for longer than other requests.
_REPORT_PATIENCE = 4


def deadline(name: str, seconds: float) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds >= 0:
        raise invalid(f"{name} must be a number of seconds, from 0 to math.inf")
    return time.monotonic() + seconds


class Call:
    """A call as it is sent. Arguments that JSON cannot hold are sent as a problem, which the gate denies."""

    def __init__(
        self,
        *,
        key: str,
        tool: str,
        args: object,
        scope: str | None = None,
        context: object = None,
        needs_approval: bool = False,
    ) -> None:
        if not isinstance(key, str) or not isinstance(scope, str | None):
            raise invalid("a call's key and scope must be text; try str(id)")
        try:
            self.request = {"key": key, "scope": scope, "tool": tool, "context": to_json(context, "context")}
        except ValueError as error:
            raise invalid(str(error)) from None
        try:
            if not isinstance(args, Mapping):
                raise ValueError("args must be an object")
            self.arguments = Arguments(args)
            self.request |= {"args": self.arguments.json, "needs_approval": needs_approval}
        except ValueError as error:
            self.request["args_problem"] = str(error)[:2000]


class Permits:
    def __init__(self, link: Link, retry: float, ttl: float) -> None:
        deadline("retry", retry)
        if deadline("ttl", ttl) == math.inf or ttl < 0.001:
            raise invalid("ttl must be a number of seconds, from 0.001 to 24 days")
        self.link = link
        self._retry = retry
        self._ttl_ms = round(ttl * 1000)

    def begin(self, call: Call, until: float, stop: Stop | None = None) -> Outcome:
        return self._advance("begin", call, until, stop)

    def peek(self, call: Call, until: float, stop: Stop | None = None) -> Outcome:
        return self._advance("peek", call, until, stop)

    def peek_run(self, run_id: str, stop: Stop | None) -> Outcome:
        return read_outcome(self.link.send("peek", {"run_id": run_id}, self._retry, stop))

    def _advance(self, route: str, call: Call, until: float, stop: Stop | None) -> Outcome:
        """It waits in requests of their own, so that one which is cut short cannot have taken a permit."""
        while True:
            if stop:
                stop.check()
            # A resend has the same nonce, and so gets the permit whose answer was lost.
            taking = {"nonce": secrets.token_hex(16), "ttl_ms": self._ttl_ms} if route == "begin" else {}
            outcome = read_outcome(self.link.send(route, call.request | taking, self._retry, stop))
            may_go_on = outcome.status in ("pending", "running") and time.monotonic() < until
            if not may_go_on or not self.wait(outcome.run_id, until, stop):
                return outcome

    def wait(self, run_id: str, until: float, stop: Stop | None = None) -> bool:
        while True:
            wait_ms = math.ceil(max(0, min(until - time.monotonic(), _MAX_WAIT_SECONDS)) * 1000)
            if self.link.send("wait", {"run_id": run_id, "wait_ms": wait_ms}, self._retry, stop)["ready"]:
                return True
            if time.monotonic() >= until:
                return False

    def renew(self, token: str, within: float | None = None) -> str:
        return str(self.link.send("renew", {"token": token}, within or self._retry, timeout=within)["expires_at"])

    def report(
        self, token: str, status: str, *, result: Any = None, message: str | None = None, patient: bool = True
    ) -> Outcome:
        request = {"token": token, "status": status}
        if message is not None:
            request["message"] = message
        elif status == "done":
            request["result"] = result
        return read_outcome(self.link.send("report", request, self._retry * _REPORT_PATIENCE if patient else 0))
