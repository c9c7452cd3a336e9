"""Runs the study, and exits 1 if any interval covers less than the floor."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks.coverage.study import results_of, scenarios, table
from benchmarks.coverage.trials import FLOOR


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.coverage", description=__doc__)
    parser.add_argument("--every", action="store_true", help="also list every figure and scenario")
    every = parser.parse_args().every
    results = []
    with ProcessPoolExecutor() as pool:
        for found in pool.map(results_of, scenarios()):
            results += found
            if every:
                print(*found, sep="\n", flush=True)
    print(table(results))
    short = [result for result in results if result.falls_short]
    withheld = sum(result.ours.is_rare for result in results)
    print(
        f"\nOf {len(results):,} figures in their scenarios, {withheld} nearly always have no "
        f"interval, and {len(short)} cover less than {FLOOR:.0%}.",
        *short,
        sep="\n",
    )
    return bool(short)


if __name__ == "__main__":
    sys.exit(main())
