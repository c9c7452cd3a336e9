"""Spreading NumPy work, which releases the interpreter's lock, over a few threads."""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread has its own scratch arrays, so this also caps the memory that counting adds.
_MOST_THREADS = 4
_LEAST_SHARE = 200_000
# Where Linux has a container's CPU time and its period, in version 2 and 1 of control groups.
_CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


def usable_cpus() -> int:
    """How many CPUs this process may use, which in a container is fewer than the machine has."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(allowed or 1, _cpu_quota(_CGROUP)))


@cache
def _cpu_quota(folder: Path) -> float:
    for names in _QUOTA_FILES:
        # With no limit, the quota is "max" or -1.
        with suppress(OSError, ValueError):
            quota, period = (int(n) for name in names for n in (folder / name).read_text().split())
            if quota > 0:
                return quota / period
    return math.inf


def thread_count() -> int:
    """How many threads share NumPy work."""
    return min(usable_cpus(), _MOST_THREADS)


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], size: int) -> list[Result]:
    """`work` done for each item, in order. `size` is the number of array elements in all."""
    if len(items) < 2 or size < 2 * _LEAST_SHARE:
        return list(map(work, items))
    from concurrent.futures import ThreadPoolExecutor

    # A pool that outlived the call would hang a forked data loader.
    pool = ThreadPoolExecutor(thread_count())
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def shares(length: int) -> list[slice]:
    """A range cut into one slice for each thread that is worth starting."""
    if length < 2 * _LEAST_SHARE:
        return [slice(0, length)]
    parts = min(thread_count(), length // _LEAST_SHARE)
    return [slice(length * i // parts, length * (i + 1) // parts) for i in range(parts)]


def blocks(span: slice, size: int) -> list[slice]:
    """A span cut into slices of at most `size`."""
    return [slice(at, min(at + size, span.stop)) for at in range(span.start, span.stop, size)]
