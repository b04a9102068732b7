from ._outcome import Outcome


class GateError(Exception):
    """`code` is stable, and is one of the library's where the meaning is the same."""

    def __init__(self, code: str, message: str, *more: object) -> None:
        # With every argument, so that pickle can carry the error between processes.
        super().__init__(code, message, *more)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class GateUnavailableError(GateError):
    """The gate gave no answer. Nothing ran, unless the message says that the call may have taken effect."""


class CallError(GateError):
    """The gate answered, and there is no result to give."""

    def __init__(self, code: str, message: str, outcome: Outcome) -> None:
        super().__init__(code, message, outcome)
        self.outcome = outcome


class ApprovalPendingError(CallError):
    """The call waits for a person. Make the same call again once they have decided."""


class ResultUnavailableError(CallError):
    """The call was carried out earlier, and its result was not kept."""


class UnknownOutcomeError(Exception):
    """Raise this from a tool that cannot tell whether its effect happened. The call is then in doubt."""


def invalid(message: str) -> GateError:
    return GateError("invalid_argument", message)


def error_for(outcome: Outcome) -> CallError:
    run = outcome.run_id
    if outcome.status == "pending":
        in_doubt = (outcome.approval or {}).get("interrupted")
        state = "may have taken effect, so it must not be repeated" if in_doubt else "has not run"
        return ApprovalPendingError("approval_pending", f"this call {state}: run {run} waits for a decision", outcome)
    if outcome.status == "running":
        state = "waits for agentrt unpause" if outcome.paused else "is being run by someone else"
        return CallError("call_running", f"this call has no result yet: run {run} {state}", outcome)
    if outcome.status == "done":
        message = f"this call was carried out, so it must not be repeated: {outcome.message}"
        return ResultUnavailableError("result_unavailable", message, outcome)
    return CallError(f"call_{outcome.status}", f"{outcome.status}: {outcome.message}", outcome)
