"""Applying new options to a saved result. Its columns were chosen when it was saved."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from unconfuse.api.sources import renamed
from unconfuse.count.request import COUNTS, WEIGHTS
from unconfuse.errors import InputError, listed, option_name, quoted
from unconfuse.files.options import ReadOptions
from unconfuse.options import OPTIONS
from unconfuse.tally.declared import KEYWORDS
from unconfuse.tally.saved import Saved
from unconfuse.tally.span_errors import WRONG_BOUNDARY
from unconfuse.tally.tally import (
    ACTUAL,
    CLASS_SCORES,
    CLUSTER,
    PREDICTED,
    SCORE,
    Source,
    Tally,
    detail_key,
    is_group,
    is_model,
    is_prediction,
    name_of,
)

if TYPE_CHECKING:
    from unconfuse.tally.multilabel import SetTallies


def reopened(file: str, tally: Tally, wanted: ReadOptions) -> Tally:
    """A saved tally under new options, with only the groups and models that are named."""
    groups = _parts(file, tally, wanted.groups, list(filter(is_group, tally.keys)), "group")
    models = _predictions(file, tally, wanted)
    scores = _parts(file, tally, wanted.scores, list(tally.scores), "score")
    turned = _parts(file, tally, wanted.lower_is_positive, list(tally.scores), "score")

    is_cut = wanted.declared.threshold is not None or wanted.purpose == "threshold"
    if is_cut and not (tally.scores or tally.boxes):
        raise _refusal(file, "with no scores to cut")
    if wanted.label_separator or (
        wanted.class_scores is not None and CLASS_SCORES not in tally.scores
    ):
        raise _refusal(file, "with one label in each row and column")
    if wanted.options.get("spans") and not any(WRONG_BOUNDARY in key for key in tally.keys):
        raise _refusal(file, "of single labels, not of entities")
    if not set(turned) <= set(tally.declared.lower_is_positive):
        raise _refusal(file, "whose scores keep their direction")
    if SCORE in tally.scores and is_cut:
        keys = {name: key for name, key in tally.keys.items() if name != PREDICTED}
        tally = tally._replace(keys=keys, origin=tally.origin.without(PREDICTED))

    tally = _with_options(file, tally, wanted, int(tally.measures.rows.sum()))
    tally = _only(tally, is_group, groups)
    named = [part for part in models + scores if is_model(part)]
    tally = _only(tally, is_model, named)
    if len(named) == 1 and wanted.purpose != "compare":
        tally = renamed(tally, {named[0]: PREDICTED if models else SCORE})
        tally = tally._replace(boxes=tally.boxes and tally.boxes.of_model(named[0]))
    if tally.boxes:
        from unconfuse.align.boxes.rows import realigned

        return realigned(tally)
    return tally


def reopened_sets(file: str, tallies: "SetTallies", wanted: ReadOptions) -> "SetTallies":
    """Saved sets of labels under new options, which may pick groups and models, or rename."""
    from unconfuse.count.multilabel.sums import with_only

    keyed = tallies.cases.tally if tallies.cases else tallies.labels
    keyed = keyed._replace(origin=tallies.labels.origin)
    groups = _parts(file, keyed, wanted.groups, list(filter(is_group, keyed.keys)), "group")
    tallies = with_only(tallies, groups, _predictions(file, keyed, wanted))
    rows = int(tallies.rows.measures.rows.sum())
    return tallies._replace(labels=_with_options(file, tallies.labels, wanted, rows, is_clean=True))


def _with_options(
    file: str, tally: Tally, wanted: ReadOptions, rows: int, *, is_clean: bool = False
) -> Tally:
    """Applies each option as its `reopen` says. `is_clean`: labels were cleaned, then counted."""
    for name, part in (
        (wanted.actual, ACTUAL),
        (wanted.counts, COUNTS),
        (wanted.weights, WEIGHTS),
        (wanted.clusters, CLUSTER),
        *((column, detail_key(name)) for name, column in wanted.details.items()),
    ):
        is_held = part in tally.keys or part in dict(tally.origin.columns)
        _parts(file, tally, [name], [part] if is_held else [], name_of(part))
    declared = tally.declared.updated(wanted.declared)
    for field, keyword in KEYWORDS.items():
        rule = OPTIONS[keyword].reopen
        then, now = getattr(tally.declared, field), getattr(declared, field)
        if rule == "extend":
            now = tuple(dict.fromkeys(then + now))
            changed: dict[str, Any] = {field: now}
            declared = declared._replace(**changed)
        if now == then or rule == "display":
            continue
        name = option_name(keyword)
        if is_clean or rule == "fixed":
            raise _refusal(file, f"which was counted without this {name}")
        if rule == "once" and then:
            raise _refusal(file, f"which has a {name} already")
    source = Source(file, rows + tally.left_out.total, os.path.abspath(file))
    return tally._replace(declared=declared, origin=tally.origin._replace(files=(source,)))


def _predictions(file: str, tally: Tally, wanted: ReadOptions) -> list[str]:
    among = list(filter(is_prediction, tally.keys))
    return _parts(file, tally, wanted.predicted, among, "prediction")


def _parts(
    file: str, tally: Tally, names: Sequence[str | None], among: Sequence[str], role: str
) -> list[str]:
    """The keys or scores that some columns' names stand for. Each must be among those given."""
    columns = dict(tally.origin.columns)
    known = {name_of(part): part for part in among}
    known |= {columns[part]: part for part in among if part in columns}
    if absent := [name for name in names if name and name not in known]:
        raise _refusal(file, f"and {listed(absent)} is not its {role}")
    return list(dict.fromkeys(known[name] for name in names if name))


