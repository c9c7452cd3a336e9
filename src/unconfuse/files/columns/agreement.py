"""How far one column's labels agree with another's, over all the rows of a run."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from unconfuse.files.stack import Stack
from unconfuse.files.table import FileTable
from unconfuse.tally.labels import Label
from unconfuse.tally.spelling import MISSING_AMONG_NUMBERS, likeness, tidy

FEW_CLASSES = 20

PairCounts = Mapping[tuple[str, str], int]


class Agreement(NamedTuple):
    """A column set against another, which is the reference."""

    #: The share of its values that are classes of the reference, and the reverse.
    within: float = 0
    covering: float = 0
    #: Cohen's kappa, which is 0 for unrelated columns however rare a class is.
    kappa: float = 0
    #: How far chance moves kappa: about one standard error.
    noise: float = 1
    #: How many classes it has.
    classes: int = 0
    is_copy: bool = False

    @property
    def overlaps(self) -> bool:
        """Whether the two columns have a fair part of their values in common."""
        return max(self.within, self.covering) >= 0.3

    @property
    def has_same_classes(self) -> bool:
        """Whether it holds the reference's classes, allowing for rare and stray ones."""
        return self.within >= 0.8 and self.covering >= 0.4

    @property
    def is_related(self) -> bool:
        """Whether it agrees more than chance could explain."""
        return self.kappa > 3 * self.noise

    def is_better_than(self, other: "Agreement") -> bool:
        """Whether it agrees clearly better with the same reference."""
        return self.kappa > other.kappa + self.noise


class Agreements:
    """Sets a stack's columns against each other. Each pair is counted once."""

    def __init__(self, table: Stack, na: Sequence[str]) -> None:
        self._table = table
        self._known: dict[tuple[int, int], Agreement] = {}
        missing = MISSING_AMONG_NUMBERS | {str(text).casefold() for text in na} | {""}
        self.meaning: Callable[[str], Label] = cache(
            lambda text: None if tidy(text).casefold() in missing else likeness(tidy(text))
        )

    def of(self, indices: Sequence[int], reference: int) -> dict[int, Agreement]:
        """Each column against the reference. Those that may hold its classes share one pass."""
        new = [at for at in indices if (at, reference) not in self._known]
        self._known |= {(at, reference): self.in_sample(at, reference) for at in new}
        if not (self._table.is_whole or self.holds_ids(reference)):
            alike = [at for at in new if self._may_be_alike(at, reference)]
            for at, pairs in self._counted(alike, reference).items():
                self._known[at, reference] = self._measured(pairs)
        return {at: self._known[at, reference] for at in indices}

    def in_sample(self, at: int, reference: int) -> Agreement:
        """From the first rows only, which is enough for advice."""
        if self.holds_ids(at) and not self.holds_ids(reference):
            return Agreement()
        return self._measured(Counter((row[at], row[reference]) for row in self._table.sample))

    def holds_ids(self, at: int) -> bool:
        """Whether nearly every row has a value of its own, as ids, texts and scores have."""
        values = self._table.values(at)
        return len(set(values)) > max(0.95 * len(values), FEW_CLASSES)

    def _may_be_alike(self, at: int, reference: int) -> bool:
        # The first rows of a sorted file may show only one class of the reference.
        first = self._known[at, reference]
        return first.within >= 0.3 or (0 < first.classes <= FEW_CLASSES and first.covering > 0)

    def _counted(self, columns: Sequence[int], reference: int) -> dict[int, PairCounts]:
        def select(table: FileTable, indices: list[int]) -> str:
            counts = (f"histogram(coalesce({table.label(indices[at])}, ''))" for at in columns)
            return ", ".join([table.label(indices[reference]), *counts])

        pairs: dict[int, Counter[tuple[str, str]]] = {at: Counter() for at in columns}
        for theirs, *histograms in self._table.ask(select, "GROUP BY ALL") if columns else ():
            for at, histogram in zip(columns, histograms, strict=True):
                pairs[at].update({(mine, theirs or ""): n for mine, n in histogram.items()})
        return dict(pairs)

    def _measured(self, pairs: PairCounts) -> Agreement:
        mine: Counter[Label] = Counter()
        theirs: Counter[Label] = Counter()
        same = 0
        for texts, rows in pairs.items():
            one, other = map(self.meaning, texts)
            if one is not None and other is not None:
                mine[one] += rows
                theirs[other] += rows
                same += rows * (one == other)
        if not (total := mine.total()):
            return Agreement()
        by_chance = sum(rows * theirs[label] for label, rows in mine.items()) / total
        return Agreement(
            within=sum(rows for label, rows in mine.items() if label in theirs) / total,
            covering=sum(rows for label, rows in theirs.items() if label in mine) / total,
            kappa=(same - by_chance) / (total - by_chance) if by_chance < total else 0,
            noise=total**-0.5,
            classes=len(mine),
            is_copy=same == total,
        )
