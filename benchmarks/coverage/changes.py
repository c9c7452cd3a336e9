"""How often a series in time gets a finding of a change, and how often a period's interval covers.

python -m benchmarks.coverage.changes

It exits 1 if more than 5% of some kind of stable series get a false finding, or if the intervals
of its periods or of the whole cover less than 90% of the time.
"""

import argparse
import sys
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, logit

import unconfuse as uc

SAMPLES = 200
START = np.datetime64("2024-01-01T00:00:00")
MOST_FALSE, LEAST_COVERED = 0.05, 0.9


class Stream(NamedTuple):
    """A kind of series. The model stays the same unless `later_misses` is given."""

    name: str
    days: int = 182
    rows_a_day: int = 100
    every: str = "week"
    misses: float = 0.2
    false_alarms: float = 0.1
    #: At the start and at the end.
    prevalence: tuple[float, float] = (0.3, 0.3)
    #: The mean number of rows in a run, whose rows share their luck.
    run: int = 1
    #: The standard deviation of the days' log odds of an error, and their correlation.
    day_spread: float = 0
    day_memory: float = 0
    #: The standard deviation of the log of a day's rows.
    volume_spread: float = 0
    #: The share of positives that is missed during this part of the time.
    later_misses: float | None = None
    during: tuple[float, float] = (0.5, 1)


STABLE = (
    Stream("independent rows"),
    Stream("independent rows, 30 days", days=30, every="day"),
    Stream("independent rows, 2 days", days=2, rows_a_day=5000, every="hour"),
    Stream("rare errors", misses=0.01, false_alarms=0.002),
    Stream("runs of 20 rows", run=20),
    Stream("runs of 20 rows, 30 days", days=30, every="day", run=20),
    Stream("runs of 100 rows", run=100),
    Stream("rare errors in runs", 120, 200, "day", 0.03, 0.005, run=15),
    Stream("days that differ", day_spread=0.5),
    Stream("days that differ, 10 days", days=10, rows_a_day=2000, every="hour", day_spread=0.5),
    Stream("days that differ, 60 days", days=60, rows_a_day=400, every="day", day_spread=0.5),
    Stream("days that differ widely", 45, 800, "day", 0.08, 0.02, day_spread=1.2),
    Stream("days that differ, also in rows", day_spread=0.5, volume_spread=1),
    Stream("days that follow each other", day_spread=0.5, day_memory=0.5),
    Stream("drifting prevalence", prevalence=(0.05, 0.6)),
    Stream("all of them, 2 years", 730, 48, "month", 0.3, 0.1, (0.2, 0.5), 8, 0.4, 0.3),
)
CHANGING = (
    Stream("recall 0.8 to 0.75", later_misses=0.25),
    Stream("recall 0.8 to 0.7", later_misses=0.3),
    Stream("recall 0.8 to 0.6, runs of 20 rows", run=20, later_misses=0.4),
    Stream("recall 0.8 to 0.6, days that differ", day_spread=0.5, later_misses=0.4),
    Stream("recall 0.8 to 0.6 and back", later_misses=0.4, during=(0.5, 0.65)),
    Stream("recall 0.8 to 0.5 in the last week", later_misses=0.5, during=(175 / 182, 1)),
    Stream("recall 0.8 to 0.6, 14 days", 14, 1000, "day", later_misses=0.4),
)


def rows_of(stream, random):
    """The actual labels, the predictions and the times of one series."""
    volumes = np.exp(stream.volume_spread * random.normal(size=stream.days))
    sizes = np.maximum(volumes / volumes.mean() * stream.rows_a_day, 1).astype(int)
    day = np.arange(stream.days).repeat(sizes)
    days = day + np.concatenate([np.arange(size) / size for size in sizes])
    elapsed, rows = days / stream.days, len(day)
    actual = random.random(rows) < np.interp(elapsed, (0, 1), stream.prevalence)
    misses = np.full(rows, stream.misses)
    if stream.later_misses is not None:
        misses[(elapsed >= stream.during[0]) & (elapsed < stream.during[1])] = stream.later_misses
    shocks = random.normal(size=stream.days + 50) * np.sqrt(1 - stream.day_memory**2)
    effects = stream.day_spread * lfilter([1], [1, -stream.day_memory], shocks)[50:]
    chance = expit(logit(np.where(actual, misses, stream.false_alarms)) + effects[day])
    luck = random.random(rows + 1)[(random.random(rows) < 1 / stream.run).cumsum()]
    return actual, actual ^ (luck < chance), START + (days * 86400).astype("m8[s]")


def long_run_recall(stream):
    points, weights = np.polynomial.hermite_e.hermegauss(30)
    return 1 - expit(logit(stream.misses) + stream.day_spread * points) @ weights / weights.sum()


def judged(stream, samples, seed=0):
    """The share of series with a finding, and of periods and of series whose interval holds the
    true recall.

    Where the prevalence drifts, or the model changes, only a change in the model counts.
    """
    random, found, covered, wholes = np.random.default_rng(seed), [], [], []
    is_still = stream.prevalence[0] == stream.prevalence[1] and stream.later_misses is None
    truth = long_run_recall(stream)
    for _ in range(samples):
        result = uc.over_time(*rows_of(stream, random), every=stream.every)
        found.append(any(is_still or change.cause == "model" for change in result.changes))
        recalls = result.rates("recall").values() if stream.later_misses is None else ()
        covered += [one.low <= truth <= one.high for one in recalls if one.method]
        whole = result.interval("recall")
        wholes.append(whole.low <= truth <= whole.high)
    return np.mean(found), np.mean(covered) if covered else np.nan, np.mean(wholes)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.coverage.changes")
    parser.add_argument("--samples", type=int, default=SAMPLES, help="of each kind of series")
    parser.add_argument("--seed", type=int, default=0)
    options, failed = parser.parse_args(), False
    print("| Stable series | False findings | Periods | Whole |\n| --- | --: | --: | --: |")
    for stream in STABLE:
        false, covered, whole = judged(stream, options.samples, options.seed)
        failed = failed or false > MOST_FALSE or not min(covered, whole) >= LEAST_COVERED
        print(f"| {stream.name} | {false:.1%} | {covered:.1%} | {whole:.1%} |", flush=True)
    print("\n| Change | Found |\n| --- | --: |")
    for stream in CHANGING:
        print(f"| {stream.name} | {judged(stream, options.samples, options.seed)[0]:.0%} |")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
