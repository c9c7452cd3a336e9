"""New tallies made from a view: cleaned for good, relabelled, or with other sides."""

from unconfuse.errors import InputError, listed
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label, known_pair
from unconfuse.tally.spelling import Finder
from unconfuse.tally.table import ACTUAL, CLUSTER, SCORE, Key, Tally
from unconfuse.tally.view import View


def settled(view: View, moves: dict[Label, Label] | None = None) -> Tally:
    """A view's predictions, or else its score, as a tally that needs no more cleaning."""
    view = view.without_scores() if view.predicted else view
    classes, declared = view.classes, view.tally.declared
    labels = [(moves or {}).get(label, label) for label in classes.labels]
    order = tuple(dict.fromkeys(labels)) if classes.ordering == "declared" else None
    keys = {
        name: Key(labels, codes, order).relabelled([*labels, None])
        for name, codes in {ACTUAL: view.actual, **view.predicted}.items()
    }
    keys.update(view.groups)
    if view.cluster:
        keys[CLUSTER] = view.cluster
    positive, negative = [], []
    is_said = declared.positive or declared.negative or (moves and not known_pair(labels))
    if classes.positive is not None and len(set(labels)) == 2 and is_said:
        positive, negative = [labels[classes.positive]], [labels[1 - classes.positive]]
    judged = {label for place, label in enumerate(labels) if place not in classes.aside}
    kept = Declared(
        names=tuple(pair for pair in classes.names.items() if pair[0] in labels),
        positive=tuple(positive),
        negative=tuple(negative),
        background=tuple(dict.fromkeys(label for label in labels if label not in judged)),
        missing=declared.missing,
        lower_is_positive=declared.lower_is_positive if view.scores else (),
        grid=declared.grid if view.scores else (),
    )
    origin = view.tally.origin
    origin = origin._replace(
        columns=tuple(pair for pair in origin.columns if view.scores or pair[0] != SCORE),
        notes=origin.notes + view.notes,
    )
    return Tally(keys, view.measures, view.scores, kept, origin, view.left_out).compact()


def relabelled(view: View, declared: Declared) -> Tally:
    classes = view.classes
    find = Finder(classes.labels, from_text=classes.from_text)
    moves = {find(old): new for old, new in declared.relabel}
    if moves and moves.keys().isdisjoint(classes.labels):
        raise InputError(
            f"The mapping is of {listed(moves)}, but the classes are {listed(classes.labels)}.",
            "Key it by the present labels.",
        )
    return settled(view, moves)


def with_sides(view: View, sides: Declared) -> Tally:
    fine = view.unfolded if view.unfolded and view.unfolded.predicted else view
    find = Finder(fine.classes.labels, from_text=fine.classes.from_text)
    positive, negative = (tuple(map(find, side)) for side in (sides.positive, sides.negative))
    return settled(fine).declaring(Declared(positive=positive, negative=negative))
