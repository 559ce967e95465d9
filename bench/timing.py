"""One way to time a call, for every benchmark."""

import time

# A call is repeated up to so many times, for as long as that stays within so many seconds.
ROUNDS, BUDGET = 5, 2.0


def best_time(benchmark, prepare):
    """Time ``call`` from ``call, convert = prepare()``, preparing afresh for each round.

    Gives the least time, the converted result, and the last call.
    """
    started = time.perf_counter()
    call, convert = prepare()
    results = [benchmark.pedantic(call, rounds=1)]
    times = [benchmark.stats["min"]]
    while len(times) < ROUNDS and time.perf_counter() - started + min(times) < BUDGET:
        results.clear()
        call, convert = prepare()
        results.append(timed(call, times))
    for seconds in times[1:]:
        benchmark.stats.stats.update(seconds)
    return min(times), convert(results[0]), call


def timed(call, times):
    start = time.perf_counter()
    result = call()
    times.append(time.perf_counter() - start)
    return result


def least_time(call, rounds=ROUNDS):
    times = []
    while len(times) < rounds and sum(times) < BUDGET:
        timed(call, times)
    return min(times)
