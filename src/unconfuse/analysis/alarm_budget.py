"""A budget of false alarms, as the false positive rate that spends it."""

import re
from numbers import Real

from unconfuse.analysis.settings import Settings
from unconfuse.errors import InputError, option
from unconfuse.tally.periods import HOURS, Clock
from unconfuse.tally.view import View

_BUDGET = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?(?:e\d\d?)?)(?: ?/ ?(hour|day|week))?")


def budget_as_fpr(budget: float | str, view: View, settings: Settings) -> tuple[float, str]:
    """The rate, and the budget in words. It is a number in some volume, or such as `100/day`."""
    match = _BUDGET.fullmatch(budget.strip()) if isinstance(budget, str) else None
    if match:
        alarms, per = float(match[1].replace(",", "")), match[2]
    elif isinstance(budget, Real) and float(budget) >= 0:
        alarms, per = float(budget), None
    else:
        raise InputError(
            f"{option('max_false_alarms', budget)} is not understood.",
            "Pass a number, 0 or more, or one for each hour, day or week, such as 100/day.",
        )
    if per:
        negatives = _negatives_a_day(view, settings, option("max_false_alarms", budget))
        negatives, words = negatives * HOURS[per] / 24, f"{'an' if per == 'hour' else 'a'} {per}"
    elif settings.volume and settings.prevalence:
        size, unit = settings.volume
        negatives, words = size * (1 - settings.prevalence), f"in {size:,} {unit}"
    else:
        raise InputError(
            f"{option('max_false_alarms')} is a number out of some volume, or for each day.",
            f"Pass it with {option('volume')} and {option('prevalence')}, or pass "
            f"{option('max_false_alarms', f'{alarms:.10g}/day')} with {option('time')}.",
        )
    return min(alarms / negatives, 1), f"at most {alarms:,.10g} false alarms {words}"


def _negatives_a_day(view: View, settings: Settings, typed: str) -> float:
    if "time" not in view.details:
        raise InputError(
            f"{typed} needs the time of each row.",
            f"Name its column with {option('time')}. Or pass a plain number, with a day's cases "
            f"as {option('volume')} and the {option('prevalence')}.",
        )
    if settings.prevalence:
        raise InputError(
            f"{typed} takes the traffic from the rows' times, and {option('prevalence')} says "
            "that real traffic differs.",
            f"Leave that out. Or pass a plain number, with a day's cases as {option('volume')}.",
        )
    if not (days := Clock(view).days()):
        raise InputError(f"{typed} needs times, and no row has one.", "Name the column of times.")
    # Rows with no time are counted too, since their alarms were raised on one of these days.
    return float(view.measures.weight_or_rows[view.actual != view.classes.positive].sum()) / days
