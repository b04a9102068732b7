"""Put Python tools behind agentrt-gate. The adapters are modules of their own, and only they import a framework."""

from ._attempt import current_permit
from ._errors import (
    ApprovalPendingError,
    CallError,
    GateError,
    GateUnavailableError,
    ResultUnavailableError,
    UnknownOutcomeError,
)
from ._gate import Gate
from ._outcome import Outcome, Permit

__all__ = [
    "ApprovalPendingError",
    "CallError",
    "Gate",
    "GateError",
    "GateUnavailableError",
    "Outcome",
    "Permit",
    "ResultUnavailableError",
    "UnknownOutcomeError",
    "current_permit",
]
