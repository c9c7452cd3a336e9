"""What labels read from a file mean: numbers, missing values and look-alikes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from unconfuse.errors import Culprit, InputError, counted, listed, option, quoted
from unconfuse.tally.arrays import sum_by
from unconfuse.tally.labels import Label, Text, is_number
from unconfuse.tally.table import ACTUAL, Key, Tally

# No leading zeros: those make a code, such as 007. Longer digits are no class's number.
_NUMBER = re.compile(
    r"[+-]?((0|[1-9][0-9]{0,200})(\.[0-9]{0,400})?|\.[0-9]+)([eE][+-]?[0-9]{1,2})?"
)
_STOP_AFTER_LETTER = re.compile(r"(?<=[^\W\d_])\.$")
_TRUTH = {"false": False, "true": True}
_MAYBE_MISSING = frozenset({"na", "n/a", "nan", "null", "#n/a", "<na>"})
MISSING_AMONG_NUMBERS = _MAYBE_MISSING | {"none"}
_SMALLEST_ALPHABET = 11


class Spellings(NamedTuple):
    #: For each key, what each of its labels means.
    labels: dict[str, list[Label]]
    notes: tuple[str, ...]


def tidy(label: Label) -> str:
    """A label's text without what never matters: surrounding spaces and Unicode form."""
    text = str(label)
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text).strip()


def number_in(text: str) -> Label:
    """The exact number or truth value that a text spells, or None."""
    if not _NUMBER.fullmatch(text):
        return _TRUTH.get(text.casefold())
    if text.isdigit():
        return int(text)
    exact = Decimal(text)
    if exact == exact.to_integral_value():
        return int(exact)
    return float(exact) if Decimal(repr(float(exact))) == exact else exact


def is_numeral(label: Label) -> bool:
    """Beside a column of words, a file's numbers stay text."""
    return is_number(number_in(label) if isinstance(label, str) else label)


def likeness(text: str, *, keep_case: bool = False) -> Label:
    """What look-alikes have in common."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", "".join(map(_usual_width, text)))
    if text.endswith("."):
        text = _STOP_AFTER_LETTER.sub("", text)
    number = number_in(text)
    if number is not None:
        return number
    return text if keep_case else text.casefold()


def _usual_width(character: str) -> str:
    resized = unicodedata.east_asian_width(character) in "FH"
    return unicodedata.normalize("NFKC", character) if resized else character


class Finder:
    """Finds the label that a user's value names. Text may name it by any look-alike."""

    def __init__(self, labels: Iterable[Label], *, from_text: bool, exact: bool = False) -> None:
        self._labels = {label: label for label in labels if label is not None}
        self._from_text = from_text
        self._exact = exact
        self._spelled: dict[str, Label] = {}
        self._alike: dict[Label, list[Label]] = {}

    def __call__(self, value: Label) -> Label:
        """The label, or else the value itself in the labels' own type."""
        if value in self._labels:
            return self._labels[value]
        if value is None or not (self._from_text or isinstance(value, Text)):
            return value
        if not self._spelled:
            self._spelled = {tidy(label): label for label in self._labels}
            self._keep_case = _is_alphabet(self._spelled)
            self._numeric = not any(isinstance(label, str) for label in self._labels)
            for text, label in self._spelled.items():
                self._alike.setdefault(likeness(text, keep_case=self._keep_case), []).append(label)
        text = tidy(value)
        if text in self._spelled:
            return self._spelled[text]
        alike = self._alike.get(likeness(text, keep_case=self._keep_case), [])
        if len(alike) == 1 and not self._exact:
            return alike[0]
        number = number_in(text) if self._numeric else None
        return text if number is None else number


def read_classes(tally: Tally, names: Sequence[str]) -> Spellings:
    """The meaning of the labels in the actual and predicted keys."""
    keys = {name: tally.keys[name] for name in names}
    texts = {
        name: [_text(label, tally) for label in (*key.labels, *(key.order or ()))]
        for name, key in keys.items()
    }
    if not tally.declared.no_na:
        texts = _without_missing(tally, texts)
    spelling, notes = _one_spelling_each(tally, texts)
    meaning = _typed(set(spelling.values()))
    meanings = {text: meaning[chosen] for text, chosen in spelling.items()}
    return Spellings(
        {name: [meanings[text] if text else None for text in texts[name]] for name in keys}, notes
    )


def read_groups(key: Key, tally: Tally) -> Key:
    """A group or cluster key with its text read. `NA` and its kin are values here."""
    if Text not in set(map(type, key.labels)):
        return key
    texts = [_text(label, tally) for label in key.labels]
    meaning = _typed(set(texts) - {""})
    return key.relabelled([meaning.get(text) for text in texts])


