"""Telling when the actual and predicted columns do not speak of the same classes.

The evidence is the labels that one column has and the other lacks, and the rows that they share.
A model that gets most rows right, in more than one class, has shown that the codings agree.
"""

from collections.abc import Callable, Mapping, Set
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np

from unconfuse.errors import InputError, counted, either, listed, option, quoted
from unconfuse.tally.arrays import Bools, Ints
from unconfuse.tally.clean import CleanLabels, Present
from unconfuse.tally.labels import Label, in_order, is_number, known_pair
from unconfuse.tally.spelling import blame, is_numeral, number_in
from unconfuse.tally.tally import ACTUAL, Key

# With fewer rows, a weak model of many classes shares few labels by chance.
_ROWS_A_LABEL = 10
_FEWEST_IDS = 50
_MOST = 0.5
#: The ways in which two classes are written as numbers.
_BINARY_CODINGS = ({0, 1}, {-1, 1}, {0, 255})


class LabelCounts(NamedTuple):
    """A column's labels, and what messages call it."""

    title: str
    labels: Set[Any]

    def __str__(self) -> str:
        return f"{self.title} holds {listed(in_order(self.labels)[0])}"


class Mismatch(NamedTuple):
    """Why two columns cannot be compared, and what to do."""

    cause: str
    remedy: str
    #: The predicted labels at fault, where single ones are.
    labels: Set[Label] = frozenset()


class Overlap(NamedTuple):
    """The cells of the actual column and one predicted column, with clean labels."""

    actual: Key
    predicted: Key
    #: Of each cell; 0 where it has no answer.
    rows: Ints
    #: All the rows, with or without an answer.
    n: int

    @classmethod
    def of(cls, clean: CleanLabels, name: str, kept: Bools | None) -> "Overlap":
        """For one prediction key, in the cells that are kept."""
        rows = clean.tally.measures.rows if kept is None else clean.tally.measures.rows[kept]
        actual, predicted = clean.column(ACTUAL, kept), clean.column(name, kept)
        no_answers = {None, *clean.ignored}
        is_complete = no_answers.isdisjoint(predicted.labels)
        answers = rows if is_complete else rows * ~_holding(predicted, no_answers)
        if len(set(actual.labels)) < len(actual.labels):
            actual = actual.relabelled(actual.labels)
        return cls(actual, predicted, answers, int(rows.sum()))

    def matches(self, recoding: Mapping[Label, Label] | None = None) -> Bools:
        """The cells that are right, as they are or once the predictions are recoded."""
        index = dict(zip(self.actual.labels, count()))
        labels = (
            self.predicted.labels if recoding is None else map(recoding.get, self.predicted.labels)
        )
        codes = np.fromiter(map(index.get, labels, repeat(-1)), np.intp)
        return np.asarray(codes[self.predicted.codes] == self.actual.codes)

    def share(self, cells: Bools, among: Bools | None = None) -> float:
        """The share of the answered rows, or of those `among` some cells, that some cells hold."""
        rows = self.rows if among is None else self.rows * among
        return int(rows[cells].sum()) / max(int(rows.sum()), 1)

    def is_mostly_right(self) -> bool:
        """Whether more than half of the answers are right."""
        return self.share(self.matches()) > _MOST

    def stand_in(self, spare: Set[Label], unpredicted: Set[Label]) -> bool:
        """Whether the labels that are only predicted mostly answer the classes that never are."""
        return self.share(_holding(self.actual, unpredicted), _holding(self.predicted, spare)) > 0.5


def _holding(key: Key, labels: Set[Label]) -> Bools:
    return np.array([label in labels for label in key.labels], bool)[key.codes]


def proves_one_coding(right: float, shared: int) -> bool:
    """Whether this share of right answers, with so many labels in both columns, settles it."""
    # One shared class proves nothing: a mask is mostly background in any coding.
    return right > _MOST and shared > 1


def check_codings(
    clean: CleanLabels, present: Present, agreement: Callable[[str], Overlap]
) -> None:
    """Stops if a prediction key, whose cells `agreement` gives, is in a coding of its own."""
    tally = clean.tally
    actual = LabelCounts(tally.origin.describe(ACTUAL), present[ACTUAL].keys())
    if clean.score_classes and (unscored := actual.labels - set(clean.score_classes)):
        raise InputError(
            f"There are scores for the classes {listed(clean.score_classes)}, but "
            f"{actual.title} also holds {listed(in_order(unscored)[0])}.",
            either(
                command="Give --class-scores a column for each class.",
                python="Pass labels= with the class of each column, such as model.classes_.",
            ),
        )
    for name, labels in present.items():
        if name == ACTUAL or labels.keys() == actual.labels:
            continue
        predicted = LabelCounts(tally.origin.describe(name), labels.keys() - clean.ignored)
        if not (actual.labels and predicted.labels):
            continue
        fault = _TwoCodings(actual, predicted, agreement(name), clean).mismatch()
        if fault and fault.labels:
            rows, culprit = blame(tally, name, clean.meanings[name], fault.labels)
            cause = f"{fault.cause} That is so in {counted(rows, 'row')}."
            raise InputError(cause, fault.remedy, culprit)
        if fault:
            raise InputError(fault.cause, fault.remedy)


