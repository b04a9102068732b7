"""The tools of a LangChain agent behind the gate."""

from typing import Any

from langchain.agents.middleware import AgentMiddleware

from .langgraph import ToolGate

__all__ = ["GateMiddleware"]


class GateMiddleware(ToolGate, AgentMiddleware[Any, Any]):
    """For `create_agent`. Put it last, so that no other middleware can exchange the tool that it has gated."""
