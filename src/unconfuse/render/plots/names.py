"""What pictures call classes and models."""

from collections import Counter
from collections.abc import Iterable

from unconfuse.summary.words import class_title
from unconfuse.tally.view import Classes

_LONGEST_NAME = 32


def class_titles(classes: Classes, places: Iterable[int]) -> dict[int, str]:
    """By place. Classes that share a name are told apart by their labels."""
    titles = {place: class_title(classes, place) for place in places}
    times = Counter(titles.values())
    return {
        place: f"{title} ({classes.labels[place]})"
        if times[title] > 1 and place < len(classes.labels) and title != str(classes.labels[place])
        else title
        for place, title in titles.items()
    }


def brief(name: str) -> str:
    """A user's name, short enough for a title or a legend."""
    return name if len(name) <= _LONGEST_NAME else f"{name[:20]}…{name[-11:]}"
