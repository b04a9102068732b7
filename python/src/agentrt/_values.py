"""Python's values as the gate's JSON, and back."""

import copy
import dataclasses
import json
import math
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv6Address
from pathlib import PurePath
from typing import Any
from uuid import UUID

# The gate reads numbers as doubles, and would round a larger whole number.
_MAX_EXACT = 2**53 - 1
_MAX_DEPTH = 100
_WRITTEN_AS_TEXT = (UUID, PurePath, IPv4Address, IPv6Address)


def result_json(value: Any) -> Any:
    return to_json(value, "result", is_result=True)


def to_json(value: Any, path: str, depth: int = 0, *, is_result: bool = False) -> Any:
    """A copy made of JSON's own types. Raises ValueError, naming the place, for what has no such form."""

    def inner(item: Any, place: str) -> Any:
        return to_json(item, place, depth + 1, is_result=is_result)

    if depth > _MAX_DEPTH:
        raise ValueError(f"{path[:80]} is nested more than {_MAX_DEPTH} deep, or holds itself")
    if isinstance(value, Enum):
        return inner(value.value, path)
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, int):
        return value if abs(value) <= _MAX_EXACT else str(value)
    if isinstance(value, float | Decimal):
        if not math.isfinite(value):
            raise ValueError(f"{path} is {value}, which JSON cannot hold")
        return float(value) if isinstance(value, float) or Decimal(repr(float(value))) == value else str(value)
    if isinstance(value, Mapping):
        members = {_name(key, path): inner(item, f"{path}.{key}") for key, item in value.items()}
        if len(members) < len(value):
            raise ValueError(f"{path} has two keys that are the same as text")
        return members
    if isinstance(value, list | tuple | set | frozenset):
        items = [inner(item, f"{path}[{index}]") for index, item in enumerate(value)]
        # A set's order differs between processes, and a replay must send the same arguments.
        return sorted(items, key=json.dumps) if isinstance(value, set | frozenset) else items
    if hasattr(type(value), "model_dump"):
        # The gate must see every field that a tool gets, and a result keeps out those that its model excludes.
        fields = value.root if value.__pydantic_root_model__ else dict(iter(value))
        return inner(value.model_dump() if is_result else fields, path)
    return inner(_simpler(value, path), path)


def _name(key: Any, path: str) -> str:
    name = to_json(key, path)
    return name if isinstance(name, str) else json.dumps(name)


def _simpler(value: Any, path: str) -> Any:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, _WRITTEN_AS_TEXT) or _is_pydantic_url(value):
        return str(value)
    if dataclasses.is_dataclass(type(value)):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    raise ValueError(f"{path} is of type {type(value).__name__}, which JSON cannot hold")


def _is_pydantic_url(value: Any) -> bool:
    return hasattr(type(value), "unicode_string")


def same(one: Any, other: Any) -> bool:
    """Equal as JSON, in which 1 is 1.0 and is not true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(item, other[key]) for key, item in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


class Arguments:
    """A call's arguments as they were when it was sent, whatever the application does to them afterwards."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.json: dict[str, Any] = to_json(given, "args")
        self._given = copy.deepcopy(dict(given))

    def to_run(self, judged: dict[str, Any]) -> dict[str, Any]:
        """What the gate judged, in the types that were given. The gate may have added defaults, or an amendment."""
        if same(judged, self.json) and same(to_json(self._given, "args"), judged):
            return copy.deepcopy(self._given)
        try:
            restored: dict[str, Any] = _restore(judged, copy.deepcopy(self._given))
            if same(to_json(restored, "args"), judged):
                return restored
        except (ValueError, TypeError, ArithmeticError) as error:
            raise ValueError(f"the arguments that the gate permits do not fit the tool: {error}") from error
        raise ValueError("the arguments that the gate permits change when they are given the tool's types")


def _restore(judged: Any, given: Any) -> Any:
    if same(judged, to_json(given, "args")):
        return given
    kind: Any = type(given)
    if judged is None or given is None:
        return judged
    if isinstance(given, Mapping) and isinstance(judged, dict):
        keys = {_name(key, "args"): key for key in given}
        return {keys.get(name, name): _restore(item, given.get(keys.get(name))) for name, item in judged.items()}
    if kind in (list, tuple, set, frozenset) and isinstance(judged, list):
        # An item that was added takes the type of the last one.
        models = list(given) or [None]
        return kind(_restore(item, models[min(index, len(models) - 1)]) for index, item in enumerate(judged))
    if isinstance(given, Decimal):
        return Decimal(str(judged))
    if isinstance(given, date | time):
        return kind.fromisoformat(judged)
    if isinstance(given, timedelta):
        return timedelta(seconds=judged)
    if isinstance(given, (Enum, *_WRITTEN_AS_TEXT)) or _is_pydantic_url(given):
        return kind(judged)
    if dataclasses.is_dataclass(kind):
        return dataclasses.replace(given, **_restore(judged, _simpler(given, "args")))
    if hasattr(kind, "model_validate"):
        return kind.model_validate(judged, by_name=True)
    return judged
