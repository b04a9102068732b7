"""The Python side of cases/python.mjs. It reads "KIND CLIENTS CALLS" lines, and prints the milliseconds of each."""

import asyncio
import http.client
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from agentrt import Gate

url, token, bare_port = sys.argv[1:]
gate = Gate(url, token)
bare = http.client.HTTPConnection("127.0.0.1", int(bare_port))


@gate.tool(replay=False)
def pay(usd):
    return "paid"


@gate.tool(name="pay", replay=False)
async def pay_async(usd):
    return "paid"


def round_trips(clients, calls):
    for _ in range(calls):
        bare.request("POST", "/", json.dumps({"usd": 1}).encode(), {"Content-Type": "application/json"})
        json.loads(bare.getresponse().read())


def threads(clients, calls):
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(lambda _: [pay(1) for _ in range(calls)], range(clients)))


def tasks(clients, calls):
    async def client():
        for _ in range(calls):
            await pay_async(1)

    async def everyone():
        await asyncio.gather(*(client() for _ in range(clients)))

    asyncio.run(everyone())


for line in sys.stdin:
    kind, clients, calls = line.split()
    began = time.perf_counter()
    {"round_trips": round_trips, "threads": threads, "tasks": tasks}[kind](int(clients), int(calls))
    print((time.perf_counter() - began) * 1000, flush=True)
