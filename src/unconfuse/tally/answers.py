"""Predictions that are no actual label: yes/no flags for two sides, unknown answers, free text."""

import heapq
from collections.abc import Collection, Mapping

from unconfuse.errors import InputError, counted, listed, option, quoted
from unconfuse.tally.arrays import Bools, sum_by
from unconfuse.tally.classes import side_label
from unconfuse.tally.clean import CleanLabels, Present
from unconfuse.tally.codings import Overlap
from unconfuse.tally.labels import Label, in_order, known_pair
from unconfuse.tally.spelling import blame, is_numeral, likeness
from unconfuse.tally.tally import ACTUAL
from unconfuse.tally.view import RawAnswer, View

# Each is (no, yes). -1/1 is not here, since anomaly detectors raise their flag with -1.
_FLAGS = ((0, 1), ("no", "yes"), ("n", "y"), ("negative", "positive"), ("neg", "pos"))

_MOST_RAW_ANSWERS = 100

#: For each prediction key, the rows of each unknown answer.
UnknownAnswers = dict[str, dict[Label, int]]


def read_flags(clean: CleanLabels, present: Present, kept: Bools | None) -> set[Label]:
    """Where the user has named a side, makes each 0/1 or yes/no prediction the label of its side.

    Returns the labels that it gave.
    """
    actual, declared = present[ACTUAL], clean.declared
    models = {name: labels for name, labels in present.items() if labels.keys() != actual.keys()}
    if not models:
        return set()
    listed_classes = dict.fromkeys(map(clean.find, declared.labels))
    classes = [label for label in listed_classes or actual if label not in clean.ignored]
    positive, negative = (
        list(dict.fromkeys(map(clean.find, side)))
        for side in (declared.positive, declared.negative)
    )
    if not {*positive, *negative} <= set(classes):
        return set()
    rest = [label for label in classes if label not in positive + negative]
    flagged = positive or rest
    # Against the classes no and yes, 1 would mean yes, whichever of them is called positive.
    if len(classes) == 2 and (pair := known_pair(classes)) and pair[0] in flagged:
        return set()
    sides = (
        side_label(negative or rest, negative, positive),
        side_label(flagged, positive, negative),
    )
    given: set[Label] = set()
    for name, predicted in models.items():
        flags = _flags(predicted.keys() - clean.ignored, classes)
        if not flags or known_pair({*classes, *flags}):
            continue
        contrary = any(flag in classes and (flag in flagged) != up for flag, up in flags.items())
        if contrary:
            if listed_classes or not _agree_only_as_flags(clean, name, kept, flags, flagged):
                continue
        elif flags.keys() <= set(classes):
            continue
        clean.rename(name, {flag: sides[up] for flag, up in flags.items()})
        clean.flag_keys.add(name)
        given.update(sides[up] for up in flags.values())
        read = (f"{quoted(flag)} as {quoted(sides[flags[flag]])}" for flag in in_order(flags)[0])
        clean.notes += (f"Read {' and '.join(read)} in {clean.tally.origin.describe(name)}.",)
    return given


def _flags(predicted: Collection[Label], classes: Collection[Label]) -> dict[Label, bool]:
    """Whether each flag says yes, if the predictions are flags and at most some stray words."""
    spelled = {label: likeness(label) if isinstance(label, str) else label for label in predicted}
    for pair in _FLAGS:
        flags = {label: word == pair[1] for label, word in spelled.items() if word in pair}
        others = spelled.keys() - flags.keys()
        if not flags or any(map(is_numeral, others)):
            continue
        # A word that is a class means that class. 0 and 1 may be classes by chance.
        if (others if pair == (0, 1) else spelled.keys()).isdisjoint(classes):
            return flags
    return {}


def _agree_only_as_flags(
    clean: CleanLabels,
    name: str,
    kept: Bools | None,
    flags: Mapping[Label, bool],
    flagged: Collection[Label],
) -> bool:
    """Whether 0 and 1 are mostly wrong as classes, and mostly right on both sides as flags."""
    if Overlap.of(clean, name, kept).is_mostly_right():
        return False
    rows = clean.tally.measures.rows if kept is None else clean.tally.measures.rows * kept
    positives = clean.cells_with(ACTUAL, flagged)
    for up, side in ((True, positives), (False, ~positives)):
        said = clean.cells_with(name, [flag for flag in flags if flags[flag] == up])
        if rows[side & said].sum() <= rows[side & ~said].sum():
            return False
    return True