def _text(label: Label, tally: Tally) -> str:
    """The tidy text, which is empty where the label is missing."""
    text = "" if label is None else tidy(label)
    return "" if text in tally.declared.na else text


def _typed(texts: set[str]) -> dict[str, Label]:
    """Numbers if all are numbers and no two are equal, else the texts themselves."""
    numbers: dict[str, Label] = {}
    for text in texts:
        numbers[text] = number_in(text)
        if numbers[text] is None:
            break
    else:
        if len(set(numbers.values())) == len(numbers):
            return numbers
    return {text: text for text in texts}


def _without_missing(tally: Tally, texts: Mapping[str, list[str]]) -> dict[str, list[str]]:
    declared = tally.declared
    classes = {tidy(label) for label in (*declared.labels, *dict(declared.relabel))}
    cleaned = dict(texts)
    for name, column in texts.items():
        doubtful = {text for text in column if text.casefold() in MISSING_AMONG_NUMBERS} - classes
        if not doubtful:
            continue
        others = set(column) - doubtful - {""} or set().union(*texts.values()) - doubtful - {""}
        if others and all(number_in(text) is not None for text in others):
            cleaned[name] = ["" if text in doubtful else text for text in column]
        elif ambiguous := sorted(text for text in doubtful if text.casefold() in _MAYBE_MISSING):
            rows, culprit = blame(tally, name, column, ambiguous[:1])
            raise InputError(
                f"{quoted(ambiguous[0])} in {tally.origin.describe(name)} ({counted(rows, 'row')}) "
                "may be a class or a missing value.",
                f"Pass {option('na', ambiguous[0])} if it is missing, "
                f"or {option('no_na', True)} if it is a class.",
                culprit,
            )
    return cleaned


def _is_alphabet(texts: Iterable[str]) -> bool:
    letters = set(texts) - {""}
    return len(letters) >= _SMALLEST_ALPHABET and all(len(letter) == 1 for letter in letters)


def _one_spelling_each(
    tally: Tally, texts: Mapping[str, list[str]]
) -> tuple[dict[str, str], tuple[str, ...]]:
    """For each text, the spelling of its class; and what the report should say of that."""
    declared = tally.declared
    everything = set().union(*texts.values()) - {""}
    spelling = {text: text for text in everything}
    if declared.exact_labels:
        return spelling, ()
    alphabet = _is_alphabet(everything) or _is_alphabet(texts[ACTUAL])
    keep_case = alphabet and not declared.merge_lookalikes
    families: dict[Label, list[str]] = {}
    for text in everything:
        families.setdefault(likeness(text, keep_case=keep_case), []).append(text)
    if len(families) == len(everything):
        return spelling, ()

    actual = tally.keys[ACTUAL]
    as_actual: dict[str, int] = {}
    rows = sum_by(actual.codes, tally.measures.rows, len(actual.labels)).tolist()
    for text, count in zip(texts[ACTUAL], rows, strict=False):
        as_actual[text] = as_actual.get(text, 0) + count
    merged = []
    for family in sorted(sorted(family) for family in families.values() if len(family) > 1):
        rivals = sorted((text for text in family if text in as_actual), key=lambda t: -as_actual[t])
        if len(rivals) > 1 and not declared.merge_lookalikes:
            sizes = [f"{quoted(text)} ({counted(as_actual[text], 'row')})" for text in rivals]
            raise InputError(
                f"Labels in {tally.origin.describe(ACTUAL)} look alike: {', '.join(sizes)}.",
                f"Pass {option('merge_lookalikes', True)} if they are one class, "
                f"or {option('exact_labels', True)} if they are not.",
                blame(tally, ACTUAL, texts[ACTUAL], rivals[1:])[1],
            )
        chosen = (rivals or family)[0]
        spelling |= dict.fromkeys(family, chosen)
        merged.append(f"{listed([text for text in family if text != chosen])} as {quoted(chosen)}")
    more = f"; and {len(merged) - 5:,} more" if len(merged) > 5 else ""
    return spelling, (f"Look-alike labels were read as one class: {'; '.join(merged[:5])}{more}.",)


def blame(
    tally: Tally, name: str, meanings: Sequence[Label], bad: Iterable[Label]
) -> tuple[int, Culprit]:
    """How many rows of a key mean something bad, and their labels as they came."""
    key, wanted = tally.keys[name], set(bad)
    codes = [code for code in range(len(key.labels)) if meanings[code] in wanted]
    rows = sum_by(key.codes, tally.measures.rows, len(key.labels))[codes].sum()
    return int(rows), Culprit(name, tuple(key.labels[code] for code in codes))
