"""Which class each column of a frame of scores belongs to."""

from collections.abc import Collection, Sequence
from typing import Any

from unconfuse.counting.objects import column_names
from unconfuse.tally.labels import Label, plain


def headings_of(scores: Any) -> list[Label]:
    return list(map(plain, column_names(scores)))


def headed_classes(headings: Sequence[Label], wanted: Collection[Label]) -> list[Label] | None:
    """The class of each column, if the headings name every wanted class and are not positions."""
    if list(headings) == list(range(len(headings))):
        return None
    # Headings such as p_cat or P(cat) end in their class, and must not be paired by position.
    endings = [
        max(
            (one for one in wanted if str(heading).rstrip(")").endswith(str(one))),
            key=lambda label: len(str(label)),
            default=heading,
        )
        for heading in headings
    ]
    for classes in (list(headings), endings):
        if len(set(classes)) == len(classes) and set(wanted) <= set(classes):
            return classes
    return None
