"""Pydantic AI's tools behind the gate. A call that needs approval ends the run with `DeferredToolRequests`."""

import json
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_ai import (
    ApprovalRequired,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    ModelRetry,
    RunContext,
)
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ModelResponse, ToolReturn
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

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
from ._errors import GateError, UnknownOutcomeError
from ._gate import Gate
from ._perform import Job
from ._threads import in_thread
from ._values import Arguments, to_json

__all__ = ["GateCapability"]

_TOOL_RETURN: TypeAdapter[ToolReturn[Any]] = TypeAdapter(ToolReturn)
_NEEDS_APPROVAL = "agentrt_needs_approval"


class GateCapability(AbstractCapability[Any]):
    """Gates every tool that the agent runs itself, except those named in `ungated`.

    `conversation` is what a call's id is unique within: the run's `conversation_id` by default.
    """

    def __init__(
        self,
        gate: Gate,
        *,
        conversation: Callable[[RunContext[Any]], str | None] = lambda ctx: ctx.conversation_id,
        context: Callable[[RunContext[Any]], object] = lambda ctx: None,
        key: BusinessKey | None = None,
        ungated: Collection[str] = (),
    ) -> None:
        super().__init__()
        self._adapter = Adapter(gate, key)
        self._settings = (conversation, context, names(ungated))

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _GatedToolset(toolset, self._adapter, *self._settings)

    def resume(self, requests: DeferredToolRequests, *, timeout: float = math.inf) -> DeferredToolResults:
        """Waits for the decisions, and gives the `deferred_tool_results` that wake the gate's calls."""
        waiting = _waiting_runs(requests)
        self._adapter.wait(waiting.values(), timeout)
        return DeferredToolResults(approvals=dict.fromkeys(waiting, True))

    async def aresume(self, requests: DeferredToolRequests, *, timeout: float = math.inf) -> DeferredToolResults:
        waiting = _waiting_runs(requests)
        await in_thread(lambda stop: self._adapter.wait(waiting.values(), timeout, stop))
        return DeferredToolResults(approvals=dict.fromkeys(waiting, True))


@dataclass
class _GatedToolset(WrapperToolset[Any]):
    adapter: Adapter
    conversation: Callable[[RunContext[Any]], str | None]
    context: Callable[[RunContext[Any]], object]
    ungated: frozenset[str]

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        """A tool's own `requires_approval` becomes a question of the gate's, so that a person is asked once."""
        tools = dict(await super().get_tools(ctx))
        for name, tool in tools.items():
            if tool.tool_def.kind == "unapproved" and name not in self.ungated:
                metadata = {**(tool.tool_def.metadata or {}), _NEEDS_APPROVAL: True}
                tools[name] = replace(tool, tool_def=replace(tool.tool_def, kind="function", metadata=metadata))
        return tools

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if name in self.ungated:
            return await self.wrapped.call_tool(name, tool_args, ctx, tool)
        call = self.adapter.call(
            tool=name,
            call_id=ctx.tool_call_id and f"{_uses_of_id(ctx)}:{ctx.tool_call_id}",
            conversation=self.conversation(ctx),
            args=_flattened(tool_args, tool),
            context=self.context(ctx),
            needs_approval=_NEEDS_APPROVAL in (tool.tool_def.metadata or {}),
        )

        async def code(judged: dict[str, Any]) -> Any:
            if current_permit().amended:
                check_unchanged(judged, _flattened(tool.args_validator.validate_python(judged), tool))
            try:
                return await self.wrapped.call_tool(name, _nested(judged, tool_args, tool), ctx, tool)
            except CallDeferred as deferred:
                # The tool has started its work elsewhere, and must not start it twice.
                return deferred
            except ApprovalRequired:
                message = "a gated tool cannot raise ApprovalRequired; let a rule ask, or name the tool in ungated"
                raise GateError("invalid_tool", message) from None
            except ModelRetry as error:
                if not isinstance(error.__context__, TimeoutError):
                    raise
                # Past its timeout a tool is abandoned, and may yet take effect.
                raise UnknownOutcomeError(error.message) from error

        job = Job(self.adapter.permits, call, record=_record)
        answer = answer_of(job, await job.arun(code), _revive)
        if answer.pause:
            raise ApprovalRequired(answer.pause)
        if answer.refusal:
            raise ToolFailed(answer.refusal)
        if isinstance(answer.value, CallDeferred):
            raise answer.value
        if answer.note and isinstance(answer.value, ToolReturn):
            return replace(answer.value, return_value=with_note(answer.value.return_value, answer.note))
        return with_note(answer.value, answer.note) if answer.note else answer.value


def _only_parameter(args: dict[str, Any], tool: ToolsetTool[Any]) -> str | None:
    """A tool whose one parameter is a model shows the model's members as its own, and rules name those."""
    if len(args) != 1:
        return None
    [(name, value)] = args.items()
    members = tool.tool_def.parameters_json_schema.get("properties", {})
    if name in members:
        return None
    # Only such a tool's validator wraps what it is given. Another may just have let an extra argument through.
    try:
        return name if tool.args_validator.validate_python(value) == args else None
    except ValidationError:
        return None


def _flattened(args: dict[str, Any], tool: ToolsetTool[Any]) -> Any:
    name = _only_parameter(args, tool)
    return to_json(args[name], "args") if name else args


def _nested(judged: dict[str, Any], given: dict[str, Any], tool: ToolsetTool[Any]) -> dict[str, Any]:
    name = _only_parameter(given, tool)
    return Arguments({name: given[name]}).to_run({name: to_json(judged, "args")}) if name else judged


def _uses_of_id(ctx: RunContext[Any]) -> int:
    """Some models number their calls afresh in each response."""
    responses = (message for message in ctx.messages if isinstance(message, ModelResponse))
    return sum(any(call.tool_call_id == ctx.tool_call_id for call in each.tool_calls) for each in responses)


def _waiting_runs(requests: DeferredToolRequests) -> dict[str, str]:
    """By the id of their tool call. Any other pause is the application's to answer."""
    return {call: said["run_id"] for call, said in requests.metadata.items() if said.get("type") == APPROVAL}


def _record(value: Any) -> Any:
    if isinstance(value, CallDeferred):
        return tagged("deferred", {"metadata": value.metadata, "kind": value.kind})
    if isinstance(value, str | int | float | None):
        return plain(value)
    # In the framework's own form, which brings images and files back as they were.
    whole = value if isinstance(value, ToolReturn) else ToolReturn(value)
    return tagged("tool_return" if whole is value else "value", _TOOL_RETURN.dump_python(whole, mode="json"))


def _revive(recorded: Any) -> Any:
    kind, data = untagged(recorded)
    if kind == "deferred":
        return CallDeferred(**data)
    if kind == "plain":
        return data
    whole = _TOOL_RETURN.validate_json(json.dumps(data))
    return whole if kind == "tool_return" else whole.return_value
