"""Numbers and classes in words, as findings and every format write them."""

import math

from unconfuse.errors import counted
from unconfuse.inference.estimate import Estimate
from unconfuse.metrics.table import Outcomes
from unconfuse.summary.model import Group, ProjectionSummary
from unconfuse.tally.view import Classes

NO_ANSWER = "no answer"
_NOISE = 1e-12

#: Each cell of a two-by-two table: its name, and what it means.
CELLS = {
    "tp": ("true positive", "found"),
    "fn": ("false negative", "Type II errors: misses"),
    "fp": ("false positive", "Type I errors: false alarms"),
    "tn": ("true negative", "rightly left alone"),
}


def decimal(value: float, *, signed: bool = False, digits: int | None = None) -> str:
    """Three decimals, or more where those would pass a value off as 0 or 1."""
    if not math.isfinite(value):
        return "undefined" if value != value else "infinite" if value > 0 else "-infinite"
    digits = _digits(value) if digits is None else digits
    sign, size = "+" * signed, abs(value)
    if size < _NOISE:
        return f"{0:.{digits}f}"
    if size < 1e-6 or size >= 1e15:
        return f"{value:{sign}.1e}"
    while digits < 9 and size < 1 - _NOISE and round(size, digits) in (0, 1):
        digits += 1
    return f"{value:{sign},.{digits}f}"


def _digits(value: float) -> int:
    size = abs(value)
    if 1e-6 <= size < 0.005:
        return 1 - math.floor(math.log10(size))
    return 0 if size >= 10_000 else 1 if size >= 100 else 2 if size >= 10 else 3


def decimals(estimate: Estimate, *, signed: bool = False) -> tuple[str, str, str]:
    """A value and its interval's ends, with enough decimals to tell the ends apart."""
    digits, width = _digits(estimate.value), estimate.high - estimate.low
    while digits < 6 and 0 < width < 10.0**-digits:
        digits += 1
    value, low, high = (decimal(one, signed=signed, digits=digits) for one in estimate[:3])
    return value, low, high


def percent(share: float) -> str:
    if share != share:
        return "undefined"
    digits = 0 if 0.1 <= share <= 0.99 or share in (0, 1) else 1
    while digits < 8 and 0 < share < 1 and round(share * 100, digits) in (0, 100):
        digits += 1
    return f"{share * 100:.{digits}f}%"


def exact_percent(share: float) -> str:
    """A level or a prevalence that the user gave."""
    return f"{share * 100:.10g}%"


def amount(value: float) -> str:
    """A count, or a sum of weights."""
    if value == int(value):
        return f"{int(value):,}"
    return f"{value:,.1f}" if abs(value) >= 10 else f"{value:.3g}"


def threshold_text(threshold: float) -> str:
    """Every digit that it takes to get the same matrix when typed back in."""
    return repr(float(threshold)).removesuffix(".0")


def p_value(p: float) -> str:
    if p != p:
        return "undefined"
    return "<0.0001" if p < 0.0001 else f"{p:.3f}" if p >= 0.01 else f"{p:#.3g}"


def p_phrase(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p_value(p)}"


def with_interval(estimate: Estimate, *, signed: bool = False) -> str:
    value, low, high = decimals(estimate, signed=signed)
    return value if estimate.low != estimate.low else f"{value} ({low} to {high})"


def class_title(classes: Classes, place: int) -> str:
    return NO_ANSWER if place == len(classes.labels) else classes.title(place)


def class_word(classes: Classes, place: int) -> str:
    """A class as it reads inside a sentence, where a bare number would be taken for a count."""
    title = class_title(classes, place)
    if not title.lstrip("-").replace(".", "").isdigit():
        return title
    if classes.positive is not None:
        return "positive" if place == classes.positive else "negative"
    return f"class {title}"


def group_title(group: Group) -> str:
    return " / ".join("(missing)" if value is None else str(value) for value in group)


def headline(classes: Classes, c: Outcomes, *, weighted: bool = False) -> str:
    """The positive class's four cells as one sentence."""
    positive = classes.need_positive("This sentence")
    yes, no = class_word(classes, positive), class_word(classes, 1 - positive)
    tp, cases, fp, others = (part.item() for part in (c.tp, c.positives, c.fp, c.negatives))
    return (
        f"{'By weight, the' if weighted else 'The'} model finds {amount(tp)} of {amount(cases)} "
        f"{yes} case{'s' * (cases != 1)}, and raises {amount(fp)} false alarm{'s' * (fp != 1)} "
        f"among {amount(others)} {no} one{'s' * (others != 1)}."
    )


def in_the_field(classes: Classes, projection: ProjectionSummary) -> str:
    """What an alarm is worth at the real prevalence, in cases if their number is known."""
    yes = class_word(classes, classes.need_positive("A prevalence"))
    precision, lowest, *_ = projection.figures["precision"].estimate
    if not precision > 0:
        worth = "no alarm is real" if precision == 0 else "it is not known what an alarm is worth"
    elif precision == 1 and lowest < 1:
        worth = f"no false alarm was seen, yet as few as {percent(lowest)} of alarms may be real"
    elif precision < 0.4:
        worth = f"1 alarm in {round(1 / precision):,} is real"
    else:
        worth = f"{percent(precision)} of alarms are real"
    expected = {cell: estimate.value for cell, estimate in projection.expected.items()}
    if projection.volume is None or any(value != value for value in expected.values()):
        return f"Where {exact_percent(projection.prevalence)} of cases are {yes}, {worth}."
    tp, fn, fp = (round(expected[cell]) for cell in ("tp", "fn", "fp"))
    return (
        f"Of {projection.volume.size:,} {projection.volume.unit}, expect "
        f"{counted(fp, 'false alarm')} for {counted(tp, f'{yes} case')} caught and {fn:,} missed: "
        f"{worth}."
    )
