"""Finding the class in an answer that is free text, by its name or by the user's pattern.

>>> names = NameSearch({"spam": "spam", "not spam": "not spam"})
>>> names("**Spam.**"), names("I'd say NOT-spam"), names("spammy"), names("spam or not spam?")
('spam', 'not spam', None, None)
"""

import math
import re
import time
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain

from unconfuse.errors import InputError, option, option_name, quoted
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label, Text, known_pair
from unconfuse.tally.spelling import Finder, is_exact, read_classes, tidy
from unconfuse.tally.tally import ACTUAL, Tally

# Chinese and Japanese have no spaces, so each of their characters is a word.
_LETTER = r"[^\W_\u3040-\u30ff\u3400-\u9fff]"
# `non-toxic`, `it's`, `4.5`, `-1` and `C++` are each one word. Quotes and emphasis are none.
_WORD = re.compile(
    rf"(?:(?<!\w)-(?=\d))?{_LETTER}++(?:(?:[-_'\u2019]|(?<=\d)[.,](?=\d)){_LETTER}++)*+[+#]*+"
    r"|[^\s*_`\"'\u2018-\u201d]"
)
_WITHIN_NAME = re.compile(r"(?<=[^\W_])[\s_-]+(?=[^\W_])")
_ARTICLE = re.compile(r"\ba(?= \w)")
_LONGEST_NAME = 200
_DENIALS = frozenset({"no", "not", "non", "cannot", "never", "neither", "nor"})
_ENDS_A_CLAUSE = frozenset({*".,;:!?\u2014", "but"})

#: A pattern may take this many seconds, and this many more for each character that it searches.
_SECONDS, _SECONDS_A_CHARACTER = 2.0, 5e-6
_MOST_REPEATS = 100_000


class NameSearch:
    """Finds the one class that a text names. `names` gives the class that each name stands for."""

    def __init__(self, names: Mapping[str, Label], *, keep_case: bool = False) -> None:
        classes_by_name: dict[str, set[Label]] = {}
        for name, label in names.items():
            classes_by_name.setdefault(name.casefold(), set()).add(label)
        self._keep_case = keep_case or any(len(one) > 1 for one in classes_by_name.values())
        # Answers differ, but mostly share their words.
        self._words_in = lru_cache(1 << 16)(_WORD.findall)
        self._has_class_a = "A" in names
        self._classes: dict[tuple[str, ...], Label] = {}
        # `not_spam` may be written `not spam` or `not-spam`, unless that is another class.
        for joint in (None, " ", "-", "_"):
            for name, label in names.items():
                words = self._words(_WITHIN_NAME.sub(joint, name) if joint else name)
                if words:
                    self._classes.setdefault(tuple(words), label)
        lengths: dict[str, set[int]] = {}
        for phrase in self._classes:
            lengths.setdefault(phrase[0], set()).add(len(phrase))
        #: By their first word, the lengths of the names, longest first.
        self._lengths = {word: sorted(sizes, reverse=True) for word, sizes in lengths.items()}

    def _words(self, text: str) -> list[str]:
        if not text.isascii():
            text = unicodedata.normalize("NFKC", text)
        pieces = (text if self._keep_case else text.casefold()).replace("\n", " ; ").split()
        return list(chain.from_iterable(map(self._words_in, pieces)))

    def __call__(self, text: str) -> Label:
        """The class, or None if the text names none, or several, or says that it is not one."""
        words = self._words(_ARTICLE.sub("", text) if self._has_class_a else text)
        found, end = None, 0
        for at in [at for at, word in enumerate(words) if word in self._lengths]:
            if at < end:
                # `spam` within `not spam` names nothing of its own.
                continue
            for size in self._lengths[words[at]]:
                label = self._classes.get(tuple(words[at : at + size]))
                if label is None:
                    continue
                if (found is not None and label != found) or _is_denied(words[end:at]):
                    return None
                found, end = label, at + size
                break
        return found


def _is_denied(before: list[str]) -> bool:
    """Whether a word such as `not` or `don't` comes earlier in the clause that a name is in."""
    for word in map(str.lower, reversed(before)):
        if word in _ENDS_A_CLAUSE:
            break
        if word in _DENIALS or word.endswith(("n't", "n\u2019t")):
            return True
    return False


