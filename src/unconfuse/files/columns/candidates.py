"""Which columns may play which part, going by their names and their values."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from unconfuse.count.score_headings import ClassNames
from unconfuse.count.written_numbers import as_float, as_floats
from unconfuse.files import headings
from unconfuse.files.columns.agreement import Agreement, Agreements
from unconfuse.files.options import ReadOptions
from unconfuse.files.stack import Stack
from unconfuse.tally.labels import known_pair
from unconfuse.tally.spelling import tidy

LISTS = ("list", "array")

_MOST_CLASSES = 50_000


class Columns:
    """What the columns that the user has given no part are called, and what they hold."""

    def __init__(
        self, table: Stack, wanted: ReadOptions, passed_over: Collection[int] = ()
    ) -> None:
        self.table = table
        self.wanted = wanted
        self.agreements = Agreements(table, wanted.declared.na)
        named = [*wanted.judged_columns(), wanted.counts or None, wanted.weights, wanted.clusters]
        named += wanted.details.values()
        taken = {table.find(name) for name in named if name is not None} | set(passed_over)
        # A report by class groups on a label column, so naming it as a group does not use it up.
        self.groups = set(map(table.find, wanted.groups))
        self.free = [at for at in range(len(table.names)) if at not in taken]
        self._numbers: dict[int, list[float | None]] = {}

    @property
    def has_free_text(self) -> bool:
        """Whether the user has said that the model's answers are free text."""
        return self.wanted.declared.extract or self.wanted.declared.extract_pattern is not None

    def numbers(self, at: int) -> list[float | None]:
        """The first values of a column that are not missing, with None for those that are text."""
        if at not in self._numbers:
            cells = [cell for row in self.table.sample[:100] if (cell := row[at].strip())]
            cells = cells or self.table.values(at)[:100]
            read = zip(as_floats(cells), cells, strict=True)
            meaning = self.agreements.meaning
            self._numbers[at] = [
                number for number, cell in read if number is not None or meaning(cell) is not None
            ]
        return self._numbers[at]

    def is_numeric(self, at: int) -> bool:
        numbers = self.numbers(at)
        return 10 * numbers.count(None) < len(numbers)

    def is_fractional(self, at: int) -> bool:
        return self.is_numeric(at) and any(
            (as_float(value) or 0) % 1 > 0 for value in set(self.table.values(at))
        )

    def holds_scores(self, at: int) -> bool:
        """Whether a column that is named as a prediction holds fractions, in any row."""
        table = self.table
        if table.is_whole or len(set(table.values(at))) > 1 or not self.is_numeric(at):
            return self.is_fractional(at)
        # In a file that is sorted by its score, the first rows may all be 0.
        found = table.ask(lambda file, indices: f"bool_or({file.number(indices[at])} % 1 > 0)")
        return any(is_found for (is_found,) in found)

    def without_groups(self, indices: Iterable[int]) -> list[int]:
        indices = list(indices)
        return [at for at in indices if at not in self.groups] or indices

    def alike(self, reference: int, among: Iterable[int] | None = None) -> dict[int, Agreement]:
        """The columns that hold another's classes, with those that agree best first."""
        names = self.table.names
        indices = [
            at
            for at in (self.free if among is None else among)
            if at != reference
            and at not in self.groups
            and not headings.is_verdict(names[at])
            and not self.is_fractional(at)
        ]
        found = self.agreements.of(indices, reference)
        # A copy is seldom what was meant, so it comes last.
        ranked = sorted(indices, key=lambda at: (found[at].is_copy, -found[at].kappa))
        return {
            at: found[at]
            for at in ranked
            if found[at].has_same_classes and (found[at].classes > 1 or found[at].covering == 1)
        }

    def alike_by_design(self, reference: int) -> list[int]:
        """The columns that hold another's classes, where that cannot be chance.

        Any feature may hold 0 and 1, or yes and no, so such a column must be the only other one.
        """
        classes = set(map(self.agreements.meaning, set(self.table.values(reference)))) - {None}
        pair = known_pair(classes)
        are_common = not any(isinstance(label, str) for label in classes) or (
            pair is not None and pair[0] in ("no", "n")
        )
        names = self.table.names
        rest = [
            at
            for at in self.free
            if at != reference and at not in self.groups and not headings.is_index(names[at])
        ]
        if are_common and len(rest) > 1:
            return []
        rest = [
            at for at in rest if not (headings.is_remark(names[at]) or headings.is_score(names[at]))
        ]
        return [at for at, one in self.alike(reference, rest).items() if not one.is_copy]


