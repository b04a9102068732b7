"""The function tools of OpenAI Agents behind the gate. A call that needs approval is one of `result.interruptions`."""

import copy
import json
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from agents import AgentsException, FunctionTool, RunContextWrapper, RunState, UserError
from agents.tool import (
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval

from . import _errors
from ._adapter import Adapter, BusinessKey, answer_of, plain, untagged, with_note
from ._errors import GateError, UnknownOutcomeError, error_for, invalid
from ._gate import Gate
from ._outcome import Outcome
from ._perform import Job
from ._permits import Call, deadline
from ._threads import in_thread

__all__ = ["GatedTools"]

State = TypeVar("State", bound=RunState[Any, Any])
_CONTENT = (ToolOutputText, ToolOutputImage, ToolOutputFileContent)


class ApprovalPendingError(_errors.ApprovalPendingError, AgentsException):
    """The SDK would wrap an error that is not of its own kind."""


class GatedTools:
    """`conversation` is what a call's id is unique within: a text, or a function of the run's context."""

    def __init__(
        self,
        gate: Gate,
        tools: Sequence[FunctionTool],
        *,
        conversation: str | Callable[[Any], str],
        context: Callable[[Any], object] | None = None,
        key: BusinessKey | None = None,
    ) -> None:
        self._adapter = Adapter(gate, key)
        self._conversation = conversation
        self._context = context
        if not isinstance(tools, Sequence):
            raise invalid("GatedTools takes the tools as a list, as in [lookup, pay]")
        self._originals = list(tools)
        self.tools: list[Any] = [self._gated(tool) for tool in tools]

    async def resume(self, state: State, *, timeout: float = math.inf) -> State:
        """Waits for the decisions on these tools' interruptions, and gives the state to run."""
        until = deadline("timeout", timeout)
        for item in state.get_interruptions():
            pairs = zip(self.tools, self._originals, strict=True)
            own = [
                original
                for gated, original in pairs
                if gated.qualified_name == item.qualified_name and any(gated is tool for tool in item.agent.tools)
            ]
            if not own or not item.call_id or not state._context:
                continue
            # The approvals of an agent that was used as a tool are in a state of its own.
            holder, held = state._find_nested_approval_state(item) or (state, item)
            run = holder._context or state._context
            if run.get_approval_status(own[0].name, item.call_id, existing_pending=held) is False:
                continue
            outcome = await self._peek(await self._call(own[0], run, item.call_id, item.arguments or ""), until)
            if outcome.status in ("pending", "running"):
                raise error_for(outcome)
            if outcome.status == "rejected":
                state.reject(item, rejection_message=error_for(outcome).message)
            else:
                state.approve(item)
        return state

    async def _peek(self, call: Call, until: float) -> Outcome:
        return await in_thread(lambda stop: self._adapter.permits.peek(call, until, stop))

    async def _call(self, tool: FunctionTool, run: RunContextWrapper[Any], call_id: str, arguments: str) -> Call:
        try:
            args = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            args = None
        own_verdict = await evaluate_function_tool_approval(tool, run, arguments, call_id)
        return self._adapter.call(
            tool=tool.qualified_name,
            call_id=call_id,
            conversation=self._conversation(run.context) if callable(self._conversation) else self._conversation,
            args=args,
            context=self._context(run.context) if self._context else None,
            needs_approval=own_verdict.outcome != "invoke",
        )

    def _gated(self, tool: FunctionTool) -> FunctionTool:
        if not isinstance(tool, FunctionTool) or tool._is_agent_tool:
            name = getattr(tool, "name", None) or getattr(tool, "__name__", "a tool")
            message = f"{name} cannot be gated: only a function_tool can; for an agent, gate its own tools"
            raise GateError("invalid_tool", message)
        # The SDK turns what a tool raises into its result, which the gate would record as a success.
        raising = set_function_tool_failure_error_function(copy.copy(tool), None)

        async def needs_approval(run: RunContextWrapper[Any], args: dict[str, Any], call_id: str) -> bool:
            outcome = await self._peek(await self._call(tool, run, call_id, json.dumps(args)), until=0)
            # With a permit that someone else holds, it is still open whether a person will be needed.
            return outcome.status in ("pending", "running")

        async def invoke(run: ToolContext[Any], arguments: str) -> Any:
            job = Job(self._adapter.permits, await self._call(tool, run, run.tool_call_id, arguments), record=plain)

            async def code(judged: dict[str, Any]) -> Any:
                try:
                    return await raising.on_invoke_tool(run, json.dumps(judged))
                except UserError as error:
                    if tool.output_json_schema is None:
                        raise
                    # The SDK checks the output after the tool has run.
                    raise UnknownOutcomeError(str(error)) from error

            outcome = await job.arun(code)
            try:
                answer = answer_of(job, outcome, lambda recorded: untagged(recorded)[1])
            except Exception as error:
                said = await maybe_invoke_function_tool_failure_error_function(
                    function_tool=tool, context=run, error=error
                )
                if said is None:
                    raise
                return said
            if answer.pause:
                # The SDK cannot pause a call that it has let through.
                raise ApprovalPendingError("approval_pending", error_for(outcome).message, outcome)
            if tool.output_json_schema is None:
                return answer.refusal or _noted(answer.value, answer.note)
            if answer.refusal:
                raise error_for(outcome)
            return answer.value

        gated = copy.copy(tool)
        gated.needs_approval = needs_approval
        gated.on_invoke_tool = invoke
        return gated


def _noted(value: Any, note: str | None) -> Any:
    if note is None:
        return value
    parts = value if isinstance(value, list | tuple) else [value]
    if parts and all(isinstance(part, _CONTENT) for part in parts):
        return [ToolOutputText(text=note), *parts]
    return with_note(value, note)
