"""The first step of a view: what each label means, and which rows leave as missing or ignored.

Spellings are unified and the user's map is applied, in one way for files, frames and arrays.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, starmap

import numpy as np

from unconfuse.errors import Culprit, InputError, counted, option, option_name, quoted
from unconfuse.tally.arrays import Bools, Codes, sum_by
from unconfuse.tally.labels import NOTHING, Label, Nothing, Text
from unconfuse.tally.spelling import Finder, blame, is_exact, read_classes, typed
from unconfuse.tally.tally import ACTUAL, Key, LeftOut, Tally, is_prediction
from unconfuse.tally.view import View

#: For each key, the labels that its rows have. The dictionaries are ordered sets.
Present = dict[str, dict[Label, None]]
# After the first, these follow the fields of `LeftOut`.
KEPT, _MISSING_ACTUAL, _MISSING_PREDICTED, _IGNORED = range(4)


class CleanLabels:
    """The meaning of each label of a tally's actual and predicted keys. None is missing."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.declared = declared = tally.declared
        self.notes: tuple[str, ...] = ()
        #: For each key, the meanings of its labels, followed by those of its order.
        self.meanings: dict[str, Sequence[Label]] = {
            name: [*key.labels, *key.order] if key.order else key.labels
            for name, key in tally.keys.items()
            if name == ACTUAL or is_prediction(name)
        }
        #: The types that the labels came in, and those that they were mapped to.
        self.types = set(map(type, chain(*self.meanings.values())))
        self.from_text = Text in self.types
        if declared.extract or declared.extract_pattern is not None:
            self._extract()
        if self.from_text or str in self.types or declared.na:
            self._read_spellings()
        #: The prediction keys whose yes and no were read as the two sides.
        self.flag_keys: set[str] = set()
        self._finder: Finder | None = None
        self.score_classes = [self.find(label) for label in declared.score_classes]
        if declared.relabel:
            self._apply_map()
        self.ignored = {self.find(label) for label in declared.ignore}

    def _extract(self) -> None:
        from unconfuse.tally.extraction import extracted

        # An order of free-text answers is no order of classes.
        given = {name: self.tally.keys[name].labels for name in self.meanings if name != ACTUAL}
        self.meanings |= extracted(
            self.tally, self.meanings[ACTUAL], given, from_text=self.from_text
        )
        self.types = set(map(type, chain(*self.meanings.values())))

    def _read_spellings(self) -> None:
        given = self.meanings
        if Nothing in self.types:
            # It has no spelling, so it passes through as a missing value does.
            given = {
                name: [None if one is NOTHING else one for one in own]
                for name, own in given.items()
            }
        read, self.notes = read_classes(self.tally, given, from_text=self.from_text)
        if Nothing in self.types:
            read = {
                name: [
                    old if old is NOTHING else new for old, new in zip(own, read[name], strict=True)
                ]
                for name, own in self.meanings.items()
            }
        self.meanings = read

    def finder(self, labels: Collection[Label]) -> Finder:
        """Finds a user's value among some of the labels."""
        return Finder(labels, from_text=self.from_text, exact=is_exact(self.declared))

    def find(self, value: Label) -> Label:
        """The label that a user's value names."""
        if self._finder is None:
            self._finder = self.finder(list(chain(*self.meanings.values())))
        return self._finder(value)

    def rename(self, name: str, moves: Mapping[Label, Label]) -> None:
        """Gives some labels of one key other meanings."""
        self.meanings[name] = [moves.get(label, label) for label in self.meanings[name]]
        self.types |= set(map(type, moves.values()))
        self._finder = None

    def retype(self, strays: Collection[Label]) -> None:
        """Reads a file's labels as numbers, if only some stray words had kept them text."""
        labels = {*chain(*self.meanings.values()), *self.score_classes} - {None, *strays}
        texts = {label for label in labels if isinstance(label, str)}
        if self.from_text and texts == labels:
            numbers: dict[Label, Label] = dict(typed(texts).items())
            for name in self.meanings:
                self.rename(name, numbers)
            self.ignored = {self.find(label) for label in self.declared.ignore}

    def order(self, name: str) -> Sequence[Label]:
        """The meanings of a key's own order, which is empty if it has none."""
        return self.meanings[name][len(self.tally.keys[name].labels) :]

    def labels(self, name: str) -> Sequence[Label]:
        """The meanings of a key's labels, without those of its order."""
        key = self.tally.keys[name]
        return self.meanings[name][: len(key.labels)] if key.order else self.meanings[name]

    def column(self, name: str, kept: Bools | None) -> Key:
        """A key with meanings for labels, in the cells that are kept. Labels may repeat."""
        key = Key(self.labels(name), self.tally.keys[name].codes)
        return key if kept is None else key.take(kept)

    def present(self, kept: Bools | None) -> Present:
        """The labels of each key in the cells that are kept."""
        present = {}
        for name in self.meanings:
            labels = self.labels(name) if kept is None else self.column(name, kept).labels
            present[name] = dict.fromkeys(labels)
            present[name].pop(None, None)
        return present

    def cells_with(self, name: str, labels: Collection[Label]) -> Bools:
        """The cells in which a key means one of some labels."""
        chosen = np.array([label in labels for label in self.meanings[name]], bool)
        return chosen[self.tally.keys[name].codes]

    def rows_by_label(self, name: str, kept: Bools | None) -> dict[Label, int]:
        """How many rows of the cells that are kept have each label of a key."""
        key, rows = self.column(name, kept), self.tally.measures.rows
        if len(set(key.labels)) < len(key.labels):
            key = key.relabelled(key.labels)
        sums = sum_by(key.codes, rows if kept is None else rows[kept], len(key.labels))
        return dict(zip(key.labels, sums.tolist(), strict=True))

    def _apply_map(self) -> None:
        pairs = [(self.find(old), new) for old, new in self.declared.relabel]
        present = set(chain(*self.meanings.values()))
        if present.isdisjoint(old for old, _ in pairs) and not self.declared.labels:
            self.notes += (f"{option_name('relabel')} matched no label.",)
        target = self.finder(present - {old for old, _ in pairs})
        moves: dict[Label, Label] = {}
        for old, new in pairs:
            if moves.setdefault(old, target(new)) != target(new):
                raise InputError(
                    f"The map sends {quoted(old)} to both {quoted(moves[old])} and {quoted(new)}.",
                    "Give each label one target.",
                )
        for name in self.meanings:
            self.rename(name, moves)
        self.score_classes = [moves.get(label, label) for label in self.score_classes]


