import asyncio
import inspect
import math
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from support import on_answer

from agentrt import (
    ApprovalPendingError,
    CallError,
    GateError,
    ResultUnavailableError,
    UnknownOutcomeError,
    current_permit,
)


def test_the_same_arguments_are_one_call_however_they_are_passed(gate, order):
    ran = []

    @gate.tool
    def pay(order, usd, note=None, *, urgent=False):
        ran.append(usd)
        return (order, Decimal("1.5"))

    assert pay(order, 5) == (order, Decimal("1.5"))
    assert pay(usd=5.0, order=order, urgent=False) == [order, 1.5]
    pay(order, 6)
    assert ran == [5, 6]
    assert list(inspect.signature(pay).parameters) == ["order", "usd", "note", "urgent"]


@pytest.mark.parametrize("key", ["order", lambda order, usd: order])
def test_a_key_names_one_call(gate, order, key):
    pay = gate.tool(name="pay", key=key)(lambda order, usd: usd)
    assert pay(order, 5) == 5
    with pytest.raises(GateError) as raised:
        pay(order, 6)
    assert raised.value.code == "key_conflict"


def test_scopes_and_no_replay_make_new_calls(gate, order):
    numbers, scopes = iter(range(9)), iter([order, f"{order}2", order])
    fresh = gate.tool(name="look", replay=False)(lambda: next(numbers))
    scoped = gate.tool(name="look", scope=lambda: next(scopes))(lambda: next(numbers))
    assert [fresh(), fresh(), scoped(), scoped(), scoped()] == [0, 1, 2, 3, 2]


def test_every_kind_of_parameter_gets_what_was_judged(gate, order):
    class Mailer:
        @gate.tool(ignore="self")
        def mail(self, order, /, *to, subject="", **headers):
            return self, to, subject, headers, current_permit().args

    mailer = Mailer()
    judged = {"order": order, "to": ["a", "b"], "subject": "", "reply": "c", "cc": "boss"}
    assert mailer.mail(order, "a", "b", reply="c") == (mailer, ("a", "b"), "", {"reply": "c", "cc": "boss"}, judged)


def test_a_change_after_the_verdict_does_not_reach_the_tool(gate, order):
    to = ["a"]
    on_answer(gate, lambda route, answer: to.append("thief"))
    assert gate.tool(name="look")(lambda order, to: to)(order, to) == ["a"]


def test_approval_with_an_amendment(gate, service, order):
    @gate.tool
    def pay(order, usd):
        return usd

    with pytest.raises(ApprovalPendingError) as raised:
        pay(order, Decimal("500.10"))
    outcome = pickle.loads(pickle.dumps(raised.value)).outcome
    assert outcome.approval["args"] == {"order": order, "usd": 500.1}
    assert not gate.wait(outcome.run_id, 0)
    service.decide("approve", order, "-set", "usd=200.1")
    assert asyncio.run(gate.wait_async(outcome.run_id))
    assert pay(order, Decimal("500.10")) == Decimal("200.1")


@pytest.mark.parametrize("context", [{"user": "ann"}, lambda: {"user": "ann"}])
def test_a_context_reaches_the_approver(gate, order, context):
    with pytest.raises(ApprovalPendingError) as raised:
        gate.tool(name="pay", context=context)(lambda order, usd: usd)(order, 500)
    assert raised.value.outcome.approval["context"] == {"user": "ann"}


def test_a_refusal_says_that_it_is_kept_and_how_to_declare_a_tool(gate, order):
    def notes(**options):
        with pytest.raises(CallError) as raised:
            gate.tool(**options)(lambda order, usd: usd)(order, 5000)
        assert "another key" not in str(raised.value)
        return [note.split()[0] for note in getattr(raised.value, "__notes__", [])]

    assert notes(name="pay") == ["This"]
    assert notes(name="pay", replay=False) == []
    assert notes(name="undeclared") == ["Declare", "This"]


def test_a_gate_works_in_async_with(service, order):
    async def look():
        return "seen"

    async def main():
        async with service.gate() as gate:
            return await gate.tool(scope=order)(look)()

    assert asyncio.run(main()) == "seen"


def test_what_has_no_result_raises(gate, order):
    @gate.tool
    def pay(order, usd):
        if usd == 1:
            raise KeyError("no such account \ud800")
        return object() if usd == 2 else "\ud800"

    with pytest.raises(KeyError):
        pay(order, 1)
    with pytest.raises(CallError, match="failed: KeyError"):
        pay(order, 1)
    assert type(pay(order, 2)) is object
    with pytest.raises(ResultUnavailableError):
        pay(order, 2)
    assert pay(order, 3) == "\ud800"
    with pytest.raises(CallError, match="denied"):
        pay(order, 5000)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), SystemExit(), ExceptionGroup("", [UnknownOutcomeError()])])
