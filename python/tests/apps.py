"""One small agent in each real framework, with a scripted model. All that it knows between runs is in its folder.

A script is a list of turns, each a list of (id, tool, args). The model ends by saying what the tools told it. With no
gate, `pay` asks for approval in the framework's own way.
"""

import asyncio
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agents import Agent, Runner, RunState, function_tool
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt
from pydantic import TypeAdapter
from pydantic_ai import Agent as PydanticAgent
from pydantic_ai import DeferredToolRequests, Tool
from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from agentrt import ApprovalPendingError
from agentrt.langchain import GateMiddleware
from agentrt.langgraph import ToolGate
from agentrt.openai_agents import GatedTools
from agentrt.pydantic_ai import GateCapability

PAUSED = "paused"


def next_turn(script, told):
    answered = 0
    for turn in script:
        if answered >= len(told):
            return turn
        answered += len(turn)
    return None


@dataclass
class App:
    """`start`, `resume` and `wake` give PAUSED, or what the tools told the model.

    `resume` is the adapter's. `wake` says "approved" in the framework's own way, whatever the gate has decided.
    With `replay`, either goes on from the first pause, and not from where the conversation has got to.
    """

    gate: Any
    folder: Path
    tools: list
    script: list
    options: dict = field(default_factory=dict)

    def start(self):
        return self.run("start", False, None)

    def wake(self, replay=False):
        return self.run("wake", replay, None)

    def resume(self, replay=False, timeout=60):
        return self.run("resume" if self.gate else "wake", replay, timeout)

    @property
    def conversation(self):
        return str(self.folder)

    def save(self, text):
        if not (self.folder / "first").exists():
            (self.folder / "first").write_text(text)
        (self.folder / "last").write_text(text)
        return PAUSED

    def load(self, replay):
        return (self.folder / ("first" if replay else "last")).read_text()


class Chat(BaseChatModel):
    script: list
    _llm_type = property(lambda self: "scripted")

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        told = [message.content for message in messages if isinstance(message, ToolMessage)]
        calls = [{"id": id, "name": name, "args": args} for id, name, args in next_turn(self.script, told) or []]
        return ChatResult(generations=[ChatGeneration(message=AIMessage(json.dumps(told), tool_calls=calls))])


def ask_first(request, handler):
    interrupt("May I?")
    return handler(request)


def graph_of(script, node, saver):
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [Chat(script=script).invoke(state["messages"])]})
    builder.add_node("tools", node)
    builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return builder.compile(checkpointer=saver)


# Racing processes share a checkpoint file, and on a busy disk one sync can outlast SQLite's usual five seconds.
WAIT_FOR_LOCK = "PRAGMA busy_timeout = 120000"


class LangGraph(App):
    """A graph with a ToolNode, run in threads."""

    def config(self, replay):
        return json.loads(self.load(True)) if replay else {"configurable": {"thread_id": self.conversation}}

    def ending(self, result, state):
        if "__interrupt__" in result:
            return self.save(json.dumps(state.config))
        return json.loads(result["messages"][-1].content)

    def run(self, how, replay, timeout):
        gated = self.gate and ToolGate(self.gate, **self.options)
        tools = [StructuredTool.from_function(tool, description="A tool") for tool in self.tools]
        node = gated.tool_node(tools) if gated else ToolNode(tools, wrap_tool_call=ask_first)
        with SqliteSaver.from_conn_string(str(self.folder / "threads.db")) as saver:
            saver.conn.execute(WAIT_FOR_LOCK)
            graph, config = graph_of(self.script, node, saver), self.config(replay)
            given = {"messages": ["Go"]} if how == "start" else Command(resume=True)
            if how == "resume":
                given = gated.resume(graph, config, timeout=timeout)
            result = graph.invoke(given, config, durability="sync")
            return self.ending(result, graph.get_state(self.config(False)))


def as_coroutine(tool):
    async def run(**args):
        return await asyncio.to_thread(tool, **args)

    return run


