"""A saved tally under what is asked of it now. Its columns were chosen when it was saved."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from unconfuse.api.sources import renamed
from unconfuse.counting.request import COUNTS, WEIGHTS
from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.tally.table import (
    ACTUAL,
    CLASS_SCORES,
    CLUSTER,
    GROUP,
    MODEL,
    PREDICTED,
    SCORE,
    Source,
    Tally,
    is_prediction,
)

if TYPE_CHECKING:
    from unconfuse.files.wanted import Wanted


def reopened(file: str, tally: Tally, wanted: "Wanted") -> Tally:
    """With only the groups and models that are named, in the order in which they are."""

    def refuse(what: str) -> InputError:
        return InputError(
            f"{quoted(file)} is a saved result, {what}.",
            "Count its rows again with the options that you want, and save that.",
        )

    def parts(names: Sequence[str | None], among: Sequence[str], role: str) -> list[str]:
        columns = dict(tally.origin.columns)
        known = {part.partition(":")[2] or part: part for part in among}
        known |= {columns[part]: part for part in among if part in columns}
        if absent := [name for name in names if name and name not in known]:
            raise refuse(f"and {listed(absent)} is not its {role}")
        return list(dict.fromkeys(known[name] for name in names if name))

    for name, part in zip(
        (wanted.actual, wanted.counts, wanted.weights, wanted.clusters),
        (ACTUAL, COUNTS, WEIGHTS, CLUSTER),
        strict=True,
    ):
        held = part in tally.keys or part in dict(tally.origin.columns)
        parts([name], [part] * held, part)
    groups = parts(wanted.groups, [key for key in tally.keys if key.startswith(GROUP)], "group")
    models = parts(wanted.predicted, list(filter(is_prediction, tally.keys)), "prediction")
    scores = parts(wanted.scores + wanted.lower_is_positive, list(tally.scores), "score")

    saved, declared = tally.declared, wanted.declared
    is_cut = declared.threshold is not None or wanted.purpose == "threshold"
    if is_cut and not tally.scores:
        raise refuse("with no scores to cut")
    if wanted.label_separator or (
        wanted.class_scores is not None and CLASS_SCORES not in tally.scores
    ):
        raise refuse("with one label in each row and column")
    turned = parts(wanted.lower_is_positive, list(tally.scores), "score")
    if not set(turned) <= set(saved.lower_is_positive) or declared.grid not in ((), saved.grid):
        raise refuse("whose scores keep their direction and grid")
    if saved.relabel and declared.relabel not in ((), saved.relabel):
        raise refuse(f"which has a {option('relabel').rstrip('=')} already")

    # What was left out of the saved result stays out.
    for field in ("ignore", "background", "na"):
        if more := getattr(declared, field):
            both: Any = tuple(dict.fromkeys(getattr(saved, field) + more))
            declared = declared._replace(**{field: both})
    if SCORE in tally.scores and is_cut:
        keys = {name: key for name, key in tally.keys.items() if name != PREDICTED}
        tally = tally._replace(keys=keys, origin=tally.origin.without(PREDICTED))

    rows = int(tally.measures.rows.sum()) + sum(tally.left_out)
    source = Source(file, rows, os.path.abspath(file))
    tally = tally.declaring(declared)._replace(origin=tally.origin._replace(files=(source,)))
    tally = _only(tally, GROUP, groups)
    named = [part for part in models + scores if part.startswith(MODEL)]
    tally = _only(tally, MODEL, named)
    if len(named) == 1 and wanted.purpose != "compare":
        return renamed(tally, {named[0]: PREDICTED if models else SCORE})
    return tally


def refuse_own_sources(file: str, saved: Tally, beside: Tally) -> None:
    """A result that was saved into the folder of its rows would count them twice."""
    counted = {(os.path.basename(source.name), source.rows) for source in saved.origin.files}
    for source in beside.origin.files:
        if (os.path.basename(source.name), source.rows) in counted:
            raise InputError(
                f"{quoted(file)} was saved from {source.name}, so pooling both would count its "
                "rows twice.",
                "Move it out of the folder, or name the files one by one.",
            )


def _only(tally: Tally, kind: str, chosen: Sequence[str]) -> Tally:
    if not chosen:
        return tally
    held = [name for name in (*tally.keys, *tally.scores) if not name.startswith(kind)]
    kept = [*held, *chosen]
    columns = [
        pair for pair in tally.origin.columns if pair[0] in kept or not pair[0].startswith(kind)
    ]
    lower = tuple(name for name in tally.declared.lower_is_positive if name in kept)
    return tally._replace(
        keys={name: tally.keys[name] for name in kept if name in tally.keys},
        scores={name: tally.scores[name] for name in kept if name in tally.scores},
        declared=tally.declared._replace(lower_is_positive=lower),
        origin=tally.origin._replace(columns=tuple(columns)),
    ).compact()