class _TwoCodings:
    """Two columns whose labels differ, and each way in which their codings may."""

    def __init__(
        self, actual: LabelCounts, predicted: LabelCounts, cells: Overlap, clean: CleanLabels
    ) -> None:
        self.actual, self.predicted, self.cells = actual, predicted, cells
        self.declared = clean.declared
        self.are_integers = clean.types <= {int, bool, type(None)}
        self.spare = predicted.labels - actual.labels
        self.unpredicted = actual.labels - predicted.labels
        self.shared = len(predicted.labels) - len(self.spare)
        self.right = cells.share(cells.matches())
        self.mostly_right = self.right > _MOST

    def mismatch(self) -> Mismatch | None:
        if not self.are_integers and (fault := self._scores()):
            return fault
        if proves_one_coding(self.right, self.shared) or (
            self.mostly_right and not self.unpredicted
        ):
            return None
        if fault := self._ids():
            return fault
        if not self.spare:
            return None
        if self._are_grades():
            remedy = f"{scores_remedy()} {_list_them()}"
            return self._fault("The predictions look like scores or grades", remedy)
        if self._are_shifted():
            # A map changes both columns alike, so it cannot mend this.
            remedy = f"Add 1 to each value of the column that counts from 0. {_list_them()}"
            return self._fault("The columns use different codings", remedy)
        recode = f"Bring them to one with {option('relabel')}. {_list_them()}"
        if self._are_recoded():
            return self._fault("The columns use different codings", recode)
        # What is left may also be a model that often answers outside the classes.
        if self.declared.unknown:
            return None
        recode += f" If the rest are no answers, pass {option('unknown', 'wrong')}."
        if not self.shared and min(len(self.spare), len(self.unpredicted)) > 1:
            return self._fault("The columns use different codings", recode)
        # With a side named, unknown answers have a check of their own.
        if not (self.declared.positive or self.declared.negative) and self._are_fine_and_coarse():
            return self._fault("The columns share few labels, as fine and coarse ones do", recode)
        return None

    def _fault(self, cause: str, remedy: str) -> Mismatch:
        return Mismatch(f"{cause}: {self.actual}, but {self.predicted}.", remedy)

    def _scores(self) -> Mismatch | None:
        """Fractions that the other column lacks, against two classes or beside many errors."""

        def are_scores(other: Set[Label]) -> bool:
            is_binary = len(other) <= 2 and all(map(is_numeral, other))
            return not self.mostly_right or (is_binary and not any(map(_is_fraction, other)))

        fractions = set(filter(_is_fraction, self.spare))
        if fractions and are_scores(self.actual.labels) and not self._has_actual_scores():
            return scores_as_labels(self.predicted.title, fractions)
        if (fractions and not self.mostly_right) or (
            self._has_actual_scores() and are_scores(self.predicted.labels)
        ):
            remedy = f"Actual comes first. {_list_them()}"
            return self._fault("The actual values look like scores", remedy)
        return None

    def _has_actual_scores(self) -> bool:
        return any(map(_is_fraction, self.unpredicted)) and not any(
            map(_is_fraction, self.predicted.labels)
        )

    def _ids(self) -> Mismatch | None:
        rows = self.cells.n
        columns = [(self.actual, self.predicted), (self.predicted, self.actual)]
        for column, other in columns[: 1 if self.declared.unknown and self.shared else 2]:
            size = len(column.labels)
            if rows < _FEWEST_IDS or size < 0.9 * rows:
                continue
            words = not any(map(is_number, column.labels))
            if 1 < len(other.labels) < size / 5 or (words and 5 * self.shared < size):
                return Mismatch(
                    f"The values of {column.title} look like ids or free text, not classes: "
                    f"{size:,} different ones in {rows:,} rows.",
                    f"Use the column of labels, or list the classes in {option('labels')}.",
                )
        return None

    def _are_grades(self) -> bool:
        """Two classes against deciles, or against any other ladder of numbers."""
        if self.mostly_right or (self.declared.unknown and self.shared == 2):
            return False
        if len(self.actual.labels) != 2 or len(self.spare) < 3:
            return False
        # A few rows of a model of many classes may well hold only two of them.
        is_binary = known_pair(self.actual.labels) or self.cells.n >= 3 * _ROWS_A_LABEL
        return bool(is_binary) and all(map(is_number, self.spare))

    def _are_shifted(self) -> bool:
        """Classes counted from 1 against the same ones counted from 0."""
        numbers = _whole_numbers(self.actual.labels | self.predicted.labels)
        actual, predicted = (
            {numbers[label] for label in column.labels if label in numbers}
            for column in (self.actual, self.predicted)
        )
        if self.mostly_right or min(len(actual), len(predicted)) < 2 or predicted <= actual:
            return False
        labels = {number: label for label, number in numbers.items()}

        def right_with(step: int) -> float:
            moved = {label: labels.get(number + step) for label, number in numbers.items()}
            return self.cells.share(self.cells.matches(moved))

        for lower, upper, step in ((predicted, actual, 1), (actual, predicted, -1)):
            if min(lower) > min(upper) or max(lower) > max(upper):
                continue
            if right_with(step) > 0.5:
                return True
            # A weak model shows the shift only where both ends of its range do.
            is_lower = (min(lower), min(upper)) == (0, 1) and max(lower) < max(upper)
            if is_lower and (max(lower) + 1 == max(upper) or right_with(step) > right_with(0)):
                return True
        return False

    def _are_recoded(self) -> bool:
        """The same classes in two alphabets, such as yes/no, 0/1 and 0/255."""
        actual, predicted = self.actual.labels, self.predicted.labels
        numbers = _whole_numbers(actual | predicted)
        codings = [set(map(numbers.get, labels)) for labels in (actual, predicted)]
        for mine, theirs in (codings, codings[::-1]):
            if mine in _BINARY_CODINGS and not theirs <= mine:
                others = [coding for coding in _BINARY_CODINGS if theirs <= coding]
                if others and (len(theirs) > 1 or not self.declared.unknown):
                    return True
        if self.shared:
            # Masks in any coding have 0 for the background.
            are_masks = len(numbers) == len(actual | predicted) and actual & predicted == {0}
            is_open = are_masks and not self.declared.unknown
            return is_open and self.cells.stand_in(self.spare, self.unpredicted)
        if all(map(is_numeral, actual)) != all(map(is_numeral, predicted)):
            return True
        return bool(
            known_pair(actual) and known_pair(predicted) and not known_pair(actual | predicted)
        )

    def _are_fine_and_coarse(self) -> bool:
        """The names of attacks against attack/normal, or against their families."""
        fewer, more = sorted((self.actual.labels, self.predicted.labels), key=len)
        if self.shared == 1:
            many = min(len(self.spare), len(self.unpredicted)) > 1
            sides = len(fewer) == 2 < len(more) and known_pair(fewer)
            return bool(many or sides) and self.cells.stand_in(self.spare, self.unpredicted)
        plenty = self.cells.n >= _ROWS_A_LABEL * len(fewer | more)
        return bool(plenty and 0 < 2 * self.shared < len(fewer))


