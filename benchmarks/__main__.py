"""`python -m benchmarks [SUITE[:WORDS]]...` prints each ratio beside its target, worst last."""

import importlib
import sys
import warnings

from benchmarks.harness import HEADER, measure

SUITES = (
    "targets",
    "training",
    "shapes",
    "structured",
    "features",
    "slices",
    "command",
    "many",
    "joining",
    "over_time",
    "adapter",
    "pictures",
    "page",
    "boxes",
)

warnings.simplefilter("ignore")
timings = []
for asked in sys.argv[1:] or SUITES:
    suite, _, words = asked.partition(":")
    print(f"\n### {suite}\n\n{HEADER}", flush=True)
    for job in importlib.import_module(f"benchmarks.{suite}").jobs():
        if words in job.name:
            for timing in measure(job):
                print(timing, flush=True)
                timings.append(timing)
missed = [timing for timing in timings if timing.ratio < timing.target]
print(f"\n{len(timings) - len(missed)} of {len(timings)} targets met.")
for timing in sorted(missed, key=lambda timing: timing.target / timing.ratio):
    print(timing)
