"""Which columns may play which part, going by their names and their first values."""

from collections.abc import Collection, Sequence

from unconfuse.errors import InputError, listed, option
from unconfuse.files import headings
from unconfuse.files.advice import to_compare, to_type
from unconfuse.files.table import Table
from unconfuse.files.wanted import Wanted
from unconfuse.tally.labels import Label, known_pair
from unconfuse.tally.spelling import MISSING_AMONG_NUMBERS, likeness, tidy

LISTS = ("list", "array")

_FEW_CLASSES = 20


def as_float(text: str) -> float | None:
    try:
        return float(text.replace(",", "." if text.count(",") == 1 else ""))
    except ValueError:
        return None


class Candidates:
    """The columns of a table that the user has given no part."""

    def __init__(self, table: Table, wanted: Wanted, passed_over: Collection[int] = ()) -> None:
        self.table = table
        self.wanted = wanted
        named = [*wanted.judged_columns(), wanted.counts or None, wanted.weights, wanted.clusters]
        taken = {table.find(name) for name in named if name is not None}
        # A report by class groups on a label column, so naming it as a group does not use it up.
        self._groups = set(map(table.find, wanted.groups))
        self.free = [at for at in range(len(table.names)) if at not in {*taken, *passed_over}]
        self._labels: dict[int, list[Label]] = {}
        self.actual = self._actual()
        self.free = [at for at in self.free if at != self.actual]

    def present(self, at: int) -> list[str]:
        missing = MISSING_AMONG_NUMBERS | {text.casefold() for text in self.wanted.declared.na}
        return [value for value in self.table.values(at) if value.casefold() not in missing]

    def labels(self, at: int) -> list[Label]:
        if at not in self._labels:
            values = self.present(at)
            alike = {value: likeness(tidy(value)) for value in set(values)}
            self._labels[at] = [alike[value] for value in values]
        return self._labels[at]

    def is_numeric(self, at: int) -> bool:
        values = self.present(at)[:100]
        return 10 * sum(as_float(value) is not None for value in values) > 9 * len(values)

    def is_fractional(self, at: int) -> bool:
        return self.is_numeric(at) and any((as_float(one) or 0) % 1 for one in self.present(at))

    def _agreement(self, at: int, other: int) -> float:
        """The share of a column's values that another holds too."""
        theirs, mine = set(self.labels(other)), self.labels(at)
        return sum(label in theirs for label in mine) / max(len(mine), 1)

    def _fits(self, at: int, other: int) -> bool:
        return max(self._agreement(at, other), self._agreement(other, at)) >= 0.3 and not (
            self._is_numbering(at) and not self._is_numbering(other)
        )

    def _is_numbering(self, at: int) -> bool:
        return len(set(self.labels(at))) == len(self.labels(at)) > _FEW_CLASSES

    def _best(self, ranks: dict[int, int]) -> list[int]:
        return [at for at, rank in ranks.items() if rank and rank == max(ranks.values())]

    def _actual(self) -> int:
        table, wanted = self.table, self.wanted
        if wanted.actual is not None:
            return table.find(wanted.actual)
        ranks = {at: rank for at in self.free if (rank := headings.actual_rank(table.names[at]))}
        predicted = list(map(table.find, wanted.predicted)) or self._named_predicted()
        predicted = [at for at in predicted if not self.is_fractional(at)]
        if len(ranks) > 1:
            # A list in the sample has no values to go by.
            fit = [
                at
                for at in ranks
                if table.kinds[at] in LISTS
                or any(self._fits(at, other) for other in predicted)
                or (not predicted and len(set(self.labels(at))) <= 2)
            ]
            ranks = {at: ranks[at] for at in self._without_groups(fit or list(ranks))}
        found = self._best(ranks)
        if not found and len(predicted) == 1:
            found = self._by_values(predicted[0])
        if len(found) == 1:
            return found[0]
        raise self._no_actual(found)

    def _no_actual(self, found: Sequence[int]) -> InputError:
        table, wanted = self.table, self.wanted
        if found:
            return InputError(
                f"{table.name} has several columns that may be the actual label: "
                f"{table.titles(found)}.",
                "Name one" + to_type(wanted, actual=table.names[found[0]]),
            )
        options = {"actual": "COLUMN"}
        if not (wanted.judged_columns() or self._named_predicted() or self._named_scores()):
            options["score" if wanted.purpose == "threshold" else "predicted"] = "COLUMN"
        headless = table.separator and any(
            name in table.values(at) for at, name in enumerate(table.names)
        )
        return InputError(
            f"No column of {table.name} is named like the actual label. {table.listing()}",
            ("If that is a row of data, put a header above it. " if headless else "")
            + "Say which is which"
            + to_type(wanted, **options),
        )

    def _without_groups(self, places: list[int]) -> list[int]:
        return [at for at in places if at not in self._groups] or places

    def _named_predicted(self) -> list[int]:
        return [at for at in self.free if headings.predicted_rank(self.table.names[at])]

    def _named_scores(self) -> list[int]:
        return [at for at in self.free if headings.is_score(self.table.names[at])]

    def _by_values(self, other: int) -> list[int]:
        """The columns that hold the same classes as another, where that cannot be chance."""
        classes = set(self.labels(other))
        pair = known_pair(classes)
        common = not any(isinstance(label, str) for label in classes) or (
            pair is not None and pair[0] in ("no", "n")
        )
        rest = [
            at
            for at in self.free
            if at != other
            and at not in self._groups
            and not headings.is_index(self.table.names[at])
        ]
        if common and len(rest) > 1:
            return []
        return [at for at in rest if self._mirrors(at, other)]

    def _mirrors(self, at: int, other: int) -> bool:
        name = self.table.names[at]
        if headings.is_remark(name) or headings.is_score(name) or self._is_numbering(at):
            return False
        return min(self._agreement(at, other), 2 * self._agreement(other, at)) >= 0.8

    def other_labels(self) -> list[int]:
        """The columns that are named like the actual one, and hold its classes."""
        named = [at for at in self.free if headings.actual_rank(self.table.names[at])]
        return [at for at in named if self._mirrors(at, self.actual)]

    def _is_score_by_values(self, at: int) -> bool:
        return self.is_fractional(at) and not self.is_fractional(self.actual)

    def predicted(self) -> list[int]:
        names = self.table.names
        found = [at for at in self._named_predicted() if not self._is_score_by_values(at)]
        fit = [
            at
            for at in found
            if self.table.kinds[at] in LISTS
            or self._fits(at, self.actual)
            # A map, or a coding that the checks on viewing will explain, may lie between them.
            or (len(found) == 1 and headings.predicted_rank(names[at]) == 2)
        ]
        fit = fit or [at for at in found if headings.predicted_rank(names[at]) == 2]
        best = self._best({at: headings.predicted_rank(names[at]) for at in fit})
        return self._without_groups(best) or [
            at for at in self._by_values(self.actual) if not headings.actual_rank(names[at])
        ]

    def scores(self) -> list[int]:
        """Probabilities first. A column named after a class is that class's score."""
        classes = {headings.folded(value) for value in set(self.table.values(self.actual))}
        names = self.table.names
        found = [
            at
            for at in self.free
            if headings.is_score(names[at])
            or (headings.predicted_rank(names[at]) and self._is_score_by_values(at))
            or (headings.folded(names[at]) in classes and self.is_fractional(at))
        ]
        found = [at for at in found if at not in self._groups and self.is_numeric(at)]
        return sorted(found, key=lambda at: not headings.is_probability(names[at]))

    def several(self, what: str, keyword: str, places: Sequence[int]) -> InputError:
        names = [self.table.names[at] for at in places]
        return InputError(
            f"{self.table.name} has several columns that may be {what}: {listed(names, 12)}.",
            "Name one"
            + to_type(self.wanted, **{keyword: names[0]})
            + to_compare(self.wanted, keyword, names[:12]),
        )

    def none(self, what: str, keyword: str) -> InputError:
        table = self.table
        if keyword == "score":
            likely = [at for at in self.free if self.is_fractional(at)]
        else:
            likely = [at for at in self.free if self._mirrors(at, self.actual)]
        also = f", or a score with {option('score').rstrip('=')}" if keyword != "score" else ""
        return InputError(
            f"No column of {table.name} is named like {what}. {table.listing()}",
            f"Name it{also}"
            + to_type(self.wanted, **{keyword: table.names[likely[0]] if likely else "COLUMN"}),
        )
