import json
import random
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any
from uuid import UUID

import pytest
from pydantic import BaseModel, Field, HttpUrl

from agentrt._values import Arguments, result_json, same, to_json


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


@dataclass
class Box:
    inside: Any


class Line(BaseModel):
    price: Decimal
    link: HttpUrl


LEAVES = [
    lambda n: n,
    lambda n: n / 8,
    lambda n: n % 2 == 0,
    lambda n: f"é{n}",
    lambda n: Decimal(n) / 100,
    lambda n: Decimal(n) + Decimal("1e-20"),
    lambda n: date.fromordinal(n),
    lambda n: datetime(2030, 1, 1) + timedelta(seconds=n),
    lambda n: timedelta(seconds=n),
    lambda n: UUID(int=n),
    lambda n: Path(str(n)),
    lambda n: list(Colour)[n % 2],
    lambda n: frozenset({str(n), str(n + 1)}),
    lambda n: Line(price=n, link=f"https://example.com/{n}"),
]
BRANCHES = [list, tuple, Box, lambda items: dict(enumerate(items))]


def generate(shapes, numbers, depth=0):
    if depth > 3 or shapes.random() < 0.4:
        return shapes.choice(LEAVES)(numbers.randrange(1, 9999))
    return shapes.choice(BRANCHES)([generate(shapes, numbers, depth + 1) for _ in range(shapes.randrange(4))])


def test_a_tool_gets_what_was_judged_in_the_types_that_were_given():
    for seed in range(500):
        given, amended = ({"x": generate(random.Random(seed), random.Random(seed + n))} for n in (1, 2))
        arguments = Arguments(given)
        for expected in (given, amended):
            judged = json.loads(json.dumps(to_json(expected, "args")))
            assert arguments.to_run(judged) == expected, seed


def test_numbers_that_the_gate_would_round_travel_as_text():
    numbers = [2**53 - 1, 2**53 + 1, Decimal("0.1"), Decimal("0.10000000000000000001")]
    assert to_json(numbers, "args") == [2**53 - 1, "9007199254740993", 0.1, "0.10000000000000000001"]
    assert not same({"a": [1]}, {"a": [True]})


def test_an_amendment_that_a_type_would_change_is_refused():
    with pytest.raises(ValueError, match="change when"):
        Arguments({"to": {"a"}}).to_run({"to": ["b", "b"]})
    with pytest.raises(ValueError, match="do not fit"):
        Arguments({"colour": Colour.RED}).to_run({"colour": "green"})


@pytest.mark.parametrize("value", [float("nan"), Decimal("Infinity"), b"bytes", {1: 0, "1": 0}, Box])
def test_what_json_cannot_hold_is_refused(value):
    with pytest.raises(ValueError, match=r"args\.x"):
        to_json({"x": value}, "args")


def test_a_field_that_a_model_excludes_is_judged_but_not_recorded():
    class Transfer(BaseModel):
        to: str = Field(exclude=True)

    assert to_json([Transfer(to="me")], "args") == [{"to": "me"}]
    assert result_json([Transfer(to="me")]) == [{}]


def test_a_cycle_is_refused():
    cycle = []
    cycle += [cycle, cycle]
    with pytest.raises(ValueError, match="holds itself"):
        to_json(cycle, "args")
