import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from benchmark import api
from benchmark.errors import InputError
from benchmark.runs import workers

distributed = pytest.importorskip("distributed")

KILLS_ITS_WORKER_ONCE = """
class Deadly(MyModel):
    def fit(self, X, y):
        import os, pathlib

        if os.environ.get("ON_THE_CLUSTER") and not pathlib.Path("killed").exists():
            pathlib.Path("killed").touch()
            os.kill(os.getpid(), 9)
        return super().fit(X, y)
"""


@pytest.fixture
def scheduler():
    dask = [sys.executable, "-m", "dask"]
    shared = [
        "--scheduler-file",
        "scheduler.json",
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = [*dask, "worker", *shared, "--nthreads", "1", "--no-nanny"]
    commands = [[*dask, "scheduler", *shared, "--port", "0"], worker, worker]
    environment = os.environ | {"ON_THE_CLUSTER": "1"}
    processes = [subprocess.Popen(command, env=environment) for command in commands]
    try:
        deadline = time.monotonic() + 60
        while not Path("scheduler.json").exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        with distributed.Client(scheduler_file="scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(Path("scheduler.json").read_text())["address"]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_predictions_though_a_worker_is_killed(
    scheduler, my_model, predictions
):
    my_model.write_text(my_model.read_text() + KILLS_ITS_WORKER_ONCE)
    models, options = (
        ["my_model.py:Deadly", "ucl-mlp"],
        {"dataset": "sample", "trials": 2, "seeds": 2},
    )
    assert not api.run(*models, **options, scheduler=scheduler, out=Path("cluster")).failed
    assert Path("killed").exists()
    api.run(*models, **options, jobs=1, out=Path("local"))
    assert predictions("cluster") == predictions("local")


def test_a_silent_scheduler_gets_a_message(monkeypatch):
    monkeypatch.setattr(workers, "SCHEDULER_TIMEOUT", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            api.run("majority", dataset="sample", scheduler=address)
