"""Small versions of benchmarks.chaos."""

import random
import threading

import pytest

from benchmarks.chaos import FAULTS
from benchmarks.paid_runs import differences, simulated
from motionatlas_dagster.errors import RunStopped
from tests.cost.conftest import home_at, run
from tests.server import HANG_UP, Server


def test_faults_and_a_kill_change_no_table_and_repeat_no_stored_call(tmp_path, records):
    rng, repeated, due = random.Random(0), [], threading.Event()
    faults = [*(fault for fault in FAULTS.values() if fault.silence is None), HANG_UP]

    def unreliable(request):
        if troubled.has_reply(request.key):
            repeated.append(request.key)
        if server.calls >= kill_at:
            due.set()
        return rng.choice(faults) if rng.random() < 0.2 else simulated(request)

    with Server(simulated) as server:
        clean = home_at(tmp_path / "clean", records, server.model())
        run(clean)
        troubled = home_at(tmp_path / "troubled", records, server.model(), concurrency=3, reply_attempts=9)
        server.answer, server.delay, kill_at = unreliable, 0.02, server.calls + 12
        process = troubled.start("run")
        assert due.wait(300)
        process.kill()
        process.communicate()
        assert process.returncode < 0 and differences(clean, troubled)
        run(troubled)
    assert (differences(clean, troubled), repeated) == ([], [])


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_batch_mode_stopped_at_every_batch_ends_as_a_direct_run_and_pays_once(tmp_path, records, provider, monkeypatch):
    def stop(seconds):
        raise RunStopped("stopped while waiting")

    monkeypatch.setattr("motionatlas_dagster.models.threads.Halt.sleep", staticmethod(stop))
    with Server(simulated) as server:
        clean = home_at(tmp_path / "clean", records, server.model(provider))
        _, needed = run(clean, pilot=2)
        batched = home_at(tmp_path / "batched", records, server.model(provider), batch=True)
        server.batches.after_create = lambda: setattr(server.batches, "hold", True)
        restarts = 0
        while True:
            server.batches.hold = False
            try:
                run(batched, pilot=2)
                break
            except RunStopped:
                restarts += 1
                assert restarts < 20
    assert restarts == len(server.batches.all) >= 5
    assert (differences(clean, batched), server.calls) == ([], 2 * needed)
