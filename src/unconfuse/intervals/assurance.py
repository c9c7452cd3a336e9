"""How many errors a sample may show, if a limit on their rate is to hold on new data."""

from bisect import bisect_left
from math import ceil, log1p


def assured_count(trials: int, limit: float, assurance: float) -> int | None:
    """The most errors whose one-sided Clopper-Pearson bound is within the limit, if any is."""
    from scipy.special import betainc

    if limit >= 1:
        return trials

    def too_many(errors: int) -> bool:
        return bool(betainc(errors + 1.0, float(trials - errors), limit) < assurance)

    first = bisect_left(range(trials), True, key=too_many)
    return first - 1 if first else None


def rows_needed(limit: float, assurance: float) -> int:
    """The fewest rows that assure a limit above 0, which they do only if none is an error."""
    return 0 if limit >= 1 else ceil(log1p(-assurance) / log1p(-limit))
