"""Connections, proxies and TLS, with a relay in front of the real gate."""

import asyncio
import http.client
import os
import socket
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from support import REPOSITORY, TOKEN

from agentrt import Gate, GateError


class Relay(BaseHTTPRequestHandler):
    """A proxy that sends everything to the gate, whatever host is asked for. After CONNECT it speaks TLS itself."""

    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def note(self):
        self.server.seen.append((self.command, self.path, dict(self.headers), self.client_address))

    def do_CONNECT(self):
        self.note()
        self.send_response(200)
        self.end_headers()
        try:
            self.request = self.server.tls.wrap_socket(self.connection, server_side=True)
        except OSError:
            self.close_connection = True
        else:
            self.setup()
            self.close_connection = False

    def do_POST(self):
        self.note()
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, text = self.server.canned or self.forward(body)
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(text)
        self.close_connection = self.server.hangs_up

    def forward(self, body):
        upstream = http.client.HTTPConnection(self.server.gate)
        upstream.request("POST", urlsplit(self.path).path, body, {"Authorization": self.headers["Authorization"]})
        with upstream.getresponse() as response:
            return response.status, response.read()


@pytest.fixture
def relay(service, monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        vars(server).update(gate=urlsplit(service.url).netloc, seen=[], canned=None, hangs_up=False)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def look(gate):
    return gate.tool(name="look", replay=False)(lambda: "seen")()


def test_one_connection_serves_many_calls(relay):
    gate = Gate(f" {relay.url}/v1/\r\n", f"\ufeff{TOKEN}\r\n")
    assert [look(gate), look(gate)] == ["seen"] * 2
    assert (len(relay.seen), len({peer for *_, peer in relay.seen})) == (4, 1)


def test_a_connection_that_was_closed_while_idle_is_replaced(relay):
    relay.hangs_up = True
    assert look(Gate(relay.url, TOKEN, retry=0)) == "seen"


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_has_connections_and_threads_of_its_own(relay):
    gate = Gate(relay.url, TOKEN)

    @gate.tool(replay=False)
    async def look():
        return "seen"

    asyncio.run(look())
    if (child := os.fork()) == 0:
        try:
            os._exit(asyncio.run(asyncio.wait_for(look(), 60)) != "seen")
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    asyncio.run(look())
    parent, child, parent_again = [peer for *_, peer in relay.seen[::2]]
    assert parent == parent_again != child


def test_the_next_replica_is_tried(service):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        urls = [f"http://127.0.0.1:{deaf.getsockname()[1]}", service.url]
        assert {look(Gate(urls, TOKEN, retry=0)) for _ in range(10)} == {"seen"}
        assert {look(Gate(", ".join(urls), TOKEN, retry=0)) for _ in range(10)} == {"seen"}


def test_a_wrong_address_of_the_right_gate_is_named(service):
    with pytest.raises(GateError, match="does not speak TLS"):
        look(Gate(service.url.replace("http:", "https:"), TOKEN))
    with pytest.raises(GateError, match="no route /v1/begin/v1/begin"):
        look(Gate(f"{service.url}/v1/begin", TOKEN))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "LOCALHOST"])
def test_loopback_never_goes_through_a_proxy(relay, service, monkeypatch, host):
    monkeypatch.setenv("http_proxy", relay.url)
    assert look(Gate(service.url.replace("127.0.0.1", host), TOKEN)) == "seen"
    assert relay.seen == []


def test_another_host_does_unless_no_proxy_names_it(relay, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", relay.url.replace("http://", "me:p%40ss@"))
    assert look(Gate("http://gate.test:7791", TOKEN)) == "seen"
    _, path, headers, _ = relay.seen[0]
    assert (path, headers["Proxy-Authorization"]) == ("http://gate.test:7791/v1/begin", "Basic bWU6cEBzcw==")

    monkeypatch.setenv("NO_PROXY", "other.test, gate.test")
    connect, asked = socket.create_connection, []

    def connect_to_gate(address, *_):
        """The name is never looked up."""
        asked.append(address)
        return connect(relay.gate.split(":"))

    monkeypatch.setattr(socket, "create_connection", connect_to_gate)
    assert look(Gate("http://gate.test:7791", TOKEN)) == "seen"
    assert asked == [("gate.test", 7791)]


def test_tls_is_checked_and_hides_the_token_from_a_proxy(relay, monkeypatch, tmp_path):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=gate"
    )
    subprocess.run([*command.split(), "-addext", "subjectAltName=DNS:gate.test"], cwd=tmp_path, check=True)
    relay.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    relay.tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    monkeypatch.setenv("https_proxy", relay.url)
    with pytest.raises(GateError, match="is not trusted"):
        look(Gate("https://gate.test", TOKEN))
    trusting = ssl.create_default_context(cafile=tmp_path / "cert")
    assert look(Gate("https://gate.test", TOKEN, ssl_context=trusting)) == "seen"
    assert [(method, "Authorization" in headers) for method, _, headers, _ in relay.seen] == [
        *[("CONNECT", False)] * 2,
        *[("POST", True)] * 2,
    ]


@pytest.mark.parametrize("canned", [(200, b"<h1>Log in</h1>"), (200, b"{}"), (307, b""), (500, b"\xff")])
def test_an_answer_that_is_not_the_gates_runs_nothing(relay, canned):
    relay.canned = canned
    with pytest.raises(GateError, match="not one of agentrt-gate"):
        look(Gate(relay.url, TOKEN))
    assert len(relay.seen) == 1


def test_a_result_far_past_the_limit_still_counts_as_done(gate, order):
    outcome = gate.call(lambda args: "x" * 40_000_000, key=order, tool="look", args={})
    assert (outcome.status, outcome.result) == ("done", None)
    assert "cannot be stored" in outcome.message


@pytest.mark.parametrize(
    ("url", "token", "said"),
    [
        ("localhost:7791", TOKEN, "url must be"),
        ("http://localhost:port", TOKEN, "url must be"),
        ([], TOKEN, "url must be"),
        ("http://me:secret@localhost", TOKEN, "no password"),
        ("http://localhost", "two\nlines", "token must be"),
        ("http://localhost", None, "set AGENTRT_GATE_TOKEN"),
    ],
)
def test_bad_settings_are_named(url, token, said, monkeypatch):
    monkeypatch.delenv("AGENTRT_GATE_TOKEN", raising=False)
    with pytest.raises(GateError, match=said):
        Gate(url, token)


def test_it_needs_only_the_standard_library_and_exits_with_a_wait_under_way(service, order):
    program = f"""
import asyncio, agentrt
gate = agentrt.Gate({service.url!r}, {TOKEN!r})
run_id = gate.begin(key={order!r}, tool="pay", args={{"usd": 500}}).run_id
async def main():
    waiting = asyncio.create_task(gate.wait_async(run_id))
    print(await gate.wait_async(run_id, 0.1), waiting.done())
asyncio.run(main())
"""
    # The timeout is under the 50 seconds of one long poll.
    done = subprocess.run(
        [sys.executable, "-S", "-c", program], cwd=REPOSITORY / "python/src", capture_output=True, text=True, timeout=45
    )
    assert (done.stdout, done.stderr) == ("False False\n", "")
