"""Numbers and classes in words, as findings and every format write them."""

import math
from collections.abc import Sequence

from unconfuse.errors import joined
from unconfuse.intervals.estimate import Estimate
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.labels import Label
from unconfuse.tally.view import Classes, View

_NOISE = 1e-12

_LONGEST_NAME = 32
_LONGEST_THRESHOLD = 9
#: Titles that start with a person's name, or with IoU, keep their capital.
_NAMES = ("Brier", "Cohen", "Dice", "Hamming", "IoU", "Jaccard")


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
    if estimate.low < 0 < estimate.high:
        # A value that happens to lie near 0 is no more exact for that.
        digits = min(digits, _digits(width))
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


def total_text(value: float) -> str:
    """A matrix's total, which is unknown where it would hold uncounted true negatives."""
    return amount(value) if value == value else "-"


def threshold_text(threshold: float) -> str:
    """Every digit that it takes to get the same matrix when typed back in."""
    return repr(float(threshold)).removesuffix(".0")


def threshold_label(threshold: float) -> str:
    """For a picture, which has no room for every digit."""
    text = threshold_text(threshold)
    return text if len(text) <= _LONGEST_THRESHOLD else f"about {decimal(threshold)}"


def p_value(p: float) -> str:
    if p != p:
        return "undefined"
    return "<0.0001" if p < 0.0001 else f"{p:.3f}" if p >= 0.01 else f"{p:#.3g}"


def p_phrase(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p_value(p)}"


def with_interval(estimate: Estimate, *, signed: bool = False) -> str:
    value, low, high = decimals(estimate, signed=signed)
    return value if estimate.low != estimate.low else f"{value} ({low} to {high})"


def class_title(classes: Classes, index: int) -> str:
    return classes.answer_title(index) if index == len(classes.labels) else classes.title(index)


def class_word(classes: Classes, index: int) -> str:
    """A class as it reads inside a sentence, where a bare number would be taken for a count."""
    title = (
        "nothing"
        if classes.has_nothing and index == classes.uncounted
        else class_title(classes, index)
    )
    if not title.lstrip("-").replace(".", "").isdigit():
        return title
    if classes.positive is not None:
        return "positive" if index == classes.positive else "negative"
    return f"class {title}"


def error_word(classes: Classes) -> str:
    """Against a comparator that is no gold standard, no answer is known to be wrong."""
    return "error" if classes.has_truth else "disagreement"


def group_title(group: Sequence[Label]) -> str:
    return " / ".join("(missing)" if value is None else str(value) for value in group)


def brief(name: str) -> str:
    """A user's name, short enough for a picture's title or legend."""
    return name if len(name) <= _LONGEST_NAME else f"{name[:20]}…{name[-11:]}"


def positive_note(classes: Classes) -> str:
    if classes.positive is None:
        return ""
    return f"Positive class: {brief(class_title(classes, classes.positive))}."


def in_sentence(title: str) -> str:
    """A metric's title inside a sentence, where `Recall` loses its capital and `PPV` does not."""
    return (
        title[0].lower() + title[1:]
        if title[1:2].islower() and not title.startswith(_NAMES)
        else title
    )


def some(titles: Sequence[str], count: int, noun: str, plural: str) -> str:
    """`classes a, b, c and 4 more`, given at least the first three titles."""
    more = [f"{count - 3:,} more"] if count > 3 else []
    return f"{noun if count == 1 else plural} {joined([*titles[:3], *more])}"


def headline(classes: Classes, c: Outcomes, *, weighted: bool = False) -> str:
    """The positive class's four cells as one sentence."""
    positive = classes.need_positive("This sentence")
    yes, no = class_word(classes, positive), class_word(classes, 1 - positive)
    tp, cases, fp, others = (part.item() for part in (c.tp, c.positives, c.fp, c.negatives))
    if not classes.has_truth:
        rest = f"on {amount(c.tn.item())} of its {amount(others)} {no} ones"
        if classes.uncounted is not None:
            rest = f"calls {amount(fp)} more {yes}"
        return (
            f"{'By weight, the' if weighted else 'The'} test agrees with the comparator on "
            f"{amount(tp)} of its {amount(cases)} {yes} results, and {rest}. "
            "Agreement does not say which of them is right."
        )
    among = f" among {amount(others)} {no} one{'s' * (others != 1)}"
    if classes.uncounted is not None:
        among = ""
    return (
        f"{'By weight, the' if weighted else 'The'} model finds {amount(tp)} of {amount(cases)} "
        f"{yes} case{'s' * (cases != 1)}, and raises {amount(fp)} false alarm"
        f"{'s' * (fp != 1)}{among}."
    )


def stretch_notes(view: View, classes: Classes) -> list[str]:
    """What a report says where stretches of time serve as its clusters."""
    if not (view.cluster and view.has_stretches):
        return []
    which = "intervals of all the rows, not of each group," if view.groups else "intervals"
    return [
        f"The {error_word(classes)}s are not spread evenly over time, so the {which} take "
        f"each of {len(view.cluster.labels)} stretches of time as a cluster."
    ]
