"""Scores that stand for no value, such as -999, because the user has said so with `na`."""

from collections.abc import Iterable

from unconfuse.tally.spelling import number_in, tidy


def missing_numbers(na: Iterable[str]) -> list[float]:
    """The numbers among the texts that mean missing."""
    numbers = (number_in(tidy(text)) for text in na)
    return [float(one) for one in numbers if isinstance(one, int | float) and type(one) is not bool]
