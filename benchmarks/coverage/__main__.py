"""Runs the study, and exits 1 if an interval covers too seldom or a test rejects too often."""

import argparse
import sys

from benchmarks.coverage.report import faults, line, table
from benchmarks.coverage.study import SAMPLES, results_of, scenarios


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.coverage", description=__doc__)
    parser.add_argument("--every", action="store_true", help="list every metric and population")
    parser.add_argument("--samples", type=int, default=SAMPLES, help="of each population")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the scenarios whose function has this name")
    options = parser.parse_args()
    results = []
    for scenario in scenarios():
        if options.only not in ("", scenario[0].__name__):
            continue
        found = results_of(scenario, options.samples, options.seed)
        results += found
        if options.every:
            print(*map(line, found), sep="\n", flush=True)
    print(table(results), end="\n\n")
    failed = [(fault, result) for result in results for fault in faults(result)]
    print(
        f"Of {len(results)} cases, these miss a target:" if failed else "No case misses a target."
    )
    for fault, result in sorted(failed):
        print(f"{fault}: {line(result)}")
    return any(fault != "wide" for fault, _ in failed)


if __name__ == "__main__":
    sys.exit(main())