def _refusal(file: str, reason: str) -> InputError:
    return InputError(
        f"{quoted(file)} is a saved result, {reason}.",
        "Count its rows again with the options that you want, and save that.",
    )


def are_samples(saved: Mapping[str, Saved], unsaved: Sequence[str], wanted: ReadOptions) -> bool:
    """Whether the files are compared as models of different rows, and not pooled."""
    if any(one.kind == "unpaired" for one in saved.values()):
        if wanted.purpose != "compare" and (unsaved or len(saved) > 1):
            raise InputError(
                "A saved comparison of different rows cannot be pooled with other files.",
                "Name it alone.",
            )
        return True
    if wanted.purpose != "compare" or len(saved) + len(unsaved) < 2:
        return False
    return not all(map(_has_models, saved.values()))


def _has_models(saved: Saved) -> bool:
    return any(
        is_model(name) for one in saved.tallies.values() for name in (*one.keys, *one.scores)
    )


def refuse_joining(saved: Mapping[str, Saved], unsaved: Sequence[str], wanted: ReadOptions) -> None:
    """A saved result has no ids, so the options that join rows need some other file."""
    for keyword in ("truth", "on", "model"):
        if keyword in wanted.options and saved and not unsaved:
            raise InputError(
                f"{quoted(next(iter(saved)))} is a saved result, which has no rows to join.",
                f"Leave {option_name(keyword)} out.",
            )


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


def _only(tally: Tally, is_kind: Callable[[str], bool], chosen: Sequence[str]) -> Tally:
    """The tally with only some of its groups, or of its models."""
    if not chosen:
        return tally
    held = [name for name in (*tally.keys, *tally.scores) if not is_kind(name)]
    kept = [*held, *chosen]
    columns = [pair for pair in tally.origin.columns if pair[0] in kept or not is_kind(pair[0])]
    lower = tuple(name for name in tally.declared.lower_is_positive if name in kept)
    return tally._replace(
        keys={name: tally.keys[name] for name in kept if name in tally.keys},
        scores={name: tally.scores[name] for name in kept if name in tally.scores},
        declared=tally.declared._replace(lower_is_positive=lower),
        origin=tally.origin._replace(columns=tuple(columns)),
    ).compact()
