"""Which class a column of scores belongs to, by its heading, in files and frames alike.

>>> names = ClassNames(["At Risk", "HER2-", "HER2+"])
>>> names.read("prob_at_risk"), names.read("P(HER2-)"), names.read("emu_score")
(('prob_', 'At Risk'), ('p(', 'HER2-'), ('_score', 'emu'))
"""

import os
import re
from collections.abc import Collection, Sequence
from itertools import chain, product
from typing import Any

import numpy as np

from unconfuse.count.arrays.objects import column_names
from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.tally.arrays import Floats
from unconfuse.tally.labels import Label, Text, plain
from unconfuse.tally.spelling import Finder, likeness, tidy

_GAP = r"[\s_.:=()\[\]]"
_SCORE_WORD = (
    "(?:y?prob(?:as?|s|ability|abilities)?|y?scores?|logits?|confidence|conf|likelihood"
    "|predicted|pred|pr|p)"
)
_CLASS_LAST = rf"(?i)(\.?(?:y_)?(?:{_SCORE_WORD}(?:{_GAP}+|(?=\d)))+)(.+?)[)\]]?"
_CLASS_FIRST = rf"(?i)(.+?)((?:{_GAP}+{_SCORE_WORD})+)"
_WORD_CLASS = re.compile(r"(?i)^class[\s_.]*(?=.)")
# Marks that only part words. A sign, as in HER2-, -1 or C++, belongs to the class.
_SEPARATORS = re.compile(r"""(?:[\s_.:,'"/&()\[\]]|(?<=[^\W_])-(?=[^\W_])|(?<=\s)-(?=\s))+""")
_LONGEST_HEADING = 200
#: How far from 1 a row of rounded probabilities may sum, on average.
_ROUNDING = 0.02


class ClassNames:
    """Finds the class that a heading, or a part of one, names."""

    def __init__(self, classes: Collection[Label]) -> None:
        self._classes = set(classes)
        self._find = Finder(classes, from_text=False)
        self._start_with_class = any(_WORD_CLASS.match(str(label)) for label in classes)
        self._by_letters: dict[str, list[Label]] = {}
        for label in self._classes:
            self._by_letters.setdefault(_letters(str(label)), []).append(label)

    def known(self, text: str) -> Label:
        """The class that a text spells, such as `At Risk` for `at_risk`, or None."""
        for form in (text, _WORD_CLASS.sub("", text)):
            if (label := self._find(Text(form))) in self._classes:
                return label
            if len(alike := self._by_letters.get(_letters(form), [])) == 1:
                return alike[0]
        return None

    def spelled(self, text: str) -> Label:
        """The class that a text spells, or else the new class that it would be."""
        if (label := self.known(text)) is not None:
            return label
        if not self._start_with_class:
            text = _WORD_CLASS.sub("", text)
        return self._find(Text(text))

    def read(self, heading: str) -> tuple[str, Label]:
        """The heading's family, such as `prob_`, and its class. A bare class has the family ''."""
        if (label := self.known(heading)) is not None:
            return "", label
        if len(heading) <= _LONGEST_HEADING:
            if match := re.fullmatch(_CLASS_LAST, heading):
                return match[1].casefold(), self.spelled(match[2])
            if match := re.fullmatch(_CLASS_FIRST, heading):
                return match[2].casefold(), self.spelled(match[1])
        return "", self.spelled(heading)


def _letters(text: str) -> str:
    """A name without what headings change: its case, separators and leading zeros."""
    parts = _SEPARATORS.split(str(likeness(tidy(text))).casefold())
    # Two numbers stay apart, so that 1-2 is not 12.
    spaced = re.sub(r"(?<!\d)0+(?=\d)", "", " ".join(parts))
    return re.sub(r"(?<!\d) | (?!\d)", "", spaced) or text


def class_columns(scores: Floats, known: Sequence[bool]) -> list[bool] | None:
    """Which columns belong to classes, where only some are `known` to name one.

    `prob_emu` may be a class that is never actual, while `prob_entropy` is none. The classes are
    those that bring each row to 1. None means that no choice of columns does.
    """
    is_known = np.array(known, bool)
    if is_known.all():
        return list(known)
    rows = scores[np.isfinite(scores).all(axis=1)]
    if not len(rows):
        return None
    others, rest = rows[:, ~is_known], 1 - rows[:, is_known].sum(axis=1)
    fitted = np.linalg.lstsq(others, rest)[0] > 0.5
    for chosen in (np.ones_like(fitted), fitted, np.zeros_like(fitted)):
        if np.abs(others[:, chosen].sum(axis=1) - rest).mean() < _ROUNDING:
            is_known[~is_known] = chosen
            return list(map(bool, is_known))
    return None


def headings_of(scores: Any) -> list[Label]:
    """A frame's headings. There are none where its library only numbered the columns."""
    headings = list(map(plain, column_names(scores)))
    texts = enumerate(map(str, headings))
    return [] if all(text in (str(at), f"column_{at}") for at, text in texts) else headings


def headed_classes(headings: Sequence[Label], classes: Collection[Label]) -> list[Label] | None:
    """The class of each of a frame's columns, or None unless the headings name every class."""
    if not headings:
        return None
    wanted, names = set(classes), ClassNames(classes)
    if wanted <= set(headings) and len(set(headings)) == len(headings):
        return list(headings)
    texts = list(map(str, headings))
    readings = chain(
        [[names.read(text)[1] for text in texts]],
        (list(map(names.spelled, parts)) for parts in _without_shared_ends(texts)),
    )
    fitting = (one for one in readings if wanted <= set(one) and len(set(one)) == len(one))
    return next(fitting, None)


def _without_shared_ends(texts: list[str]) -> list[list[str]]:
    """The headings without the starts and ends that all share, such as `resnet_`."""

    def shared(texts: list[str]) -> list[int]:
        start = os.path.commonprefix(texts)  # noqa: RUF071  These are no paths.
        # The last word of the shared text may belong to the classes, as `ca` in cat and car.
        cuts = {
            0,
            len(start.rstrip("0123456789")),
            *(gap.end() for gap in re.finditer(_GAP, start)),
        }
        return sorted(cuts, reverse=True)[:4]

    ends = product(shared(texts), shared([text[::-1] for text in texts]))
    return [[text[start : len(text) - end] for text in texts] for start, end in ends]


def refuse_other_order(headings: Sequence[Label], labels: Sequence[Label]) -> None:
    """Refuses to pair columns with `labels` by position where a heading says otherwise."""
    names = ClassNames(labels)
    for heading, label in zip(headings, labels, strict=False):
        if (named := names.read(str(heading))[1]) != label and named in labels:
            raise InputError(
                f"The column {quoted(heading)} is headed as the class {quoted(named)} but stands "
                f"in the place of {quoted(label)}, and the headings {listed(headings)} do not name "
                "every class.",
                f"Head each column with its class, or pass an array in the order of "
                f"{option('labels')}.",
            )