def reasons_to_leave(clean: CleanLabels) -> Codes | None:
    """Why each cell leaves, or None if all are kept."""
    tally = clean.tally
    unanswered = {
        name: clean.cells_with(name, {None})
        for name, column in clean.meanings.items()
        if name != ACTUAL and None in column
    }
    for name, score in tally.scores.items():
        if score.size and np.isnan(score.min()):
            unanswered[name] = np.isnan(score if score.ndim == 1 else score.max(axis=1))
    if not (unanswered or clean.ignored or None in clean.meanings[ACTUAL]):
        return None
    reasons = np.zeros(len(tally.measures.rows), np.int8)
    reasons[clean.cells_with(ACTUAL, clean.ignored)] = _IGNORED
    reasons[clean.cells_with(ACTUAL, {None})] = _MISSING_ACTUAL
    for name, cells in unanswered.items():
        cells &= reasons == KEPT
        if clean.declared.missing == "drop":
            reasons[cells] = _MISSING_PREDICTED
        elif clean.declared.missing is None and cells.any():
            raise _missing_predictions(clean, name, int(tally.measures.rows[cells].sum()))
    return reasons


def _missing_predictions(clean: CleanLabels, name: str, rows: int) -> InputError:
    culprit = Culprit(name, (None,))
    if name in clean.meanings:
        culprit = blame(clean.tally, name, clean.meanings[name], [None])[1]
    lack = f"no value for {clean.tally.origin.describe(name)}"
    if name in clean.meanings and (clean.declared.extract or clean.declared.extract_pattern):
        lack = f"an answer in {clean.tally.origin.describe(name)} in which no one class was found"
    return InputError(
        f"{counted(rows, 'row has', 'rows have')} {lack}. "
        "Dropping missing predictions flatters a model.",
        f"Pass {option('missing', 'wrong')} to count them as errors, "
        f"or {option('missing', 'drop')} to leave them out.",
        culprit,
    )


def leave_out(view: View, reasons: Codes) -> View:
    """The view without the cells that leave, which are counted by reason and by group."""
    leaves = reasons != KEPT
    if not leaves.any():
        return view
    leaving, why = view.take(leaves), reasons[leaves]
    left_out = LeftOut(*leaving.measures.summed(why, 4).rows[1:].tolist())
    by_group = {}
    if view.groups:
        groups, codes = leaving.group_codes()
        rows = leaving.measures.summed(codes * 4 + why, 4 * len(groups)).rows.reshape(-1, 4)
        by_group = dict(zip(groups, starmap(LeftOut, rows[:, 1:].tolist()), strict=True))
    return view.take(~leaves)._replace(
        left_out=view.left_out.plus(left_out), left_by_group=by_group
    )


def no_rows(left_out: LeftOut) -> InputError:
    """The error for a view that has no rows left."""
    reasons = left_out.phrases()
    why = f" (left out: {', '.join(reasons)})" if reasons else ""
    return InputError(
        f"There are no rows to judge{why}.", "Pass at least one row with an actual label."
    )