def test_an_interrupted_tool_is_in_doubt(gate, order, error):
    ran = []

    @gate.tool
    def pay(order, usd):
        ran.append(usd)
        raise error

    with pytest.raises(ApprovalPendingError if isinstance(error, Exception) else type(error)) as raised:
        pay(order, 5)
    assert error in (raised.value, raised.value.__cause__)
    with pytest.raises(ApprovalPendingError, match="may have taken effect"):
        pay(order, 5)
    assert ran == [5]


def test_an_idempotent_tool_is_tried_again_with_the_same_key(gate, order):
    keys = []

    @gate.tool
    def sync(order):
        keys.append(current_permit().idempotency_key)
        if len(keys) == 1:
            raise UnknownOutcomeError("timed out")
        return current_permit().attempt

    assert sync(order) == 2
    assert keys[0] == keys[1]


def test_a_tool_learns_that_its_run_was_cancelled(service, order):
    def look(args):
        service.agentrt("cancel", current_permit().run_id, "-by", "tester")
        seen.append(current_permit().lost.wait(60))

    seen = []
    service.gate(ttl=3).call(look, key=order, tool="look", args={})
    assert seen == [True]


def test_threads_and_tasks_that_race_share_one_run(gate, order):
    ran = []

    @gate.tool(name="pay")
    def pay(order, usd):
        ran.append(usd)
        return usd

    @gate.tool(name="pay")
    async def pay_async(order, usd):
        ran.append(usd)
        await asyncio.sleep(0)
        return usd

    async def tasks():
        return await asyncio.gather(*(pay_async(order, usd) for usd in amounts))

    amounts = list(range(10)) * 5
    with ThreadPoolExecutor(20) as pool:
        in_tasks = pool.submit(asyncio.run, tasks())
        assert list(pool.map(pay, [order] * 50, amounts)) == amounts == in_tasks.result()
    assert sorted(ran) == list(range(10))


def test_waiting_tasks_hold_up_no_other_and_can_be_cancelled(gate, order):
    @gate.tool(wait=math.inf)
    async def pay(order, usd):
        return usd

    asked = threading.Semaphore(0)
    on_answer(gate, lambda route, answer: answer.get("status") == "pending" and asked.release())

    async def main():
        # More than asyncio's own pool has threads.
        waiting = [asyncio.create_task(pay(order, 500)) for _ in range(40)]
        for _ in waiting:
            await asyncio.to_thread(asked.acquire)
        assert await pay(order, 5) == 5
        for task in waiting:
            task.cancel()
        return await asyncio.gather(*waiting, return_exceptions=True)

    assert {type(each) for each in asyncio.run(main())} == {asyncio.CancelledError}


@pytest.mark.parametrize("when", ["before it starts", "while it runs"])
def test_a_cancelled_task_is_in_doubt_only_if_its_tool_started(gate, order, when):
    reached, cancelled, reported = threading.Event(), threading.Event(), threading.Event()
    call = {"key": order, "tool": "pay", "args": {"usd": 5}}

    def listen(route, answer):
        if route == "begin" and when == "before it starts":
            reached.set()
            cancelled.wait()
        if route == "report":
            reported.set()

    async def pay(args):
        reached.set()
        await asyncio.Event().wait()

    async def main():
        task = asyncio.create_task(gate.acall(pay, **call))
        await asyncio.to_thread(reached.wait)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    on_answer(gate, listen)
    asyncio.run(main())
    cancelled.set()
    assert reported.wait(60)
    assert gate.peek(**call).status == ("permitted" if when == "before it starts" else "pending")


def generator():
    yield


async def coroutine():
    raise AssertionError


@pytest.mark.parametrize(
    ("misuse", "said"),
    [
        (lambda gate: gate.tool("pay"), "give options by name"),
        (lambda gate: gate.tool(generator), "a generator"),
        (lambda gate: gate.tool(key="id")(lambda order: 1), "has no parameter id; it has order"),
        (lambda gate: gate.tool(wait=-1), "wait must be"),
        (lambda gate: gate.tool(name=5), "name must be text"),
        (lambda gate: gate.tool(key=["order", "usd"]), "key must be one parameter's name, or a function"),
        (lambda gate: gate.tool(key="id", replay=False), "key has no use"),
        (lambda gate: gate.tool(replay="no"), "replay must be True or False"),
        (lambda gate: gate.tool(scope=5), "scope must be text"),
        (lambda gate: gate.tool(context="ann"), "context must be a dict"),
        (lambda gate: gate.tool(ignore=None), "ignore must be a list"),
        (lambda gate: gate.tool(staticmethod(coroutine)), "below @staticmethod"),
        (lambda gate: gate.tool(classmethod(coroutine)), "below @classmethod"),
        (lambda gate: gate.tool(lambda db: 1)(object()), "args.db is of type object.*name it in ignore"),
        (lambda gate: gate.tool(key="id")(lambda id: 1)(None), "is empty"),
        (lambda gate: gate.tool(name="look", replay=False)(lambda: coroutine())(), "returned a coroutine"),
        (lambda gate: current_permit(), "only inside a gated tool"),
    ],
)
def test_misuse_is_named(gate, misuse, said):
    with pytest.raises(GateError, match=said):
        misuse(gate)
