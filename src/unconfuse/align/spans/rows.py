"""Aligning spans into rows: one for each actual span, and one for each predicted span left over.

A predicted span shares a row with the actual span that has the same ends, so the diagonal holds
the exact matches and the rest of the matrix holds the wrong types. Any other span is paired with
`NOTHING`, and a detail says whether it overlaps a span that the other side has left over.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from unconfuse.align.spans.tags import Decoded, Spans, Tags, Where, decode
from unconfuse.errors import InputError, counted, joined, option
from unconfuse.tally.arrays import Bools, Ints, combine, distinct, run_starts
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import NOTHING, Label, in_order
from unconfuse.tally.span_errors import WRONG_BOUNDARY
from unconfuse.tally.tally import (
    ACTUAL,
    PREDICTED,
    Key,
    Measures,
    Origin,
    Tally,
    detail_key,
)


class AlignedSpans(NamedTuple):
    """Aligned spans."""

    #: A cell for each row, not yet summed.
    rows: Tally
    sentence: Ints
    start: Ints
    end: Ints


def boundary_key(model: str) -> str:
    """The key that says which of a model's rows are a span with a wrong boundary."""
    return detail_key(WRONG_BOUNDARY if model == PREDICTED else f"{WRONG_BOUNDARY} {model}")


def align_spans(
    columns: Mapping[str, Tags | Spans],
    of_sentences: Mapping[str, Key],
    declared: Declared,
    origin: Origin,
    title: Callable[[str], str],
    where: Where,
) -> AlignedSpans:
    """The rows of the actual column and each model's. `of_sentences` has clusters and groups."""
    decoded = decode(columns, declared, where)
    keys, sentence, start, end = _rows(decoded.spans)
    keys |= {name: key.take(sentence) for name, key in of_sentences.items()}
    notes = (*origin.notes, *_notes(decoded, title))
    measures = Measures(np.ones(len(sentence), np.int64))
    rows = Tally(keys, measures, {}, decoded.declared, origin._replace(notes=notes))
    return AlignedSpans(rows, sentence, start, end)


def refuse_no_spans(tally: Tally) -> None:
    """Stops where neither side has a span."""
    if not len(tally.measures.rows):
        raise InputError(
            " ".join(
                ["Neither side has a span, so there is nothing to judge.", *tally.origin.notes]
            ),
            "Check that these are the columns of tags or spans.",
        )


def _rows(columns: Mapping[str, Spans]) -> tuple[dict[str, Key], Ints, Ints, Ints]:
    """The keys of the rows, with each row's sentence, start and end."""
    types = in_order({label for one in columns.values() for label in one.types.labels})[0]
    index = {label: at for at, label in enumerate(types)}
    bounds = [np.concatenate([one[at] for one in columns.values()]) for at in range(3)]
    # A position is a distinct (sentence, start, end), numbered in that order.
    indices, holders = distinct(*combine(bounds, [int(one.max(initial=0)) + 1 for one in bounds]))
    sentence, start, end = (one[holders] for one in bounds)
    stride = int(end.max(initial=0)) + 1
    low, high = sentence * stride + start, sentence * stride + end
    size, spans = max(len(types), 1), {}
    cuts = np.cumsum([len(one.start) for one in columns.values()])
    for (name, one), own in zip(columns.items(), np.split(indices, cuts), strict=False):
        moves = np.array([index[label] for label in one.types.labels], np.int64)
        spans[name] = np.sort(own * size + moves[one.types.codes])
    actual = spans.pop(ACTUAL)
    partners = {name: _partners(actual, own, size) for name, own in spans.items()}

    # Models that make up a span in the same place share its row.
    extra = {name: spans[name][partner < 0] // size for name, partner in partners.items()}
    width = np.zeros(len(holders), np.int64)
    for own in extra.values():
        np.maximum(width, np.bincount(own, minlength=len(width)), out=width)
    first_row = len(actual) + width.cumsum() - width
    position = np.concatenate([actual // size, np.arange(len(width)).repeat(width)])

    labels: list[Label] = [*types, NOTHING]
    truth = np.full(len(position), len(types))
    truth[: len(actual)] = actual % size
    # The order keeps the mark of spans even where every one is matched.
    keys = {ACTUAL: Key(labels, truth, (NOTHING,))}
    details = {}
    for name, partner in partners.items():
        made_up = first_row[extra[name]] + _repeats(extra[name])
        partner[partner < 0] = made_up
        answer = np.full(len(position), len(types))
        answer[partner] = spans[name] % size
        unfound = (answer[: len(actual)] == len(types)).nonzero()[0]
        overlaps = np.zeros(len(position), np.int8)
        for mine, theirs in ((unfound, made_up), (made_up, unfound)):
            a, b = position[mine], position[theirs]
            overlaps[mine] = _overlapping(low[a], high[a], low[b], high[b])
        keys[name] = Key(labels, answer)
        details[boundary_key(name)] = Key((False, True), overlaps)
    return keys | details, sentence[position], start[position], end[position]


def _partners(actual: Ints, predicted: Ints, size: int) -> Ints:
    """For each predicted span, the actual span with its ends, or -1. Equal types pair first.

    Each span is its position times `size` plus its type, in rising order.
    """
    partner = _paired(actual, predicted)
    is_free = np.ones(len(actual), bool)
    is_free[partner[partner >= 0]] = False
    free, left = is_free.nonzero()[0], (partner < 0).nonzero()[0]
    other_type = _paired(actual[free] // size, predicted[left] // size)
    partner[left[other_type >= 0]] = free[other_type[other_type >= 0]]
    return partner


def _paired(first: Ints, second: Ints) -> Ints:
    """For each sorted value of `second`, the index of an equal one in `first` of its own, or -1."""
    at = np.searchsorted(first, second) + _repeats(second)
    padded = np.append(first, -1)
    return np.where(padded.take(at, mode="clip") == second, at, -1)


def _repeats(ordered: Ints) -> Ints:
    """How many equal values come before each."""
    indices = np.arange(len(ordered))
    return indices - np.maximum.accumulate(indices * run_starts(ordered))


def _overlapping(low: Ints, high: Ints, other_low: Ints, other_high: Ints) -> Bools:
    """Which spans overlap one of the others, which are in order of their starts and may nest."""
    reach = np.append(-1, np.maximum.accumulate(other_high))
    overlaps: Bools = reach[np.searchsorted(other_low, high)] > low
    return overlaps


def _notes(decoded: Decoded, title: Callable[[str], str]) -> list[str]:
    """How the tags were read, and how many spans are ill-formed."""
    if not decoded.forms:
        return []
    schemes = joined(list(dict.fromkeys(scheme for scheme, _, _ in decoded.forms.values())))
    way = "strictly" if decoded.declared.strict else "as conlleval reads them"
    read = f"The tags are {schemes}, and were read {way}."
    faults = [
        f"{ill:,} of the {counted(spans, 'span')} of {title(name)}"
        for name, (_, spans, ill) in decoded.forms.items()
        if ill
    ]
    if not faults:
        return [f"{read} No span is ill-formed."]
    fate = (
        "They were left out."
        if decoded.declared.strict
        else f"They count as spans; to leave them out, pass {option('strict', True)}."
    )
    return [f"{read} Ill-formed, such as an I- tag after O: {joined(faults)}. {fate}"]
