"""The targets of the study, and its table."""

from collections import defaultdict

import numpy as np

LEAST_COVERAGE, MOST_SIZE = 0.9, 0.065
#: An interval may be this much wider than a standard one that covers at least `RIVAL`.
MOST_WIDTH, RIVAL = 1.25, 0.92
#: An interval that fewer samples get has too few of them to be judged.
LEAST_GIVEN = 0.2


def is_judged(result):
    return result.given >= LEAST_GIVEN


def faults(result):
    """The targets that a result misses. A coverage of NaN is a miss."""
    if not is_judged(result) or result.family.startswith("A few noisy"):
        return []
    missed = {
        "coverage": not result.coverage >= LEAST_COVERAGE,
        "size": result.size > MOST_SIZE,
        "wide": result.standard_coverage >= RIVAL and not result.width <= MOST_WIDTH,
    }
    return [name for name, is_missed in missed.items() if is_missed]


def line(result):
    size = "" if np.isnan(result.size) else f" | rejects {result.size:.1%}"
    return (
        f"{result.family} | {result.metric} | {result.population} | given {result.given:.0%} | "
        f"covers {result.coverage:.1%} | standard {result.standard_coverage:.1%} | "
        f"width x{result.width:.2f}{size}"
    )


def table(results):
    """Markdown, with a row for each family of intervals."""
    families = defaultdict(list)
    for result in filter(is_judged, results):
        families[result.family].append(result)
    lines = [
        "| Interval | Cases | Coverage: lowest, median | Standard's | Width: median, most | Size |",
        "| --- | --: | --: | --: | --: | --: |",
    ]
    for family, cases in families.items():
        ours, theirs = np.array([[one.coverage, one.standard_coverage] for one in cases]).T
        widths = [one.width for one in cases if one.standard_coverage >= RIVAL]
        sizes = [one.size for one in cases if not np.isnan(one.size)]
        cells = [
            family,
            str(len(cases)),
            f"{ours.min():.1%}, {np.median(ours):.1%}",
            f"{theirs.min():.1%}, {np.median(theirs):.1%}" if theirs.any() else "",
            f"{np.median(widths):.2f}, {max(widths):.2f}" if widths else "",
            f"{max(sizes):.1%}" if sizes else "",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