def _list_them() -> str:
    return f"If they really are all classes, list them in {option('labels')}."


def _is_fraction(label: Any) -> bool:
    if isinstance(label, int):
        return False
    number = number_in(label) if isinstance(label, str) and label[:2] == "0." else label
    return is_number(number) and not isinstance(number, int)


def _whole_numbers(labels: Set[Label]) -> Mapping[Label, int]:
    """The labels that are whole numbers. Beside a stray word, a file's numbers are text."""
    numbers = {label: number_in(label) if isinstance(label, str) else label for label in labels}
    return {label: number for label, number in numbers.items() if isinstance(number, int)}


def scores_remedy() -> str:
    """What to do with scores that were passed as predictions."""
    return either(
        command="Pass it as --score, or name the label column with --predicted.",
        python="For scores use uc.sweep(actual, score), or cut them first: score >= 0.5.",
    )


def scores_as_labels(title: str, fractions: Set[Label]) -> Mismatch:
    """For a predicted column that holds fractions which are no classes."""
    cause = (
        f"The values of {title} are scores ({listed(sorted(fractions, key=str), 3)}), not labels."
    )
    return Mismatch(cause, scores_remedy(), fractions)


def mixed_types(labels: Set[Label]) -> Mismatch | None:
    """A number beside the text of a number, which Python holds to be different."""
    numbers = [label for label in labels if is_number(label)]
    texts = [label for label in labels if isinstance(label, str) and number_in(label) is not None]
    if not (numbers and texts):
        return None
    text = min(texts, key=lambda text: (number_in(text) not in labels, text))
    number = number_in(text) if number_in(text) in labels else numbers[0]
    return Mismatch(
        f"The labels mix numbers and text: {quoted(number)} against {quoted(text)}.",
        "Convert both columns to one type, as with .astype(int) or .astype(str).",
    )
