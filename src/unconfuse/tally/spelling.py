"""What labels that are text mean: missing values, look-alikes and, in a file, numbers."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from unconfuse.errors import Culprit, InputError, counted, listed, option, quoted
from unconfuse.tally.arrays import sum_by
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label, Text, is_number
from unconfuse.tally.tally import ACTUAL, Key, Tally

# No leading zeros: those make a code, such as 007. Longer digits are no class's number.
_NUMBER = re.compile(
    r"[+-]?((0|[1-9][0-9]{0,200})(\.[0-9]{0,400})?|\.[0-9]+)([eE][+-]?[0-9]{1,2})?"
)
_STOP_AFTER_LETTER = re.compile(r"(?<=[^\W\d_])\.$")
# The characters that Unicode calls fullwidth or halfwidth.
_RESIZED = re.compile(r"[\u20a9\u3000\uff00-\uffef]")
_WHOLE_AS_FLOAT = re.compile(r"(-?[0-9]+)\.0+")
# In lines of lower case: one that begins with no letter, or ends in a space or a full stop.
_UNUSUAL = re.compile(r"\n(?:[\W\d_]|(?<=[\s.]\n))")
# In lines: one that is no whole number, and one that is no tidy word.
_NOT_WHOLE = re.compile(r"\n(?!(?:0|[1-9][0-9]{0,17})\n|\Z)")
_NOT_A_WORD = re.compile(r"\n(?!(?!(?i:true|false)\n)[A-Za-z][!-~]*\n|\Z)")
_TRUTH = {"false": False, "true": True}
_MAYBE_MISSING = frozenset({"na", "n/a", "nan", "null", "#n/a", "<na>"})
MISSING_AMONG_NUMBERS = _MAYBE_MISSING | {"none"}
_SMALLEST_ALPHABET = 11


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
        text = unicodedata.normalize("NFC", _RESIZED.sub(_usual_width, text))
    if text.endswith("."):
        text = _STOP_AFTER_LETTER.sub("", text)
    number = number_in(text)
    if number is not None:
        return number
    return text if keep_case else text.casefold()


def _usual_width(character: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", character[0])


def is_exact(declared: Declared) -> bool:
    """Whether look-alikes stay apart: by request, or because `labels` lists two of them."""
    if declared.exact_labels or declared.merge_lookalikes:
        return declared.exact_labels
    texts = {tidy(label) for label in declared.labels if isinstance(label, str)}
    return len(set(map(likeness, texts))) < len(texts)


def kept_as_they_are(labels: Iterable[Label], declared: Declared) -> Declared:
    """The declarations, with what it takes for no cleaning to change these labels."""
    texts = _texts(labels)
    is_untidy = any(not text or text != tidy(text) for text in texts)
    if is_untidy or len(set(map(likeness, texts))) < len(texts):
        declared = declared._replace(exact_labels=True, merge_lookalikes=False)
    words = {text.casefold() for text in texts}
    others = words - MISSING_AMONG_NUMBERS
    if words & _MAYBE_MISSING or ("none" in words and all(map(is_numeral, others))):
        declared = declared._replace(no_na=True)
    return declared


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
        if value is None or not (self._from_text or isinstance(value, str)):
            return value
        # Python's own strings name only strings.
        is_typed = not (self._from_text or isinstance(value, Text))
        label = self._by_spelling(value)
        return value if is_typed and (self._exact or not isinstance(label, str)) else label

    def _by_spelling(self, value: Label) -> Label:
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


def read_classes(
    tally: Tally, columns: Mapping[str, Sequence[Label]], *, from_text: bool
) -> tuple[dict[str, Sequence[Label]], tuple[str, ...]]:
    """What the labels of the actual and predicted keys mean, and what a report says of that.

    Only a file's text may become numbers. Labels from Python keep their types.
    """
    if not (from_text or tally.declared.na) and _need_no_cleaning(set().union(*columns.values())):
        return dict(columns), ()
    if from_text and not tally.declared.na and all(map(_are_whole_numbers, columns.values())):
        return {name: list(map(int, labels)) for name, labels in columns.items()}, ()  # type: ignore[arg-type]
    tidied = {name: _tidied(labels, tally.declared, from_text) for name, labels in columns.items()}
    if not tally.declared.no_na:
        tidied = _without_missing(tally, tidied)
    spelling, notes = _one_spelling_each(tally, tidied)
    meaning: Mapping[Label, Label] = spelling  # type: ignore[assignment]
    if from_text:
        numbers = typed(set(spelling.values()))
        meaning = {text: numbers[chosen] for text, chosen in spelling.items()}
    return {name: list(map(meaning.get, one, one)) for name, one in tidied.items()}, notes


def _need_no_cleaning(labels: set[Label]) -> bool:
    """A quick proof for the usual case: tidy words that differ in more than their case."""
    texts = _texts(labels)
    given = "\n".join(texts)
    lines = given.casefold()
    words = set(lines.split("\n"))
    return (
        (
            given.isascii()
            or (unicodedata.is_normalized("NFC", given) and not _RESIZED.search(given))
        )
        and len(words) == len(texts) == lines.count("\n") + 1
        and words.isdisjoint(MISSING_AMONG_NUMBERS)
        and not _UNUSUAL.search(f"\n{lines}\n")
    )


def read_groups(key: Key, tally: Tally) -> Key:
    """A group or cluster key with its text read. `NA` and its kin are values here."""
    types, declared = set(map(type, key.labels)), tally.declared
    # Clusters may have millions of ids, which are usually of these two kinds.
    if types == {Text} and not (declared.na or key.order) and _are_whole_numbers(key.labels):
        return key._replace(labels=list(map(int, key.labels)))  # type: ignore[arg-type]
    if len(types) == 1 and not (declared.na or key.order) and _all_match(key.labels, _NOT_A_WORD):
        return key._replace(labels=list(map(str, key.labels)))
    if not (Text in types or str in types or declared.na):
        return key
    labels = _tidied(key.labels, declared, Text in types)
    if key.order and Text not in types:
        order = dict.fromkeys(_tidied(key.order, declared, from_text=False))
        key = key._replace(order=tuple(label for label in order if label is not None))
    if Text in types:
        texts = _texts(labels)
        same = {} if declared.exact_labels else _respelled(texts)
        meaning = typed(texts - same.keys())
        meaning |= {text: meaning[other] for text, other in same.items()}
        labels = [meaning[label] if isinstance(label, str) else None for label in labels]
    return key if labels == key.labels and Text not in types else key.relabelled(labels)


def read_clusters(key: Key, tally: Tally) -> Key:
    """As `read_groups`, for ids: 7 is "7", and `NA` and its kin are missing among numbers."""
    key = read_groups(key, tally)
    types = set(map(type, key.labels))
    if str not in types:
        return key
    if int in types:
        key = key.relabelled([str(one) if type(one) is int else one for one in key.labels])
    others = (one for one in key.labels if isinstance(one, str) and not one.isdigit())
    if tally.declared.no_na or any(one.casefold() not in _MAYBE_MISSING for one in others):
        return key
    missing = {one for one in key.labels if str(one).casefold() in _MAYBE_MISSING}
    return key.relabelled([None if one in missing else one for one in key.labels])


def _are_whole_numbers(labels: Sequence[Label]) -> bool:
    return _all_match(labels, _NOT_WHOLE)


def _all_match(labels: Sequence[Any], misfit: re.Pattern[str]) -> bool:
    """Whether all are texts of one line, and none of the lines is a misfit."""
    if misfit.match(f"\n{labels[0]}\n") or not {Text, str}.issuperset(map(type, labels)):
        return False
    lines = "\n".join(["", *labels, ""])
    return lines.count("\n") == len(labels) + 1 and not misfit.search(lines)


def _respelled(texts: set[str]) -> dict[str, str]:
    """What one writer spells 1.0 or true where another has 1 or True. 1.10 is not 1.1."""
    wholes = filter(None, (_WHOLE_AS_FLOAT.fullmatch(text) for text in texts if "." in text))
    same = {whole[0]: whole[1] for whole in wholes if whole[1] in texts}
    for word in _TRUTH:
        first, *others = sorted(texts & {word, word.title(), word.upper()}) or [word]
        same |= dict.fromkeys(others, first)
    return same


def _tidied(labels: Sequence[Label], declared: Declared, from_text: bool) -> list[Label]:
    """The labels with their text tidy, and None for those that are empty or declared missing."""
    if from_text:
        labels = [None if label is None else tidy(label) or None for label in labels]
    elif not declared.exact_labels:
        labels = [tidy(label) or None if type(label) is str else label for label in labels]
    if not declared.na:
        return list(labels)
    missing = set(map(tidy, declared.na))
    return [None if tidy(label) in missing else label for label in labels]


def _texts(labels: Iterable[Label]) -> set[str]:
    return {label for label in labels if type(label) is str}


def typed(texts: set[str]) -> dict[str, Label]:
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


def _without_missing(tally: Tally, columns: dict[str, list[Label]]) -> dict[str, list[Label]]:
    declared = tally.declared
    cleaned = dict(columns)
    for name, column in columns.items():
        doubtful = {text for text in _texts(column) if text.casefold() in MISSING_AMONG_NUMBERS}
        if doubtful:
            doubtful -= set(map(tidy, (*declared.labels, *dict(declared.relabel))))
        if not doubtful:
            continue
        unusable = {None, *doubtful}
        others = set(column) - unusable or set().union(*columns.values()) - unusable
        if others and all(map(is_numeral, others)):
            cleaned[name] = [None if label in doubtful else label for label in column]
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
    tally: Tally, columns: Mapping[str, list[Label]]
) -> tuple[dict[str, str], tuple[str, ...]]:
    """For each text, the spelling of its class; and what the report should say of that."""
    declared = tally.declared
    everything = set().union(*map(_texts, columns.values()))
    spelling = {text: text for text in everything}
    if is_exact(declared):
        return spelling, ()
    alphabet = _is_alphabet(everything) or _is_alphabet(_texts(columns[ACTUAL]))
    keep_case = alphabet and not declared.merge_lookalikes
    families: dict[Label, list[str]] = {}
    for text in everything:
        families.setdefault(likeness(text, keep_case=keep_case), []).append(text)
    if len(families) == len(everything):
        return spelling, ()

    actual = tally.keys[ACTUAL]
    as_actual: dict[Label, int] = {}
    rows = sum_by(actual.codes, tally.measures.rows, len(actual.labels)).tolist()
    for label, count in zip(columns[ACTUAL], rows, strict=False):
        as_actual[label] = as_actual.get(label, 0) + count
    merged = []
    for family in sorted(sorted(family) for family in families.values() if len(family) > 1):
        rivals = sorted((text for text in family if text in as_actual), key=lambda t: -as_actual[t])
        if len(rivals) > 1 and not declared.merge_lookalikes:
            sizes = [f"{quoted(text)} ({counted(as_actual[text], 'row')})" for text in rivals]
            raise InputError(
                f"Labels in {tally.origin.describe(ACTUAL)} look alike: {', '.join(sizes)}.",
                f"Pass {option('merge_lookalikes', True)} if they are one class, "
                f"or {option('exact_labels', True)} if they are not.",
                blame(tally, ACTUAL, columns[ACTUAL], rivals[1:])[1],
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
