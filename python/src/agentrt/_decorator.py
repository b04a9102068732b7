"""A plain function behind the gate."""

import functools
import hashlib
import inspect
import json
import secrets
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ._errors import GateError, error_for, invalid
from ._outcome import Outcome
from ._perform import Job
from ._permits import Call, Permits, deadline
from ._values import to_json


@dataclass(frozen=True)
class ToolOptions:
    name: str | None
    key: str | Callable[..., object] | None
    replay: bool
    scope: str | Callable[[], str] | None
    context: Mapping[str, object] | Callable[[], object] | None
    wait: float
    ignore: Collection[str]

    def __post_init__(self) -> None:
        """A mistake shows where the tool is defined, and not at its first call."""
        deadline("wait", self.wait)
        for option, fits, wanted in (
            ("name", isinstance(self.name, str | None), "text"),
            ("key", isinstance(self.key, str | None) or callable(self.key), "one parameter's name, or a function"),
            ("replay", isinstance(self.replay, bool), "True or False"),
            ("scope", isinstance(self.scope, str | None) or callable(self.scope), "text, or a function"),
            ("context", isinstance(self.context, Mapping | None) or callable(self.context), "a dict, or a function"),
            ("ignore", isinstance(self.ignore, Collection), "a list of parameters' names"),
        ):
            if not fits:
                raise invalid(f"{option} must be {wanted}")
        if self.key is not None and not self.replay:
            raise invalid("key has no use with replay=False")


def _digest(value: Any) -> str:
    # Read back with every number as a float, since 5 and 5.0 are one argument to the gate.
    text = json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


class _Function:
    """Maps a function's parameters to a call's named arguments, and back."""

    def __init__(self, permits: Permits, function: Callable[..., Any], options: ToolOptions) -> None:
        if isinstance(function, staticmethod | classmethod):
            raise invalid(f"put @gate.tool below @{type(function).__name__}, next to the def")
        if not callable(function):
            raise invalid("gate.tool takes a function; give options by name, as in @gate.tool(name='refund')")
        self._permits = permits
        self._function = function
        self._options = options
        self._name = options.name or getattr(function, "__name__", "")
        self._signature = inspect.signature(function)
        self._ignored = {options.ignore} if isinstance(options.ignore, str) else set(options.ignore)
        parameters = self._signature.parameters
        self._extras = next((name for name, each in parameters.items() if each.kind is each.VAR_KEYWORD), None)
        if not self._name:
            raise invalid("this callable has no name; give gate.tool one as name")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise GateError("invalid_tool", f"{self._name} cannot be gated: a generator runs after its call returns")
        for name in self._ignored | ({options.key} if isinstance(options.key, str) else set()):
            if name not in parameters:
                raise invalid(f"{self._name} has no parameter {name}; it has {', '.join(parameters) or 'none'}")

    def prepare(self, /, *args: Any, **kwargs: Any) -> tuple[Job, Callable[[dict[str, Any]], Any]]:
        options = self._options
        bound = self._signature.bind(*args, **kwargs)
        passed = set(bound.arguments)
        bound.apply_defaults()
        # A default of None means "not given", and few schemas allow null.
        named = {
            name: value
            for name, value in bound.arguments.items()
            if name not in self._ignored and (name in passed or value is not None)
        }
        extras = named.pop(self._extras, {}) if self._extras else {}
        if clash := extras.keys() & self._signature.parameters.keys():
            raise invalid(f"{self._name} got a keyword with the name of its own parameter {min(clash)}")
        named |= extras
        try:
            as_json = to_json(named, "args")
        except ValueError as error:
            raise invalid(f"{self._name}: {error}; if the gate need not judge it, name it in ignore") from None
        call = Call(
            key=f"{self._name}:{self._key_of(bound, as_json)}",
            tool=self._name,
            args=named,
            scope=options.scope() if callable(options.scope) else options.scope,
            context=options.context() if callable(options.context) else options.context,
        )
        return Job(self._permits, call, deadline("wait", options.wait)), functools.partial(self._run, bound, set(named))

    def _key_of(self, bound: inspect.BoundArguments, as_json: Any) -> str:
        key = self._options.key
        if key is None:
            return _digest(as_json) if self._options.replay else secrets.token_hex(16)
        found = bound.arguments[key] if isinstance(key, str) else key(*bound.args, **bound.kwargs)
        if found is None or found == "":
            raise invalid(f"the key of this call to {self._name} is empty")
        try:
            # Not str(), which gives many objects a new text in each process.
            written = to_json(found, "key")
        except ValueError as error:
            raise invalid(str(error)) from None
        return written if isinstance(written, str) else json.dumps(written, sort_keys=True)

    def _run(self, bound: inspect.BoundArguments, sent: set[str], judged: dict[str, Any]) -> Any:
        """An argument that an approver took out falls back to its default, and never to what was sent."""
        values = {name: value for name, value in bound.arguments.items() if name not in sent}
        extras = {name: value for name, value in judged.items() if name not in self._signature.parameters}
        values |= {name: value for name, value in judged.items() if name not in extras and name not in self._ignored}
        if self._extras and self._extras not in self._ignored:
            values[self._extras] = extras
        elif extras:
            raise TypeError(f"the gate permits an argument {min(extras)}, which {self._name} does not take")
        to_run = self._signature.bind_partial()
        to_run.arguments.update(values)
        to_run.apply_defaults()
        return self._function(*to_run.args, **to_run.kwargs)


def _result_of(job: Job, outcome: Outcome, options: ToolOptions) -> Any:
    if job.attempt and job.attempt.error is not None:
        raise job.attempt.error
    if job.attempt:
        return job.attempt.value
    if outcome.status == "done" and outcome.message is None:
        return outcome.result
    error = error_for(outcome)
    # Notes are for whoever reads the traceback. They stay out of the message, which a model may be shown.
    if outcome.reason == "unknown_tool":
        error.add_note("Declare it under tools in the gate's config, let this client use it, and restart the gate.")
    if options.replay and outcome.status in ("denied", "rejected", "failed"):
        error.add_note("This call keeps this answer, whatever changes. Only another key or scope makes a new call.")
    if job.cause:
        raise error from job.cause
    raise error


def wrap(permits: Permits, function: Callable[..., Any], options: ToolOptions) -> Callable[..., Any]:
    prepare = _Function(permits, function, options).prepare

    @functools.wraps(function)
    def gated(*args: Any, **kwargs: Any) -> Any:
        job, code = prepare(*args, **kwargs)
        return _result_of(job, job.run(code), options)

    @functools.wraps(function)
    async def gated_async(*args: Any, **kwargs: Any) -> Any:
        job, code = prepare(*args, **kwargs)
        return _result_of(job, await job.arun(code), options)

    is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
    return gated_async if is_async else gated
