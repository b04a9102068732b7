"""Requests to agentrt-gate. Each is safe to send again, and is, until it has an answer or time runs out."""

import base64
import contextlib
import http.client
import ipaddress
import itertools
import json
import os
import random
import re
import ssl
import time
import urllib.request
import weakref
from collections.abc import Sequence
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from ._errors import GateError, GateUnavailableError, invalid
from ._threads import Stop

# Above the 15 seconds for which the gate waits out an outage of its database, and below a permit's usual 30.
_ANSWER_SECONDS = 20.0
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.02, 1.0
_MAX_IDLE_CONNECTIONS = 128
_PASSING_STATUSES = (408, 429, 502, 503, 504)
# Not worth sending again: only a person's decision makes room.
_LASTING_CODE = "too_many_pending"
_MEMBER_OF_ANSWER = {"renew": "expires_at", "wait": "ready"}


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _split(url: object) -> SplitResult | None:
    with contextlib.suppress(ValueError):
        parts = urlsplit(str(url).strip())
        if parts.hostname and parts.port != 0 and re.fullmatch(r"[!-~]+", parts.geturl()):
            return parts
    return None


def _proxy_for(url: SplitResult) -> SplitResult | None:
    if _is_loopback(url.hostname or ""):
        return None
    named = urllib.request.getproxies().get(url.scheme)
    if not named or urllib.request.proxy_bypass(url.netloc):
        return None
    proxy = _split(named if "://" in named else f"http://{named}")
    if not proxy or proxy.scheme != "http":
        raise invalid(f"{url.scheme}_proxy must be an http:// address; or name the gate's host in no_proxy")
    return proxy


