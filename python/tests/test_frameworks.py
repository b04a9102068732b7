"""What is particular to one framework."""

import asyncio
import threading
from typing import Annotated

import pytest
from agents import Agent, Runner, WebSearchTool, function_tool
from apps import graph_of, openai_model, pydantic_model
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, Tool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import InjectedState, ToolRuntime
from langgraph.types import Command, interrupt
from pydantic import BaseModel
from pydantic_ai import Agent as PydanticAgent
from pydantic_ai import BinaryContent, CallDeferred, DeferredToolRequests, FunctionToolset, ModelRetry, ToolReturn
from pydantic_ai import Tool as PydanticTool
from support import on_answer

from agentrt import GateError
from agentrt.langgraph import ToolGate
from agentrt.openai_agents import GatedTools
from agentrt.pydantic_ai import GateCapability


def graph_with(gate, tools, calls, **options):
    return graph_of([calls], ToolGate(gate, **options).tool_node(tools), InMemorySaver())


def thread(name):
    return {"configurable": {"thread_id": name}}


def tool_messages(state):
    return [message for message in state["messages"] if isinstance(message, ToolMessage)]


def test_langgraph_judges_no_injected_argument(gate, order):
    @tool(description="Pays")
    def pay(order: str, usd: int, state: Annotated[dict, InjectedState], runtime: ToolRuntime, config: RunnableConfig):
        return "paid"

    state = graph_with(gate, [pay], [("a", "pay", {"order": order, "usd": "500"})]).invoke(
        {"messages": ["Go"]}, thread(order)
    )
    assert state["__interrupt__"][0].value["approval"]["args"] == {"order": order, "usd": 500}


def test_langgraph_replays_commands_and_artifacts(gate, order):
    ran = []

    @tool(description="Looks")
    def look(runtime: ToolRuntime):
        ran.append("look")
        return Command(update={"messages": [ToolMessage("seen", tool_call_id=runtime.tool_call_id)]})

    @tool(description="Mails", response_format="content_and_artifact")
    def mail(cc: str):
        ran.append("mail")
        return "sent", {"agentrt_type": "command", "data": {}}

    for id in "ab":
        calls = [(f"{id}1", "look", {}), (f"{id}2", "mail", {"cc": "me"})]
        graph = graph_with(gate, [look, mail], calls, key=lambda tool, args: order)
        told = tool_messages(graph.invoke({"messages": ["Go"]}, thread(id)))
        assert [(each.tool_call_id, each.content, each.artifact) for each in told] == [
            (f"{id}1", "seen", None),
            (f"{id}2", "sent", {"agentrt_type": "command", "data": {}}),
        ]
    assert sorted(ran) == ["look", "mail"]


def test_langgraph_gates_every_kind_of_tool_in_asyncio(gate, order):
    class Pay(BaseTool):
        name: str = "pay"
        description: str = "Pays"

        def _run(self, usd: int):
            return f"paid {usd}"

    calls = [("a", "pay", {"usd": 5}), ("b", "pay", {"usd": 5000}), ("c", "look", {"q": "x"}), ("d", "nope", {})]
    graph = graph_with(gate, [Pay(), Tool("look", str.upper, "Looks")], calls)
    told = tool_messages(asyncio.run(graph.ainvoke({"messages": ["Go"]}, thread(order))))
    assert [each.content.split(":")[0] for each in told] == ["paid 5", "denied", "X", "denied"]


def test_langgraph_lets_a_sibling_finish_before_it_pauses(gate, order):
    asked, finished = threading.Event(), []
    on_answer(gate, lambda route, answer: answer.get("status") == "pending" and asked.set())

    @tool(description="Pays")
    async def pay(usd: int):
        await asyncio.to_thread(asked.wait)
        # Long enough, as a rule, for a graph that did not wait to have ended.
        await asyncio.sleep(0.2)
        finished.append(usd)

    graph = graph_with(gate, [pay], [("a", "pay", {"usd": 500}), ("b", "pay", {"usd": 5})])
    assert "__interrupt__" in asyncio.run(graph.ainvoke({"messages": ["Go"]}, thread(order)))
    assert finished == [5]


def test_langgraph_lets_only_an_ungated_tool_interrupt(gate, order):
    @tool(description="Asks")
    def look():
        return interrupt("Which one?")

    with pytest.raises(GateError, match="cannot call interrupt"):
        graph_with(gate, [look], [("a", "look", {})]).invoke({"messages": ["Go"]}, thread(order))
    state = graph_with(gate, [look], [("a", "look", {})], ungated="look").invoke({"messages": ["Go"]}, thread(order))
    assert state["__interrupt__"][0].value == "Which one?"


def clerk(gate, order, tools, calls):
    gated = GatedTools(gate, tools, conversation=lambda context: context["chat"])
    return gated, Agent(name="clerk", model=openai_model([calls]), tools=gated.tools)


def run(agent, given, order=None):
    return asyncio.run(Runner.run(agent, given, context=order and {"chat": order}))


def test_openai_records_a_failure_that_the_sdk_turns_into_a_message(gate, order):
    @function_tool(failure_error_function=lambda context, error: f"sorry: {error}")
    def pay(usd: int):
        raise RuntimeError("no funds")

    _, agent = clerk(gate, order, [pay], [("a", "pay", {"usd": 5})])
    assert "sorry: no funds" in run(agent, "Go", order).final_output
    assert gate.peek(key="pay:a", scope=order, tool="pay", args={"usd": 5}).status == "failed"


