"""Folding the classes into the positive and the negative one that the user has named."""

from collections.abc import Callable, Sequence

import numpy as np

from unconfuse.errors import InputError, listed, option
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label, in_order, known_pair
from unconfuse.tally.view import Classes, View


def named_side(named: Sequence[Label], find: Callable[[Label], Label]) -> set[Label]:
    """The labels of a side that the user has named, with the one that stands for them all."""
    labels = list(dict.fromkeys(map(find, named)))
    return {*labels, side_label(labels, labels, ())} if labels else set()


def with_positive(view: View, find: Callable[[Label], Label]) -> View:
    """The view with its positive class, and with two classes in the place of any more."""
    declared, classes = view.tally.declared, view.classes
    labels = classes.labels
    positive = list(dict.fromkeys(map(find, declared.positive)))
    negative = list(dict.fromkeys(map(find, declared.negative)))
    if both := [label for label in positive if label in negative]:
        raise InputError(f"{listed(both)} cannot be both positive and negative.", "Choose one.")
    named = {*positive, *negative}
    if len(named) > 1:
        named = named_side(positive, find) | named_side(negative, find)
    rest = [label for label in labels if label not in named]
    # An ignored class belongs to neither side, so predicting it is no answer.
    ignored = set(map(find, declared.ignore)) - named if len(labels) > 2 else set()
    rest = [label for label in rest if label not in ignored]
    for keyword, side in (("positive", positive), ("negative", negative)):
        absent = [label for label in side if label not in labels]
        # A batch may well lack one of two classes; among more, an absent one is a slip.
        if absent and (len(labels) > 1 or not _may_pair(absent[0], labels[0])):
            raise InputError(
                f"{option(keyword).rstrip('=')} names {listed(absent)}, but the classes are "
                f"{listed(labels, 12)}.",
                f"Name one of them, or add a class that has no rows with {option('labels')}.",
            )
    if rest and positive and negative:
        raise InputError(
            f"{listed(rest)} would be neither positive nor negative.",
            f"Name one side only, or drop those rows with {option('ignore')}.",
        )
    no, yes = (
        side_label(negative or rest, negative, positive),
        side_label(positive or rest, positive, negative),
    )
    if len(labels) == 2 and {no, yes} == set(labels):
        return view._replace(classes=classes._replace(positive=labels.index(yes)))
    folds = len(positive or rest) > 1 or len(negative or rest) > 1 or bool(ignored & set(labels))
    pair, ordering = ([no, yes], classes.ordering) if folds else in_order([no, yes])
    flagged = named_side(positive, find) or set(rest)
    indices = [2 if one in ignored else pair.index(yes if one in flagged else no) for one in labels]
    moves = np.array([*indices, 2], np.int8)
    return view._replace(
        classes=Classes(
            tuple(pair),
            "declared" if folds else ordering,
            pair.index(yes),
            from_text=classes.from_text,
        ),
        actual=moves[view.actual],
        predicted={name: moves[codes] for name, codes in view.predicted.items()},
        unfolded=view if folds else None,
        is_matrix=False,
    )


def pair_named(declared: Declared) -> tuple[Label, Label]:
    """The negative and the positive class of counts that have no labels of their own."""
    positive, negative = declared.positive, declared.negative
    if declared.labels and not (positive or negative):
        pair = known_pair(declared.labels)
        if pair is None:
            raise InputError(
                f"It is not known which of {listed(declared.labels)} is the positive class.",
                f"Name it with {option('positive')}.",
            )
        return pair
    if not (positive or negative):
        return 0, 1
    rest = [label for label in declared.labels if label not in positive + negative]
    return side_label(negative or rest, negative, positive), side_label(
        positive or rest, positive, negative
    )


def _may_pair(absent: Label, only: Label) -> bool:
    return isinstance(absent, str) == isinstance(only, str) and (
        str(absent).casefold() != str(only).casefold()
    )


def side_label(side: Sequence[Label], named: Sequence[Label], others: Sequence[Label]) -> Label:
    """The label of one side, given its classes and those that the user named for each side."""
    if len(side) == 1:
        return side[0]
    if named:
        return " or ".join(map(str, named))
    if not side and (pair := known_pair(others)) and len(others) == 1:
        return pair[1 - pair.index(others[0])]
    return "not " + " or ".join(map(str, others))
