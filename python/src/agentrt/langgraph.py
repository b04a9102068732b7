"""LangGraph's tools behind the gate. A call that needs approval interrupts the graph."""

import asyncio
import contextlib
import functools
import math
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, message_to_dict, messages_from_dict
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langchain_core.tools.base import _get_runnable_config_param
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode
from langgraph.pregel import Pregel
from langgraph.types import Command, Send, StateSnapshot, interrupt

from ._adapter import (
    APPROVAL,
    Adapter,
    BusinessKey,
    answer_of,
    check_unchanged,
    names,
    plain,
    tagged,
    untagged,
    with_note,
)
from ._attempt import current_permit
from ._errors import GateError
from ._gate import Gate
from ._outcome import Outcome
from ._perform import Job
from ._threads import in_thread

__all__ = ["ToolGate"]

R = TypeVar("R")


class ToolGate:
    """Gates every tool of a `ToolNode`, except those named in `ungated`."""

    def __init__(
        self,
        gate: Gate,
        *,
        context: Callable[[RunnableConfig], object] | None = None,
        key: BusinessKey | None = None,
        ungated: Collection[str] = (),
    ) -> None:
        self._adapter = Adapter(gate, key)
        self._context = context
        self._ungated = names(ungated)
        # The async calls under way in each task of a graph.
        self._under_way: dict[object, set[asyncio.Event]] = {}

    def tool_node(self, tools: Sequence[BaseTool | Callable[..., Any]], **options: Any) -> ToolNode:
        return ToolNode(tools, wrap_tool_call=self.wrap_tool_call, awrap_tool_call=self.awrap_tool_call, **options)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], R]) -> R | ToolMessage:
        gated = self._gated(request)
        return handler(gated) if gated else _no_such_tool(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[R]]
    ) -> R | ToolMessage:
        gated = self._gated(request)
        if not gated:
            return _no_such_tool(request)
        task = (asyncio.get_running_loop(), request.runtime.config.get("configurable", {}).get("checkpoint_ns"))
        siblings = self._under_way.setdefault(task, set())
        siblings.add(ended := asyncio.Event())
        try:
            try:
                return await handler(gated)
            finally:
                ended.set()
                siblings.remove(ended)
                if not siblings:
                    del self._under_way[task]
        except GraphInterrupt:
            # An interrupt ends the node at once, which would abandon its other calls halfway.
            for sibling in list(siblings):
                await sibling.wait()
            raise

    def resume(self, graph: Pregel[Any, Any, Any, Any], config: RunnableConfig, *, timeout: float = math.inf) -> None:
        """Waits for the decisions, and gives the input that makes the graph go on.

        That is None: the node's next `interrupt()` would take a resume value for its own answer.
        """
        self._adapter.wait(_waiting_runs(graph.get_state(config)), timeout)

    async def aresume(
        self, graph: Pregel[Any, Any, Any, Any], config: RunnableConfig, *, timeout: float = math.inf
    ) -> None:
        run_ids = _waiting_runs(await graph.aget_state(config))
        await in_thread(lambda stop: self._adapter.wait(run_ids, timeout, stop))

    def _gated(self, request: ToolCallRequest) -> ToolCallRequest | None:
        """A copy of the tool for this one call. It meets the gate after parsing, and before errors become messages."""
        tool = request.tool
        if (tool.name if tool else request.tool_call["name"]) in self._ungated:
            return request
        if tool is None:
            return None
        context = self._context(request.runtime.config) if self._context else None

        @functools.wraps(tool._run)
        def run(*args: Any, **kwargs: Any) -> Any:
            call = _ToolCall(self._adapter, request, tool, context, args, kwargs)

            def code(judged: dict[str, Any]) -> Any:
                with _without_interrupts():
                    return call.apply(tool._run, judged)

            return call.response_to(call.job.run(code))

        @functools.wraps(tool._arun)
        async def arun(*args: Any, **kwargs: Any) -> Any:
            call = _ToolCall(self._adapter, request, tool, context, args, kwargs)

            async def code(judged: dict[str, Any]) -> Any:
                with _without_interrupts():
                    return await call.apply(tool._arun, judged)

            return call.response_to(await call.job.arun(code))

        gated = tool.model_copy()
        vars(gated).update(_run=run, _arun=arun)
        return request.override(tool=gated)


