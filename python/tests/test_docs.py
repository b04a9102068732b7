"""The programs in docs/frameworks.md run as they are written."""

import ast
import asyncio
import re

import agents
import pydantic_ai
import pytest
from apps import Chat, openai_model, pydantic_model
from langchain.agents import create_agent
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from support import REPOSITORY, on_answer

RECIPES = re.findall(r"^```python\n(.*?)^```", (REPOSITORY / "docs/frameworks.md").read_text(), re.S | re.M)


@pytest.mark.parametrize("index", range(len(RECIPES)))
def test_a_frameworks_recipe(index, gate, service, order):
    def look() -> str:
        """Looks"""

    def pay(order: str, usd: int) -> str:
        """Pays"""
        paid.append(usd)
        return "paid"

    def approve_when_asked(route, answer):
        if answer.get("status") == "pending":
            service.decide("approve", order)

    paid, script = [], [[("a", "pay", {"order": order, "usd": 500})]]
    on_answer(gate, approve_when_asked)
    as_tool, names = [
        (tool, {"create_agent": create_agent, "model": Chat(script=script), "checkpointer": InMemorySaver()}),
        (agents.function_tool, {"Agent": agents.Agent, "Runner": agents.Runner, "model": openai_model(script)}),
        (pydantic_ai.Tool, {**vars(pydantic_ai), "model": pydantic_model(script)}),
    ][index]
    names |= {"gate": gate, "chat_id": order, "lookup": as_tool(look), "refund": as_tool(pay)}
    if awaited := eval(compile(RECIPES[index], "recipe", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
        asyncio.run(awaited)
    assert paid == [500]