class LangChain(LangGraph):
    """create_agent with middleware, run in asyncio."""

    def run(self, *args):
        return asyncio.run(self.arun(*args))

    async def arun(self, how, replay, timeout):
        gated = GateMiddleware(self.gate, **self.options) if self.gate else HumanInTheLoopMiddleware({"pay": True})
        tools = [StructuredTool.from_function(tool, as_coroutine(tool), description="A tool") for tool in self.tools]
        async with AsyncSqliteSaver.from_conn_string(str(self.folder / "threads.db")) as saver:
            await saver.conn.execute(WAIT_FOR_LOCK)
            agent = create_agent(Chat(script=self.script), tools, middleware=[gated], checkpointer=saver)
            config = self.config(replay)
            given = {"messages": ["Go"]} if how == "start" else Command(resume={"decisions": [{"type": "approve"}]})
            if how == "resume":
                given = await gated.aresume(agent, config, timeout=timeout)
            result = await agent.ainvoke(given, config, durability="sync")
            return self.ending(result, await agent.aget_state(self.config(False)))


def openai_model(script):
    def respond(call):
        told = [item["output"] for item in call.input if "output" in item]
        calls = [function_call(name, args, call_id=id) for id, name, args in next_turn(script, told) or []]
        return calls or [assistant_message(json.dumps(told))]

    return ScriptedModel([ModelStep.respond(respond)] * 10)


class OpenAIAgents(App):
    def run(self, *args):
        return asyncio.run(self.arun(*args))

    async def arun(self, how, replay, timeout):
        tools = [function_tool(tool, needs_approval=not self.gate) for tool in self.tools]
        gated = self.gate and GatedTools(self.gate, tools, conversation=self.conversation, **self.options)
        agent = Agent(name="clerk", model=openai_model(self.script), tools=gated.tools if gated else tools)
        given = "Go" if how == "start" else await RunState.from_string(agent, self.load(replay))
        if how == "resume":
            await gated.resume(given, timeout=timeout)
        if how == "wake":
            for item in given.get_interruptions():
                given.approve(item)
        try:
            result = await Runner.run(agent, given)
        except ApprovalPendingError:
            # The SDK cannot pause a call that it has let through. What was saved before is still good.
            return PAUSED
        return self.save(result.to_state().to_string()) if result.interruptions else json.loads(result.final_output)


def pydantic_model(script):
    def respond(messages, info):
        parts = [part for message in messages for part in message.parts]
        told = [part.model_response_str() for part in parts if part.part_kind == "tool-return"]
        told += [part.model_response() for part in parts if part.part_kind == "retry-prompt"]
        calls = [ToolCallPart(name, args, id) for id, name, args in next_turn(script, told) or []]
        return ModelResponse(calls or [TextPart(json.dumps(told))])

    return FunctionModel(respond)


REQUESTS = TypeAdapter(DeferredToolRequests)


class PydanticAI(App):
    def run(self, *args):
        return asyncio.run(self.arun(*args))

    async def arun(self, how, replay, timeout):
        gated = self.gate and GateCapability(self.gate, **self.options)
        agent = PydanticAgent(
            pydantic_model(self.script),
            tools=[Tool(tool, requires_approval=not gated) for tool in self.tools],
            capabilities=[gated] if gated else [],
            output_type=[str, DeferredToolRequests],
        )
        if how == "start":
            result = await agent.run("Go")
        else:
            history, requests = json.loads(self.load(replay))
            requests = REQUESTS.validate_json(requests)
            if how == "resume":
                results = await gated.aresume(requests, timeout=timeout)
            else:
                results = requests.build_results(approve_all=True)
            history = ModelMessagesTypeAdapter.validate_json(history)
            result = await agent.run(message_history=history, deferred_tool_results=results)
        if isinstance(result.output, str):
            return json.loads(result.output)
        return self.save(json.dumps([result.all_messages_json().decode(), REQUESTS.dump_json(result.output).decode()]))


APPS = [LangGraph, LangChain, OpenAIAgents, PydanticAI]
