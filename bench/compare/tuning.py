"""Finds the peers' fastest settings for one problem, with hindsight and free of charge."""

import warnings
from collections.abc import Callable
from functools import partial
from math import inf

import numpy as np
from threadpoolctl import ThreadpoolController

from .data import ACCURACY, Fit, Problem, with_intercept
from .peers import Peer
from .timing import Times, Trial, timed, turn

TOLERANCES = [10.0**-k for k in range(1, 13)]
THREADS = (1, 2)
FINALISTS = 3
HOPELESS = 3  # a peer this many times slower than the best is tuned no further

pools = ThreadpoolController()


def on_threads(threads: int, work: Callable[[], object]) -> Times:
    with pools.limit(limits=threads):
        return timed(work)


def loosest_tolerance(fit: Callable[[float], Fit], truth: Fit, most_ms: float) -> float | None:
    """None if the peer never reaches the accuracy, or takes too long before it does."""
    for tolerance in TOLERANCES:
        fits: list[Fit] = []
        ms = on_threads(1, lambda: fits.append(fit(tolerance)))["total"]  # noqa: B023
        if fits[0].error(truth) <= ACCURACY:
            return tolerance
        if ms > most_ms:
            break
    return None


def finalists(peers: dict[str, Peer], problem: Problem, truth: Fit) -> dict[str, Trial]:
    """The fastest few of every peer, layout and thread count, each at the loosest tolerance that agrees with the truth."""
    design = with_intercept(problem.x)
    layouts = {"by column": np.asfortranarray(design), "by row": design}
    trials: dict[str, Trial] = {}
    times: dict[str, float] = {}
    for name, peer in peers.items():
        # The slack keeps a cold first call from ruling a peer out on a small problem.
        most_ms = HOPELESS * min(times.values(), default=inf) + 50
        tolerance = loosest_tolerance(partial(peer, problem.family, layouts["by column"], problem.y), truth, most_ms)
        if tolerance is None:
            continue
        for layout, x in layouts.items():
            for threads in THREADS:
                label = f"{name}, {layout}, {threads}T"
                trials[label] = partial(on_threads, threads, partial(peer, problem.family, x, problem.y, tolerance))
                times[label] = turn(trials[label])["total"]
    if not trials:
        raise AssertionError(f"none of {', '.join(peers)} agrees with the reference")
    return {label: trials[label] for label in sorted(times, key=times.__getitem__)[:FINALISTS]}


warnings.filterwarnings("ignore", module="sklearn|statsmodels")  # convergence is judged by the answer