class _ToolCall:
    def __init__(
        self,
        adapter: Adapter,
        request: ToolCallRequest,
        tool: BaseTool,
        context: object,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> None:
        if len(args) > 1:
            raise GateError("invalid_tool", f"{tool.name} cannot be gated: its arguments have no names")
        self._tool = tool
        self._id = request.tool_call["id"] or ""
        self._is_positional = bool(args)
        self._has_artifact = tool.response_format == "content_and_artifact"
        # State, store, config and the like come from the application, and are not for the gate to judge.
        from_model = tool._filter_injected_args(kwargs).keys() | tool.args.keys()
        from_model -= {_get_runnable_config_param(tool._run), _get_runnable_config_param(tool._arun)}
        self._injected = {name: value for name, value in kwargs.items() if name not in from_model}
        judged = {name: value for name, value in kwargs.items() if name in from_model}
        call = adapter.call(
            tool=tool.name,
            call_id=self._id and f"{_message_id(request)}:{self._id}",
            conversation=request.runtime.config.get("configurable", {}).get("thread_id"),
            args={"input": args[0], **judged} if args else judged,
            context=context,
        )
        self.job = Job(adapter.permits, call, record=_record)

    def apply(self, function: Callable[..., Any], judged: dict[str, Any]) -> Any:
        args = [judged.pop("input")] if self._is_positional else []
        if current_permit().amended and not args:
            validated = self._tool._parse_input(judged | self._injected, self._id)
            check_unchanged(judged, validated if isinstance(validated, dict) else {})
        return function(*args, **(judged | self._injected))

    def response_to(self, outcome: Outcome) -> Any:
        answer = answer_of(self.job, outcome, functools.partial(_revive, call_id=self._id))
        while answer.pause:
            # It returns for each value that someone resumed with. None of them counts, and then it raises.
            interrupt(answer.pause)
        value = answer.value
        if answer.refusal:
            value = ToolMessage(answer.refusal, name=self._tool.name, tool_call_id=self._id, status="error")
        if not self._has_artifact:
            return _noted(value, answer.note)
        content, artifact = value if isinstance(value, tuple | list) else (value, None)
        return _noted(content, answer.note), artifact


@contextlib.contextmanager
def _without_interrupts() -> Iterator[None]:
    """The gate records a pause inside the tool as the call's failure, and so could never finish it."""
    try:
        yield
    except GraphBubbleUp:
        message = "a gated tool cannot call interrupt(); let a rule ask for approval, or name the tool in ungated"
        raise GateError("invalid_tool", message) from None


def _no_such_tool(request: ToolCallRequest) -> ToolMessage:
    """It is not passed on, since later middleware could supply a tool that the gate never saw."""
    name, call_id = request.tool_call["name"], request.tool_call["id"]
    return ToolMessage(f"denied: there is no tool {name}", name=name, tool_call_id=call_id, status="error")


def _message_id(request: ToolCallRequest) -> str:
    """That of the message which made the call. Some models number their calls afresh in each."""
    state = request.state
    messages = state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", state)
    for message in reversed(messages if isinstance(messages, list) else []):
        if isinstance(message, AIMessage) and any(call["id"] == request.tool_call["id"] for call in message.tool_calls):
            return message.id or ""
    return ""


def _waiting_runs(state: StateSnapshot) -> list[str]:
    values = [each.value for each in state.interrupts]
    return [value["run_id"] for value in values if isinstance(value, dict) and value.get("type") == APPROVAL]


def _noted(result: Any, note: str | None) -> Any:
    """A command has no place where the model would read the note."""
    if note is None or isinstance(result, Command):
        return result
    if not isinstance(result, ToolMessage):
        return with_note(result, note)
    content = result.content
    noted = f"{note}\n{content}" if isinstance(content, str) else [{"type": "text", "text": note}, *content]
    return result.model_copy(update={"content": noted})


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, BaseMessage | Command | Send)


def _record(value: Any) -> Any:
    """LangGraph runs a node again from its start, so results are often read back, and must come back as they were."""
    if _is_plain(value):
        return plain(value)
    if isinstance(value, BaseMessage):
        return tagged("message", message_to_dict(value))
    if isinstance(value, Command):
        return tagged("command", {name: _record(getattr(value, name)) for name in ("graph", "update", "goto")})
    if isinstance(value, Send):
        return tagged("send", [value.node, _record(value.arg)])
    if isinstance(value, dict):
        return tagged("dict", {name: _record(item) for name, item in value.items()})
    return tagged("list", [_record(item) for item in value])


def _revive(recorded: Any, call_id: str) -> Any:
    kind, data = untagged(recorded)
    if kind == "message":
        [message] = messages_from_dict([data])
        # Under a business key, the result may be that of a call with another id.
        return message.model_copy(update={"tool_call_id": call_id}) if isinstance(message, ToolMessage) else message
    if kind in ("command", "dict"):
        members = {name: _revive(item, call_id) for name, item in data.items()}
        return Command(**members) if kind == "command" else members
    if kind == "send":
        return Send(data[0], _revive(data[1], call_id))
    return [_revive(item, call_id) for item in data] if kind == "list" else data
