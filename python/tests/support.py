"""The real gate as a process, and its operator. They need a built dist/."""

import hashlib
import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from agentrt import Gate

REPOSITORY = Path(__file__).parents[2]
NODE = shutil.which("node")
TOKEN = "made-up-token"

CONFIG = {
    "version": 1,
    "tools": {
        "look": {"effect": "read_only"},
        "pay": {"effect": "remote_mutation"},
        "mail": {"effect": "remote_mutation", "input": {"type": "object", "properties": {"cc": {"default": "boss"}}}},
        "sync": {"effect": "remote_mutation", "idempotent": True},
    },
    "deny": [{"tool": "pay", "when": {"usd": {"min": 1000}}}],
    "auto": [{"tool": "pay", "when": {"usd": {"max": 100}}}, {"tool": "mail"}, {"tool": "sync"}],
    "clients": {"tests": {"token_sha256": hashlib.sha256(TOKEN.encode()).hexdigest()}},
}


def program(name):
    return [NODE, str(REPOSITORY / "dist/bin" / f"{name}.cjs")]


def serve(config):
    """Gives the process, once it listens, and the service."""
    command = [*program("agentrt-gate"), "--config", config, "--listen", "0"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={})
    url = next(word for word in process.stdout.readline().split() if word.startswith("http:"))
    return process, Service(url.rstrip(".,;"), config.parent)


@dataclass
class Service:
    url: str
    folder: Path

    def gate(self, **options):
        return Gate(self.url, TOKEN, **options)

    def agentrt(self, *args):
        env = {"AGENTRT_DB": ".agentrt/runs.db"}
        done = subprocess.run([*program("agentrt"), *args], cwd=self.folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def pending(self, marker):
        """The approvals that mention `marker`."""
        approvals = json.loads(self.agentrt("-json", "pending", "-limit", "0"))["approvals"]
        return [each for each in approvals if marker in json.dumps(each)]

    def decide(self, verb, marker, *flags):
        """Decides every approval that mentions `marker`, and gives them."""
        approvals = self.pending(marker)
        assert approvals
        for each in approvals:
            self.agentrt(verb, each["run_id"], "-by", "tester", "-approval", each["id"], *flags)
        return approvals


def on_answer(gate, listener):
    """Tells `listener` the route and the answer of each request, before the client sees it."""
    link = gate._permits.link
    send = link.send

    def spied(route, *args, **kwargs):
        answer = send(route, *args, **kwargs)
        listener(route, answer)
        return answer

    link.send = spied
