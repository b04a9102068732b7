import math
import os
import ssl
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import Any, Literal, NotRequired, ParamSpec, Self, TypedDict, TypeVar, Unpack, overload

from ._decorator import ToolOptions, wrap
from ._errors import invalid
from ._link import Link
from ._outcome import Outcome
from ._perform import Job
from ._permits import Call, Permits, deadline
from ._threads import in_thread
from ._values import result_json

P = ParamSpec("P")
R = TypeVar("R")


class CallMembers(TypedDict):
    key: str
    tool: str
    args: Mapping[str, Any]
    scope: NotRequired[str | None]
    context: NotRequired[object]
    needs_approval: NotRequired[bool]


def _setting(name: str, variable: str) -> str:
    if value := os.environ.get(variable):
        return value
    raise invalid(f"give Gate a {name}, or set {variable}")


class Gate:
    """A client of agentrt-gate, which threads, tasks and forked processes can share. It connects on first use.

    `url` may list replicas, also as text with commas between them. A request that gets no answer is sent again for
    `retry` seconds, and a report for four times as long. A permit lasts `ttl` seconds unless it is renewed.

    It follows no redirect, and honours `http_proxy`, `https_proxy` and `no_proxy`, except for loopback.
    """

    def __init__(
        self,
        url: str | Sequence[str] | None = None,
        token: str | None = None,
        *,
        retry: float = 15,
        ttl: float = 30,
        ssl_context: ssl.SSLContext | None = None,
    ) -> None:
        url = _setting("url", "AGENTRT_GATE_URL") if url is None else url
        token = _setting("token", "AGENTRT_GATE_TOKEN") if token is None else token
        self._permits = Permits(Link(url, token, ssl_context), retry, ttl)

    @overload
    def tool(self, function: Callable[P, R], /) -> Callable[P, R]: ...

    @overload
    def tool(
        self,
        /,
        *,
        name: str | None = None,
        key: str | Callable[..., object] | None = None,
        replay: bool = True,
        scope: str | Callable[[], str] | None = None,
        context: Mapping[str, object] | Callable[[], object] | None = None,
        wait: float = 0,
        ignore: Collection[str] = (),
    ) -> Callable[[Callable[P, R]], Callable[P, R]]: ...

    def tool(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        name: str | None = None,
        key: str | Callable[..., object] | None = None,
        replay: bool = True,
        scope: str | Callable[[], str] | None = None,
        context: Mapping[str, object] | Callable[[], object] | None = None,
        wait: float = 0,
        ignore: Collection[str] = (),
    ) -> Any:
        """Decorates a function, sync or async, so that it runs only as the gate permits.

        Calls with the same arguments are one call: a later one gets the JSON form of the first one's result. `key`
        names the call otherwise, by a parameter or a function of the arguments, and `replay=False` makes each call new.
        A call that still needs approval after `wait` seconds raises `ApprovalPendingError`.

        `name` is the tool's name in the gate's config, if not the function's. `scope` is what a key is unique within.
        `context` is JSON that says who asks; a `traceparent` in it joins your trace. Either may be a function, which
        is asked at each call. The gate does not see the parameters in `ignore`. A number that a double cannot hold
        travels as text, which satisfies no `auto` rule.
        """
        options = ToolOptions(name, key, replay, scope, context, wait, ignore)
        if function is None:
            return lambda function: wrap(self._permits, function, options)
        return wrap(self._permits, function, options)

    def call(self, run: Callable[[dict[str, Any]], object], *, wait: float = 0, **call: Unpack[CallMembers]) -> Outcome:
        """Begins, gives `run` the judged arguments, and reports. A refusal or a failure is an outcome, not an error."""
        return Job(self._permits, Call(**call), deadline("wait", wait), joins=False).run(run)

    async def acall(
        self, run: Callable[[dict[str, Any]], Awaitable[object]], *, wait: float = 0, **call: Unpack[CallMembers]
    ) -> Outcome:
        return await Job(self._permits, Call(**call), deadline("wait", wait), joins=False).arun(run)

    def wait(self, run_id: str, timeout: float = math.inf) -> bool:
        """True once sending the call again would take it further, and false after `timeout` seconds."""
        return self._permits.wait(run_id, deadline("timeout", timeout))

    async def wait_async(self, run_id: str, timeout: float = math.inf) -> bool:
        until = deadline("timeout", timeout)
        return await in_thread(lambda stop: self._permits.wait(run_id, until, stop))

    def begin(self, *, wait: float = 0, **call: Unpack[CallMembers]) -> Outcome:
        """With the status `permitted` comes a permit, which is yours to renew and report on."""
        return self._permits.begin(Call(**call), deadline("wait", wait))

    def peek(self, *, wait: float = 0, **call: Unpack[CallMembers]) -> Outcome:
        """What `begin` would say, with no permit."""
        return self._permits.peek(Call(**call), deadline("wait", wait))

    def renew(self, token: str) -> str:
        """Gives the permit's new expiry, in RFC 3339."""
        return self._permits.renew(token)

    def report(
        self,
        token: str,
        status: Literal["done", "failed", "unknown", "not_started"],
        *,
        result: object = None,
        message: str | None = None,
    ) -> Outcome:
        try:
            recorded = result_json(result)
        except ValueError as error:
            raise invalid(str(error)) from None
        if result is not None and message is not None:
            raise invalid("a report takes a result or a message, and not both")
        return self._permits.report(token, status, result=recorded, message=message)

    def close(self) -> None:
        """Closes the idle connections. A later call opens new ones."""
        self._permits.link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