class _Replica:
    """One address of the gate, with the connections to it that are not in use."""

    def __init__(self, typed: object, token: str, tls: ssl.SSLContext | None) -> None:
        url = _split(typed)
        if not url or url.scheme not in ("http", "https"):
            raise invalid("url must be that of agentrt-gate, such as http://127.0.0.1:7791")
        if "@" in url.netloc or url.query:
            raise invalid("url takes no password or query; give the token as token")
        self._url = url
        self._prefix = url.path.rstrip("/").removesuffix("/v1")
        self.base = f"{url.scheme}://{url.netloc}{self._prefix}"
        self._tls = (tls or ssl.create_default_context()) if url.scheme == "https" else None
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._proxy = _proxy_for(url)
        self._proxy_headers = {}
        if self._proxy and self._proxy.username:
            login = unquote(f"{self._proxy.username}:{self._proxy.password or ''}").encode()
            self._proxy_headers["Proxy-Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        if self._proxy and not self._tls:
            self._prefix = self.base
            self._headers |= self._proxy_headers
        self._idle: list[http.client.HTTPConnection] = []
        self._pid = os.getpid()
        weakref.finalize(self, _close_all, self._idle)

    def close(self) -> None:
        _close_all(self._idle)

    def post(self, route: str, body: bytes, timeout: float, stop: Stop | None) -> tuple[int, bytes]:
        if self._pid != os.getpid():
            # After a fork, the parent still talks on these.
            self.close()
            self._pid = os.getpid()
        try:
            kept = self._idle.pop()
        except IndexError:
            pass
        else:
            try:
                return self._exchange(kept, route, body, timeout, stop)
            except (ConnectionError, ssl.SSLEOFError):
                # The other end closed it while it was idle, which says nothing of the gate.
                if stop:
                    stop.check()
        return self._exchange(self._connection(timeout), route, body, timeout, stop)

    def _connection(self, timeout: float) -> http.client.HTTPConnection:
        host, port = self._url.hostname or "", self._url.port or (443 if self._tls else 80)
        peer = (self._proxy.hostname or "", self._proxy.port or 80) if self._proxy else (host, port)
        timeout = min(timeout, _ANSWER_SECONDS)
        if not self._tls:
            return http.client.HTTPConnection(*peer, timeout=timeout)
        connection = http.client.HTTPSConnection(*peer, timeout=timeout, context=self._tls)
        if self._proxy:
            connection.set_tunnel(host, port, self._proxy_headers)
        return connection

    def _exchange(
        self, connection: http.client.HTTPConnection, route: str, body: bytes, timeout: float, stop: Stop | None
    ) -> tuple[int, bytes]:
        try:
            if not connection.sock:
                connection.connect()
            connection.sock.settimeout(timeout)
            with stop.ending(connection.sock) if stop else contextlib.nullcontext():
                # A server that refuses a large body may close before it has read it all, and its answer says why.
                with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                    connection.request("POST", f"{self._prefix}/v1/{route}", body, self._headers)
                response = connection.getresponse()
                text = response.read()
        except BaseException:
            connection.close()
            raise
        if response.status == 200 and not response.will_close and len(self._idle) < _MAX_IDLE_CONNECTIONS:
            self._idle.append(connection)
        else:
            connection.close()
        return response.status, text


def _close_all(idle: list[http.client.HTTPConnection]) -> None:
    with contextlib.suppress(IndexError):
        while True:
            idle.pop().close()


def _read_reply(route: str, status: int, text: bytes, base: str) -> dict[str, Any] | str:
    """The answer, or what stood in its way and may pass. Raises an error that sending again would not mend."""
    try:
        body = json.loads(text)
    except ValueError:
        body = None
    body = body if isinstance(body, dict) else {}
    if status == 200 and _MEMBER_OF_ANSWER.get(route, "run_id") in body:
        return body
    error = body["error"] if isinstance(body.get("error"), dict) else {}
    # A proxy in front may have a lower limit than the gate's.
    code = "too_large" if status == 413 else str(error.get("code", "gate_failed"))
    message = str(error.get("message", f"the answer of {base} was HTTP {status}, and not one of agentrt-gate"))[:2000]
    if status in _PASSING_STATUSES and code != _LASTING_CODE:
        return message
    raise GateError(code, message)


class Link:
    def __init__(self, url: str | Sequence[str], token: str, tls: ssl.SSLContext | None) -> None:
        if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token := token.strip("\ufeff \t\r\n")):
            raise invalid("token must be what agentrt-gate client add printed")
        listed = url.split(",") if isinstance(url, str) else url
        urls = listed if isinstance(listed, list | tuple) and listed else [listed]
        self._replicas = [_Replica(each, token, tls) for each in urls]
        # The replica in use. It changes only when that one fails.
        self._current = random.SystemRandom().randrange(len(urls))

    def close(self) -> None:
        for replica in self._replicas:
            replica.close()

    def send(
        self, route: str, request: dict[str, Any], retry: float, stop: Stop | None = None, timeout: float | None = None
    ) -> dict[str, Any]:
        """Sends again for `retry` seconds after a first failure, and at least once to each replica."""
        body = json.dumps(request, separators=(",", ":"), allow_nan=False).encode()
        wait = request.get("wait_ms", 0) / 1000
        give_up_at, pause = None, _FIRST_PAUSE_SECONDS
        for tries in itertools.count(1):
            used = self._current
            replica = self._replicas[used]
            try:
                status, text = replica.post(route, body, timeout or _ANSWER_SECONDS + wait, stop if wait else None)
                answer = _read_reply(route, status, text, replica.base)
            except ssl.SSLCertVerificationError as error:
                raise GateError("gate_failed", f"{replica.base} is not trusted: {error.verify_message}") from error
            except (OSError, http.client.HTTPException) as error:
                if isinstance(error, ssl.SSLError) and "WRONG_VERSION_NUMBER" in str(error):
                    message = f"{replica.base} does not speak TLS; agentrt-gate itself serves http://"
                    raise GateError("gate_failed", message) from error
                answer = repr(error)[:200]
            if isinstance(answer, dict):
                return answer
            if stop:
                stop.check()
            self._current = (used + 1) % len(self._replicas)
            give_up_at = give_up_at or time.monotonic() + retry
            left = give_up_at - time.monotonic()
            if left <= 0 and tries >= len(self._replicas):
                break
            (stop.sleep if stop else time.sleep)(max(0, min(left, pause * random.SystemRandom().uniform(0.5, 1))))
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
        message = f"the gate at {replica.base} gave no answer to {route} ({answer}); check that it runs"
        raise GateUnavailableError("gate_unavailable", message)
