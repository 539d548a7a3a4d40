"""Times ours and a baseline in turns, since a machine's speed drifts, and prints the ratios."""

import statistics
import time

import pytest

from benchmark.data.corpora import open_corpus

ROUNDS = 3
RATIOS = []


@pytest.fixture(scope="session", params=["fnc1", "arc", "sample"])
def corpus(request):
    return open_corpus(request.param)


@pytest.fixture(scope="session")
def fnc1():
    return open_corpus("fnc1")


@pytest.fixture
def once(benchmark):
    return lambda work: benchmark.pedantic(work, rounds=1)


@pytest.fixture
def race(benchmark, request):
    """Both functions return how many pairs they handled."""

    def run(ours, baseline, rounds=ROUNDS):
        pairs, baseline_rates = [], []

        def time_baseline():
            started = time.perf_counter()
            baseline_rates.append(baseline() / (time.perf_counter() - started))

        benchmark.pedantic(lambda: pairs.append(ours()), setup=time_baseline, rounds=rounds)
        rates = [n / seconds for n, seconds in zip(pairs, benchmark.stats["data"], strict=True)]
        ratios = [rate / other for rate, other in zip(rates, baseline_rates, strict=True)]
        medians = [statistics.median(values) for values in (ratios, rates, baseline_rates)]
        benchmark.extra_info["ratio"] = medians[0]
        RATIOS.append((request.node.name, *medians, benchmark.extra_info))
        return medians[1]

    return run


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("ratios against the baseline, with pairs per second")
    for name, ratio, ours, baseline, extra in RATIOS:
        peak = f"  {extra['peak_share']:.0%} of peak" if "peak_share" in extra else ""
        terminalreporter.line(f"{name:<64}{ratio:7.2f}x {ours:9,.0f} vs {baseline:7,.0f}{peak}")
