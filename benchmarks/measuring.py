"""What the benchmarks share: clocks, fresh processes and the table of ratios."""

import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

# Before any command has changed TensorFlow's settings.
USERS_ENVIRONMENT = dict(os.environ)
_MAXRSS_A_MEGABYTE = 1 << 20 if sys.platform == "darwin" else 1 << 10
# A small process starts each command, since a child's peak memory begins at its parent's.
_TIMER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_seconds(work: Callable[[], object], budget: float = 2) -> float:
    """Repeats quick work, which is noisy, until `budget` seconds have gone."""
    times = [seconds(work)]
    while sum(times) < budget:
        times.append(seconds(work))
    return statistics.median(times)


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _MAXRSS_A_MEGABYTE


def in_new_process[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    """So that it has TensorFlow's settings and the peak memory to itself."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def time_command(command: Sequence[str], **variables: str) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole command."""
    timer = [sys.executable, "-S", "-c", _TIMER, *command]
    done = subprocess.run(timer, env=USERS_ENVIRONMENT | variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    elapsed, peak = map(float, done.stdout.split())
    return elapsed, peak / _MAXRSS_A_MEGABYTE


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_row(*cells: str) -> None:
    """A row of Markdown, as soon as it is measured."""
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print_row("---", *["--:"] * (len(cells) - 1))
