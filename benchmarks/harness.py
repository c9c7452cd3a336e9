"""Timing our side beside its peers, with equal results checked first.

A suite is a module in this package with a function `jobs()` that yields `Job`s. It makes each
job's input just before yielding it, so that only one input is in memory at a time.
"""

import compileall
import csv
import gc
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
COMMAND = str(Path(sys.executable).with_name("unconfuse"))
FIRST_RELEASE = "019b766"
SIZES = (200, 100_000, 10_000_000)

_SECONDS_A_SIDE = 1.0
_MOST_ROUNDS = 9
_SHORTEST_SAMPLE = 0.02


def close(ours: Any, theirs: Any) -> bool:
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-6, equal_nan=True)


class Peer(NamedTuple):
    name: str
    run: Callable[[], Any]
    #: The least that the peer's time divided by ours should be. "Within 1.2x" is 1 / 1.2.
    target: float = 2
    #: Whether our result, first, agrees with the peer's. It is not timed.
    agrees: Callable[[Any, Any], bool] = close


class Job(NamedTuple):
    name: str
    ours: Callable[[], Any]
    peers: Sequence[Peer]


class Timing(NamedTuple):
    job: str
    peer: str
    ours: float
    theirs: float
    target: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    def __str__(self) -> str:
        return (
            f"| {self.job} | {_milliseconds(self.ours)} | {self.peer} | "
            f"{_milliseconds(self.theirs)} | {self.ratio:,.{2 if self.ratio < 10 else 0}f} | "
            f"{self.target:.3g} | {'yes' if self.ratio >= self.target else 'NO'} |"
        )


HEADER = (
    "| Job | Ours, ms | Peer | Peer, ms | Ratio | Target | Met |\n| --- | --: | --- | --: | --: "
    "| --: | --- |"
)


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def _sample(run: Callable[[], Any], calls: int) -> tuple[float, Any]:
    gc.collect()
    start = time.perf_counter()
    for _ in range(calls):
        result = run()
    return (time.perf_counter() - start) / calls, result


def measure(job: Job) -> list[Timing]:
    """Each side's best time. The sides take turns, so that drift in the machine hits all alike."""
    # Collecting before each sample would otherwise go through every library's objects.
    gc.freeze()
    sides = [job.ours, *(peer.run for peer in job.peers)]
    best, results = map(list, zip(*(_sample(run, 1) for run in sides), strict=True))
    for peer, result in zip(job.peers, results[1:], strict=True):
        if not peer.agrees(results[0], result):
            raise AssertionError(f"{job.name}: our result differs from that of {peer.name}")
    del results
    for turn in range(_MOST_ROUNDS):
        for side, run in enumerate(sides):
            # The first call may have paid for imports, so all but the slowest get a second.
            if turn * best[side] < _SECONDS_A_SIDE and best[side] < 3 * _SECONDS_A_SIDE:
                calls = max(1, int(_SHORTEST_SAMPLE / best[side]))
                best[side] = min(best[side], _sample(run, calls)[0])
    gc.unfreeze()
    if max(best) > _SHORTEST_SAMPLE:
        gc.collect()
    return [
        Timing(job.name, peer.name, best[0], theirs, peer.target)
        for peer, theirs in zip(job.peers, best[1:], strict=True)
    ]


def output_of(*command: object, **variables: str) -> str:
    """What a whole process prints."""
    # Installed packages have their bytecode cached, so no side may be denied that.
    environment = {
        key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"
    } | variables
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True, env=environment
    ).stdout


@cache
def _first_release() -> TemporaryDirectory:
    folder, root = TemporaryDirectory(), Path(__file__).resolve().parents[1]
    archive = Path(folder.name, "source.zip")
    output_of("git", "-C", root, "archive", "--output", archive, FIRST_RELEASE, "src")
    shutil.unpack_archive(archive, folder.name)
    compileall.compile_dir(folder.name, quiet=1)
    return folder


def first_release(target: float, agrees: Callable[[str, str], bool], *arguments: object) -> Peer:
    """The command as it was in 0.1.0, for the targets that are set against that."""
    source = f"{_first_release().name}/src"
    run = partial(output_of, COMMAND, *arguments, "--format", "json", PYTHONPATH=source)
    return Peer("unconfuse 0.1.0", run, target, agrees)


def predictions(rows: int, classes: int, seed: int = 0) -> tuple[Any, Any]:
    """Int64 labels of equal classes; a fifth of the answers are drawn at random."""
    random = np.random.default_rng(seed)
    actual = random.integers(0, classes, rows)
    return actual, np.where(random.random(rows) < 0.8, actual, random.integers(0, classes, rows))


def imagenet() -> tuple[np.ndarray, np.ndarray, dict[int, str]]:
    rows = np.loadtxt(DATA / "models/imagenet_val.csv", np.int64, delimiter=",", skiprows=1)
    with open(DATA / "models/imagenet_class_names.csv", encoding="utf-8") as file:
        names = {int(row["id"]): row["name"] for row in csv.DictReader(file)}
    return rows[:, 0], rows[:, 1], names
