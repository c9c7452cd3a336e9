"""Every family of intervals, in every scenario, and the tables of the results."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from benchmarks.coverage import matrices, scores
from benchmarks.coverage.populations import DESIGNS, POPULATIONS, SIZES
from benchmarks.coverage.trials import FLOOR, Coverage, run

FAMILIES = (
    matrices.OneModel,
    matrices.Projected,
    matrices.TwoModels,
    matrices.SimilarModels,
    matrices.Groups,
    scores.OneScore,
    scores.TwoScores,
    scores.ClassScores,
)
SAMPLES, DOUBLINGS = 200, 6
# A sample of many classes takes ten times as long.
SAMPLES_OF_MANY = 50


class Scenario(NamedTuple):
    family: type
    design: str
    population: str
    rows: int


class Result(NamedTuple):
    scenario: Scenario
    kind: str
    name: str
    ours: Coverage
    bootstrap: Coverage

    @property
    def falls_short(self):
        return not self.ours.is_rare and self.ours.share < FLOOR

    def __str__(self):
        _, design, population, rows = self.scenario
        ours, theirs = self.ours, self.bootstrap
        return (
            f"{self.kind} | {self.name} | {design} | {population} | {rows} rows | "
            f"given {ours.given} of {ours.samples} | {ours.share:.1%}, {ours.width:.3g} wide | "
            f"bootstrap {theirs.share:.1%}, {theirs.width:.3g} wide"
        )


def scenarios():
    return [
        Scenario(family, design, name, rows)
        for family in FAMILIES
        for design in family.designs
        for name, source in POPULATIONS.items()
        if family.suits(source)
        for rows in SIZES
    ]


def results_of(scenario, with_bootstrap=True):
    source = POPULATIONS[scenario.population]
    samples = SAMPLES if source.size < 100 else SAMPLES_OF_MANY
    trial = scenario.family(source, scenario.design)
    found = run(trial, scenario.rows, samples, samples * with_bootstrap, DOUBLINGS)
    return [Result(scenario, *key, *pair) for key, pair in found.items()]


def table(results):
    """Markdown: for each kind of interval and design, the lowest coverage and the median width."""
    gathered = defaultdict(lambda: defaultdict(list))
    for result in results:
        gathered[result.kind][result.scenario.design].append(result)
    lines = [
        "| Interval | Rows are | Lowest | Median | Widths at 30, 100, 1,000 rows "
        "| Bootstrap lowest | Bootstrap median | Bootstrap widths |",
        "| --- | --- | --: | --: | --- | --: | --: | --- |",
    ]
    for kind, by_design in gathered.items():
        for design in filter(by_design.__contains__, DESIGNS):
            given = [one for one in by_design[design] if not one.ours.is_rare]
            cells = [
                kind,
                _ROWS_ARE[design],
                *_summary(given, "ours"),
                *_summary(given, "bootstrap"),
            ]
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


_ROWS_ARE = {"plain": "plain", "weights": "weighted", "clusters": "clustered"}


def _summary(results, whose):
    found = [(one.scenario.rows, getattr(one, whose)) for one in results]
    found = [(rows, one) for rows, one in found if one.given]
    shares = [one.share for _, one in found]
    widths = [[one.width for rows, one in found if rows == size] for size in SIZES]
    medians = [_two_digits(np.median(some)) if some else "none" for some in widths]
    return f"{min(shares):.1%}", f"{np.median(shares):.1%}", ", ".join(medians)


def _two_digits(width):
    return np.format_float_positional(round(width, 6), 2, fractional=False, trim="-")
