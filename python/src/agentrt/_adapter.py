"""What the adapters share. A framework's "approved" only wakes a call: the gate alone lets it run."""

import json
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ._errors import error_for, invalid
from ._gate import Gate
from ._outcome import Outcome
from ._perform import Job
from ._permits import Call, deadline
from ._threads import Stop
from ._values import result_json, same, to_json

BusinessKey = Callable[[str, Mapping[str, Any]], str | None]
"""From a tool's name and arguments, what names the call in every conversation. None leaves that to the call's id."""

APPROVAL = "agentrt_approval"
_TAG = "agentrt_type"


def tagged(kind: str, data: Any) -> dict[str, Any]:
    """How a framework's own kind of result is recorded."""
    return {_TAG: kind, "data": data}


def plain(value: Any) -> Any:
    """How any other result is recorded, so that no data which a tool returns can pass for a framework's command."""
    recorded = result_json(value)
    return tagged("plain", recorded) if isinstance(recorded, dict) and _TAG in recorded else recorded


def untagged(recorded: Any) -> tuple[str, Any]:
    is_tagged = isinstance(recorded, dict) and _TAG in recorded
    return (recorded[_TAG], recorded["data"]) if is_tagged else ("plain", recorded)


def with_note(result: Any, note: str) -> dict[str, Any]:
    return {"amended_by_approver": note, "result": result}


def names(given: Collection[str]) -> frozenset[str]:
    return frozenset([given] if isinstance(given, str) else given)


def check_unchanged(judged: Mapping[str, Any], validated: Mapping[str, Any]) -> None:
    """An amendment has met only the gate's schema. The tool's own must take it as it is."""
    if not same(to_json(judged, "args"), to_json({name: validated.get(name) for name in judged}, "args")):
        raise ValueError("an approver changed the arguments, and the tool's schema would change them again")


@dataclass(frozen=True)
class Answer:
    """What a framework is to be told: a pause, a refusal that the model reads, or else `value`."""

    value: Any = None
    pause: dict[str, Any] | None = None
    refusal: str | None = None
    note: str | None = None
    """Tells the model that an approver changed the arguments."""


def answer_of(job: Job, outcome: Outcome, revive: Callable[[Any], Any]) -> Answer:
    """Raises what the tool has just raised, for the framework to handle as it would without the gate."""
    if outcome.status in ("pending", "running"):
        return Answer(pause={"type": APPROVAL, "run_id": outcome.run_id, "approval": outcome.approval})
    note = None
    if outcome.amended_args is not None:
        changed = json.dumps(outcome.amended_args, ensure_ascii=False)[:4000]
        note = f"An approver changed this call's arguments to {changed}. The outcome is of that call, and not of yours."
    if job.attempt and job.attempt.error is None:
        return Answer(job.attempt.value, note=note)
    if job.attempt and job.attempt.error is not None and not note:
        raise job.attempt.error
    if outcome.status == "done":
        return Answer(revive(outcome.result) if outcome.message is None else error_for(outcome).message, note=note)
    return Answer(refusal="\n".join(filter(None, [error_for(outcome).message, note])))


class Adapter:
    def __init__(self, gate: Gate, key: BusinessKey | None) -> None:
        if not isinstance(gate, Gate):
            raise invalid("the first argument must be a Gate")
        self.permits = gate._permits
        self._key = key

    def call(
        self,
        *,
        tool: str,
        call_id: str | None,
        conversation: object,
        args: object,
        context: object,
        needs_approval: bool = False,
    ) -> Call:
        key = self._key(tool, args) if self._key and isinstance(args, Mapping) else None
        if key == "":
            raise invalid(f"the key of this call to {tool} is empty")
        if key is None and (not call_id or conversation is None or conversation == ""):
            missing = "the conversation or thread_id that it belongs to" if call_id else "the id of its tool call"
            raise invalid(f"a call to {tool} needs {missing}, which the gate remembers it by")
        return Call(
            key=f"{tool}:{call_id if key is None else key}",
            scope=str(conversation) if key is None else None,
            tool=tool,
            args=args,
            context=context,
            needs_approval=needs_approval,
        )

    def wait(self, run_ids: Iterable[str], timeout: float = math.inf, stop: Stop | None = None) -> None:
        """Returns once every run can go on. Raises `ApprovalPendingError` after `timeout` seconds."""
        until = deadline("timeout", timeout)
        for run_id in run_ids:
            if not self.permits.wait(run_id, until, stop):
                outcome = self.permits.peek_run(run_id, stop)
                if outcome.status in ("pending", "running"):
                    raise error_for(outcome)
