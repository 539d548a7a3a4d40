"""Kills a run at seeded moments and continues it. Forking spares each attempt the imports."""

import json
import os
import random
import signal
import sys
from pathlib import Path

import torch

import benchmark.jobs.monitor
from benchmark import api

MOMENTS = 20


def run(name, vectors, deadly_write=None, how=signal.SIGKILL):
    """Return the exit status of a run that is killed just as that write would take effect."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    writes = []

    def watch(event, arguments):
        if event == "os.rename":
            writes.append(str(arguments[1]))
            if len(writes) - 1 == deadly_write:
                os.kill(os.getpid(), how)

    sys.addaudithook(watch)
    try:
        start(name, vectors)
    except KeyboardInterrupt:
        os._exit(130)
    Path(f"{name}.writes").write_text(json.dumps(writes))
    os._exit(0)


def start(name, vectors):
    os.environ["STANCEBENCH_CACHE"] = f"{name}-cache"
    settings = {"epochs": 2, "cell": 4, "sentences": 2, "vectors": vectors}
    options = {"dataset": "sample", "seeds": 1, "trials": 2, "jobs": 1, "device": "cpu"}
    api.run("comatching", settings=settings, out=Path(name), **options)


def main(vectors):
    torch.set_num_threads(1)  # a thread pool would not survive a fork
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell job ignores it
    benchmark.jobs.monitor.CHECKPOINT_SECONDS = 0
    start("warm-up", vectors)
    run("whole", vectors)
    writes = json.loads(Path("whole.writes").read_text())
    kills = []
    for number, write in enumerate(random.Random(0).sample(range(len(writes)), MOMENTS)):
        how = signal.SIGINT if number % 3 == 0 else signal.SIGKILL
        statuses = [run(f"killed-{number}", vectors, write, how), run(f"killed-{number}", vectors)]
        kills.append({"folder": f"killed-{number}", "during": writes[write], "statuses": statuses})
    print(json.dumps(kills))


if __name__ == "__main__":
    main(sys.argv[1])
