"""What the gate says of a call."""

import threading
from dataclasses import dataclass, field, fields
from typing import Any, Literal


@dataclass(frozen=True)
class Permit:
    """Leave to make one attempt at a call, with exactly `args`."""

    run_id: str
    token: str = field(repr=False)
    args: dict[str, Any] = field(repr=False)
    idempotency_key: str
    """The same for every attempt at the call."""
    capability: Any
    expires_at: str
    attempt: int
    amended: bool
    ttl_ms: int
    lost: threading.Event = field(default_factory=threading.Event, repr=False, compare=False)
    """Set if the permit lapses, or its run is cancelled, while a gated tool runs. Stop the work if you can."""


@dataclass(frozen=True)
class Outcome:
    status: Literal["permitted", "done", "pending", "running", "denied", "rejected", "failed"]
    run_id: str
    permit: Permit | None = None
    result: Any = None
    message: str | None = None
    """Why the call was refused or failed. With `done`, why there is no result."""
    reason: str | None = None
    note: str | None = None
    approval: dict[str, Any] | None = None
    amended_args: dict[str, Any] | None = None
    retry_at: str | None = None
    paused: bool = False


_PERMIT_MEMBERS = {each.name for each in fields(Permit)}
_OUTCOME_MEMBERS = {each.name for each in fields(Outcome)}


def read_outcome(answer: dict[str, Any]) -> Outcome:
    """Leaves out the members that a newer gate may add."""
    members = {name: value for name, value in answer.items() if name in _OUTCOME_MEMBERS}
    if "permit" in answer:
        permit = {name: value for name, value in answer["permit"].items() if name in _PERMIT_MEMBERS}
        members["permit"] = Permit(**{"capability": None, **permit, "run_id": answer["run_id"]})
    return Outcome(**members)
