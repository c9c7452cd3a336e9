"""What pictures call classes and models."""

from collections.abc import Iterable

from unconfuse.summary.words import class_title
from unconfuse.tally.view import Classes

_LONGEST_NAME = 32


def class_titles(classes: Classes, places: Iterable[int]) -> list[str]:
    return [class_title(classes, place) for place in places]


def brief(name: str) -> str:
    """A user's name, short enough for a title or a legend."""
    return name if len(name) <= _LONGEST_NAME else f"{name[:20]}…{name[-11:]}"


def positive_note(classes: Classes) -> str:
    if classes.positive is None:
        return ""
    return f"Positive class: {brief(class_title(classes, classes.positive))}."
