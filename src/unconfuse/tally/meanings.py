"""What the labels of a tally mean, and the classes that they make."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, repeat

import numpy as np

from unconfuse.errors import Culprit, InputError, counted, either, listed, option, quoted
from unconfuse.tally.arrays import Array, Bools, Codes
from unconfuse.tally.class_scores import scored_classes
from unconfuse.tally.codings import Column, mismatch, mixed_types
from unconfuse.tally.labels import (
    Label,
    Ordering,
    Text,
    in_order,
    known_pair,
    longer_order,
    positive_place,
)
from unconfuse.tally.spelling import Finder, blame, read_classes
from unconfuse.tally.table import (
    ACTUAL,
    CLASS_SCORES,
    PREDICTED,
    Key,
    Tally,
    is_prediction,
)
from unconfuse.tally.view import Classes, View

STAYS, _MISSING_ACTUAL, _MISSING_PREDICTED, _IGNORED = range(4)
_MANY_CELLS = 100_000


class Meanings:
    """What each label of the actual and predicted keys means."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.declared = declared = tally.declared
        self.notes: tuple[str, ...] = ()
        # The meanings of a key's labels, followed by those of its order.
        self.meanings: dict[str, Sequence[Label]] = {
            name: [*key.labels, *key.order] if key.order else key.labels
            for name, key in tally.keys.items()
            if name == ACTUAL or is_prediction(name)
        }
        self.types = set(map(type, chain(*self.meanings.values())))
        self.from_text = Text in self.types
        if self.from_text:
            spelled, self.notes = read_classes(tally, list(self.meanings))
            self.meanings.update(spelled)
        self._finder: Finder | None = None
        self.score_classes = [self.find(label) for label in declared.score_classes]
        if declared.relabel:
            self._relabel()
        self.ignored = {self.find(label) for label in declared.ignore}

    def find(self, value: Label) -> Label:
        if self._finder is None:
            labels = [label for column in self.meanings.values() for label in column]
            exact = self.declared.exact_labels
            self._finder = Finder(labels, from_text=self.from_text, exact=exact)
        return self._finder(value)

    def _relabel(self) -> None:
        pairs = [(self.find(old), new) for old, new in self.declared.relabel]
        present = {label for column in self.meanings.values() for label in column}
        if present.isdisjoint(old for old, _ in pairs) and not self.declared.labels:
            self.notes += (f"{option('relabel').rstrip('=')} matched no label.",)
        passing = present - {old for old, _ in pairs}
        target = Finder(passing, from_text=self.from_text, exact=self.declared.exact_labels)
        moves: dict[Label, Label] = {}
        for old, new in pairs:
            if moves.setdefault(old, target(new)) != target(new):
                raise InputError(
                    f"The map sends {quoted(old)} to both {quoted(moves[old])} and {quoted(new)}.",
                    "Give each label one target.",
                )
        self.meanings = {
            name: [moves.get(label, label) for label in column]
            for name, column in self.meanings.items()
        }
        self.score_classes = [moves.get(label, label) for label in self.score_classes]
        self.types |= {type(label) for label in moves.values()}
        self._finder = None

    def _cells(self, name: str, labels: Collection[Label]) -> Bools:
        return np.array([label in labels for label in self.meanings[name]], bool)[
            self.tally.keys[name].codes
        ]

    def fates(self) -> Codes | None:
        """Why each cell leaves, or None if all stay."""
        tally = self.tally
        unanswered = {
            name: self._cells(name, {None})
            for name, column in self.meanings.items()
            if name != ACTUAL and None in column
        }
        for name, score in tally.scores.items():
            if score.size and np.isnan(score.min()):
                unanswered[name] = np.isnan(score if score.ndim == 1 else score.max(axis=1))
        if not (unanswered or self.ignored or None in self.meanings[ACTUAL]):
            return None
        fates = np.zeros(len(tally.measures.rows), np.int8)
        fates[self._cells(ACTUAL, self.ignored)] = _IGNORED
        fates[self._cells(ACTUAL, {None})] = _MISSING_ACTUAL
        for name, cells in unanswered.items():
            cells &= fates == STAYS
            if self.declared.missing == "drop":
                fates[cells] = _MISSING_PREDICTED
            elif self.declared.missing is None and cells.any():
                raise self._missing_predictions(name, int(tally.measures.rows[cells].sum()))
        return fates

    def _missing_predictions(self, name: str, rows: int) -> InputError:
        culprit = Culprit(name, (None,))
        if name in self.meanings:
            culprit = blame(self.tally, name, self.meanings[name], [None])[1]
        return InputError(
            f"{counted(rows, 'row has', 'rows have')} no value for "
            f"{self.tally.origin.describe(name)}. Dropping missing predictions flatters a model.",
            f"Pass {option('missing', 'wrong')} to count them as errors, "
            f"or {option('missing', 'drop')} to leave them out.",
            culprit,
        )

    def seen(self, fates: Codes | None) -> dict[str, dict[Label, None]]:
        """The labels of each key in the rows that stay."""
        seen = {}
        for name, column in self.meanings.items():
            key = self.tally.keys[name]
            if fates is not None:
                column = Key(column, key.codes).take(fates == STAYS).labels
            elif key.order:
                column = column[: len(key.labels)]
            seen[name] = dict.fromkeys(column)
            seen[name].pop(None, None)
        return seen

    def classes(
        self, seen: Mapping[str, dict[Label, None]], fates: Codes | None, *, partial: bool
    ) -> Classes:
        # The actual column's spelling wins: True, not 1.
        found = dict(seen[ACTUAL])
        for labels in seen.values():
            found.update(labels)
        found.update(dict.fromkeys(self.score_classes))
        types = self.types | set(map(type, self.ignored))
        mixed = str in types and len(types) > 1 and not self.from_text
        if mixed and (fault := mixed_types(found.keys() | self.ignored)):
            raise InputError(fault.cause, fault.remedy)
        order = self._declared_order(seen) if self.declared.labels else self._own_order(found)
        if order is None and not partial:
            self._check_codings(seen, fates)
        listing = self.declared.alphabetical and not self.declared.labels
        ordering: Ordering = "alphabetical" if listing else "declared"
        if order is None:
            chosen = self.declared.positive or self.declared.negative
            if len(found) == 1 and not chosen and (pair := known_pair(found)):
                found = dict.fromkeys(pair)
            numeric = self.types <= {int, bool} and not self.score_classes
            order, ordering = (sorted(found), "numeric") if numeric else in_order(found)  # type: ignore[type-var]
        return Classes(tuple(order), ordering, positive_place(order), from_text=self.from_text)

    def _declared_order(self, seen: Mapping[str, dict[Label, None]]) -> Sequence[Label]:
        order = dict.fromkeys(map(self.find, self.declared.labels))
        for name, labels in seen.items():
            outside = [
                label for label in labels if label not in order and label not in self.ignored
            ]
            if not outside:
                continue
            rows, culprit = blame(self.tally, name, self.meanings[name], outside)
            remedy = (
                f"Add {'it' if len(outside) == 1 else 'them'} there, "
                f"fold with {option('relabel')}, or drop actual values with {option('ignore')}."
            )
            if order.keys().isdisjoint(labels):
                remedy = f"To give the classes names for display, use {option('names')}."
            raise InputError(
                f"{option('labels').rstrip('=')} lists {listed(order)}, but "
                f"{self.tally.origin.describe(name)} also holds {listed(outside)} "
                f"({counted(rows, 'row')}).",
                remedy,
                culprit,
            )
        predicted = {label for labels in (*seen.values(), self.score_classes) for label in labels}
        kept = [label for label in order if label in predicted or label not in self.ignored]
        return kept + in_order(self.ignored & predicted - order.keys())[0]

    def _own_order(self, found: Mapping[Label, None]) -> Sequence[Label] | None:
        """The order that the columns bring with them, if it covers every label."""
        order: tuple[Label, ...] | None = None
        for name, column in self.meanings.items():
            key = self.tally.keys[name]
            if key.order:
                order = longer_order(order, tuple(dict.fromkeys(column[len(key.labels) :])))
                if order is None:
                    return None
        if order is None or not found.keys() <= set(order):
            return None
        unwanted = {None, *self.ignored} - found.keys()
        return [label for label in order if label not in unwanted]

    def _check_codings(self, seen: Mapping[str, dict[Label, None]], fates: Codes | None) -> None:
        tally, actual = self.tally, seen[ACTUAL].keys()
        columns = {name: labels.keys() for name, labels in seen.items() if name != ACTUAL}
        if self.score_classes and (unscored := actual - set(self.score_classes)):
            raise InputError(
                f"There are scores for the classes {listed(self.score_classes)}, but "
                f"{tally.origin.describe(ACTUAL)} also holds {listed(in_order(unscored)[0])}.",
                either(
                    command="Give --class-scores a column for each class.",
                    python="Pass labels= with the class of each column, such as model.classes_.",
                ),
            )
        for name, labels in columns.items():
            if labels == actual:
                continue
            rows = tally.measures.rows if fates is None else tally.measures.rows[fates == STAYS]
            fault = mismatch(
                Column(tally.origin.describe(ACTUAL), actual),
                Column(tally.origin.describe(name), labels - self.ignored),
                int(rows.sum()),
                folded=bool(self.declared.positive or self.declared.negative),
            )
            if fault and fault.labels:
                count, culprit = blame(tally, name, self.meanings[name], fault.labels)
                cause = f"{fault.cause} That is so in {counted(count, 'row')}."
                raise InputError(cause, fault.remedy, culprit)
            if fault:
                raise InputError(fault.cause, fault.remedy)

    def coded(self, classes: Classes) -> View:
        tally, size = self.tally, len(classes.labels)
        places = dict(zip(classes.labels, range(size), strict=True))
        coded: dict[str, Array] = {}
        moved = False
        for name, column in self.meanings.items():
            key = tally.keys[name]
            labels = column[: len(key.labels)]
            if tuple(labels) == classes.labels[: len(labels)]:
                coded[name] = key.codes
            else:
                kind = np.int8 if len(key.codes) > _MANY_CELLS and size < 127 else np.intp
                moves: Array = np.fromiter(map(places.get, labels, repeat(size)), kind)
                coded[name] = moves[key.codes]
                moved = moved or bool(np.count_nonzero(moves[1:] <= moves[:-1]))
        scores, notes, unsettled = tally.scores, self.notes, None
        if CLASS_SCORES in scores:
            coded[PREDICTED], by_class, said, unsettled = scored_classes(
                tally, self.score_classes, places
            )
            scores, notes = {CLASS_SCORES: by_class}, notes + said
        is_matrix = len(tally.keys) == 2 and PREDICTED in coded and not (moved or scores)
        actual = coded.pop(ACTUAL)
        return View(
            classes,
            actual,
            coded,
            tally.measures,
            tally,
            tally.left_out,
            scores,
            notes=notes,
            unsettled=unsettled,
            is_matrix=is_matrix,
        )

    def annotated(self, result: View) -> View:
        """With the names, and the classes that join no average."""
        if result.unfolded:
            result = result._replace(unfolded=self.annotated(result.unfolded))
        labels = result.classes.labels
        find = Finder(labels, from_text=self.from_text, exact=self.declared.exact_labels)
        apart = {find(label) for label in self.declared.background} | self.ignored
        given = {find(label): name for label, name in self.declared.names}
        uses = Counter(given.get(label, str(label)) for label in labels)
        names = {
            label: given[label] if uses[given[label]] == 1 else f"{given[label]} ({label})"
            for label in labels
            if label in given
        }
        notes = result.notes
        if given and not names and not result.unfolded:
            notes += (f"{option('names').rstrip('=')} matched no label.",)
        unknown = [label for label in self.declared.background if find(label) not in labels]
        if unknown and not result.unfolded:
            notes += (f"No row has the background class {listed(unknown)}.",)
        if self.ignored and not result.left_out.ignored:
            notes += (f"No row has the ignored class {listed(self.declared.ignore)}.",)
        aside = tuple(place for place, label in enumerate(labels) if label in apart)
        classes = result.classes._replace(names=names, aside=aside)
        return result._replace(classes=classes, notes=notes)
