"""What holds in every framework."""

import socket
from datetime import date
from decimal import Decimal
from typing import Annotated

import pytest
from apps import APPS, PAUSED, OpenAIAgents
from pydantic import BaseModel, Field

from agentrt import ApprovalPendingError, Gate, UnknownOutcomeError, current_permit

pytestmark = pytest.mark.parametrize("kind", APPS)


@pytest.fixture
def paid():
    return []


@pytest.fixture
def paying(kind, gate, order, paid, tmp_path):
    def pay(order: str, usd: Annotated[int, Field(gt=0)]) -> str:
        paid.append(usd)
        if usd == 13:
            raise UnknownOutcomeError("the line went dead")
        return f"paid {usd}"

    def app(*turns, gate=gate, folder=tmp_path, **options):
        folder.mkdir(exist_ok=True)
        script = [[(id, "pay", {"order": order, "usd": usd}) for id, usd in turn.items()] for turn in turns]
        return kind(gate, folder, [pay], script, options)

    return app


def test_an_allowed_call_runs_and_a_denied_one_does_not(paying, paid):
    allowed, denied = paying({"a": 5, "b": 5000}).start()
    assert (allowed, paid) == ("paid 5", [5])
    assert "denied" in denied


def test_the_frameworks_own_approval_runs_nothing(paying, paid, service, order):
    app = paying({"a": 500})
    assert [app.start(), app.wake(), app.wake()] == [PAUSED] * 3
    with pytest.raises(ApprovalPendingError):
        app.resume(timeout=0.05)
    assert paid == []
    service.decide("approve", order)
    assert (app.resume(), paid) == (["paid 500"], [500])


def test_calls_beside_one_that_waits_run_once(paying, paid, service, order):
    app = paying({"a": 500, "b": 5, "c": 600})
    assert (app.start(), paid) == (PAUSED, [5])
    assert len(service.decide("approve", order)) == 2
    assert sorted(app.resume()) == ["paid 5", "paid 500", "paid 600"]
    assert sorted(paid) == [5, 500, 600]


def test_a_rejections_note_reaches_the_model(paying, paid, service, order):
    app = paying({"a": 500})
    app.start()
    service.decide("reject", order, "-note", "ask the customer first")
    assert "ask the customer first" in app.resume()[0]
    assert paid == []


def test_an_amended_call_runs_as_amended_and_says_so(paying, paid, service, order):
    app = paying({"a": 500})
    app.start()
    service.decide("approve", order, "-set", "usd=200")
    [told] = app.resume()
    assert paid == [200]
    assert "An approver changed" in told
    assert "paid 200" in told
    assert app.wake(replay=True) == [told]


def test_an_amendment_must_fit_the_tools_own_schema(paying, paid, service, order):
    app = paying({"a": 500})
    app.start()
    service.decide("approve", order, "-set", "usd=-1")
    assert "failed" in app.resume()[0]
    assert paid == []


def test_an_unknown_outcome_waits_for_a_person(paying, paid, service, order):
    assert (paying({"a": 13}).start(), paid) == (PAUSED, [13])
    assert [each["kind"] for each in service.pending(order)] == ["interrupted_side_effect"]


def test_an_id_that_is_used_again_is_a_new_call(kind, paying, paid):
    if kind is OpenAIAgents:
        with pytest.raises(Exception, match="call ID"):
            paying({"a": 5}, {"a": 6}).start()
        assert paid == [5]
    else:
        assert paying({"a": 5}, {"a": 5}, {"a": 6}).start() == ["paid 5", "paid 5", "paid 6"]
        assert paid == [5, 5, 6]


def test_a_business_key_holds_across_ids_and_conversations(paying, paid, tmp_path):
    for id in "ab":
        assert paying({id: 5}, folder=tmp_path / id, key=lambda tool, args: args["order"]).start() == ["paid 5"]
    assert paid == [5]


def test_the_approver_sees_the_context(paying, service, order):
    paying({"a": 500}, context=lambda _: {"user": f"user-{order}"}).start()
    assert len(service.pending(f"user-{order}")) == 1


def test_nothing_runs_without_the_gate(paying, paid):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        gate = Gate(f"http://127.0.0.1:{deaf.getsockname()[1]}", "token", retry=0)
        with pytest.raises(Exception, match="gave no answer"):
            paying({"a": 5}, gate=gate).start()
    assert paid == []


class Line(BaseModel):
    price: Decimal
    due: date


def test_a_tool_gets_its_own_types_and_its_permit(kind, gate, tmp_path):
    got = []

    def look(lines: list[Line], limit: int) -> str:
        got.append((lines, limit, current_permit().attempt))
        return "seen"

    script = [[("a", "look", {"lines": [{"price": "1.10", "due": "2030-01-02"}], "limit": 2**60 + 1})]]
    assert kind(gate, tmp_path, [look], script).start() == ["seen"]
    assert got == [([Line(price=Decimal("1.10"), due=date(2030, 1, 2))], 2**60 + 1, 1)]