def test_openai_puts_a_call_that_timed_out_in_doubt(gate, order):
    @function_tool(timeout=2)
    async def pay(usd: int):
        started.append(usd)
        await asyncio.Event().wait()

    started, reported = [], threading.Event()
    on_answer(gate, lambda route, answer: route == "report" and reported.set())
    _, agent = clerk(gate, order, [pay], [("a", "pay", {"usd": 5})])
    assert "timed out" in run(agent, "Go", order).final_output
    # On a very slow machine, the time can run out before the tool starts.
    if started:
        assert reported.wait(60)
        assert gate.peek(key="pay:a", scope=order, tool="pay", args={"usd": 5}).approval["interrupted"]


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("is_refused", [False, True])
def test_openai_asks_for_a_tool_that_wants_it_and_keeps_a_refusal(gate, service, order, is_refused, is_nested):
    ran = []

    @function_tool(needs_approval=True)
    def look(order: str):
        ran.append(order)

    gated, agent = clerk(gate, order, [look], [("a", "look", {"order": order})])
    if is_nested:
        model = openai_model([[("outer", "ask", {"input": "Go"})]])
        agent = Agent(name="boss", model=model, tools=[agent.as_tool("ask", "Asks the clerk")])

    async def converse():
        state = (await Runner.run(agent, "Go", context={"chat": order})).to_state()
        if is_refused:
            state.reject(state.get_interruptions()[0])
        service.decide("approve", order)
        return await Runner.run(agent, await gated.resume(state))

    assert not asyncio.run(converse()).interruptions
    assert ran == ([] if is_refused else [order])


def test_openai_refuses_arguments_that_are_not_json(gate, order):
    gated, agent = clerk(gate, order, [function_tool(lambda: 1, name_override="look")], [("a", "look", "{oops")])
    state = asyncio.run(gated.resume(run(agent, "Go", order).to_state()))
    assert "args must be an object" in run(agent, state).final_output


def test_openai_refuses_a_tool_that_runs_elsewhere(gate):
    with pytest.raises(GateError, match="web_search cannot be gated"):
        GatedTools(gate, [WebSearchTool()], conversation="chat")


def pydantic_agent(gate, calls, **options):
    capability = GateCapability(gate, **options)
    return capability, PydanticAgent(
        pydantic_model([calls]), capabilities=[capability], output_type=[str, DeferredToolRequests]
    )


class Payment(BaseModel):
    order: str
    usd: int


def test_pydantic_rules_see_the_members_of_a_lone_model(gate, service, order):
    calls = [(id, "pay", {"order": order, "usd": usd}) for id, usd in [("a", 5000), ("b", 500)]]
    capability, agent = pydantic_agent(gate, calls)
    ran = []

    @agent.tool_plain
    def pay(payment: Payment):
        ran.append(payment)

    paused = agent.run_sync("Go")
    assert len(service.decide("approve", order, "-set", "usd=200")) == 1
    result = agent.run_sync(
        message_history=paused.all_messages(), deferred_tool_results=capability.resume(paused.output)
    )
    assert "denied" in result.output
    assert ran == [Payment(order=order, usd=200)]


def test_pydantic_does_not_take_an_extra_argument_for_a_lone_model(gate, order):
    _, agent = pydantic_agent(gate, [("a", "pay", {"extra": {"usd": 5}})])
    schema = {"type": "object", "properties": {"usd": {"type": "integer"}}}
    pay = PydanticTool.from_schema(lambda usd=9000, **extra: usd, "pay", "Pays", schema)
    assert "denied" in agent.run_sync("Go", toolsets=[FunctionToolset([pay])]).output


def test_pydantic_asks_once_for_a_tool_that_requires_approval(gate, service, order):
    capability, agent = pydantic_agent(gate, [("a", "look", {"order": order})])

    @agent.tool_plain(requires_approval=True)
    def look(order: str):
        return "seen"

    paused = agent.run_sync("Go")
    service.decide("approve", order)
    result = agent.run_sync(
        message_history=paused.all_messages(), deferred_tool_results=capability.resume(paused.output)
    )
    assert result.output == '["seen"]'


def test_pydantic_replays_files_and_deferrals(gate, order):
    calls = [("a", "look", {}), ("b", "pay", {"usd": 5}), ("c", "sync", {})]
    _, agent = pydantic_agent(gate, calls, conversation=lambda ctx: order)
    ran, image = [], BinaryContent(b"\x89\xff", media_type="image/png")

    @agent.tool_plain
    def look():
        ran.append("look")
        return ToolReturn("seen", content=[image], metadata={"page": 1})

    @agent.tool_plain
    def sync():
        ran.append("sync")
        return image

    @agent.tool_plain
    def pay(usd: int):
        ran.append("pay")
        raise CallDeferred({"job": 7})

    for _ in range(2):
        result = agent.run_sync("Go")
        assert result.output.metadata == {"b": {"job": 7}}
        seen, synced, shown = result.all_messages()[-1].parts
        assert (seen.content, seen.metadata) == ("seen", {"page": 1})
        assert synced.content.data == shown.content[-1].data == image.data
    assert sorted(ran) == ["look", "pay", "sync"]


def test_pydantic_tells_a_timeout_from_a_retry(gate, order):
    _, agent = pydantic_agent(gate, [("a", "pay", {"usd": 5}), ("b", "look", {})])

    @agent.tool_plain(timeout=0.01)
    async def pay(usd: int):
        await asyncio.Event().wait()

    @agent.tool_plain
    def look():
        raise ModelRetry("say where")

    result = agent.run_sync("Go")
    assert result.output.metadata["a"]["approval"]["interrupted"]
    assert [part.content for part in result.all_messages()[-1].parts] == ["say where"]
