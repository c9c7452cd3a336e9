"""What a comparison of two models amounts to, in words."""

from collections.abc import Mapping

import numpy as np

from unconfuse.summary.model import Pair, Summary
from unconfuse.summary.words import decimal, exact_percent, p_phrase, with_interval


def verdict_of(pair: Pair, titles: Mapping[str, str], lower: set[str], level: float) -> str:
    def standing(key: str) -> int:
        """1 where b is clearly better, -1 where clearly worse, else 0."""
        estimate, _, p = pair.differences[key]
        clear = p < 1 - level if p == p else estimate.low > 0 or estimate.high < 0
        return int(np.sign(estimate.value)) * (-1 if key in lower else 1) if clear else 0

    def reaches_zero(key: str) -> bool:
        estimate = pair.differences[key].estimate
        return estimate.low <= 0 <= estimate.high

    def name(key: str) -> str:
        title = titles[key]
        return title[0].lower() + title[1:] if title[1:2].islower() else title

    lead = next(iter(titles))
    estimate, alone, p = pair.differences[lead]
    test = f", {p_phrase(p)}" if p == p else ""
    if standing(lead):
        verdict = (
            f"{pair.b} is {'better' if standing(lead) > 0 else 'worse'} than {pair.a} in "
            f"{name(lead)}: {with_interval(estimate, signed=True)}{test}."
        )
        if reaches_zero(lead):
            verdict += " The interval is more cautious than the test, and still reaches 0."
    elif estimate.low != estimate.low:
        verdict = (
            f"These rows cannot rank {pair.a} and {pair.b} by {name(lead)}: {estimate.reason}."
        )
    else:
        verdict = (
            f"These rows do not show whether {pair.b} or {pair.a} is better in {name(lead)}{test}. "
            f"A real difference is not ruled out: {pair.b} minus {pair.a} could be anywhere from "
            f"{decimal(estimate.low, signed=True)} to {decimal(estimate.high, signed=True)}."
        )
        if not reaches_zero(lead):
            verdict += (
                " That range is for this pair alone, while the test allows for every pair."
                if alone < 1 - level
                else " The test is more cautious than that range, so the case is borderline."
            )
    others = [key for key in titles if standing(key) not in (0, standing(lead))]
    for word, side in (("better", 1), ("worse", -1)):
        if names := [
            name(key) for key in others if standing(key) == side and not reaches_zero(key)
        ]:
            verdict += f" {pair.b} is clearly {word} in {', '.join(names[:4])}."
    return verdict


def unranked(pair: Pair, models: Mapping[str, Summary]) -> str:
    """What a verdict under a prevalence leaves out."""
    first, second = (models[name].projection for name in (pair.a, pair.b))
    if not (first and second):
        return ""
    words = " Figures that move with the prevalence are not ranked."
    if "expected_cost" in first.figures:
        a, b = (decimal(one.figures["expected_cost"].estimate.value) for one in (first, second))
        share = exact_percent(first.prevalence)
        words += f" At {share}, {pair.b} would cost {b} a row, and {pair.a} {a}."
    return words
