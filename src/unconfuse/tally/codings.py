"""Telling when the actual and predicted columns do not speak of the same classes."""

from collections.abc import Set
from typing import Any, NamedTuple

from unconfuse.errors import either, listed, option, quoted
from unconfuse.tally.labels import Label, in_order, is_number, known_pair
from unconfuse.tally.spelling import is_numeral, number_in

_ROWS_A_LABEL = 10
_FEWEST_IDS = 50


class Column(NamedTuple):
    title: str
    labels: Set[Any]

    def shown(self) -> str:
        return f"{self.title} holds {listed(in_order(self.labels)[0])}"


class Mismatch(NamedTuple):
    cause: str
    remedy: str
    #: The predicted labels at fault, where single ones are.
    labels: Set[Label] = frozenset()


def scores_remedy() -> str:
    return either(
        command="Pass it as --score, or name the label column with --predicted.",
        python="For scores use uc.sweep(actual, score), or cut them first: score >= 0.5.",
    )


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


def mismatch(actual: Column, predicted: Column, rows: int, *, folded: bool) -> Mismatch | None:
    """Why two columns are in different codings. `folded`: all but some classes become one."""
    spare = predicted.labels - actual.labels
    if ids := _ids(actual, predicted, rows):
        return ids
    unpredicted = actual.labels - predicted.labels
    if len(unpredicted) > _ROWS_A_LABEL and sum(map(_is_fraction, unpredicted)) > _ROWS_A_LABEL:
        return Mismatch(
            f"The actual values look like scores: {actual.shown()}, but {predicted.shown()}.",
            f"Actual comes first. If they really are classes, list them in {option('labels')}.",
        )
    if not spare or not actual.labels:
        return None
    if fractions := {label for label in spare if _is_fraction(label)}:
        return Mismatch(
            f"The values of {predicted.title} are scores ({listed(sorted(fractions, key=str), 3)}),"
            " not labels.",
            scores_remedy(),
            fractions,
        )

    def both() -> str:
        return f"{actual.shown()}, but {predicted.shown()}."

    declare = f"If they really are all classes, list them in {option('labels')}."
    if _is_graded(actual.labels, spare, rows):
        return Mismatch(
            f"The predictions look like scores or grades: {both()}", f"{scores_remedy()} {declare}"
        )
    recode = f"Bring them to one with {option('relabel')}. {declare}"
    plenty = rows >= _ROWS_A_LABEL * (len(actual.labels) + len(spare))
    if _are_recoded(actual.labels, predicted.labels, spare, unpredicted):
        return Mismatch(f"The columns use different codings: {both()}", recode)
    if plenty and _are_shifted(actual.labels, predicted.labels):
        # A map changes both columns alike, so it cannot mend this.
        return Mismatch(
            f"The columns use different codings: {both()}",
            f"Add 1 to each value of the column that counts from 0. {declare}",
        )
    shared = len(predicted.labels) - len(spare)
    fewer, more = sorted((actual.labels, predicted.labels), key=len)
    if not shared and len(fewer) > 1 and rows >= 3 * len(fewer | more):
        return Mismatch(f"The columns use different codings: {both()}", recode)
    # Against attack/normal, the names of many attacks still share "normal".
    coarse = 2 * shared < len(fewer) or (shared == 1 and len(more) > 3 and known_pair(fewer))
    if plenty and coarse and not (folded and shared) and not known_pair(fewer | more):
        return Mismatch(
            f"The columns share few labels, as fine and coarse ones do: {both()}", recode
        )
    return None


def _is_fraction(label: Any) -> bool:
    if isinstance(label, int):
        return False
    number = number_in(label) if isinstance(label, str) and label[:2] == "0." else label
    return is_number(number) and not isinstance(number, int)


def _ids(actual: Column, predicted: Column, rows: int) -> Mismatch | None:
    if rows < _FEWEST_IDS:
        return None
    for column, other in ((actual, predicted), (predicted, actual)):
        size = len(column.labels)
        if size < 0.9 * rows or any(map(_is_fraction, column.labels)):
            continue
        words = not any(map(is_number, column.labels))
        if 1 < len(other.labels) < size / 5 or (
            words and 5 * len(column.labels & other.labels) < size
        ):
            return Mismatch(
                f"The values of {column.title} look like ids or free text, not classes: "
                f"{size:,} different ones in {rows:,} rows.",
                f"Use the column of labels, or list the classes in {option('labels')}.",
            )
    return None


def _is_graded(actual: Set[Label], spare: Set[Any], rows: int) -> bool:
    """Two classes against deciles, or against any other ladder of numbers."""
    if len(actual) != 2 or len(spare) < 3 or not all(map(is_number, spare)):
        return False
    return known_pair(actual) is not None or (
        rows >= _ROWS_A_LABEL * 3 and all(0 <= grade <= 10 for grade in spare)
    )


def _are_recoded(
    actual: Set[Label], predicted: Set[Label], spare: Set[Label], unpredicted: Set[Label]
) -> bool:
    if len(actual) + len(spare) == 3 and {-1, 0, 1} == actual | spare:
        return not any({-1, 0} <= column for column in (actual, predicted))
    strays = {_bare(label) for label in spare if isinstance(label, str)} - {None}
    if len(strays) > 1 and len(strays & set(map(_bare, unpredicted))) > 1:
        return True
    if len(spare) < len(predicted):
        return False
    if all(map(is_numeral, actual)) != all(map(is_numeral, predicted)):
        return True
    return bool(known_pair(actual) and known_pair(predicted) and not known_pair(actual | predicted))


def _bare(label: Label) -> str | None:
    """A word without its case, padding or leading zeros. A lone letter's case is its meaning."""
    if not isinstance(label, str) or (len(label) == 1 and label.isalpha()):
        return None
    return label.strip().casefold().lstrip("0")


def _are_shifted(actual: Set[Any], predicted: Set[Any]) -> bool:
    """Classes counted from 1 against the same ones counted from 0."""
    size, first = len(actual), int(0 not in actual)
    return (
        size > 1
        and (0 if first else size) in predicted
        and actual == set(range(first, size + first))
        and predicted <= set(range(1 - first, size + 1 - first))
    )