def whole_sides(clean: CleanLabels) -> set[Label]:
    """The labels that are made up for the user's sides, such as `not BENIGN`."""
    named = clean.declared.positive or clean.declared.negative
    labels = list(dict.fromkeys(map(clean.find, named)))
    joined = " or ".join(map(str, labels))
    return {f"not {joined}", *([joined] if len(labels) > 1 else [])} if labels else set()


def unknown_answers(
    clean: CleanLabels, present: Present, kept: Bools | None, sides: Collection[Label]
) -> UnknownAnswers:
    """The predicted labels that are no actual label, were not declared and are not `sides`."""
    actual = present[ACTUAL].keys()
    strays = {name: labels.keys() - actual for name, labels in present.items() if name != ACTUAL}
    if not any(strays.values()):
        return {}
    declared = clean.declared
    named = [*map(clean.find, declared.positive + declared.negative)]
    known = {*clean.meanings[ACTUAL], *clean.score_classes, *clean.ignored, *named}
    known.update(sides, whole_sides(clean))
    known.update(map(clean.find, (*declared.labels, *declared.background)))
    if not declared.labels:
        known.update(map(clean.find, (*dict(declared.names), *dict(declared.relabel).values())))
    # A lone class, or a named side, declares the other of its known pair: normal declares attack.
    lone = list(actual) if len(actual) == 1 else named
    is_unpaired = len(lone) == 1 and (len(actual) == 1 or not _has_a_partner(lone[0], actual))
    unknown = {}
    for name, labels in strays.items():
        labels -= known
        if is_unpaired and not declared.labels:
            labels -= {label for label in labels if known_pair([lone[0], label])}
        if labels:
            rows = clean.rows_by_label(name, kept)
            unknown[name] = {label: rows[label] for label in labels}
    return unknown


def _has_a_partner(label: Label, classes: Collection[Label]) -> bool:
    return is_numeral(label) or any(known_pair([label, other]) for other in set(classes) - {label})


def commonest_raw_answers(clean: CleanLabels) -> dict[str, list[RawAnswer]]:
    """For each prediction key, the commonest answers with a label in them, and with none."""
    tally = clean.tally
    judged = tally.measures.rows * ~clean.cells_with(ACTUAL, {None, *clean.ignored})
    found: dict[str, list[RawAnswer]] = {}
    for name, meanings in clean.meanings.items():
        if name == ACTUAL:
            continue
        key = tally.keys[name]
        rows = sum_by(key.codes, judged, len(key.labels)).tolist()
        texts = ["" if label is None else str(label) for label in key.labels]
        found[name] = []
        for has_label in (True, False):
            ranked = (
                (-rows[at], texts[at], at)
                for at, label in enumerate(meanings)
                if rows[at] and (label is not None) == has_label
            )
            found[name] += [
                RawAnswer(text, meanings[at], rows[at])
                for _, text, at in heapq.nsmallest(_MOST_RAW_ANSWERS, ranked)
            ]
    return found


def refuse_unknown_as_right(clean: CleanLabels, view: View, kept: Bools | None) -> None:
    """Stops where folding into two sides would count an unknown answer as right."""
    declared, tally = clean.declared, clean.tally
    named = set(map(clean.find, declared.positive + declared.negative))
    # Unknown answers fall to the side that is not named. If both are named, they have no side.
    both = declared.positive and declared.negative
    unnamed = ~clean.cells_with(ACTUAL, () if both else named)
    for name, answers in view.unknown_by_model.items():
        cells = clean.cells_with(name, answers) & unnamed
        if rows := int(tally.measures.rows[cells if kept is None else cells & kept].sum()):
            commonest = sorted(answers, key=lambda label: (-answers[label], str(label)))
            outcome = "They are neither positive nor negative."
            remedy = f"Pass {option('unknown', 'wrong')} to count them as no answer"
            if not both:
                side = "negative" if declared.positive else "positive"
                outcome = f"Folded into the {side} side, {rows:,} would count as right."
                remedy += f", or {option('unknown', 'keep')} if they are {side} classes"
            raise InputError(
                f"{counted(sum(answers.values()), 'row')} of {tally.origin.describe(name)} "
                f"gave an answer that is no actual label: {listed(commonest, 3)}. {outcome}",
                f"{remedy}.",
                blame(tally, name, clean.meanings[name], answers)[1],
            )