class Candidates:
    """The columns that may be the model's, once the actual labels are known."""

    def __init__(self, columns: Columns, actual: int) -> None:
        self.columns = columns
        self.table = columns.table
        self.wanted = columns.wanted
        self.actual = actual
        self.free = [at for at in columns.free if at != actual]

    @cached_property
    def classes(self) -> set[str]:
        """Every label in the actual column, and in the column of predictions if there is one."""
        table, labels = self.table, set()
        for at in [self.actual, *self.predicted[:1]]:
            labels.update(table.values(at) if table.is_whole else self._distinct(at))
        return {tidy(label) for label in labels if label and tidy(label)}

    def _distinct(self, at: int) -> list[str]:
        def labels(*, sifted: bool) -> list[str]:
            rows = self.table.ask(
                lambda file, indices: f"DISTINCT {file.label(indices[at])}",
                f"LIMIT {_MOST_CLASSES}",
                sifted=sifted,
            )
            return [label for (label,) in rows if label]

        # Sifting reads every column, and matters only where the header comes again.
        found = labels(sifted=False)
        heading = self.table.names[at].casefold()
        is_repeated = any(label.strip(" \ufeff").casefold() == heading for label in found)
        return labels(sifted=True) if is_repeated else found

    @cached_property
    def other_labels(self) -> list[int]:
        """The columns that are named like the actual one, and hold its classes."""
        names = self.table.names
        named = [at for at in self.free if headings.actual_rank(names[at])]
        alike = self.columns.alike(self.actual, named)
        return [
            at
            for at, one in alike.items()
            if not one.is_copy and (one.is_related or headings.actual_rank(names[at]) == 2)
        ]

    @cached_property
    def _scores_named_as_predictions(self) -> list[int]:
        named = [at for at in self.free if headings.predicted_rank(self.table.names[at])]
        if named and self.columns.is_fractional(self.actual):
            return []
        names = self.table.names
        # A list of scores has a column for each of its indices.
        return [
            at
            for at in named
            if self.columns.holds_scores(at)
            or (self.table.kinds[at] in LISTS and self._has_scores_in(names[at]))
        ]

    def _has_scores_in(self, name: str) -> bool:
        indices = [at for at in self.free if self.table.names[at].startswith(f"{name}[")]
        return any(map(self.columns.is_fractional, indices))

    @cached_property
    def predicted(self) -> list[int]:
        """The columns that are named as predictions, or else hold the actual classes."""
        columns, names = self.columns, self.table.names
        ranks = {
            at: headings.predicted_rank(names[at])
            for at in self.free
            if at not in self._scores_named_as_predictions
        }
        stated = [at for at, rank in ranks.items() if rank == 2]
        if len(stated) > 1:
            # A map, or a coding that the checks on viewing will explain, may part them all.
            stated = self._overlapping(stated) or stated
        loose = [at for at, rank in ranks.items() if rank]
        found = stated or self._overlapping(loose)
        if not found and columns.has_free_text:
            # Free text shares few values with the classes, so only a name can point to it.
            found = loose or [at for at in ranks if headings.is_reply(names[at])]
        if not found:
            alike = sorted(ranks.keys() & columns.alike_by_design(self.actual))
            found = [at for at in alike if not headings.actual_rank(names[at])]
        return columns.without_groups(found)

    def _overlapping(self, indices: Sequence[int]) -> list[int]:
        found = self.columns.agreements.of(indices, self.actual)
        return [at for at in indices if self.table.kinds[at] in LISTS or found[at].overlaps]

    @cached_property
    def scores(self) -> list[int]:
        """The columns whose names speak of a score or of a class, the likeliest first."""
        columns, names = self.columns, self.table.names
        classes = ClassNames(set(self.table.values(self.actual)))
        found = [
            at
            for at in self.free
            if headings.is_score(names[at])
            or at in self._scores_named_as_predictions
            or (classes.known(names[at]) is not None and columns.is_fractional(at))
        ]
        found = [at for at in found if at not in columns.groups and columns.is_numeric(at)]
        return sorted(
            found,
            key=lambda at: (not self.is_firm_score(at), not headings.is_probability(names[at])),
        )

    def is_firm_score(self, at: int) -> bool:
        return headings.is_firm_score(self.table.names[at], self.table.names[self.actual])