def first_groups(pattern: str, answers: Sequence[str]) -> list[str | None]:
    """The first group of the pattern's first match in each answer."""
    # Unlike the standard library's, this module can give up on a search that takes too long.
    import regex

    flag = option_name("extract_pattern")
    if (
        math.prod(int(least) or 1 for least in re.findall(r"\{(\d{1,9})[,}]", pattern))
        > _MOST_REPEATS
    ):
        raise InputError(
            f"{flag} asks for more than {_MOST_REPEATS:,} repeats, the limit.",
            "Use * or + instead.",
        )
    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise InputError(
            f"{flag} is not a regular expression: {error}.",
            "Put a backslash before a bracket or another sign that stands for itself.",
        ) from None
    if not compiled.groups:
        raise InputError(
            f"{flag} has no group, so it does not say which part of an answer is the class.",
            "Put that part in parentheses, as in "
            + option("extract_pattern", r"Answer: (\w+)")
            + ".",
        )
    groups, deadline = [], time.process_time() + _SECONDS
    for answer in answers:
        deadline += _SECONDS_A_CHARACTER * (len(answer) + 10)
        try:
            seconds = min(
                deadline - time.process_time(), _SECONDS + _SECONDS_A_CHARACTER * len(answer)
            )
            found = compiled.search(answer, timeout=max(seconds, 1e-9))
        except (TimeoutError, MemoryError):
            raise InputError(
                f"{flag} is too slow, and was stopped at the answer {quoted(answer)}.",
                "Avoid a repeat within a repeat, such as (a+)+, and begin the pattern with plain "
                "text, not with .* or another repeat.",
            ) from None
        groups.append(found[1] if found else None)
    return groups


def extracted(
    tally: Tally,
    actual: Sequence[Label],
    columns: Mapping[str, Sequence[Label]],
    *,
    from_text: bool,
) -> dict[str, Sequence[Label]]:
    """The prediction keys, with each answer replaced by the label in it, or by None."""
    read = _reader(tally, actual, from_text)
    pattern, missing = tally.declared.extract_pattern, set(map(tidy, tally.declared.na))
    answers = dict.fromkeys(chain(*columns.values()))
    given = [answer for answer in answers if answer is not None]
    if missing:
        given = [answer for answer in given if tidy(answer) not in missing]
    texts = list(map(str, given))
    parts = texts if pattern is None else first_groups(pattern, texts)
    labels: dict[str | None, Label] = {part: read(part) for part in set(parts) if part}
    meaning = dict(zip(given, map(labels.get, parts), strict=True))
    return {name: list(map(meaning.get, column)) for name, column in columns.items()}


def _reader(tally: Tally, actual: Sequence[Label], from_text: bool) -> Callable[[str], Label]:
    """What turns an answer, or the part that a pattern took, into a label as it might have come."""
    declared, exact = tally.declared, is_exact(tally.declared)
    meanings = read_classes(tally, {ACTUAL: actual}, from_text=from_text)[0][ACTUAL]
    as_it_came = dict(zip(meanings, actual, strict=True))
    as_it_came.pop(None, None)
    in_actual = Finder(as_it_came, from_text=from_text, exact=exact)
    names = _names(as_it_came, declared, in_actual)
    search = NameSearch(names, keep_case=exact)
    whole = Finder([*as_it_came, *names.values()], from_text=from_text, exact=exact)
    classes = {*as_it_came, *names.values()}

    def read(text: str) -> Label:
        label = search(text) if declared.extract else None
        if label is None and len(text) <= _LONGEST_NAME:
            # The whole of it may be a look-alike, as 1.0 is of 1.
            label = whole(Text(text))
            label = label if label in classes else None
        if label is None:
            return None if declared.extract else text
        return as_it_came.get(label, label)

    return read


def _names(actual: Iterable[Label], declared: Declared, find: Finder) -> dict[str, Label]:
    """Every name that an answer may use, with a label that has its class."""
    labels = list(actual)
    if len(labels) == 1 and not declared.labels:
        labels += known_pair(labels) or ()
    labels += map(find, (*declared.labels, *declared.positive, *declared.negative))
    names = {tidy(label): label for label in labels}
    # Two names that the map joins are one class, which the first of them stands for.
    stand_ins: dict[Label, Label] = {}
    sources = {find(old) for old, _ in declared.relabel}
    for old, new in declared.relabel:
        names[tidy(find(old))] = stand_in = stand_ins.setdefault(find(new), find(old))
        if find(new) not in sources:
            names[tidy(find(new))] = stand_in
    for label, name in declared.names:
        if tidy(find(label)) in names:
            names.setdefault(tidy(name), names[tidy(find(label))])
    return {name: str(label) if isinstance(label, Text) else label for name, label in names.items()}
