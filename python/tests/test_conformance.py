"""The scenarios that every client passes. test/service/README.md states their format."""

import asyncio
import json
import subprocess
import urllib.request

import pytest
from support import NODE, REPOSITORY

from agentrt import Gate, GateError, UnknownOutcomeError

SCENARIOS = json.loads((REPOSITORY / "test/service/conformance.json").read_text())["scenarios"]
CLIENT_STEPS = ("call", "begin", "peek", "renew", "report")
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture(scope="module", params=["sync", "async"])
def harness(request):
    command = [NODE, REPOSITORY / "test/service/harness.mjs"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield {**json.loads(process.stdout.readline()), "is_async": request.param == "async"}
        process.stdin.close()
        process.wait()


def control(harness, step):
    with direct.open(harness["control"], json.dumps(step).encode()) as response:
        return json.load(response)


def member(value, name):
    return value[name] if isinstance(value, dict) else getattr(value, name)


def filled(value, named):
    if isinstance(value, dict):
        return {name: filled(item, named) for name, item in value.items()}
    if not isinstance(value, str) or not value.startswith("$") or value.startswith(("$text", "$one_of ")):
        return value
    found = named
    for name in value[1:].split("."):
        found = member(found, name)
    return found


def check(actual, expected):
    if isinstance(expected, dict):
        for name, item in expected.items():
            check(member(actual, name), item)
    elif expected == "$text":
        assert isinstance(actual, str)
    elif isinstance(expected, str) and expected.startswith("$one_of "):
        assert actual in expected.split()[1:]
    else:
        assert json.dumps(actual) == json.dumps(expected)


def act(does):
    if "throw" in does:
        raise RuntimeError(does["throw"])
    if "unknown" in does:
        raise UnknownOutcomeError(does["unknown"])
    if "return_no_json" in does:
        return object()
    return "x" * does["return_bytes"] if "return_bytes" in does else does["return"]


def send(harness, step, token, ran):
    def tool(args):
        ran.append(args)
        for inner in step.get("during", []):
            control(harness, inner)
        return act(step["does"])

    # It blocks its event loop, which must not keep the permit from being renewed.
    async def async_tool(args):
        return tool(args)

    seconds = {name: step[f"{name}_ms"] / 1000 for name in ("retry", "ttl") if f"{name}_ms" in step}
    call = {name: step[name] for name in ("key", "scope", "tool", "args") if name in step}
    call["wait"] = step.get("wait_ms", 0) / 1000
    with Gate(harness["url"], token, **seconds) as gate:
        if step["do"] == "renew":
            return {"expires_at": gate.renew(step["token"])}
        if step["do"] == "report":
            return gate.report(step["token"], step["status"], result=step.get("result"), message=step.get("message"))
        if step["do"] != "call":
            return getattr(gate, step["do"])(**call)
        return asyncio.run(gate.acall(async_tool, **call)) if harness["is_async"] else gate.call(tool, **call)


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario["name"])
def test_scenario(harness, scenario):
    tokens = control(harness, {"do": "start", "scenario": scenario["name"]})["tokens"]
    named = {}
    for written in scenario["steps"]:
        step = filled(written, named)
        if step["do"] not in CLIENT_STEPS:
            control(harness, step)
            continue
        ran, token = [], tokens[step.get("client", "own")]
        if "error" in step:
            with pytest.raises(GateError) as raised:
                send(harness, step, token, ran)
            assert raised.value.code == step["error"]
        else:
            named[step.get("as")] = outcome = send(harness, step, token, ran)
            check(outcome, step["expect"])
        assert ran == step.get("ran", [])
