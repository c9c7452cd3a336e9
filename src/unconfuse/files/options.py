"""What a user asks to have read from files, and the remedies that add to that request."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from unconfuse.errors import either, option
from unconfuse.options import OPTIONS
from unconfuse.tally.declared import NOTHING_DECLARED, Declared

Axis = Literal["actual", "predicted"]
Purpose = Literal["report", "threshold", "compare"]


class ReadOptions(NamedTuple):
    """The options for reading files. `api/sources.py` makes them from keywords or flags."""

    purpose: Purpose = "report"
    actual: str | None = None
    predicted: tuple[str, ...] = ()
    scores: tuple[str, ...] = ()
    #: Column names, prefixes or globs. Empty: find a column for each class. None: not asked.
    class_scores: tuple[str, ...] | None = None
    #: Each of these columns is a score, whether or not `scores` names it.
    lower_is_positive: tuple[str, ...] = ()
    #: The empty name says that no column is a count.
    counts: str | None = None
    weights: str | None = None
    clusters: str | None = None
    groups: tuple[str, ...] = ()
    label_separator: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    #: What the rows of a table of counts stand for.
    rows: Axis | None = None
    declared: Declared = NOTHING_DECLARED
    #: The command line as it was typed, to which a message may add a flag.
    command: str = ""
    #: Every option that was given, by its keyword, so that a new one needs no field here.
    options: Mapping[str, Any] = {}

    @property
    def details(self) -> dict[str, str]:
        """The columns that ride along with the cells, by their options' keywords."""
        return {key: name for key, name in self.options.items() if OPTIONS[key].is_detail}

    def judged_columns(self) -> list[str]:
        """The columns that were named as labels or scores."""
        named = (self.actual, *self.predicted, *self.scores, *self.lower_is_positive)
        return [str(name) for name in named if name is not None]

    def named_columns(self) -> list[str]:
        """Every column that was named, for any part."""
        others = [self.counts, self.weights, self.clusters, *map(self.options.get, ("on", "model"))]
        features = self.options.get("features")
        others += features if isinstance(features, list | tuple) else ()
        named = [*self.judged_columns(), *self.groups, *self.details.values(), *others]
        return [str(name) for name in named if name]


def to_type(wanted: ReadOptions, **options: str) -> str:
    """The user's own command with more options, or else those options alone."""
    return to_type_one_of(wanted, [options])


def to_type_one_of(wanted: ReadOptions, offers: Sequence[Mapping[str, object]]) -> str:
    """The same for each of several sets of options, the likeliest first."""
    between = either(command=" ", python=", ")
    typed = [between.join(option(*pair) for pair in options.items()) for options in offers]
    if wanted.command:
        return ":" + "".join(f"\n  {wanted.command} {flags}" for flags in typed)
    return f", as with {', or with '.join(typed)}."


def to_compare(wanted: ReadOptions, keyword: str, columns: list[str]) -> str:
    """How to judge several models side by side."""
    flags = " ".join(option(keyword, name) for name in columns)
    program, found, rest = wanted.command.partition(f" {wanted.purpose} ")
    if found:
        return f":\n  {program} compare {rest} {flags}"
    return " with " + either(
        command=f"unconfuse compare {flags}", python=f"{option(keyword, columns)}."
    )
