"""Each fault in each framework, with real processes: one effect with the gate, and what happens without it.

FAULT_TRIALS=20 repeats each, and prints the counts under `pytest -s`.
"""

import multiprocessing
import os
import signal
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from apps import APPS, PAUSED, LangChain, LangGraph

TRIALS = int(os.environ.get("FAULT_TRIALS", "1"))
# Each process is forked from one that has only loaded the frameworks, which takes seconds.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["apps", "pytest"])
# That one is not given this process's sys.path.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))


@dataclass
class Trial:
    kind: Any
    service: Any
    """None for the framework alone."""
    folder: Path

    def app(self, after_effect=lambda: None, **gate_options):
        def pay(order: str, usd: int) -> str:
            with (self.folder / "effects").open("a") as effects:
                effects.write("paid\n")
            after_effect()
            return "paid"

        script = [[("call-1", "pay", {"order": str(self.folder), "usd": 500})]]
        return self.kind(self.service and self.service.gate(**gate_options), self.folder, [pay], script)

    def effects(self):
        return len((self.folder / "effects").read_text().splitlines())


def exit_codes(target, *args, count=1):
    started = [processes.Process(target=target, args=args, daemon=True) for _ in range(count)]
    for process in started:
        process.start()
    for process in started:
        process.join()
    return [process.exitcode for process in started]


def resume_and_die(trial):
    trial.app(lambda: os.kill(os.getpid(), signal.SIGKILL), ttl=0.3).resume()


def killed_after_the_effect(trial):
    assert exit_codes(resume_and_die, trial) == [-signal.SIGKILL]
    ending = trial.app().wake()
    if trial.service:
        assert ending == PAUSED
        [doubt] = trial.service.decide("resolve", str(trial.folder), "-happened")
        assert doubt["kind"] == "interrupted_side_effect"
        [told] = trial.app().resume()
        assert "was carried out" in told


def resume_in_a_race(trial, start, overlap):
    """Both ask at once. The tool returns when the other process has run it too, or been told that it is running."""
    app = trial.app(overlap.wait)
    if app.gate:
        link = app.gate._permits.link
        send = link.send

        def begin_together(route, *args, **options):
            if route != "begin":
                return send(route, *args, **options)
            link.send = send
            start.wait()
            answer = send(route, *args, **options)
            if answer["status"] == "running":
                overlap.wait()
            return answer

        link.send = begin_together
    start.wait()
    assert app.resume() == ["paid"]


def two_racing_resumes(trial):
    barriers = [processes.Barrier(2, timeout=120) for _ in range(2)]
    assert exit_codes(resume_in_a_race, trial, *barriers, count=2) == [0, 0]


def approval_replayed_on_the_saved_pause(trial):
    assert trial.app().resume() == ["paid"]
    assert trial.app().wake(replay=True) == ["paid"]


def approval_sent_again_to_the_finished_thread(trial):
    assert trial.app().resume() == ["paid"]
    assert trial.app().wake() == ["paid"]


FAULTS = [killed_after_the_effect, two_racing_resumes, approval_replayed_on_the_saved_pause]
CASES = [(kind, fault, 2) for kind in APPS for fault in FAULTS]
CASES += [(kind, approval_sent_again_to_the_finished_thread, 1) for kind in (LangGraph, LangChain)]


@pytest.mark.parametrize("is_gated", [True, False], ids=["gated", "alone"])
@pytest.mark.parametrize(("kind", "fault", "effects_alone"), CASES)
def test_effects(kind, fault, effects_alone, is_gated, service, tmp_path):
    counts = Counter()
    for number in range(TRIALS):
        trial = Trial(kind, service if is_gated else None, tmp_path / f"{number}-trial")
        trial.folder.mkdir()
        assert trial.app().start() == PAUSED
        if is_gated:
            service.decide("approve", str(trial.folder))
        fault(trial)
        counts[trial.effects()] += 1
    print(f"\n{kind.__name__}, {fault.__name__}, {'gated' if is_gated else 'alone'}: trials by effects {dict(counts)}")
    assert counts == {1 if is_gated else effects_alone: TRIALS}
